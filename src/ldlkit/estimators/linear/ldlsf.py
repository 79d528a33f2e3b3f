"""Label distribution learning with label-specific features."""

from dataclasses import KW_ONLY, dataclass, replace

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from ldlkit._support.arrays import as_floats
from ldlkit._support.types import Array, Data
from ldlkit.estimators.base import (
    AUTO_OR_PENALTY,
    PENALTY,
    Choice,
    DistributionLearner,
    Method,
    TrainingSet,
    register,
)
from ldlkit.estimators.linear.engine import (
    SQUARED_ERROR,
    Floored,
    LinearEngine,
    Settings,
    Sparse,
    SparseSoftmax,
)
from ldlkit.estimators.linear.engine.engine import Penalty
from ldlkit.estimators.linear.engine.sparse import candidates, ratios_between
from ldlkit.estimators.linear.selection.forms import Form, OfLogOdds, OfShares
from ldlkit.estimators.linear.selection.named import Named, Selection
from ldlkit.estimators.linear.selection.sure import Sure
from ldlkit.optim.features.moments import Moments
from ldlkit.optim.losses.quadratic import Coupling, correlation_laplacian
from ldlkit.optim.losses.sparsity import SplitPenalty


@dataclass(frozen=True)
class PenaltyPath:
    """Solutions from the strongest penalty to the weakest; coefficients are k x m x d."""

    alpha_specific: Array
    alpha_common: Array
    specific_coef: Array
    common_coef: Array
    intercept: Array
    objective: Array


@register
class LDLSF(DistributionLearner):
    """A sparse linear model that separates label-specific features from common ones.

    With F = X(W + M) + 1b' and Lap the Laplacian of the labels' Pearson correlations, it
    minimises, subject to F 1 = 1 and F >= 0:

        1/2 ||F - D||^2 + alpha_specific ||W||_1 + alpha_common ||M||_{2,1}
        + alpha_correlation tr(F Lap F')

    W and M are both non-zero only if alpha_specific < alpha_common < alpha_specific sqrt(m).

    With ``link="softmax"`` the shares are softmax(F), and it minimises, without constraints:

        sum_i KL(D_i, softmax(F_i)) + alpha_specific ||W||_1 + alpha_common ||M||_{2,1}

    A specific feature may then act on the score of one label alone. Both kinds can be found if
    alpha_common / alpha_specific is between sqrt(m / (m - 1)) and sqrt(2 floor(m / 2)).

    The penalty that predicts best also lets in noise. So unless a penalty is given, features are
    named by a test (see `selected_features`), and the model is fitted again on them alone, without
    a penalty. Only where held-out rows show that this costs accuracy is the penalised fit kept.
    With a given penalty nothing is tested, and `coef_` is the objective's optimum.

    Parameters
    ----------
    alpha_specific, alpha_common : float or "auto"
        The paper's lambda 1 and lambda 2. "auto" chooses by KL on held-out training rows, inside
        the range where both kinds of feature can be found.
    alpha_correlation : float
        The paper's lambda 3. A value that makes the problem unbounded is refused.
    link : "identity" or "softmax"
        "identity" is the paper's model, whose coefficients are changes of shares. Those of
        "softmax" are changes of log odds. It takes no `alpha_correlation` and no `nonnegative`.
    alpha_ridge : float or "auto"
        Adds alpha_ridge/2 ||W + M||^2, each row less its mean, which helps where many features
        each matter a little. With "softmax", "auto" is tuned if both other alphas are, else 0.
    nonnegative : "clip" or "exact"
        "clip" only floors the predictions, as the paper does. "exact" also imposes F >= 0 on the
        training rows, in the final fit.
    standardize : bool
        Whether the penalties act on the weights of standardised features.
    fit_intercept : bool
        If False, b stays at the uniform row, without which F 1 = 1 could not hold.
    tol : float
        The share of the objective by which the solver may miss the optimum.
    max_iter : int

    Attributes
    ----------
    coef_, specific_coef_, common_coef_ : arrays (m, d), in the units of X
        W + M, W and M.
    intercept_ : array (m,)
    sureness_ : array (d,), with tuned penalties
        From 0 to 1. In at most a share 1 - s of data sets does any noise feature reach a sureness
        of s. A feature is named from 0.95 on, if at least one reaches 0.99.
    label_sureness_ : array (m, d), with tuned penalties
        Likewise, that a named feature moves this label.
    is_refit_ : bool, with tuned penalties
        Whether `coef_` is the refit, in which only named features have weights.
    alpha_specific_, alpha_common_, alpha_ridge_ (with "softmax"), objective_, n_iter_
        Of the penalised fit: the penalties used, the objective reached, and the iterations taken.
    objective_history_ : array
        Its objective at the start and after each iteration.

    Notes
    -----
    **The test.** Features enter, swap places and leave a regression of all labels, by Hotelling's
    test. `sureness_` is 1 - d p, for a feature's p-value given the other chosen ones. Its variance
    is the larger of the classical and the sandwich estimate, so that uneven errors, weights,
    copies of rows and given groups do not inflate it. Rows with a date are tested on their changes
    from the date before. Rows that share errors in any other way, as in regimes that last for many
    dates, must be given as groups. At most 100 features are named. Data in blocks are tested on
    their sample, and refitted on all rows. A feature is specific if at most half of the labels, or
    two, stand out from the others. These are patterns in the data, and need not be causes.

    **The refit** must come within 0.3% of the penalised fit's held-out KL, with the features
    selected anew in each fold. Its effects shrink by up to 30% if that predicts better. There is
    none for text or images, nor with `alpha_correlation`, `alpha_ridge`, ``nonnegative="exact"``
    or no intercept.

    **The solver** starts with coordinate descent and Anderson's extrapolation. If that is slow,
    ADMM takes over, or FISTA for over 500 active features. It works on X'X and X'D, or on the rows
    where that is cheaper. The departures from the paper, and their reasons:

    - The defaults keep alpha_common / alpha_specific between sqrt(2) and sqrt(m). Below sqrt(2)
      no feature can be specific, and the paper's grid of powers of ten never falls inside. With
      two labels the kinds coincide.
    - There is an intercept, and (W + M) 1 = 0, so that F 1 = 1 holds for new rows too.
    - alpha_correlation is 0. Lap = diag(R 1) - R is indefinite, and the term pulls predictions
      off the mean. The trace follows the paper's Eq. 5, which is half its Eq. 4.
    - A predicted share is at least a twentieth of the label's mean, or 0.005 if that is less,
      because clipping at zero makes KL infinite.

    Examples
    --------
    >>> from ldlkit.datasets import make_votes
    >>> data = make_votes(random_state=0)
    >>> model = LDLSF().fit(data.X, data.D)
    >>> model.selected_features().common == data.common
    True
    """

    method = Method(
        "ldlsf",
        "Ren, Jia, Li, Chen & Li, Label Distribution Learning with Label-Specific Features, "
        "IJCAI 2019",
        "You want to read which features move which label.",
        "Standardises, adds an intercept, floors predictions, names features by a test, and "
        "refits on them unless that costs accuracy.",
    )
    rules = {
        "alpha_specific": AUTO_OR_PENALTY,
        "alpha_common": AUTO_OR_PENALTY,
        "alpha_correlation": PENALTY,
        "link": Choice("identity", "softmax"),
        "alpha_ridge": AUTO_OR_PENALTY,
        "nonnegative": Choice("clip", "exact"),
    }
    search_space = {"alpha_correlation": [0.0, 1e-3, 1e-2]}

    alpha_specific: float | str = "auto"
    alpha_common: float | str = "auto"
    _: KW_ONLY
    alpha_correlation: float = 0.0
    link: str = "identity"
    alpha_ridge: float | str = "auto"
    nonnegative: str = "clip"
    standardize: bool = True
    fit_intercept: bool = True
    tol: float = 1e-6
    max_iter: int = 10_000

    def selected_features(self, feature_names: Data = None) -> Selection:
        """Which features surely have an effect, on which labels, and how sure that is.

        At the end of a Pipeline, pass ``pipeline[:-1].get_feature_names_out()`` to get names.
        """
        check_is_fitted(self)
        own = getattr(self, "feature_names_in_", np.arange(self.n_features_in_))
        names = own if feature_names is None else np.asarray(feature_names, dtype=object)
        if names.shape != own.shape:
            raise ValueError(f"There are {names.size} feature_names for {own.size} features.")
        return self.named_.selection(names, self.label_names_, self.coef_)

    @property
    def named_(self) -> Named:
        """The selection by position."""
        return self.predictor_.named or Named.by_weights(self.specific_coef_, self.common_coef_)

    def path(
        self,
        X: Data,
        y: Data,
        sample_weight: Data = None,
        *,
        alphas: Data = None,
        ratio: float | None = None,
    ) -> PenaltyPath:
        """Solve for many penalties, each from the last solution. The estimator is not changed.

        `alphas` are values of alpha_specific; by default they fall from one that selects nothing
        to a thousandth of it. `ratio` is alpha_common / alpha_specific; by default it lies in the
        middle of the range where both kinds of feature exist.
        """
        self._check_parameters()
        if self.nonnegative == "exact":
            raise ValueError("A path is computed for nonnegative='clip' only.")
        data = clone(self)._training_set(X, y, sample_weight, None).with_weight()
        cross, model_at = self._penalty().warm_started(self._engine(data), data)
        unit = SplitPenalty(1, self._ratios(data.n_labels, [0.5])[0] if ratio is None else ratio)
        if alphas is None:
            alphas = unit.factor_that_selects_nothing(cross) * np.logspace(0, -3, 30)
        alphas = np.sort(as_floats(alphas, "alphas").ravel())[::-1]
        if not alphas.size or not all(value in PENALTY for value in [unit.common, *alphas]):
            raise ValueError("alphas and ratio must be finite and at least 0.")
        models = [model_at(unit.scaled(alpha)).attributes for alpha in alphas]
        names = "specific_coef_", "common_coef_", "intercept_", "objective_"
        columns = (np.array([model[name] for model in models]) for name in names)
        return PenaltyPath(alphas, alphas * unit.common, *columns)

    @property
    def is_additive(self) -> bool:  # type: ignore[override]
        return self.link == "identity"

    def can_stream(self) -> bool:
        return self.nonnegative == "clip"

    def _check_combination(self) -> None:
        if self.link == "softmax" and (self.alpha_correlation or self.nonnegative == "exact"):
            raise ValueError("alpha_correlation and nonnegative='exact' need link='identity'.")

    def _engine(self, data: TrainingSet) -> LinearEngine:
        if self.link == "softmax":
            return LinearEngine(Settings.of(self), self._tested(OfLogOdds()))
        penalty = self._tested(OfShares())
        return LinearEngine(Settings.of(self), penalty, Floored.of(data), SQUARED_ERROR)

    @property
    def _is_tuned(self) -> bool:
        return self.alpha_specific == self.alpha_common == "auto"

    def _tested(self, form: Form) -> Penalty:
        """Given penalties get the objective's optimum. A refit would ignore any further term."""
        if not self._is_tuned:
            return self._penalty()
        is_plain = self.fit_intercept and self.nonnegative == "clip" and not self.alpha_correlation
        return Sure(self._penalty(), form, may_refit=is_plain and self.alpha_ridge in ("auto", 0))

    def _penalty(self) -> Sparse | SparseSoftmax:
        if self.link == "softmax":
            return SparseSoftmax(self.alpha_specific, self.alpha_common, self.alpha_ridge)
        return Sparse(self._penalty_paths, self._coupling, nonnegative=self.nonnegative == "exact")

    def _coupling(self, moments: Moments) -> Coupling:
        coupling = self._correlation(moments)
        if isinstance(self.alpha_ridge, str):
            return coupling
        return replace(coupling, on_weights=coupling.on_weights + self.alpha_ridge)

    def _correlation(self, moments: Moments) -> Coupling:
        if not self.alpha_correlation:
            return Coupling.none(len(moments.label_center))
        coupling = Coupling.of_outputs(correlation_laplacian(moments), self.alpha_correlation)
        if (least := coupling.on_outputs.min(initial=1)) <= 0:
            raise ValueError(
                f"alpha_correlation={self.alpha_correlation:g} makes the problem unbounded for "
                f"these labels. It must be below {self.alpha_correlation / (1 - least):.4g}."
            )
        return coupling

    def _penalty_paths(self, cross: Array) -> list[list[SplitPenalty]]:
        ratios = self._ratios(cross.shape[1], [0.35] if self._is_tuned else [0.75, 0.35])
        return candidates(self.alpha_specific, self.alpha_common, ratios, cross)

    def _ratios(self, n_labels: int, positions: list[float]) -> list[float]:
        """Values of alpha_common / alpha_specific at which both kinds of feature can be found.

        A feature that trades one label against another is specific above sqrt(2), and one that
        moves all labels is common below sqrt(m).
        """
        if self.link == "softmax":
            return SparseSoftmax.ratios(n_labels, positions)
        return ratios_between(2, n_labels, positions)
