"""What a step in one feature does to each share."""

import numpy as np
import pandas as pd

from ldlkit._support.arrays import row_blocks
from ldlkit._support.types import Array
from ldlkit.explanations.view import ModelView, linear_coef

_MOST_PROBED = 2000


def effects_of(view: ModelView) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The change in each share, and a description of each feature; the largest come first.

    A number steps up by a round amount near its standard deviation, and a flag from no to yes.
    The other features stay at their training means.
    """
    spread, coef = view.estimator.spread_, linear_coef(view.estimator)
    std = spread.std * (spread.scaling().factor > 0)
    steps = np.array([float(f"{value:.0e}") for value in std])
    steps[view.is_flag] = 1
    reach = std if coef is None else std * np.abs(coef).max(axis=0)
    used = np.argsort(-reach, kind="stable")[: np.count_nonzero(reach)]
    if coef is not None and view.is_additive:
        effects = (coef * steps).T[used]
    else:
        used = used[:_MOST_PROBED]
        effects = _probe(view, used, steps)

    names = pd.Index(np.array(view.features, dtype=object)[used], name="feature")
    sizes = np.abs(effects).max(axis=1) * std[used] / steps[used]
    features = pd.DataFrame(
        {"step": steps[used], "is_flag": view.is_flag[used], "size": sizes, **_scopes(view, used)},
        names,
    )
    order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes > 1e-9)]
    return pd.DataFrame(effects, names, view.labels).iloc[order], features.iloc[order]


def _probe(view: ModelView, used: Array, steps: Array) -> Array:
    mean = view.estimator.spread_.mean
    siblings = [part for part in view.columns.values() for _ in range(part.start, part.stop)]
    effects = np.empty((len(used), len(view.labels)))
    for block in row_blocks(len(used), len(mean)):
        low, high = np.tile(mean, (2, len(used[block]), 1))
        for row, feature in enumerate(used[block]):
            if view.is_flag[feature]:
                part = siblings[feature]
                low[row, part] = high[row, part] = mean[part] * ~view.is_flag[part]
                high[row, feature] = 1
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
