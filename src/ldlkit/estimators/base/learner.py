"""The two kinds of estimator. They check input once and hand clean arrays to a subclass."""

import math
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ldlkit import metrics
from ldlkit._support.arrays import MAX_CELLS, as_weights, row_blocks
from ldlkit._support.rules import SHARED_RULES, Rule
from ldlkit._support.state import stores
from ldlkit._support.threads import threads_for
from ldlkit._support.types import Array, Data, Matrix
from ldlkit.optim.solvers import Solution
from ldlkit.simplex import as_distributions, as_predictions
from ldlkit.training import inputs, streaming
from ldlkit.training.blocks import Blocks
from ldlkit.training.rows import TrainingSet
from ldlkit.training.scaling import RunningSpread, best_storage
from ldlkit.training.target import Target

_CELLS_AT_ONCE = 2**21


@dataclass(frozen=True)
class Method:
    """An estimator's entry in the catalogue. `name` is used in commands and model files."""

    name: str
    paper: str
    choose_when: str
    departures: str = ""


@stores(
    spread="spread_",
    intercept="intercept_",
    alpha="alpha_",
    objective="objective_",
    objective_history="objective_history_",
    calibration="calibration_",
    kernel="kernel_",
    support="support_",
    descent="descent_",
    C="C_",
    sigmoids="sigmoids_",
    floor="floor_",
    alpha_specific="alpha_specific_",
    alpha_common="alpha_common_",
    specific_coef="specific_coef_",
    common_coef="common_coef_",
    mean="mean_",
    frequencies="frequencies_",
    members="members_",
    held_out_scores="held_out_scores_",
    weights="weights_",
    sharpening="sharpening_",
    gamma="gamma_",
    link="link_",
    trees="trees_",
    space="space_",
    gaussians="gaussians_",
    smoothing="smoothing_",
    centres="centres_",
    rows="rows_",
    distributions="distributions_",
    n_neighbors="n_neighbors_",
    head="head_",
    tolerance="tolerance_",
    correlations="correlations_",
    forms="forms_",
    mixing="mixing_",
    checks="checks_",
    coefficients="coef_",
    landmark_coefficients="dual_coef_",
    feature_names="feature_names_in_",
    labels="label_names_",
    n_features="n_features_in_",
    iterations="n_iter_",
)
class Learner(BaseEstimator):
    """A model of how each row's shares split over labels."""

    method: ClassVar[Method]
    task: ClassVar[str]
    rules: ClassVar[dict[str, Rule]] = {}
    search_space: ClassVar[dict[str, list[Any]]] = {}
    """Values worth trying beyond those that the defaults tune by themselves."""

    takes_gaps: ClassVar[bool] = False
    is_additive: ClassVar[bool] = False

    label_names_: Array
    spread_: RunningSpread

    def fit(self, X: Data, y: Data, sample_weight: Data = None, groups: Data = None) -> Self:
        """Learn from features X (n x d) and label distributions y (n x m).

        Rows of y may be shares, counts or percentages; their totals are not weights. A weight
        multiplies its row's loss. Tuning holds out the rows of one of the `groups` together.
        """
        if isinstance(y, Target):
            from pandas import DataFrame

            y, sample_weight, groups = DataFrame(y.shares, columns=y.labels), y.weights, y.groups
        self._check_parameters()
        for learned in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, learned)
        in_blocks = self._needs_blocks(X)
        with nullcontext() if in_blocks else threads_for(math.prod(getattr(X, "shape", [0]))):
            if (in_blocks and y is not None) or isinstance(X, Blocks):
                data, names = streaming.sample_of(
                    self, streaming.as_blocks(X, y, sample_weight, groups)
                )
            else:
                data, names = self._training_set(X, y, sample_weight, groups, reset=True)
            self.spread_ = data.spread
            self._fit(data)
        self.label_names_ = names
        return self

    def keep_checks(self, checks: Any) -> None:
        self.checks_ = checks

    def can_stream(self) -> bool:
        """Whether, with these parameters, it can learn block by block from data beyond memory."""
        return False

    def _needs_blocks(self, X: Data) -> bool:
        only_in_blocks = isinstance(X, Blocks) or streaming.is_dask(X)
        if self.can_stream():
            return only_in_blocks or streaming.is_long(X)
        if only_in_blocks or getattr(X, "size", 0) > MAX_CELLS:
            raise ValueError(
                f"{self!r} needs all rows in memory, and at most {MAX_CELLS:,} cells. "
                f"For more, use {streaming.STREAMING_MODELS}."
            )
        return False

    def _fit(self, data: TrainingSet) -> None:
        raise NotImplementedError

    def _fit_held_out(self, data: TrainingSet) -> Array:
        """Fit, and give the shares that tuning predicted for the rows of ``HeldOut(data)``."""
        raise NotImplementedError

    def _distribution(self, X: Matrix) -> Array:
        raise NotImplementedError

    def _encode(self, y: Data) -> tuple[Array, Array]:
        """The targets as distributions, and the names of the labels."""
        if len(inputs.shape_of(y)) == 1 and inputs.is_class_labels(y):
            raise ValueError(
                "D must have one column per label. For class labels, pass pandas.get_dummies(y) "
                "or use a classifier such as LDLM."
            )
        D = as_distributions(y)
        return D, inputs.label_names(y, D.shape[1])

    def _check_parameters(self) -> None:
        for name, rule in (SHARED_RULES | self.rules).items():
            if name in vars(self) and (value := getattr(self, name)) not in rule:
                raise ValueError(f"{type(self).__name__}: {name} must be {rule}, not {value!r}.")

    def _training_set(
        self, X: Data, y: Data, sample_weight: Data, groups: Data, *, reset: bool
    ) -> tuple[TrainingSet, Array]:
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        features = best_storage(inputs.check_features(self, X, reset=reset))
        D, names = self._encode(y)
        if len(D) != features.shape[0]:
            raise ValueError(f"X has {features.shape[0]} rows but D has {len(D)}.")
        weights = as_weights(sample_weight, len(D))
        data = TrainingSet(features, D, weights, inputs.encode_groups(groups, len(D)))
        return (data if weights.all() else data.take(np.flatnonzero(weights))), names

    def _checked(self, X: Data) -> Matrix:
        if not self.__sklearn_is_fitted__():  # the full check would outlast a small prediction
            check_is_fitted(self)
        return inputs.check_features(self, X, reset=False)

    def _by_rows(self, function: Callable[[Matrix], Array], X: Data) -> Array:
        """Apply to the checked rows in blocks, so that temporary copies stay small."""
        if streaming.is_dask(X):
            check_is_fitted(self)
            return streaming.map_rows(
                lambda rows: self._by_rows(function, rows), X, function(self.spread_.mean[None])
            )
        rows = self._checked(X)
        if rows.size <= _CELLS_AT_ONCE:
            return function(rows)
        blocks = row_blocks(rows.shape[0], rows.size // rows.shape[0], _CELLS_AT_ONCE)
        return np.concatenate([function(rows[block]) for block in blocks])

    def _check_state(self) -> None:
        """Raise unless the fitted attributes, as read from a file, make a working model."""
        shares = self._distribution(self.spread_.mean.reshape(1, self.n_features_in_))
        as_predictions(shares.reshape(1, len(self.label_names_)))

    def _named(self, shares: Array, X: Data) -> Data:
        """A data frame in gives a data frame out, if the labels came as named columns."""
        if streaming.is_dask(X) or not (hasattr(X, "iloc") and self.label_names_.dtype == object):
            return shares
        from pandas import DataFrame

        return DataFrame(shares, index=X.index, columns=self.label_names_)

    def _record(self, solution: Solution) -> None:
        """Keep how the solver ended, and warn if that was at its limit."""
        self.n_iter_, self.objective_ = max(solution.n_iter, 1), float(solution.value)
        solution.warn_unless_converged(type(self).__name__)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "label_names_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class DistributionLearner(RegressorMixin, Learner):
    """A regressor whose predictions are distributions."""

    task = "distribution"

    def predict(self, X: Data) -> Data:
        """The n x m shares; each row is non-negative and sums to one."""
        return self._named(self._by_rows(self._distribution, X), X)

    def score(self, X: Data, y: Data, sample_weight: Data = None) -> float:
        """Minus the mean KL divergence, so that larger is better."""
        P = self._by_rows(self._distribution, X)
        D = inputs.in_label_order(y, self.label_names_)
        return -metrics.kl(D, P, sample_weight=sample_weight)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        tags.target_tags.single_output = False
        tags.target_tags.positive_only = True
        tags.regressor_tags.poor_score = True
        return tags


class TopLabelLearner(ClassifierMixin, Learner):
    """A classifier that learns from distributions, or from plain class labels."""

    task = "top label"

    @property
    def classes_(self) -> Array:
        return self.label_names_

    def predict(self, X: Data) -> Array:
        """The top label of each row."""
        return self._by_rows(lambda rows: self.classes_[self._scores(rows).argmax(axis=1)], X)

    def predict_proba(self, X: Data) -> Data:
        """The n x m shares, whose largest is at the predicted label."""
        return self._named(self._by_rows(self._distribution, X), X)

    def decision_function(self, X: Data) -> Array:
        """The n x m scores; with two labels, the second minus the first, as in scikit-learn."""
        scores = self._by_rows(self._scores, X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def score(self, X: Data, y: Data, sample_weight: Data = None) -> float:
        """The share of rows whose top label is found; any of several tied ones is right."""
        if inputs.is_class_labels(y):
            return super().score(X, y, sample_weight)
        P = self._by_rows(self._distribution, X)
        D = inputs.in_label_order(y, self.label_names_)
        return 1 - metrics.zero_one_loss(D, P, sample_weight=sample_weight)

    def _scores(self, X: Matrix) -> Array:
        raise NotImplementedError

    def _encode(self, y: Data) -> tuple[Array, Array]:
        return inputs.encode_classes(y) if inputs.is_class_labels(y) else super()._encode(y)
