"""Label distribution learning for classification."""

from typing import Any, ClassVar

from ldlkit.estimators.base import PENALTY, Method, Number, TrainingSet
from ldlkit.estimators.base.kinked import KinkedSoftmax
from ldlkit.estimators.baselines.papers import RAW_FEATURES
from ldlkit.optim.losses.base import KinkedLoss
from ldlkit.optim.losses.hinges import entropy_weighted_margin


class LDL4C(KinkedSoftmax):
    """A softmax classifier that attends most to the rows whose top label is least certain.

    With H the entropy, and lead_i the predicted share of the true top label less the largest
    other share, it minimises::

        sum_i H(D_i) ||P_i - D_i||_1 + margin_weight sum_i max(0, 1 - lead_i / rho)
        + alpha/2 ||W||^2

    Parameters
    ----------
    alpha : float or "auto"
        The paper's C2. "auto" chooses by 0/1 loss on held-out training rows.
    margin_weight : float
        The paper's C1. Plain class labels have no entropy, and act through this term alone.
    rho : float
    standardize, fit_intercept, tol, max_iter
        As in `LDLM`.

    Attributes
    ----------
    coef_ : array (m, d), in the units of X
    intercept_ : array (m,)
    calibration_, alpha_, objective_, n_iter_
    """

    method = Method(
        "ldl4c",
        "Wang & Geng, Classification with Label Distribution Learning, IJCAI 2019",
        "You want the top label; ldlm is its convex successor.",
        "Rounds the kinks over a narrowing width and calibrates the shares. Whether the paper "
        "has an intercept is unverified.",
    )
    rules = {"margin_weight": PENALTY, "rho": Number(positive=True, below=1)}
    search_space = {"margin_weight": [0.1, 1.0, 10.0], "rho": [0.01, 0.1]}
    paper_settings: ClassVar[dict[str, Any]] = RAW_FEATURES | {"rho": 0.01}
    """The paper cross-validates alpha, margin_weight and rho; alpha stays "auto" here."""

    def __init__(
        self,
        alpha: float | str = "auto",
        *,
        margin_weight: float = 1.0,
        rho: float = 0.1,
        standardize: bool = True,
        fit_intercept: bool = True,
        tol: float = 5e-3,
        max_iter: int = 2000,
    ) -> None:
        self.alpha = alpha
        self.margin_weight = margin_weight
        self.rho = rho
        self.standardize = standardize
        self.fit_intercept = fit_intercept
        self.tol = tol
        self.max_iter = max_iter

    def _loss_of_shares(self, data: TrainingSet) -> KinkedLoss:
        return entropy_weighted_margin(data.D, data.weights, self.margin_weight, self.rho)

    def _stiffness(self, data: TrainingSet) -> float:
        return (1 + self.margin_weight / self.rho) / data.n_labels
