from dataclasses import dataclass

import numpy as np

from ldlkit._support.state import storable
from ldlkit._support.types import Array, Matrix
from ldlkit.estimators.base import Learner
from ldlkit.estimators.forecasting.extrapolation import Extrapolation
from ldlkit.training.roles import Roles


@storable("forecast", roles="roles", after="after", parts="parts", weights="weights", model="model")
@dataclass(frozen=True)
class Forecast:
    """What predicts the rows `after` the last training time."""

    roles: Roles
    after: float
    parts: dict[str, Extrapolation]
    weights: dict[str, float]
    """Of the parts. What they leave of 1 goes to the model of the features."""
    model: Learner | None = None
    """That model, if it is another than the one for earlier rows."""

    def shares(self, X: Matrix, usual: Array) -> Array:
        """The `usual` shares, but for the later rows."""
        later = np.flatnonzero(self.roles.time_of(X) > self.after)
        if later.size:
            usual[later] = self._of_later(X[later], usual[later])
        return usual

    def _of_later(self, X: Matrix, usual: Array) -> Array:
        left = max(1 - sum(self.weights.values()), 0)
        P = left * (self.model._shares(X) if self.model else usual)
        return sum((self.weights[name] * part.shares(X) for name, part in self.parts.items()), P)
