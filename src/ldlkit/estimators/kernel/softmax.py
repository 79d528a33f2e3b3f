from dataclasses import KW_ONLY
from functools import partial

from ldlkit.estimators.base import (
    DistributionLearner,
    Method,
    TrainingSet,
    register,
)
from ldlkit.estimators.kernel.features import KERNEL_RULES, folds_for, tuned_kernel
from ldlkit.estimators.linear.engine import LinearEngine, Ridge, Settings


@register
class KernelSoftmax(DistributionLearner):
    """P = softmax(f(x) + b), minimising KL(D, P) + alpha/2 ||f||^2 in a kernel's norm.

    Parameters
    ----------
    alpha, gamma : float or "auto"
    kernel : "rbf", "exponential" or "linear"
    n_landmarks : int
        The model is exact up to this many rows, and Nystroem's approximation beyond.
    standardize : bool
    tol : float
    max_iter : int
    """

    method = Method(
        "kernel-softmax", "", "Smooth, nonlinear effects, and shares that are often near zero."
    )
    rules = KERNEL_RULES
    search_space = {"kernel": ["rbf", "exponential"]}

    alpha: float | str = "auto"
    _: KW_ONLY
    gamma: float | str = "auto"
    kernel: str = "rbf"
    n_landmarks: int = 1500
    standardize: bool = True
    tol: float = 1e-4
    max_iter: int = 1000

    def _engine(self, data: TrainingSet) -> LinearEngine:
        kernel = tuned_kernel(self, data)
        penalty = Ridge(self.alpha, folds=partial(folds_for, kernel))
        return LinearEngine(Settings.of(self), penalty, kernel=kernel)
