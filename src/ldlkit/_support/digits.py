"""Numbers as people read them. What is not zero never looks like zero."""

import math


def score_text(value: float, spread: float = 0.0) -> str:
    """A score to four decimals, or to three significant digits if that is more.

    >>> score_text(0.12345678), score_text(0.0000563), score_text(0), score_text(2.5e-12)
    ('0.1235', '0.0000563', '0', '2.50e-12')
    >>> score_text(0.001234, 0.00021), score_text(0.5, 0.000003)
    ('0.00123 ± 0.00021', '0.5000 ± 0.000003')
    """
    decimals = _decimals(value, 3, least=4 if value else 0)
    return _fixed(value, decimals) + _give_or_take(spread, decimals)


def points_text(change: float, margin: float = 0.0, *, like: float | None = None) -> str:
    """A change in a share, in signed percentage points; with the decimals of another, if given.

    >>> points_text(0.1234), points_text(-0.000046, 0.00002), points_text(0.00321, like=0.05)
    ('+12.3', '-0.0046 ± 0.0020', '+0.3')
    """
    decimals = _decimals(100 * (change if like is None else like), 2, least=1)
    return _fixed(100 * change, decimals, "+z") + _give_or_take(100 * margin, decimals)


def amount_text(value: float, sign: str = "") -> str:
    """To two significant digits, in full.

    >>> amount_text(21_345.0), amount_text(-0.03999, "+"), amount_text(4.0, "+")
    ('21,000', '-0.04', '+4')
    """
    return format(float(f"{value:.2g}"), f"{sign},.12g")


def percent_text(share: float) -> str:
    """A share in per cent, with at least two significant digits.

    >>> percent_text(0.4567), percent_text(0.000123), percent_text(0.99987)
    ('45.7%', '0.012%', '99.987%')
    """
    nearest_end = round(min(abs(share), abs(1 - share)), 9)
    return _fixed(100 * share, _decimals(100 * nearest_end, 2, least=1)) + "%"


def _give_or_take(spread: float, decimals: int) -> str:
    return f" ± {_fixed(spread, _decimals(spread, 1, decimals))}" if spread > 0 else ""


def _decimals(value: float, significant: int, least: int) -> int:
    if not value or not math.isfinite(value):
        return least
    return max(least, significant - 1 - math.floor(math.log10(abs(value))))


def _fixed(value: float, decimals: int, sign: str = "") -> str:
    return format(value, f"{sign}.{decimals}f" if decimals < 10 else f"{sign}.2e")
