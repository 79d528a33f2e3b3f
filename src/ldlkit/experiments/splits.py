from typing import TypeAlias

import numpy as np
from sklearn.model_selection import GroupKFold, KFold

from ldlkit._support.types import Array
from ldlkit.datasets import Dataset

Split: TypeAlias = tuple[Array, Array]
"""The positions of the training rows and of the test rows."""


def k_fold(data: Dataset, folds: int, seed: int) -> list[Split]:
    """``KFold(folds, shuffle=True, random_state=seed)``, or `GroupKFold` if there are groups."""
    grouped = data.groups is not None
    n_units = len(data) if data.groups is None else len(np.unique(data.groups))
    if not 2 <= folds <= n_units:
        raise ValueError(
            f"{data.name} has {n_units} {'groups' if grouped else 'rows'}, so it cannot be split "
            f"into {folds} folds. There must be at least 2, and no empty one."
        )
    splitter = (GroupKFold if grouped else KFold)(folds, shuffle=True, random_state=seed)
    return list(splitter.split(np.arange(len(data)), groups=data.groups))
