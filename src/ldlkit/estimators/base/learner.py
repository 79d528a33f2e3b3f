"""The base of all models. It checks input once, and hands clean rows to a method."""

import math
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ldlkit._support.arrays import MAX_CELLS, check_row_order, row_blocks
from ldlkit._support.parallel import all_cores
from ldlkit._support.rules import Rule, check_parameters
from ldlkit._support.state import stores
from ldlkit._support.threads import threads_for
from ldlkit._support.types import Array, Data, Matrix
from ldlkit.estimators.base.engine import Engine
from ldlkit.estimators.base.method import Method
from ldlkit.estimators.tuning.held_out import HeldOut
from ldlkit.simplex import as_predictions
from ldlkit.training import inputs, streaming
from ldlkit.training.blocks import Blocks
from ldlkit.training.roles import Roles, TableFeatures
from ldlkit.training.rows import TrainingSet
from ldlkit.training.scaling import RunningSpread, best_storage
from ldlkit.training.splits import Folds
from ldlkit.training.target import Target

if TYPE_CHECKING:
    from ldlkit.workflow.checks import Checks

_CELLS_AT_ONCE = 2**21


@stores(
    labels="label_names_",
    n_features="n_features_in_",
    feature_names="feature_names_in_",
    spread="spread_",
    predictor="predictor_",
    roles="roles_",
    is_ordered="is_ordered_",
    overdispersion="overdispersion_",
    checks="checks_",
)
class Learner(BaseEstimator):
    """A model of how each row's shares split over labels.

    A subclass either names its parts in `_engine`, or has a `_fit` and `_distribution` of its own.
    """

    noun: ClassVar[str] = "model"
    method: ClassVar[Method]
    task: ClassVar[str]
    rules: ClassVar[dict[str, Rule]] = {}
    search_space: ClassVar[dict[str, list[Any]]] = {}
    """Values worth trying beyond those that the defaults tune by themselves."""
    paper_settings: ClassVar[dict[str, Any]]
    takes_gaps: ClassVar[bool] = False
    """Whether it learns from rows in which some shares are missing."""
    takes_empty_rows: ClassVar[bool] = False
    """Whether it learns from rows of yes/no labels that have no yes."""
    takes_votes: ClassVar[bool] = False
    """Whether it allows for the numbers of votes by itself, and not through the rows' weights."""
    takes_offers: ClassVar[bool] = False
    """Whether its loss leaves out the labels that are not on offer, so that none need be filled."""
    checks_itself: ClassVar[bool] = False
    """Whether its fit predicts held-out rows so well that no copy need be fitted to check it."""
    uses_label_order: ClassVar[bool] = False
    """Whether it takes neighbouring columns of D for neighbours on a scale."""
    is_threaded: ClassVar[bool] = False
    """Whether it shares its work among threads by `in_parallel`, and not through BLAS."""
    is_additive: ClassVar[bool] = False
    """Whether the shares themselves are linear in the features, apart from their floor."""

    label_names_: Array
    spread_: RunningSpread
    roles_ = Roles()
    is_ordered_ = False

    def fit(
        self,
        X: Data,
        y: Data,
        sample_weight: Data = None,
        groups: Data = None,
        *,
        votes: Data = None,
        folds: Folds = None,
        table: TableFeatures | None = None,
        on_held_out: Callable[[TrainingSet, Array], None] | None = None,
    ) -> Self:
        """Learn from features X (n x d) and shares D (n x m), which scikit-learn calls y.

        Rows of D may be shares, counts or percentages; their totals are not weights. A weight
        multiplies its row's loss. Given each row's number of `votes`, it is also trusted as far as
        they warrant. Tuning holds out the rows of one of the `groups` together, or uses `folds`: a
        number, or a scikit-learn splitter. `table` is what a `TableModel` knows of the features.
        A model that `checks_itself` calls `on_held_out` with the rows that it held out, and the
        shares that it predicted for them.
        """
        self._check_parameters()
        for learned in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, learned)
        # Words and embeddings need many rows, so those in memory are not sampled.
        has_content = bool(table and table.blocks())
        if isinstance(X, Blocks) or (y is not None and self._needs_blocks(X, has_content)):
            blocks = streaming.as_blocks(X, y, sample_weight, groups, votes)
            data = streaming.sample_of(self, blocks, largest=has_content)
        else:
            data = self._training_set(X, y, sample_weight, groups, votes=votes)
        data = replace(data, feature_names=getattr(self, "feature_names_in_", None))
        if table:
            self.roles_ = roles = table.roles_for(data.target.labels)
            data = data.changed(lambda rows: rows.with_roles(roles))
            data = replace(data, feature_names=table.get_feature_names_out())
        data = data.split_by(folds).with_weight()
        with self._threads(data):
            lesson = self._lesson(data)
            self.spread_ = lesson.spread
            if on_held_out and self.checks_itself:
                rows = HeldOut(lesson).rows
                shares = self.roles_.offered(self._fit_held_out(lesson), data.X[rows])
                on_held_out(data.take(rows), shares)
            else:
                self._fit(lesson)
        self.label_names_, self.is_ordered_ = data.target.labels, data.target.is_ordered
        return self

    def can_stream(self) -> bool:
        """Whether, with these parameters, it can learn block by block from data beyond memory."""
        return False

    @property
    def holds_rows(self) -> bool:
        """Whether training rows can be read out of the fitted model, and so out of its file."""
        return getattr(self, "kernel_", None) is not None

    def keep_checks(self, checks: "Checks") -> None:
        """Keep what `calibrate` or `check_on_held_out` found, until the next fit."""
        self.checks_ = checks

    def _threads(self, data: TrainingSet) -> AbstractContextManager[object]:
        if self.is_threaded:
            return all_cores()
        return nullcontext() if data.whole else threads_for(math.prod(data.X.shape))

    def _lesson(self, data: TrainingSet) -> TrainingSet:
        """With the votes and the offers worked in, as far as the method does not do that itself."""
        from ldlkit.estimators import pilot  # which is built on this class

        votes = data.target.votes
        if data.target.weigh_votes and not self.takes_votes and votes is not None and np.ptp(votes):
            data, self.overdispersion_ = pilot.trusted(data)
        return data if self.takes_offers else pilot.filled(data)

    def _engine(self, data: TrainingSet) -> Engine:
        raise NotImplementedError

    def _fit(self, data: TrainingSet) -> None:
        self.predictor_: Any = self._engine(data).fit(data)

    def _distribution(self, X: Matrix) -> Array:
        return self.predictor_.shares(X)

    def _scores(self, X: Matrix) -> Array:
        return self.predictor_.scores(X)

    def _shares(self, X: Matrix) -> Array:
        """What is predicted for checked rows: `_distribution`, among the labels on offer."""
        return self.roles_.offered(self._distribution(X), X)

    def _offered_scores(self, X: Matrix) -> Array:
        on_offer, scores = self.roles_.on_offer(X), self._scores(X)
        return scores if on_offer is None else np.where(on_offer, scores, -np.inf)

    def _fit_held_out(self, data: TrainingSet) -> Array:
        """Fit, and give the shares that tuning predicted for the rows of ``HeldOut(data)``."""
        engine: Any = self._engine(data)
        self.predictor_, shares = engine.fit_held_out(data)
        return shares

    def _fit_as_member(self, data: TrainingSet) -> Array:
        """`_fit_held_out` for a blend, which has checked the rows already."""
        self._take_on(data)
        return self._fit_held_out(data)

    def _fit_as_part(self, data: TrainingSet) -> Self:
        """`_fit` for a part of another model."""
        self._take_on(data)
        self._fit(data)
        return self

    def _take_on(self, data: TrainingSet) -> None:
        self.spread_, self.n_features_in_ = data.spread, data.X.shape[1]
        self.label_names_, self.roles_ = np.arange(data.n_labels), data.roles

    def _check_parameters(self) -> None:
        check_parameters(self, self.rules)
        self._check_combination()

    def _check_combination(self) -> None:
        """Raise if parameters that are each allowed do not go together."""

    def _needs_blocks(self, X: Data, has_content: bool) -> bool:
        if self.can_stream():
            return streaming.is_dask(X) or (streaming.is_long(X) and not has_content)
        if streaming.is_dask(X) or getattr(X, "size", 0) > MAX_CELLS:
            raise streaming.refusal(self)
        return False

    def _target(self, y: Data, sample_weight: Data, groups: Data) -> Target:
        return Target.of(y, sample_weight, groups, allow_gaps=self.takes_gaps)

    def _training_set(
        self,
        X: Data,
        y: Data,
        sample_weight: Data,
        groups: Data,
        *,
        votes: Data = None,
        reset: bool = True,
    ) -> TrainingSet:
        """With `reset`, the number and names of the features are recorded, and else checked."""
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        features = best_storage(inputs.check_features(self, X, reset=reset))
        check_row_order(X=X, D=y, sample_weight=sample_weight, groups=groups, votes=votes)
        if isinstance(y, Target):
            allowed = {"allow_gaps": self.takes_gaps, "allow_empty": self.takes_empty_rows}
            target = y.to_learn(sample_weight, groups, **allowed)
        else:
            target = self._target(y, sample_weight, groups)
        if len(target) != features.shape[0]:
            raise ValueError(f"X has {features.shape[0]} rows but D has {len(target)}.")
        return TrainingSet(features, target.with_votes(votes))

    def _checked(self, X: Data) -> Matrix:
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

    def _learned(self) -> Mapping[str, Any]:
        """The predictor's attributes, such as ``coef_``, which are the estimator's too."""
        return self.predictor_.attributes if "predictor_" in vars(self) else {}

    def __getattr__(self, name: str) -> Any:
        if name in self._learned():
            return self._learned()[name]
        return object.__getattribute__(self, name)  # raises, with the true cause

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self._learned():
            raise AttributeError(f"{name} is learned, and setting it would not change predictions.")
        super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._learned()]

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "label_names_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
