"""Label-specific features from multi-label learning, applied to distributions."""

from dataclasses import KW_ONLY

import numpy as np

from ldlkit._support.types import Array
from ldlkit.estimators.base import PENALTY, DistributionLearner, Method, TrainingSet, register
from ldlkit.estimators.linear.engine import SQUARED_ERROR, Floored, LinearEngine, Settings, Sparse
from ldlkit.estimators.linear.engine.sparse import descending
from ldlkit.optim.features.moments import Moments
from ldlkit.optim.losses.quadratic import Coupling
from ldlkit.optim.losses.sparsity import SplitPenalty


@register
class LLSFLDL(DistributionLearner):
    """A lasso in which unlike labels are kept from sharing features.

    With F = XW + 1b' and R one minus the cosine similarity of the columns of D, it minimises,
    subject to F 1 = 1:

        1/2 ||F - D||^2 + alpha ||W||_1 + alpha_correlation/2 tr(R W'W)

    Parameters
    ----------
    alpha : float or "auto"
        The paper's beta. "auto" chooses by KL on held-out training rows.
    alpha_correlation : float
        The paper's alpha.
    standardize, fit_intercept, tol, max_iter
        As in `LDLSF`.

    Attributes
    ----------
    coef_ : array (m, d), in the units of X
    intercept_ : array (m,)
    alpha_, objective_, objective_history_, n_iter_
    """

    method = Method(
        "llsf-ldl",
        "Huang, Li, Huang & Wu, Learning Label Specific Features for Multi-Label Classification, "
        "ICDM 2015, as adapted in the paper of ldlsf",
        "You want each label's own few features, and no common ones.",
        "R has negative eigenvalues, so it is shifted by the least ridge that makes the problem "
        "convex. F >= 0 is met by flooring the predictions; how the published version met its "
        "constraints is unverified.",
    )
    rules = {"alpha_correlation": PENALTY}
    search_space = {"alpha_correlation": [2.0**-5, 1.0, 2.0**5, 2.0**10]}
    paper_settings = {"standardize": False, "alpha_correlation": 2.0**-10}
    """The paper cross-validates both penalties over 2^-10 to 2^10; alpha stays "auto" here."""
    is_additive = True

    alpha: float | str = "auto"
    _: KW_ONLY
    alpha_correlation: float = 1.0
    standardize: bool = True
    fit_intercept: bool = True
    tol: float = 1e-6
    max_iter: int = 10_000

    def _engine(self, data: TrainingSet) -> LinearEngine:
        penalty = Sparse(self._penalty_paths, self._coupling, has_common=False)
        return LinearEngine(Settings.of(self), penalty, Floored.of(data), SQUARED_ERROR)

    def _coupling(self, moments: Moments) -> Coupling:
        products = moments.label_covariance + np.outer(moments.label_mean, moments.label_mean)
        lengths = np.sqrt(np.diag(products)) + 1e-100
        return Coupling.of_weights(
            1 - products / np.outer(lengths, lengths), self.alpha_correlation
        )

    def _penalty_paths(self, cross: Array) -> list[list[SplitPenalty]]:
        # Above sqrt(m) times the entries' price no row is common, which leaves the plain lasso.
        lasso = SplitPenalty(1, 2 * np.sqrt(cross.shape[1]))
        if isinstance(self.alpha, str):
            return [descending(lasso, cross)]
        return [[lasso.scaled(self.alpha)]]
