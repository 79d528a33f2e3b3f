"""Rows of floats as text, several times faster than formatting them one by one."""

from functools import cache

import numpy as np

from ldlkit._support.types import Array

_DIGITS = 15
_DECIMALS = 18  # as 0.0001 needs for all its digits; anything smaller takes an exponent
_POWERS = 10 ** np.arange(_DECIMALS + 1)
_DECADES = np.array([float(f"1e{power}") for power in range(_DIGITS - 1 - _DECIMALS, _DIGITS)])


def number_rows(numbers: Array, separator: str) -> list[str]:
    """Each row's numbers to 15 digits, as ``%.15g`` gives them but for rounding in the last.

    NaN is left blank. Whole numbers up to 2^53, such as identifiers, keep every digit.

    >>> number_rows(np.array([[0.1 + 0.2, -12.0], [np.nan, 2.5e-7]]), ",")
    ['0.3,-12', ',2.5e-07']
    """
    values = numbers.ravel()
    sizes = np.abs(values)
    plain = (sizes >= _DECADES[0]) & (sizes < _DECADES[-1])
    cells = _without_exponent(np.where(plain, sizes, 0), values < 0)
    if (other := np.flatnonzero(~plain & (values != 0))).size:
        texts = list(map(_singly, values[other].tolist()))
        cells[other] = np.array(texts, f"S{cells.shape[1]}")[:, None].view(np.uint8)
    ends = cells[:, -1].reshape(numbers.shape)
    ends[:, :-1], ends[:, -1] = ord(separator), ord("\n")
    return cells.tobytes().translate(None, b"\0").decode().splitlines()


def _singly(value: float) -> bytes:
    if value.is_integer() and abs(value) <= 2**53:
        return b"%d" % value
    return b"%.15g" % value if value == value else b""


def _without_exponent(sizes: Array, negative: Array) -> Array:
    """A row of characters for each number, padded with zero bytes, of which the last is free."""
    places = _DECIMALS - _DECADES[1:].searchsorted(sizes, "right")
    scale = _POWERS[places]
    whole, fraction = np.divmod(np.rint(sizes * scale).astype(np.int64), scale)
    width = len(str(whole.max()))
    cells = np.zeros((len(sizes), max(width, 2) + _DECIMALS + 3), np.uint8)
    cells[:, 0] = negative * np.uint8(ord("-"))
    is_leading_zero = whole[:, None] < _POWERS[1:width][::-1]
    cells[:, 1 : width + 1] = _digits(whole, width)
    cells[:, 1:width][is_leading_zero] = 0
    cells[:, width + 1] = (fraction > 0) * np.uint8(ord("."))
    decimals = _digits(fraction * _POWERS[_DECIMALS - places], _DECIMALS).view(f"S{_DECIMALS}")
    cells[:, width + 2 :][:, :_DECIMALS] = np.strings.rstrip(decimals, b"0").view(np.uint8)
    return cells


def _digits(integers: Array, width: int) -> Array:
    """The last `width` digits of each, as characters."""
    groups = np.empty((len(integers), -(-width // 4)), np.uint32)
    for place in reversed(range(groups.shape[1])):
        rest = integers // 10_000
        groups[:, place], integers = _four_digits().take(integers - 10_000 * rest), rest
    return groups.view(np.uint8)[:, -width:]


@cache
def _four_digits() -> Array:
    return np.array([b"%04d" % number for number in range(10_000)]).view(np.uint32)
