"""Networks that score a row and a label together."""

from dataclasses import KW_ONLY
from typing import Any

import numpy as np

from ldlkit._support.types import Array
from ldlkit.estimators.base import FLAG, DistributionLearner, Method, TrainingSet, register
from ldlkit.estimators.networks.hidden_layer import RULES, SEARCH_SPACE, HiddenLayer, log_mean
from ldlkit.optim.losses.base import Loss
from ldlkit.optim.losses.distribution import kl_of_scores
from ldlkit.optim.losses.heads import ConditionalHead, Head


@register
class CPNN(DistributionLearner):
    """A network that scores a row and a label's position j together, so label order matters.

    With P_i the softmax over j of v' sigmoid(W'x_i + b + j u) + ln(mean D_j), it minimises:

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
    search_space = SEARCH_SPACE
    paper_settings = {
        "early_stopping": False,
        "standardize": False,
        "n_hidden": 50,
        "max_iter": 100,
    }
    rules = RULES
    uses_label_order = True

    n_hidden: int = 64
    _: KW_ONLY
    alpha: float = 0.0
    early_stopping: bool = True
    standardize: bool = True
    tol: float = 1e-4
    max_iter: int = 200
    random_state: Any = 0

    def _engine(self, data: TrainingSet) -> HiddenLayer:
        return HiddenLayer(self, _head_for_positions)


def _head_for_positions(n_hidden: int, data: TrainingSet, random: np.random.RandomState) -> Head:
    positions = np.linspace(-1, 1, data.n_labels)
    # Each unit starts by switching somewhere along the scale, hence the constant code.
    steepness = random.normal(scale=12, size=n_hidden)
    switch = random.uniform(-1, 1, n_hidden)
    parameters = np.array([steepness, -steepness * switch, np.zeros(n_hidden)])
    codes = np.column_stack([positions, np.ones_like(positions)])
    return ConditionalHead(parameters, codes, log_mean(data))


@register
class BCPNN(DistributionLearner):
    """`CPNN` for labels without an order: each label shifts the hidden units by a free u_j.

    With P_i the softmax over j of v' sigmoid(W'x_i + b + u_j) + ln(mean D_j), it minimises:

        sum_i KL(D_i, P_i) + alpha/2 ||weights||^2

    Parameters
    ----------
    augment : bool
        True gives the paper's ACPNN, which also trains on sharpened copies of each row.
    n_hidden, alpha, early_stopping, standardize, tol, max_iter, random_state
        As in `AABP`.

    Attributes
    ----------
    coef_, intercept_ : arrays (n_hidden, d) and (n_hidden,), in the units of X
    head_ : ConditionalHead
        The u_j and v.
    objective_, n_iter_
    """

    method = Method(
        "bcpnn",
        "Yang, Sun & Sun, Learning Visual Sentiment Distributions via Augmented Conditional "
        "Probability Neural Network, AAAI 2017",
        "cpnn for labels that have no order; augment=True gives ACPNN.",
        "Trains by L-BFGS with early stopping, not by Rprop, and adds the log of the mean "
        "distribution to the scores. With augment, each label at or above the mean share gets "
        "five rescaled copies, which share their row's weight; the paper leaves that open, so it "
        "is unverified.",
    )
    rules = RULES | {"augment": FLAG}
    search_space = SEARCH_SPACE | {"augment": [False, True]}

    n_hidden: int = 64
    _: KW_ONLY
    augment: bool = False
    alpha: float = 0.0
    early_stopping: bool = True
    standardize: bool = True
    tol: float = 1e-4
    max_iter: int = 200
    random_state: Any = 0

    def _engine(self, data: TrainingSet) -> HiddenLayer:
        return HiddenLayer(self, _head_for_labels, self._loss)

    def _loss(self, data: TrainingSet) -> Loss:
        return kl_of_scores(with_sharpened_copies(data.D) if self.augment else data.D, data.weights)


def _head_for_labels(n_hidden: int, data: TrainingSet, random: np.random.RandomState) -> Head:
    # Dealt out by the labels' mean shares, so that the order of the columns does not matter.
    shifts = random.normal(scale=3, size=(data.n_labels, n_hidden))
    parameters = np.vstack([shifts[data.mean.argsort().argsort()], np.zeros(n_hidden)])
    return ConditionalHead(parameters, np.eye(data.n_labels), log_mean(data))


def with_sharpened_copies(D: Array) -> Array:
    """The mean of each row and its copies, in which one large share d grows by d^2 / t, t = 1..5.

    Cross-entropy is linear in its targets, so training on the mean is training on them all.
    """
    is_large = D.shape[1] * D > 1 - 1e-12
    sums = D.copy(order="F")
    for t in range(1, 6):
        growth = D**2 / t
        rescaling = is_large / (1 + growth)
        sums += D * rescaling.sum(axis=1, keepdims=True) + growth * rescaling
    return sums / sums.sum(axis=1, keepdims=True)
