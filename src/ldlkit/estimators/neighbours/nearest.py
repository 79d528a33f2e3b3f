"""The mean distribution of the nearest rows."""

from collections.abc import Iterator
from dataclasses import KW_ONLY

import numpy as np

from ldlkit import metrics
from ldlkit._support.state import stores
from ldlkit._support.types import Array, Matrix
from ldlkit.estimators.base import DistributionLearner, Method, Number, TrainingSet, register
from ldlkit.estimators.papers import GENG_2016
from ldlkit.estimators.tuning.held_out import quick_folds
from ldlkit.optim.features.neighbours import neighbour_means
from ldlkit.optim.features.spaces import Space
from ldlkit.simplex import clip, floor_for

_SIZES = np.array([128, 64, 32, 16, 8, 5, 3, 2, 1])


@register
@stores(
    space="space_",
    rows="rows_",
    distributions="distributions_",
    weights="weights_",
    floor="floor_",
    n_neighbors="n_neighbors_",
)
class AAKNN(DistributionLearner):
    """Predicts the mean distribution of the nearest training rows, by Euclidean distance.

    The model holds the training rows, and so does its file.

    Parameters
    ----------
    n_neighbors : int or "auto"
        A row of weight w counts as w neighbours. "auto" chooses by KL on held-out training rows.
    floor : float or "auto"
        The least share to predict; "auto" is `simplex.floor_for`. At 0, KL can be infinite.
    standardize : bool

    Attributes
    ----------
    n_neighbors_ : float
        The total weight of the rows, if none did better than the constant predictor.
    rows_, distributions_, weights_
        The training set, with the features in the coordinates of `space_`.

    Examples
    --------
    >>> model = AAKNN(2).fit([[0], [1], [9]], [[9, 1], [7, 3], [0, 1]])
    >>> model.predict([[0.2]]).round(2).tolist()
    [[0.8, 0.2]]
    """

    method = Method(
        "aa-knn",
        GENG_2016,
        "Few features, many rows, and no wish to assume a form.",
        "Standardises, tunes the number of neighbours and floors the predictions.",
    )
    rules = {
        "n_neighbors": Number(least=1, whole=True, also=("auto",)),
        "floor": Number(below=1, also=("auto",)),
    }
    search_space = {"standardize": [True, False]}
    paper_settings = {"n_neighbors": 4, "floor": 0, "standardize": False}

    n_neighbors: int | str = "auto"
    _: KW_ONLY
    floor: float | str = "auto"
    standardize: bool = True

    @property
    def holds_rows(self) -> bool:
        return True

    def _fit(self, data: TrainingSet) -> None:
        self.space_ = Space.of(data.X, data.spread, self.standardize)
        self.rows_ = self.space_.place(data.X)
        self.distributions_, self.weights_ = np.ascontiguousarray(data.D), data.weights.copy()
        self.floor_ = floor_for(data.mean) if self.floor == "auto" else float(self.floor)
        size = self._choose_size(data) if self.n_neighbors == "auto" else self.n_neighbors
        self.n_neighbors_ = float(size)

    def _choose_size(self, data: TrainingSet) -> float:
        total, held_out = data.weights.sum(), quick_folds(data)
        if not held_out.possible:
            return total
        unit = data.weights.mean() if (data.weights % 1).any() else data.weights.min()
        sizes = [total, *(size for size in unit * _SIZES if size < total / 2)]

        def path(train: Array, test: Array) -> Iterator[Array]:
            known = self.rows_[train], self.distributions_[train], self.weights_[train]
            for means in neighbour_means(self.rows_[test], *known, sizes):
                yield clip(np.asfortranarray(means), self.floor_)

        return held_out.best(metrics.kl.loss, held_out.walk(sizes, path)).setting

    def _distribution(self, X: Matrix) -> Array:
        known = self.rows_, self.distributions_, self.weights_
        (means,) = neighbour_means(self.space_.place(X), *known, [self.n_neighbors_])
        return clip(means, self.floor_)
