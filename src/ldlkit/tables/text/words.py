"""Cutting a text of any script into words."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain, pairwise

import numpy as np
import pandas as pd
from scipy import sparse

from ldlkit._support.types import Array, Matrix

_SIGNS = "CJK", "HIRAGANA"
"""Unicode's names for the scripts in which a single character means as much as a word."""
_UNSPACED = "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN", "KATAKANA"
_LONGEST_WORD = 200
_PIECE_LENGTHS = 2, 3, 4, 5
_SAMPLE_CHARACTERS = 5_000_000
_BATCH_CHARACTERS = 1_000_000
# A curly apostrophe, a zero-width space, a soft hyphen, and the mark that colours an emoji.
_TIDIED = str.maketrans({"\u2019": "'", "\u200b": " ", "\xad": None, "\ufe0f": None})


def words_of(texts: Iterable[str]) -> list[list[str]]:
    """In lower case. A punctuation mark, an emoji or a Chinese character is a word by itself.

    A script without spaces, such as Thai, gives long words, which `pieces_of` cuts further.
    """
    plain = [unicodedata.normalize("NFKC", text).casefold().translate(_TIDIED) for text in texts]
    alone = re.escape("".join(sorted(filter(_stands_alone, set("".join(plain))))))
    letters = f"[^\\s{alone}]{{1,{_LONGEST_WORD}}}"
    return list(map(re.compile(f"{letters}(?:'{letters})?|\\S").findall, plain))


def different_texts(texts: Sequence[str]) -> list[list[str]]:
    """The words of each text, or of an even sample. Copies count once, however they are typed."""
    distinct = sorted(set(texts))
    some = distinct[:: sum(map(len, distinct)) // _SAMPLE_CHARACTERS + 1]
    return list({tuple(words): words for words in words_of(some)}.values())


def batches(*columns: Sequence[str]) -> list[slice]:
    """One or more stretches of rows, each so short that its words take little memory."""
    lengths = np.sum([list(map(len, texts)) for texts in columns], axis=0)
    starts = np.flatnonzero(np.diff(lengths.cumsum() // _BATCH_CHARACTERS)) + 1
    return [slice(*ends) for ends in pairwise([0, *starts, len(lengths)])]


def _stands_alone(character: str) -> bool:
    return unicodedata.category(character)[0] in "PS" or _script(character) in _SIGNS


@cache
def _script(character: str) -> str:
    return unicodedata.name(character, "").partition(" ")[0]


def is_unspaced(term: str) -> bool:
    """Whether it is wholly in a script that puts no spaces between its words."""
    return all(_script(character) in _UNSPACED for character in term)


def phrases_of(words: list[str]) -> list[str]:
    return list(map(" ".join, pairwise(words)))


def with_phrases(words: list[str]) -> list[str]:
    return words + phrases_of(words)


def pieces_of(word: str) -> list[str]:
    """Its character n-grams, in which a space marks either end."""
    padded = f" {word} "
    return [padded[at : at + n] for n in _PIECE_LENGTHS for at in range(len(padded) - n + 1)]


def count_of_plain_words(text: str) -> float:
    """Roughly how many words a reader would see. Numbers, codes, addresses and paths are none."""
    return sum(map(_worth, text.split()))


def _worth(chunk: str) -> float:
    if re.search(r"[/\\@_]|\w\.\w", chunk, re.ASCII):
        return 0
    scripts = [] if chunk.isascii() else list(map(_script, chunk))
    n_emoji = sum(unicodedata.category(character) == "So" for character in chunk)
    unspaced = sum(map(scripts.count, _SIGNS)) / 2 + sum(map(scripts.count, _UNSPACED)) / 5
    is_word = any(map(str.isalpha, chunk)) and not any(map(str.isdigit, chunk))
    return n_emoji + max(unspaced, is_word)


def counts_of(lists: Sequence[list[str]], known: pd.Index) -> Matrix:
    """How often each of the `known` terms is in each list."""
    return _counts(lists, known.get_indexer(_flat(lists)), len(known))


def counts_of_all(lists: Sequence[list[str]]) -> tuple[Matrix, pd.Index]:
    """The same for all the terms that there are, and those terms."""
    places, terms = _flat(lists).factorize()
    return _counts(lists, places, len(terms)), terms


def _flat(lists: Sequence[list[str]]) -> pd.Index:
    return pd.Index(list(chain.from_iterable(lists)), dtype=object)


def _counts(lists: Sequence[list[str]], places: Array, n_terms: int) -> Matrix:
    rows, known = np.repeat(np.arange(len(lists)), list(map(len, lists))), places >= 0
    cells = rows[known].astype(np.int32), places[known].astype(np.int32)
    return sparse.csr_array((np.ones(known.sum()), cells), shape=(len(lists), n_terms))
