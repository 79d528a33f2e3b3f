"""Support vector machines: a ridge path in a kernel's features, with C in the place of alpha."""

from ldlkit._support.types import Array, Matrix
from ldlkit.estimators.base.folds import quick_folds
from ldlkit.estimators.base.linear import LinearFit, RidgePath
from ldlkit.estimators.base.rules import COUNT, Choice, Number
from ldlkit.estimators.base.training import TrainingSet
from ldlkit.estimators.base.tuning import HeldOut
from ldlkit.features.design import Design
from ldlkit.features.kernels import GaussianKernel, Space


class KernelPath(RidgePath):
    """Minimises 1/2 ||W||^2 + C * loss, with a free intercept.

    With ``kernel="rbf"``, `coef_` has a column for each landmark of `kernel_`.
    """

    rules = {
        "C": Number(positive=True, also=("auto",)),
        "kernel": Choice("linear", "rbf"),
        "gamma": Number(positive=True, also=("distance", "features")),
        "n_landmarks": COUNT,
    }
    fit_intercept = True

    C: float | str
    kernel: str
    gamma: float | str
    n_landmarks: int
    kernel_: GaussianKernel | None

    def _given_alpha(self) -> float | None:
        return None if isinstance(self.C, str) else 1 / self.C

    def _design(self, data: TrainingSet) -> Design:
        if self.kernel == "linear":
            self.kernel_ = None
            return super()._design(data)
        gamma = self.gamma
        named = {"distance": None, "features": 1 / data.X.shape[1]}
        self.kernel_ = GaussianKernel.of(
            data.X,
            Space.of(data.X, data.spread, self.standardize),
            self.n_landmarks,
            named[gamma] if isinstance(gamma, str) else gamma,
        )
        return self.kernel_.design(data.X, data.weights, tol=self.tol)

    def _held_out(self, data: TrainingSet) -> HeldOut:
        return quick_folds(data)

    def _fit_linear(self, data: TrainingSet) -> LinearFit:
        fit = super()._fit_linear(data)
        self.C_ = 1 / fit.alpha
        return fit

    def _scores(self, X: Matrix) -> Array:
        if self.kernel_ is None:
            return super()._scores(X)
        return self.kernel_.times(X, self.coef_.T) + self.intercept_
