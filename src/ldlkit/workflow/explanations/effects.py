"""What a step in one feature does to each share."""

import numpy as np
import pandas as pd

from ldlkit._support.arrays import row_blocks
from ldlkit._support.types import Array
from ldlkit.workflow.explanations.view import ModelView, linear_coef

_MOST_PROBED = 2000


def effects_of(view: ModelView) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The change in each share, and a description of each feature; the largest come first.

    A number steps up by a round amount near its standard deviation, and a flag from no to yes.
    A category's level is set against the mix of its other levels.
    The other features stay at their training means.
    """
    spread, coef = view.estimator.spread_, linear_coef(view.estimator)
    std = spread.std * (spread.scaling().factor > 0)
    steps = np.array([float(f"{value:.0e}") for value in std])
    steps[view.is_flag] = 1
    reach = std if coef is None else std * np.abs(coef).max(axis=0)
    used = np.argsort(-reach, kind="stable")[: np.count_nonzero(reach)]
    used = used if view.is_additive else used[:_MOST_PROBED]
    used = _one_of_two_levels(view, used)
    if coef is not None and view.is_additive:
        effects = (coef * steps).T[used]
        for row in np.flatnonzero(view.is_level[used]):
            part = view.levels_of[used[row]]
            effects[row] -= coef[:, part] @ _other_levels(view, used[row])
    else:
        effects = _probe(view, used, steps)

    names = pd.Index(np.array(view.features, dtype=object)[used], name="feature")
    sizes = np.abs(effects).max(axis=1) * std[used] / steps[used]
    features = pd.DataFrame(
        {"step": steps[used], "is_flag": view.is_flag[used], "size": sizes, **_scopes(view, used)},
        names,
    )
    order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes > 1e-9)]
    return pd.DataFrame(effects, names, view.labels).iloc[order], features.iloc[order]


def _other_levels(view: ModelView, level: int) -> Array:
    """The mean flags of the level's column, over the training rows that have another level."""
    part, mean = view.levels_of[level], view.estimator.spread_.mean
    others = mean[part] / (1 - mean[level])
    others[level - part.start] = 0
    return others


def _one_of_two_levels(view: ModelView, used: Array) -> Array:
    """Of a column with two levels, the second would only mirror the first."""
    mean, kept = view.estimator.spread_.mean, set(used.tolist())
    for level, part in view.levels_of.items():
        is_first_of_two = part == slice(level, level + 2)
        if is_first_of_two and level + 1 in kept and np.isclose(mean[part].sum(), 1):
            kept.discard(level)
    return used[np.isin(used, list(kept))]


def _probe(view: ModelView, used: Array, steps: Array) -> Array:
    mean = view.estimator.spread_.mean
    effects = np.empty((len(used), len(view.labels)))
    for block in row_blocks(len(used), len(mean)):
        low, high = np.tile(mean, (2, len(used[block]), 1))
        for row, feature in enumerate(used[block]):
            if view.is_level[feature]:
                part = view.levels_of[feature]
                low[row, part], high[row, part] = _other_levels(view, feature), 0
            if view.is_flag[feature]:
                low[row, feature], high[row, feature] = 0, 1
            else:
                low[row, feature] -= steps[feature] / 2
                high[row, feature] += steps[feature] / 2
        effects[block] = view.shares(high) - view.shares(low)
    return effects


def _scopes(view: ModelView, used: Array) -> dict[str, list[object]]:
    """For LDLSF: whether each feature is common, and to which labels it is specific."""
    if not hasattr(view.estimator, "specific_coef_"):
        return {}
    labels = np.array(view.labels, dtype=object)
    return {
        "common": view.estimator.common_coef_.any(axis=0)[used].tolist(),
        "specific_to": [labels[row != 0].tolist() for row in view.estimator.specific_coef_.T[used]],
    }
