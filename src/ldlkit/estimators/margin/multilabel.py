"""The label distribution learning machine for several relevant labels in a row."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import partial

import numpy as np

from ldlkit._support.state import stores
from ldlkit._support.types import Array, Data, Matrix
from ldlkit.estimators.base import (
    LabelSetLearner,
    Method,
    Number,
    TrainingSet,
    register,
)
from ldlkit.estimators.linear.engine import (
    LinearEngine,
    LinearFit,
    LinearModel,
    Link,
    Ridge,
    Solver,
)
from ldlkit.estimators.linear.engine.model import Tuning
from ldlkit.estimators.margin import theory
from ldlkit.estimators.margin.cut import Cut, squared_errors
from ldlkit.estimators.margin.ldlm import LDLM
from ldlkit.estimators.margin.links import TopLabel
from ldlkit.estimators.margin.machine import MARGIN_RULES, margin_engine, strengths_of
from ldlkit.estimators.tuning.held_out import HeldOut, Setting, Trial, quick_folds
from ldlkit.optim.losses.set_margin import SetMarginLoss
from ldlkit.relevance import RULES, largest


@register
@stores(cut="cut_")
class MultiLabelLDLM(LabelSetLearner):
    """`LDLM` for several relevant labels in a row, which its paper leaves open.

    It learns from yes/no labels, or from shares or counts, in which a rule finds the relevant
    labels. With scores f = xW + b, R a row's k relevant labels, L its 0/1 row, beta the largest
    share outside R minus the next, and (t)+ = max(t, 0), it minimises:

        alpha/2 ||W||^2 + sum over rows of
            (||f - L||_1 - rho)+ / (1 - rho)
            + margin_weight / k * sum_{i in R, j not in R} (rho - f_i + f_j)+ / rho
            + adaptive_weight * (sum_{j not in R} |f_j - d_j| - beta)+

    The second loss is zero just when the last relevant label leads the first other one by rho.
    A logistic regression turns a row's scores into each label's odds, and those above a fitted
    threshold are predicted: never fewer or more than a training row had. If all rows have the same
    number of relevant labels, those are the highest scores. If that number is one, it is `LDLM`.

    Parameters
    ----------
    alpha : float or "auto"
        "auto" chooses it on held-out training rows. If the features do not clearly help,
        each label's score is how often it is relevant.
    top_k : int, optional
    share : float between 0 and 1, optional
        The relevant labels are the k largest, or the fewest that hold this share. By default they
        are those above the uniform share, or all of an exactly uniform row. Yes/no labels
        are taken as they are.
    leeway : float below 1
        The threshold has the best micro F1 among those whose Hamming loss is within this fraction
        of the least. 0 gives the fewest mistakes. F1 alone would often take every label.
    margin_weight, adaptive_weight, rho, kernel, gamma, n_landmarks
    standardize, fit_intercept, tol, max_iter
        As in `LDLM`.

    Attributes
    ----------
    coef_, intercept_, alpha_, objective_, n_iter_
        As in `LDLM`.
    cut_
        What turns scores into sets.

    Examples
    --------
    >>> X = [[0], [1], [2], [3], [4], [5]]
    >>> tags = [[1, 0, 0], [1, 0, 0], [1, 0, 0], [0, 1, 1], [0, 1, 1], [0, 1, 1]]
    >>> MultiLabelLDLM(alpha=1).fit(X, tags).predict([[0], [5]]).tolist()
    [[1, 0, 0], [0, 1, 1]]
    """

    method = Method(
        "multilabel-ldlm",
        LDLM.method.paper,
        "Each row's set of relevant labels matters; learns from yes/no labels too.",
        "The paper leaves several relevant labels open. With one in each row, this is ldlm.",
    )
    rules = MARGIN_RULES | RULES | {"leeway": Number(below=1)}
    search_space = LDLM.search_space
    link = "identity"

    alpha: float | str = "auto"
    _: KW_ONLY
    top_k: int | None = None
    share: float | None = None
    leeway: float = 0.03
    margin_weight: float = 1.0
    adaptive_weight: float = 1.0
    rho: float = 0.1
    kernel: str = "linear"
    gamma: float | str = "auto"
    n_landmarks: int = 2500
    standardize: bool = True
    fit_intercept: bool = True
    tol: float = 1e-3
    max_iter: int = 5000

    def certify(self, X: Data, y: Data) -> theory.SetCertificates:
        """The rows of (X, y) whose predicted set is proved right.

        Let t be a row's shares (`theorem_1`) or its 0/1 row (`corollary_1`), and the margin be t's
        last relevant value minus its first other one. For i relevant and j not,
        f_i - f_j >= t_i - t_j - |f_i - t_i| - |f_j - t_j| >= margin - ||f - t||_1. So within the
        margin of t, the k highest scores are the k relevant labels. A row is certified if it is
        that near, and its prediction is its k highest scores.
        """
        truth, scores = self._truth(X, y), self.decision_function(X)
        relevant, predicted = truth.relevant_by(self.relevance), np.asarray(self.predict(X))
        return theory.certify_sets(truth.shares, relevant, scores, predicted)

    def _check_combination(self) -> None:
        super()._check_combination()
        if self.kernel != "linear" and not self.fit_intercept:
            raise ValueError("A kernel needs fit_intercept=True.")

    def _fit(self, data: TrainingSet) -> None:
        engine, relevant = margin_engine(self, data), data.target.relevant_by(self.relevance)
        # With only each row's top label relevant the losses are LDLM's, so its engine serves.
        if not np.array_equal(relevant, largest(data.D, 1)):
            engine = _for_sets(engine, self, relevant)
        fit = engine.penalty.minimise(engine, data)
        self.predictor_ = engine.link.finish(fit, data)
        rows, scores = _telling_rows(fit.tuning, self._scores(data.X), relevant, data.weights)
        lesson = data.target.take(rows)
        self.cut_ = Cut.fit(scores, relevant[rows], lesson.weights, self.leeway, lesson.available)

    def _chosen(self, X: Matrix) -> Array:
        return self.cut_.apply(self._scores(X), self.roles_.on_offer(X))


def _for_sets(engine: LinearEngine, model: MultiLabelLDLM, relevant: Array) -> LinearEngine:
    def loss(rows: TrainingSet) -> SetMarginLoss:
        sets = rows.target.relevant_by(model.relevance)
        return SetMarginLoss.of(rows.D, sets, rows.weights, model.rho, strengths_of(model))

    ridge = engine.penalty
    assert isinstance(ridge, Ridge)
    # Rough fits on three folds rank alpha about as exact ones on five do, many times sooner.
    solver = replace(ridge.solver, tuning=Solver.for_kinks(0.05).tuning)
    folds = partial(quick_folds, enough=800 if engine.kernel else 8000)
    return replace(
        engine,
        penalty=replace(ridge, solver=solver, folds=folds),
        link=_SetLink(Link(), relevant=relevant),
        loss=replace(engine.loss, of=loss),
    )


@dataclass(frozen=True)
class _SetLink(TopLabel):
    relevant: Array = field(kw_only=True)

    def choose(self, held_out: HeldOut, *paths: Iterable[Trial[Setting]]) -> Trial[Setting]:
        truth = self.relevant[held_out.rows], held_out.weights
        return held_out.best(lambda _, scores: squared_errors(scores, *truth), *paths)

    def finish(self, fit: LinearFit, data: TrainingSet) -> LinearModel:
        model = super().finish(fit, data)
        if not fit.is_constant:
            return model
        frequencies = np.average(self.relevant, axis=0, weights=data.weights)
        return replace(model, coef=np.zeros_like(model.coef), intercept=frequencies)


def _telling_rows(
    tuning: Tuning, scores: Array, relevant: Array, weights: Array
) -> tuple[Array | slice, Array]:
    """The training rows and their scores; the held-out ones, if the model all but interpolates."""

    def error(rows: Array | slice, scores: Array) -> float:
        errors = squared_errors(scores, relevant[rows], weights[rows])
        return float(np.average(errors, weights=weights[rows]))

    seen = slice(None), scores
    if tuning.held_out is None or tuning.scores is None or tuning.is_constant:
        return seen
    unseen = tuning.held_out.rows, tuning.scores
    return unseen if error(*seen) < error(*unseen) / 5 else seen
