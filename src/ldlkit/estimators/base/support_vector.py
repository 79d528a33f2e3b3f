"""Support vector machines: a ridge path in a kernel's features, with C in the place of alpha."""

from ldlkit._support.rules import COUNT, Choice, Number
from ldlkit.estimators.base.kernel_map import KernelMap
from ldlkit.estimators.base.linear import LinearFit
from ldlkit.estimators.tuning import HeldOut, quick_folds
from ldlkit.optim.features.kernels import Kernel
from ldlkit.optim.features.spaces import Space
from ldlkit.training.rows import TrainingSet


class SupportVectorPath(KernelMap):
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

    def _given_alpha(self) -> float | None:
        return None if isinstance(self.C, str) else 1 / self.C

    def _choose_kernel(self, data: TrainingSet) -> Kernel:
        gamma, named = self.gamma, {"distance": None, "features": 1 / data.X.shape[1]}
        space = Space.of(data.X, data.spread, self.standardize)
        return Kernel.of(
            data.X, space, self.n_landmarks, named[gamma] if isinstance(gamma, str) else gamma
        )

    def _held_out(self, data: TrainingSet) -> HeldOut:
        return quick_folds(data)

    def _fit_linear(self, data: TrainingSet) -> LinearFit:
        fit = super()._fit_linear(data)
        self.C_ = 1 / fit.alpha
        return fit
