"""The two ways to do without features, which any useful method must beat."""

from ldlkit._support.types import Array, Matrix
from ldlkit.enhancement.base import Enhancer
from ldlkit.estimators.base import Method


class Rescale(Enhancer):
    """Splits each row evenly over its yes labels.

    >>> Rescale().fit_transform([[0]], [[1, 0, 1]]).tolist()
    [[0.5, 0.0, 0.5]]
    """

    method = Method("rescale", "", "A no means a share of zero. Uses no features.")

    def _shares(self, X: Matrix, labels: Array) -> Array:
        return labels / labels.sum(axis=1, keepdims=True)


class Soften(Enhancer):
    """The softmax of the yes/no labels themselves. The parameters are those of `Enhancer`."""

    method = Method("soften", "", "A no means a small share. Uses no features.")

    def __init__(self, *, temperature: float | str = "auto", threshold: float = 0.5) -> None:
        self.temperature = temperature
        self.threshold = threshold

    def _scores(self, X: Matrix, labels: Array) -> Array:
        return labels.copy()
