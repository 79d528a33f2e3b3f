"""Matching the names that people type."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

_as_flags = False


def canonical(name: object) -> str:
    """A name without its letter case, stray spaces and choice of Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).split()).casefold()


def printable(text: object) -> str:
    """Text on one line, with no control character that a terminal would obey."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], str(text))


def listing(names: Iterable[object], most: int = 8) -> str:
    """Quoted names for a message, cut short when there are many."""
    quoted = [repr(str(name)) for name in names]
    rest = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def check_output_names(names: Iterable[object]) -> None:
    if clash := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"The output would have two columns named {listing(clash)}.")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def resolve(name: str, known: Iterable[str], kind: str) -> str:
    """The known name that `name` spells, or a ValueError that suggests the nearest one."""
    known = list(known)
    if name in known:
        return name
    spellings = {canonical(candidate): candidate for candidate in known}
    if canonical(name) in spellings:
        return spellings[canonical(name)]
    nearest = [repr(spellings[key]) for key in get_close_matches(canonical(name), spellings, n=2)]
    hint = (
        f"Did you mean {' or '.join(nearest)}?"
        if nearest
        else f"There are: {listing(known, most=40)}."
    )
    raise ValueError(f"There is no {kind} {name!r}. {hint}")


def option(name: str, value: object = None, *, flag: str | None = None) -> str:
    """An option for a message, as its reader would type it: in Python, or on the command line.

    `flag` is the command line's form, where that is not simply the name with hyphens.

    >>> option("blank_as_zero", True), option("decimal", ","), option("count")
    ('blank_as_zero=True', "decimal=','", 'count=')
    >>> with options_as_flags():
    ...     option("blank_as_zero", True), option("decimal", ","), option("count")
    ('--blank-as-zero', '--decimal ,', '--count')
    """
    if not _as_flags:
        return f"{name}=" if value is None else f"{name}={value!r}"
    return flag or f"--{name.replace('_', '-')}" + (
        "" if value is None or value is True else f" {value}"
    )


@contextmanager
def options_as_flags() -> Iterator[None]:
    """While a command runs, in all of its threads."""
    global _as_flags
    _as_flags = True
    try:
        yield
    finally:
        _as_flags = False
