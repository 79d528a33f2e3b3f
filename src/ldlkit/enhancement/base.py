"""What the methods share: they check input once, and turn scores into shares in one way."""

from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator

from ldlkit._support.arrays import check_row_order
from ldlkit._support.rules import Rule, check_parameters
from ldlkit._support.threads import threads_for
from ldlkit._support.types import Array, Data, Matrix
from ldlkit.enhancement.logical import as_logical, best_sharpness, implied_shares
from ldlkit.estimators.base import Method, Number
from ldlkit.optim.features.spaces import Space
from ldlkit.simplex import softmax
from ldlkit.training.inputs import check_features
from ldlkit.training.scaling import RunningSpread, best_storage

XU_2021 = "Xu, Liu & Geng, Label Enhancement for Label Distribution Learning, IEEE TKDE 2021"

_SOFTMAX_RULES: dict[str, Rule] = {
    "temperature": Number(positive=True, also=("auto",)),
    "threshold": Number(below=1),
}


class Enhancer(BaseEstimator):
    """Scores each row's labels, and gives softmax(scores / temperature).

    Other Parameters
    ----------------
    temperature : float or "auto"
        The papers use 1, which lets the arbitrary scale of the scores say how peaked the rows
        are. "auto" takes the yes labels to be the fewest that hold more than `threshold` of a
        row, and picks the one temperature that agrees best with that.
    threshold : float
    standardize : bool

    Attributes
    ----------
    scores_ : array (n, m)
    temperature_ : float

    Notes
    -----
    Neighbour graphs are sparse, so memory grows with the rows. Finding the neighbours, and the
    kernel of `KM`, take time that grows with their square.
    """

    noun: ClassVar[str] = "method"
    method: ClassVar[Method]
    task: ClassVar[str] = "distribution, from yes/no labels"
    rules: ClassVar[dict[str, Rule]] = {}
    search_space: ClassVar[dict[str, list[Any]]] = {}

    temperature: float | str
    threshold: float
    standardize: bool

    def fit_transform(self, X: Data, L: Data) -> Data:
        """The n x m shares of the rows of X, whose labels L are yes or no (1 or 0).

        They are a data frame if L is one. There is no `transform`: for new rows, train a model on
        the result.
        """
        self._check_parameters()
        check_row_order(X=X, L=L)
        features, labels = best_storage(check_features(self, X, reset=True)), as_logical(L)
        if features.shape[0] != len(labels):
            raise ValueError(f"X has {features.shape[0]} rows but L has {len(labels)}.")
        with threads_for(int(np.prod(features.shape))):
            shares = self._shares(features, labels)
        return type(L)(shares, L.index, L.columns) if hasattr(L, "iloc") else shares

    def _scores(self, X: Matrix, labels: Array) -> Array:
        raise NotImplementedError

    def _shares(self, X: Matrix, labels: Array) -> Array:
        self.scores_ = self._scores(X, labels)
        if isinstance(self.temperature, str):
            sharpness = best_sharpness(self.scores_, implied_shares(labels, self.threshold))
        else:
            sharpness = 1 / self.temperature
        self.temperature_ = 1 / sharpness if sharpness else np.inf
        return softmax(sharpness * self.scores_)

    def _placed(self, X: Matrix) -> Matrix:
        """The rows between which distances are taken; single precision halves the time."""
        spread = RunningSpread.of(X, np.ones(X.shape[0]))
        rows = Space.of(X, spread, self.standardize).place(X)
        # Only ratios of distances matter, and huge units would overflow.
        return (rows if self.standardize else rows / (spread.std.max() or 1)).astype(np.float32)

    def _check_parameters(self) -> None:
        check_parameters(self, _SOFTMAX_RULES | self.rules)
