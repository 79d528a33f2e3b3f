"""Column names with a label's name in them, such as ``price_{label}``."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import combinations_with_replacement, product, takewhile
from typing import TypeAlias

from ldlkit._support.names import canonical
from ldlkit.tables.arguments import LABEL

Family: TypeAlias = dict[str, str]
"""From labels to their columns."""

_WORD = re.compile(r"\d+|[^\W\d_](?:(?<![a-z])[A-Z]|[^\W\d_A-Z])*")  # parts priceBus2 into three
_MOST_WORDS = 12


def family_of(pattern: str, columns: Sequence[str], labels: Sequence[str]) -> Family:
    """The columns that the pattern names. "Lib Dem" may be lib_dem there, and votes_con con."""
    families: list[Family] = [{}]
    keys: list[Callable[[str], object]] = [canonical, _words]
    for key, spellings in product(keys, _spellings(labels)):
        known = {key(name): name for name in columns}
        wanted = [key(spelling.join(LABEL.split(pattern))) for spelling in spellings]
        if len(set(wanted)) == len(labels):
            pairs = zip(labels, wanted, strict=True)
            families.append({label: known[name] for label, name in pairs if name in known})
    return max(families, key=len)


def families_among(columns: Sequence[str], labels: Sequence[str]) -> dict[str, Family]:
    """By pattern, all that the columns' names suggest. The largest come first."""
    label_of: dict[tuple[str, ...], str] = {}
    for spellings in _spellings(labels):
        if len(keys := dict(zip(map(_words, spellings), labels, strict=True))) == len(labels):
            label_of = keys | label_of
    patterns: dict[str, str] = {}
    families: dict[str, Family] = defaultdict(dict)
    for name in columns:
        found, words = list(_WORD.finditer(name))[:_MOST_WORDS], _words(name)
        for first, last in combinations_with_replacement(range(len(found)), 2):
            if (label := label_of.get(words[first : last + 1])) is not None:
                pattern = f"{name[: found[first].start()]}{{label}}{name[found[last].end() :]}"
                families[patterns.setdefault(canonical(pattern), pattern)][label] = name
    whole = [each for each in families.items() if not _is_part_of_a_run(*each, columns)]
    return dict(sorted(whole, key=lambda each: (-len(each[1]), canonical(each[0]))))


def _is_part_of_a_run(pattern: str, family: Family, columns: Sequence[str]) -> bool:
    """As x1 and x2 are of x1 to x9, whatever the labels are called."""
    run = re.compile(r"(?:\d+|\w)".join(map(re.escape, LABEL.split(pattern))))
    return are_mere_codes(family) and sum(map(bool, map(run.fullmatch, columns))) > len(family)


def are_mere_codes(family: Family) -> bool:
    """Whether the columns differ only in a number or a letter, as x1 and x2 do by chance."""
    own = _spellings(list(family.values()) if len(family) > 1 else list(family))[-1]
    return all(len(name) < 2 or name.isdigit() for name in own)


def _spellings(labels: Sequence[str]) -> list[Sequence[str]]:
    """The labels, and then the labels without the words that they all begin or end with."""
    words = [_words(label) for label in labels]
    start, end = _n_shared(words), _n_shared([each[::-1] for each in words])
    stems = [" ".join(each[start : len(each) - end]) for each in words]
    return [labels, stems] if len(labels) > 1 and start + end and all(stems) else [labels]


def _n_shared(names: list[tuple[str, ...]]) -> int:
    return len(list(takewhile(lambda words: len(set(words)) == 1, zip(*names, strict=False))))


def _words(name: str) -> tuple[str, ...]:
    return tuple(map(canonical, _WORD.findall(name)))
