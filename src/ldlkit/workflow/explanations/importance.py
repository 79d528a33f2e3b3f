from functools import partial
from typing import Any

import numpy as np

from ldlkit import metrics
from ldlkit._support.arrays import row_blocks
from ldlkit._support.types import Array
from ldlkit.datasets import Dataset
from ldlkit.incomplete import fill_gaps
from ldlkit.tables.as_trained import known_rows
from ldlkit.training.blocks import LocalBlocks
from ldlkit.workflow.explanations.view import ModelView

_MOST_ROWS = 1000
_MOST_COLUMNS = 2000
_PREDICTIONS = 30_000
_CELLS_AT_ONCE = 2**17


def permutation_importance(model: Any, data: Dataset, *, seen: bool = False) -> dict[str, float]:
    """The rise in KL when one of the user's columns is shuffled; empty past 2000 columns.

    On rows that the model has `seen`, its own predictions stand in for the true shares, or all
    that it learned by heart would count. scikit-learn's function would prepare the whole table
    again for each column.
    """
    view = ModelView.of(model)
    if len(view.columns) > _MOST_COLUMNS:
        return {}
    random = np.random.default_rng(0)
    n_draws = int(np.clip(_PREDICTIONS // len(view.columns), 30, _MOST_ROWS))
    sample = data.take(random.permutation(len(data))[:n_draws])
    with known_rows():
        prepared = view.prepare(sample.X)
    shares = view.shares(prepared)
    known = shares if seen else fill_gaps(sample.shares, shares)
    rows = np.arange(n_draws) % len(sample)  # a small table is shuffled several times
    X, D, donors = prepared[rows], known[rows], prepared[random.permutation(rows)]
    weights = None if sample.weights is None else sample.weights[rows]
    baseline = metrics.kl(D, shares[rows], sample_weight=weights)
    rises = {
        column: metrics.kl(D, P, sample_weight=weights) - baseline
        for column, P in zip(view.columns, _with_each_swapped(view, X, donors), strict=True)
    }
    return dict(sorted(rises.items(), key=lambda entry: -entry[1]))


def _with_each_swapped(view: ModelView, X: Array, donors: Array) -> Array:
    """For each of the user's columns, the shares of X with that column taken from the donors."""
    widths = [part.stop - part.start for part in view.columns.values()]
    owners = np.repeat(np.arange(len(widths)), widths)

    def predict(block: slice) -> Array:
        # A row's variants lie side by side, as trees are faster on rows that take like paths.
        rows, columns = np.divmod(np.arange(block.start, block.stop), len(widths))
        return view.shares(np.where(owners == columns[:, None], donors[rows], X[rows]))

    blocks = row_blocks(len(X) * len(widths), X.shape[1], _CELLS_AT_ONCE)
    P = LocalBlocks([partial(predict, block) for block in blocks], spill=False).results()
    return np.concatenate(list(P)).reshape(len(X), len(widths), -1).swapaxes(0, 1)
