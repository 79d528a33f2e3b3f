"""The paper's Algorithm 1: stochastic subgradient descent, on all rows or on a stream."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from sklearn.utils import check_random_state, gen_batches
from sklearn.utils.metaestimators import available_if

from ldlkit._support.types import Array, Data
from ldlkit.estimators.base import TrainingSet
from ldlkit.estimators.base.calibration import Calibration
from ldlkit.estimators.base.linear import LinearFit, TopLabelRidgePath
from ldlkit.optim.losses.base import KinkedLoss
from ldlkit.optim.solvers.sgd import Descent
from ldlkit.training import inputs


class OnlineClassifier(TopLabelRidgePath):
    solver: str
    batch_size: int
    learning_rate: float | str
    random_state: Any

    def _loss(self, data: TrainingSet) -> KinkedLoss:
        raise NotImplementedError

    @available_if(lambda self: self.solver == "sgd")
    def partial_fit(
        self, X: Data, y: Data, classes: Data = None, sample_weight: Data = None
    ) -> Self:
        """One pass of Algorithm 1 over these rows, in order, from where the last call stopped.

        With class labels, the first call must list all `classes`. The scaling follows all rows so
        far. ``alpha="auto"`` is chosen on the first call's rows, and shares are calibrated on the
        latest call's.
        """
        self._check_parameters()
        first = not hasattr(self, "descent_")
        names = self._stream_labels(y, classes) if first else self.label_names_
        D = inputs.over_labels(y, names)
        data, _ = self._training_set(X, D, sample_weight, None, reset=first)
        self.spread_ = data.spread if first else self.spread_ + data.spread
        if first:
            chosen = self._choose_alpha(data)
            # The constant model would stay constant however many rows were to follow.
            self.alpha_ = data.weights.sum() if chosen.is_constant else chosen.alpha
        self._descend(data, gen_batches(len(data), self.batch_size), first=first)
        self.calibration_ = Calibration.fit(self._scores(data.X), data.D, data.weights, data.mean)
        self.label_names_ = names
        return self

    def _fit_by_sgd(self, data: TrainingSet) -> LinearFit:
        fit, random = self._choose_alpha(data), check_random_state(self.random_state)
        self.alpha_, everything = fit.alpha, self.batch_size >= len(data)
        batches = (
            slice(None) if everything else random.randint(len(data), size=self.batch_size)
            for _ in range(self.max_iter)
        )
        self._descend(data, batches, first=True)
        return fit

    def _descend(self, data: TrainingSet, batches: Iterable[Array | slice], *, first: bool) -> None:
        if first:
            self.descent_ = Descent.from_zero(data.X.shape[1], data.n_labels)
        scaling = self._scaling()
        rate = None if self.learning_rate == "auto" else float(self.learning_rate)
        for rows in batches:
            batch = TrainingSet(data.X[rows], data.D[rows], data.weights[rows])
            alpha = self.alpha_ * batch.weights.sum() / self.spread_.total_weight
            scaled = scaling.apply(batch.X)
            self.descent_.step(scaled, self._loss(batch)(0), alpha, rate, self.fit_intercept)
        weights, bias = self.descent_.averaged[:-1], self.descent_.averaged[-1]
        if not np.isfinite(weights).all():
            raise ValueError(f"SGD diverged at learning_rate={rate}. Lower it, or use 'auto'.")
        self.coef_, self.intercept_ = scaling.to_user_units(weights, bias)
        loss, _ = self._loss(data)(0)(self._scores(data.X))
        self.objective_ = loss + self.alpha_ / 2 * float(np.vdot(weights, weights))
        self.n_iter_ = self.descent_.n_steps

    def _stream_labels(self, y: Data, classes: Data) -> Array:
        if not inputs.is_class_labels(y):
            return self._encode(y)[1]
        if classes is None:
            raise ValueError("The first call to partial_fit with class labels must pass classes.")
        return np.unique(classes)
