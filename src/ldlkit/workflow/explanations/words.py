"""The words that move each label, and those behind one row's prediction. For any model."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ldlkit._support.arrays import row_blocks
from ldlkit._support.types import Array, Matrix
from ldlkit.tables.as_trained import known_rows
from ldlkit.tables.columns.text import TextColumn, texts_in
from ldlkit.tables.table import Table
from ldlkit.tables.text.words import words_of
from ldlkit.workflow.effects.view import ModelView, Part
from ldlkit.workflow.explanations import selected
from ldlkit.workflow.model_inputs import encoders_of

_MOST_IN_A_ROW = 200
_LEAST_EFFECT = 1e-4


def words_that_move(model: Any, top: int = 10) -> pd.DataFrame:
    """For each text column and label, the `top` words or phrases that raise and that lower it.

    The `effect` is the change in the label's share when an average row gains the word, with the
    weight that it has in a typical text. A phrase's is what it adds to its words'. For
    LDLSF, `kind` tells specific words from common and from unsure ones. What an encoder
    would make of a word is not counted.
    """
    view, found = ModelView.of(model), []
    for column, part in _text_columns(view):
        terms, rows = _typical_uses(view, column, part)
        effects = _effects(view, rows)
        for label, name in enumerate(view.labels):
            order = np.argsort(-effects[:, label], kind="stable")
            ends = pd.unique(np.append(order[:top], order[max(len(order) - top, 0) :]))
            shown = ends[np.abs(effects[ends, label]) > _LEAST_EFFECT]
            cells = {"word": terms[shown], "effect": effects[shown, label]}
            cells |= selected.of_words(view, rows[shown], label)
            found.append(pd.DataFrame({"column": column.name, "label": name} | cells))
    if not found:
        return pd.DataFrame(columns=["column", "label", "word", "effect"])
    return pd.concat(found, ignore_index=True)


def words_behind(model: Any, row: pd.DataFrame) -> pd.DataFrame:
    """For each word in a table of one row, the shares with it minus the shares without it.

    The words that matter most come first. Of a long text, the first 200 different ones are tried.
    """
    if len(row) != 1:
        raise ValueError(f"words_behind takes a table of one row, not of {len(row):,}.")
    view, table = ModelView.of(model), Table.of_frame(row)
    changes: dict[tuple[str, str], Array] = {}
    for column, _ in _text_columns(view):
        (words,) = words_of(texts_in(column.read(table[column.name], table)))
        tried = list(dict.fromkeys(words))[:_MOST_IN_A_ROW]
        variants = table.frame.iloc[[0] * (len(tried) + 1)].reset_index(drop=True)
        variants[table.find(column.name)] = [
            " ".join(word for word in words if word != gone) for gone in [None, *tried]
        ]
        with known_rows():
            whole, *others = view.shares(view.prepare(variants))
        changes |= {(column.name, word): whole - P for word, P in zip(tried, others, strict=True)}
    index = pd.MultiIndex.from_tuples(list(changes), names=["column", "word"])
    effects = pd.DataFrame(list(changes.values()), index, view.labels, dtype=float)
    return effects.iloc[np.argsort(-effects.abs().sum(axis=1).to_numpy(), kind="stable")]


def _text_columns(view: ModelView) -> list[tuple[TextColumn, Part]]:
    pairs = zip(encoders_of(view.model), view.parts, strict=False)
    return [(column, part) for column, part in pairs if isinstance(column, TextColumn)]


def _typical_uses(view: ModelView, column: TextColumn, part: Part) -> tuple[Array, Matrix]:
    """The terms that a reader would know, and what each adds to the features of a text."""
    first, spread = _ngrams(part)[:1].sum(), view.estimator.spread_
    terms, places = column.vocabulary.readable()
    rows = sparse.coo_array(column.vocabulary.encode(terms))
    is_own = rows.col == places[rows.row]
    alone = np.bincount(rows.row[is_own], rows.data[is_own], len(terms))
    mean, std = spread.mean[first + places], spread.std[first + places]
    factor = (std**2 + mean**2) / np.maximum(mean * alone, 1e-12) * (alone > 0)
    is_word = np.array([" " not in term for term in terms], bool)
    cells = (
        rows.data * factor[rows.row] * (is_own | is_word[rows.row]),
        (rows.row, rows.col + first),
    )
    return np.array(terms, object), sparse.csr_array(cells, (len(terms), len(spread.mean)))


def _ngrams(part: Part) -> Array:
    return part.positions[[feature.block == "n-grams" for feature in part.features]]


def _effects(view: ModelView, rows: Matrix) -> Array:
    average = view.estimator.spread_.mean.copy()
    for each in view.parts:
        average[_ngrams(each)] = 0  # or no row would be sparse
    average[list(view.offers)] = 1
    base, shares = sparse.csr_array(average[None]), [np.empty((0, len(view.labels)))]
    for block in row_blocks(rows.shape[0], base.nnz + 100):
        some = rows[block]
        shares.append(view.unfloored(some + sparse.csr_array(np.ones((some.shape[0], 1))) @ base))
    return np.vstack(shares) - view.unfloored(base)
