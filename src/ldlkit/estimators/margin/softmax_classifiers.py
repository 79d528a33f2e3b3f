"""Softmax classifiers whose loss has kinks."""

from dataclasses import KW_ONLY, replace

from ldlkit.estimators.base import PENALTY, Method, Number, TopLabelLearner, TrainingSet, register
from ldlkit.estimators.linear.engine import DataLoss, LinearEngine, Ridge, Settings, Softmax, Solver
from ldlkit.estimators.margin.links import TopLabelOrMajority
from ldlkit.estimators.papers import RAW_FEATURES
from ldlkit.estimators.tuning.held_out import quick_folds
from ldlkit.optim.losses.hinges import entropy_weighted_margin
from ldlkit.optim.losses.ranking import highest_and_rest

_WIDTH = 0.05
"""How far kinks are rounded at first, as a part of the mean share."""


@register
class LDL4C(TopLabelLearner):
    """A softmax classifier that attends most to the rows whose top label is least certain.

    With H the entropy, and lead_i the predicted share of the true top label less the largest
    other share, it minimises:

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
    paper_settings = RAW_FEATURES | {"rho": 0.01}
    """The paper cross-validates alpha, margin_weight and rho; alpha stays "auto" here."""

    alpha: float | str = "auto"
    _: KW_ONLY
    margin_weight: float = 1.0
    rho: float = 0.1
    standardize: bool = True
    fit_intercept: bool = True
    tol: float = 5e-3
    max_iter: int = 2000

    def _engine(self, data: TrainingSet) -> LinearEngine:
        stiffness = (1 + self.margin_weight / self.rho) / data.n_labels
        loss = DataLoss(
            lambda rows: entropy_weighted_margin(
                rows.D, rows.weights, self.margin_weight, self.rho
            ),
            lambda _: stiffness,
        )
        penalty = Ridge(self.alpha, Solver.for_kinks(_WIDTH / data.n_labels), quick_folds)
        return LinearEngine(Settings.of(self), penalty, TopLabelOrMajority(Softmax()), loss)


@register
class LDLHR(TopLabelLearner):
    """A softmax classifier that learns the highest label and the rest of the shares apart.

    With y the true top label of row i and j any other label, it minimises:

        2 sum_i (1 - P_iy) + margin_weight sum_ij max(0, 1 - (P_iy - P_ij) / rho)
        + rest_weight sum_ij |P_ij - D_ij| + alpha/2 ||W||^2

    Parameters
    ----------
    alpha : float or "auto"
        The paper's lambda 1. "auto" chooses by 0/1 loss on held-out training rows.
    margin_weight, rest_weight : float
        The paper's lambda 2 and lambda 3.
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
        "ldl-hr",
        "Wang & Geng, Learn the Highest Label and Rest Label Description Degrees, IJCAI 2021",
        "You want the top label, and its share is usually well ahead.",
        "Rounds the kinks over a narrowing width and calibrates the shares, which the paper "
        "leaves too sharp to be estimates. rho is 0.1 by default, not 0.01. Follows the paper's "
        "objective where the authors' code differs from it.",
    )
    rules = {
        "margin_weight": PENALTY,
        "rest_weight": PENALTY,
        "rho": Number(positive=True, below=1),
    }
    search_space = {"margin_weight": [0.01, 0.1, 1.0], "rest_weight": [0.01, 0.1, 1.0]}

    alpha: float | str = "auto"
    _: KW_ONLY
    margin_weight: float = 0.1
    rest_weight: float = 0.1
    rho: float = 0.1
    standardize: bool = True
    fit_intercept: bool = True
    tol: float = 1e-2
    max_iter: int = 2000

    def _engine(self, data: TrainingSet) -> LinearEngine:
        strengths = self.margin_weight, self.rest_weight, self.rho
        stiffness = (1 + self.rest_weight + self.margin_weight / self.rho) / data.n_labels
        loss = DataLoss(
            lambda rows: highest_and_rest(rows.D, rows.weights, *strengths), lambda _: stiffness
        )
        warm = Solver.for_kinks(_WIDTH / data.n_labels)
        # No warm start: under a strong penalty the commonest label takes all, and no slope is left.
        cold = replace(warm, tuning=lambda task: warm.tuning(replace(task, start=0 * task.start)))
        penalty = Ridge(self.alpha, cold, quick_folds)
        return LinearEngine(Settings.of(self), penalty, TopLabelOrMajority(Softmax()), loss)
