"""The two ways to do without features, which any useful method must beat."""

from dataclasses import KW_ONLY

from ldlkit._support.types import Array, Matrix
from ldlkit.enhancement.base import Enhancer
from ldlkit.estimators.base import Method, register


@register
class Rescale(Enhancer):
    """Splits each row evenly over its yes labels.

    Examples
    --------
    >>> Rescale().fit_transform([[0]], [[1, 0, 1]]).tolist()
    [[0.5, 0.0, 0.5]]
    """

    method = Method("rescale", "", "A no means a share of zero. Uses no features.")

    def _shares(self, X: Matrix, labels: Array) -> Array:
        return labels / labels.sum(axis=1, keepdims=True)


@register
class Soften(Enhancer):
    """The softmax of the yes/no labels themselves. The parameters are those of `Enhancer`."""

    method = Method("soften", "", "A no means a small share. Uses no features.")

    _: KW_ONLY
    temperature: float | str = "auto"
    threshold: float = 0.5

    def _scores(self, X: Matrix, labels: Array) -> Array:
        return labels.copy()
