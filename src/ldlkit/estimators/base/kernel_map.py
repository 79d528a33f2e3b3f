"""Any ridge path in a kernel's features, with the width chosen by leave-one-out error."""

import numpy as np

from ldlkit._support.rules import Choice, Number, Rule
from ldlkit._support.types import Array, Matrix
from ldlkit.estimators.base.linear import RidgePath
from ldlkit.estimators.base.widths import choose_width
from ldlkit.estimators.tuning import HeldOut
from ldlkit.optim.features.design import Design
from ldlkit.optim.features.kernels import Kernel, choose_landmarks
from ldlkit.optim.features.spaces import Space
from ldlkit.training.rows import TrainingSet

_ENOUGH_HELD_OUT = 800

KERNEL_RULES: dict[str, Rule] = {
    "kernel": Choice("linear", "rbf", "exponential"),
    "gamma": Number(positive=True, also=("auto",)),
    "n_landmarks": Number(least=1, below=30_001, whole=True),
}


class KernelMap(RidgePath):
    """With a kernel, `coef_` has a column for each landmark of `kernel_`.

    The model is exact up to `n_landmarks` distinct rows, and Nystroem's approximation beyond.
    """

    kernel: str
    gamma: float | str
    n_landmarks: int
    kernel_: Kernel | None

    def _design(self, data: TrainingSet) -> Design:
        self.kernel_ = None if self.kernel == "linear" else self._choose_kernel(data)
        if self.kernel_ is None:
            return super()._design(data)
        return self.kernel_.design(data.X, data.weights, tol=self.tol)

    def _choose_kernel(self, data: TrainingSet) -> Kernel:
        space = Space.of(data.X, data.spread, self.standardize)
        rows, gamma = space.place(data.X), self.gamma
        if isinstance(gamma, str):
            units = HeldOut(data).units
            gamma, _ = choose_width(rows, np.sqrt(data.D), data.weights, units, self.kernel)
        return Kernel(space, choose_landmarks(rows, self.n_landmarks), gamma, self.kernel)

    def _held_out(self, data: TrainingSet) -> HeldOut:
        return HeldOut(data) if self.kernel == "linear" else HeldOut(data, enough=_ENOUGH_HELD_OUT)

    def _scores(self, X: Matrix) -> Array:
        if self.kernel_ is None:
            return super()._scores(X)
        return self.kernel_.times(X, self.coef_.T) + self.intercept_
