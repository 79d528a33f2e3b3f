from ldlkit._support.types import Array
from ldlkit.estimators.base import Method, TrainingSet
from ldlkit.estimators.base.kernel_map import KERNEL_RULES, KernelMap
from ldlkit.estimators.base.softmax import SoftmaxLinear
from ldlkit.simplex import softmax


class KernelSoftmax(KernelMap, SoftmaxLinear):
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
    fit_intercept = True

    def __init__(
        self,
        alpha: float | str = "auto",
        *,
        gamma: float | str = "auto",
        kernel: str = "rbf",
        n_landmarks: int = 1500,
        standardize: bool = True,
        tol: float = 1e-4,
        max_iter: int = 1000,
    ) -> None:
        self.alpha = alpha
        self.gamma = gamma
        self.kernel = kernel
        self.n_landmarks = n_landmarks
        self.standardize = standardize
        self.tol = tol
        self.max_iter = max_iter

    def _fit_held_out(self, data: TrainingSet) -> Array:
        scores = self._fit_linear(data).held_out_scores
        assert scores is not None
        assert self.kernel == "linear", "with a kernel, fewer rows are held out"
        return softmax(scores)
