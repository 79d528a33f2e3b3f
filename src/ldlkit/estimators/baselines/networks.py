"""Networks with one hidden layer."""

from typing import Any, ClassVar

import numpy as np

from ldlkit.estimators.base import Method, TrainingSet
from ldlkit.estimators.base.network import HiddenLayer, log_mean
from ldlkit.estimators.baselines.papers import GENG_2016
from ldlkit.optim.losses.base import Loss, through_softmax
from ldlkit.optim.losses.distribution import squared_error
from ldlkit.optim.losses.heads import ConditionalHead, Head

_AS_PUBLISHED: dict[str, Any] = {"early_stopping": False, "standardize": False}


class AABP(HiddenLayer):
    """A back-propagation network, P = softmax(sigmoid(XW + b) V + c). It minimises::

        1/2 ||P - D||^2 + alpha/2 ||weights||^2

    Parameters
    ----------
    n_hidden : int
    alpha : float
    early_stopping : bool
        Whether held-out training rows choose the number of iterations, up to `max_iter`.
    standardize : bool
    tol, max_iter
        Training is meant to stop early, so reaching `max_iter` raises no warning.
    random_state : int, RandomState or None

    Attributes
    ----------
    coef_, intercept_ : arrays (n_hidden, d) and (n_hidden,), in the units of X
    head_ : DenseHead
        The output layer.
    objective_, n_iter_
    """

    method = Method(
        "aa-bp",
        GENG_2016,
        "A small neural network, for many rows and curved effects.",
        "Trains by L-BFGS with early stopping, not by gradient descent. That the paper's output "
        "is a softmax is unverified; its package has two tanh layers and a linear output.",
    )
    search_space = {"n_hidden": [16, 64, 128], "alpha": [0.0, 1e-3, 1e-1]}
    paper_settings: ClassVar[dict[str, Any]] = _AS_PUBLISHED | {"max_iter": 100}

    def _loss(self, data: TrainingSet) -> Loss:
        return through_softmax(squared_error(data.D, data.weights))


class CPNN(HiddenLayer):
    """A network that scores a row and a label's position j together, so label order matters.

    With P_i the softmax over j of v' sigmoid(W'x_i + b + j u) + ln(mean D_j), it minimises::

        sum_i KL(D_i, P_i) + alpha/2 ||weights||^2

    Parameters
    ----------
    n_hidden, alpha, early_stopping, standardize, tol, max_iter, random_state
        As in `AABP`.

    Attributes
    ----------
    coef_, intercept_ : arrays (n_hidden, d) and (n_hidden,), in the units of X
    head_ : ConditionalHead
        u and v.
    objective_, n_iter_
    """

    method = Method(
        "cpnn",
        "Geng, Yin & Zhou, Facial Age Estimation by Learning from Label Distributions, "
        "IEEE TPAMI 2013",
        "The labels are many and ordered, such as ages.",
        "Trains by L-BFGS with early stopping, not by Rprop, and adds the log of the mean "
        "distribution to the scores.",
    )
    search_space = AABP.search_space
    paper_settings: ClassVar[dict[str, Any]] = _AS_PUBLISHED | {"n_hidden": 50, "max_iter": 100}

    def _head(self, data: TrainingSet, random: np.random.RandomState) -> Head:
        positions = np.linspace(-1, 1, data.n_labels)
        # Each unit starts by switching somewhere along the scale, hence the constant code.
        steepness = random.normal(scale=12, size=self.n_hidden)
        switch = random.uniform(-1, 1, self.n_hidden)
        parameters = np.array([steepness, -steepness * switch, np.zeros(self.n_hidden)])
        codes = np.column_stack([positions, np.ones_like(positions)])
        return ConditionalHead(parameters, codes, log_mean(data))
