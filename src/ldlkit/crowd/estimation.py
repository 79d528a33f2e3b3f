"""Each item's shares, from its own votes and a model together."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from ldlkit._support.arrays import row_blocks
from ldlkit._support.names import check_output_names, counted, option
from ldlkit._support.rules import check_coverage
from ldlkit._support.types import Array
from ldlkit.crowd.checks import check_votes
from ldlkit.crowd.items import Items
from ldlkit.crowd.prior import unseen_predictions
from ldlkit.crowd.rater_model import RaterModel
from ldlkit.datasets import Dataset
from ldlkit.tables.arguments import Names, is_matrix_source
from ldlkit.tables.table_options import TableOptions
from ldlkit.training.share_prior import SharePrior, distinct_rows
from ldlkit.training.splits import Folds
from ldlkit.workflow.data_sources import as_dataset
from ldlkit.workflow.fitting import as_estimator

_BLOCK_CELLS = 2**16
_NEXT_TO_NONE = 1e-4


def estimate(
    source: Any,
    labels: Names = (),
    model: Any = "auto",
    *,
    keep: Names = (),
    coverage: float = 0.9,
    folds: Folds = None,
    show_progress: bool = False,
    **options: Any,
) -> pd.DataFrame:
    """One row for each item: its shares, given its own votes and what a model predicts for it.

    The columns are those to `keep` (by default the item's name), the shares, `top_label`,
    `n_votes`, `priority` (1 for the item that most needs another vote), and each label's interval
    (`_low`, `_high`), which holds the true share with the chance `coverage`. Notes are in the
    result's ``attrs["notes"]``.

    `source`, `labels` and the `options` are those of `read_dataset`; a `Dataset` or a pair
    (X, counts) will do too. An item is predicted by a copy of the `model` from the other
    `folds` (five), so that its votes do not count twice. Where the raters are known, a vote counts
    for less if its rater is careless, or leans toward that label.

    Notes
    -----
    How far the prediction is trusted is learned from the votes, so at least two items need more
    than one. Items may be of up to eight kinds, such as clear-cut or contested, each with a
    Dirichlet distribution around the prediction. With no features, or under 20 items, the constant
    predictor stands in for the model.

    An item with no vote gets the answer of a model trained on all others. It is skipped if its
    labels on offer or its time are unknown. `priority` ranks the items by the squared error that
    one more vote would remove.
    """
    check_coverage(coverage)
    model, items = as_estimator(model), _items(source, TableOptions(labels=labels, **options), keep)
    data, n_items = items.voted, len(items.kept)
    names = _column_names(items)
    counts = check_votes(data.name, items.counts, items.single)

    P, predictor = unseen_predictions(model, items, folds, show_progress=show_progress)
    of_voted, unvoted = P[: len(data)], [(0, n_items - len(data)), (0, 0)]
    whole, worth = counts, counts
    if items.single:
        panel = RaterModel(items.single, of_voted)
        whole, worth = panel.attentive_counts, panel.counts
    prior = SharePrior.of(whole, of_voted)
    shares, low, high, need = _summary(prior, np.pad(worth, unvoted), P, coverage)

    columns = [
        *shares.T,
        pd.Index(data.label_names).take(shares.argmax(axis=1)),
        np.pad(counts, unvoted).sum(axis=1).round().astype(np.int64),
        np.argsort(np.argsort(-need, kind="stable")) + 1,
        *(end for pair in zip(low.T, high.T, strict=True) for end in pair),
    ]
    found = pd.DataFrame(dict(zip(names, columns, strict=True)), items.kept.index)
    result = pd.concat([items.kept, found], axis=1).iloc[items.order]
    result.attrs["notes"] = [*data.notes, *_notes(items, counts, predictor)]
    return result


def _items(source: Any, options: TableOptions, keep: Names) -> Items:
    if options.split or options.test is not None:
        given = option("split" if options.split else "test")
        raise ValueError(f"Every item is estimated from its own votes, so {given} does not apply.")
    if not isinstance(source, Dataset | tuple) and not is_matrix_source(source):
        return Items.read(source, options, keep)
    if options.names_columns or keep:
        raise ValueError("That data is no table, so options that name columns do not apply.")
    return Items.of_dataset(as_dataset(source))


def _column_names(items: Items) -> list[str]:
    labels = items.voted.label_names
    names = [*labels, "top_label", "n_votes", "priority"]
    names += [f"{label}_{end}" for label in labels for end in ("low", "high")]
    check_output_names([*items.kept, *names])
    return names


def _summary(prior: SharePrior, counts: Array, P: Array, coverage: float) -> list[Array]:
    """The shares, their intervals, and the squared error that one more vote would remove."""
    first, which = distinct_rows(np.c_[counts, P])
    counts, P = counts[first], P[first]
    blocks = row_blocks(len(P), P.shape[1], _BLOCK_CELLS)
    moments = [prior.given(counts[rows], P[rows]).moments() for rows in blocks]
    mean, variance = (np.concatenate(each) for each in zip(*moments, strict=True))
    of_one_vote = mean * (1 - mean)
    is_open = (of_one_vote > 1e-12) & (variance > 0)
    gain = np.divide(variance, of_one_vote, out=np.zeros_like(mean), where=is_open)

    # The intervals are those of the beta distribution with that mean and variance.
    size, low, high = 1 / gain[is_open] - 1, mean.copy(), mean.copy()
    for end, chance in (low, (1 - coverage) / 2), (high, (1 + coverage) / 2):
        end[is_open] = betaincinv(mean[is_open] * size, (1 - mean[is_open]) * size, chance)
    shares = np.where(counts.any(axis=1, keepdims=True), mean, P)
    low = np.where(low < _NEXT_TO_NONE, 0, np.minimum(low, shares))
    high = np.where(high > 1 - _NEXT_TO_NONE, 1, np.maximum(high, shares))
    return [each[which] for each in (shares, low, high, (gain * variance).sum(axis=1))]


def _notes(items: Items, counts: Array, predictor: str) -> list[str]:
    votes, n_unvoted = counted(round(counts.sum()), "vote"), len(items.kept) - len(counts)
    by = f" by {counted(len(items.single.rater_names), 'rater')}" if items.single else ""
    notes = [f"Estimated {counted(len(counts), 'item')} from {votes}{by}, and {predictor}."]
    return notes + [f"Predicted {counted(n_unvoted, 'item')} with no votes."] * bool(n_unvoted)
