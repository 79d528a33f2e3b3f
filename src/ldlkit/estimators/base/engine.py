"""An estimator names an engine, and the engine's fit gives a predictor."""

from collections.abc import Mapping
from typing import Any, Protocol

from ldlkit._support.types import Array, Matrix
from ldlkit.training.rows import TrainingSet


class Predictor(Protocol):
    """All that was learned. It is `storable`, and does not change."""

    def shares(self, X: Matrix) -> Array: ...

    @property
    def attributes(self) -> Mapping[str, Any]:
        """What the estimator shows as its own fitted attributes, such as ``coef_``."""


class Engine(Protocol):
    """A family's way of learning, set up with one method's parts."""

    def fit(self, data: TrainingSet) -> Predictor: ...
