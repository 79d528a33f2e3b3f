"""What a model says of each item without seeing its votes."""

from dataclasses import replace
from typing import Any

import numpy as np

from ldlkit._support.arrays import by_position
from ldlkit._support.progress import progress
from ldlkit._support.types import Array
from ldlkit.crowd.items import Items
from ldlkit.simplex import restricted
from ldlkit.tables.as_trained import known_rows
from ldlkit.tables.by_label import offers_of
from ldlkit.training.splits import Folds, Splitting
from ldlkit.workflow.fitting import name_of
from ldlkit.workflow.held_out.adapting import fit_and_predict

_FEWEST_TO_LEARN = 20


def unseen_predictions(
    model: Any, items: Items, folds: Folds, *, show_progress: bool = False
) -> tuple[Array, str]:
    """Each item's shares by a copy that was not trained on it, and the predictor's name."""
    data = replace(items.voted, is_forward=False, is_test=None)
    target, n_items = data.target, items.X.shape[0]
    offers = offers_of(items.X, data)  # even if all True, it lifts the shares off zero
    units = np.arange(len(data)) if target.groups is None else target.groups
    n_units = len(np.unique(units[target.weights > 0]))
    if not data.X.shape[1] or np.count_nonzero(target.weights) < _FEWEST_TO_LEARN or n_units < 2:
        why = "too few items to learn from" if data.X.shape[1] else "no features"
        P = np.tile(constant_prior(target.mean, len(data)), (n_items, 1))
        return restricted(P, offers), f"the constant predictor ({why})"

    splits = Splitting(min(5, n_units) if folds is None else folds).of(target, data.copies)
    rest = np.setdiff1d(np.arange(n_items), np.concatenate([test for _, test in splits]))
    if target.weights[rest[rest < len(data)]].any():
        raise ValueError("The folds must hold out every item.")
    splits += [(np.flatnonzero(target.weights), rest)] * bool(len(rest))
    P = np.empty((n_items, target.shape[1]))
    with known_rows(), progress(f"Fitting {name_of(model)}", len(splits), show_progress) as advance:
        for train, test in splits:
            P[test] = fit_and_predict(model, data.take(train), by_position(items.X)[test])[1]
            advance(1)
    return restricted(P, offers), f"the model {name_of(model)!r}"


def constant_prior(mean: Array, n_items: int) -> Array:
    """A label that a few items did not get may yet have a share."""
    return (n_items * mean + 0.5) / (n_items + 0.5 * len(mean))
