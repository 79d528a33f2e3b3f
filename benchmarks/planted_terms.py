"""Shares with the structure that each of six methods assumes. The tests use them too."""

import numpy as np
from scipy.special import softmax

N_TEST = 1500


def _groups(rng, effects, n_labels):
    """Three groups of labels, each with one set of weights."""
    return _noisy(rng, 0.5 * effects(3)[:, np.arange(n_labels) % 3])


def _low_rank(rng, effects, n_labels):
    """All labels follow two factors."""
    return _noisy(rng, 0.35 * effects(2) @ rng.normal(size=(2, n_labels)))


def _clusters(rng, effects, n_labels):
    """Each row lies near one of three typical rows, and its features say which."""
    return _noisy(rng, 0.7 * softmax(3 * effects(3), axis=1) @ rng.normal(size=(3, n_labels)))


def _order(rng, effects, n_labels):
    """The features fix the labels' order; the steps between their shares are random."""
    ranks = effects(n_labels).argsort(axis=1).argsort(axis=1)
    scores = np.sort(rng.normal(size=ranks.shape), axis=1) * rng.random((len(ranks), 1))
    return np.take_along_axis(scores, ranks, axis=1)


def _spikes(rng, effects, n_labels):
    """In three rows of ten a random label takes a large share, which spoils few ranks."""
    scores = 0.3 * effects(n_labels)
    rows = np.flatnonzero(rng.random(len(scores)) < 0.3)
    scores[rows, rng.integers(n_labels, size=len(rows))] += 3
    return scores


def _noisy(rng, scores):
    return scores + 0.5 * rng.normal(size=scores.shape)


# For each method: its structure, the number of labels, and the measure that it is tuned for.
PLANTED = {
    "ldllc": (_groups, 24, "kl"),
    "ldl-lclr": (_low_rank, 24, "kl"),
    "ldl-ldm": (_low_rank, 24, "kl"),
    "ldl-scl": (_clusters, 24, "kl"),
    "ldl-lrr": (_order, 8, "kendall"),
    "ldl-dpa": (_spikes, 8, "dpa"),
}


def planted(method, seed, n_rows=200, contrast=1.0, n_features=30):
    """X and D of the training rows, then of the test rows. A low contrast flattens the shares."""
    structure, n_labels, _ = PLANTED[method]
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows + N_TEST, n_features))

    def effects(n_columns):
        return X @ rng.normal(size=(n_features, n_columns)) / n_features**0.5

    D = softmax(contrast * structure(rng, effects, n_labels), axis=1)
    return X[:n_rows], D[:n_rows], X[n_rows:], D[n_rows:]
