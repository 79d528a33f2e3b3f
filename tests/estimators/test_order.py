"""The default model uses the labels' order where that helps."""

import numpy as np
from scipy.special import expit

import ldlkit
from ldlkit.datasets import Dataset


def losses(order):
    """KL from the truth with and without the order, from 300 answers of an ordered logit."""
    random = np.random.default_rng(0)
    X = random.normal(size=(800, 6))
    P = np.diff(expit(np.linspace(-2, 2, 4) - X[:, :3].sum(axis=1)[:, None]), prepend=0, append=1)
    D = random.multinomial(1, P[:300])[:, order]
    sets = (Dataset("planted", X[:300], D, is_ordered=flag) for flag in (True, False))
    models = (ldlkit.fit_dataset("auto", data) for data in sets)
    return [ldlkit.metrics.kl(P[300:, order], model.predict(X[300:])) for model in models]


def test_a_true_order_helps():
    ordered, plain = losses([0, 1, 2, 3, 4])
    assert ordered < 0.6 * plain


def test_a_false_order_costs_under_two_percent():
    ordered, plain = losses([3, 0, 4, 2, 1])
    assert ordered < 1.02 * plain
