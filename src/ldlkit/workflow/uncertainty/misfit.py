"""The part of an error that follows from a row's features, and so is shared by similar rows."""

import numpy as np
from sklearn.neighbors import NearestNeighbors

from ldlkit._support.types import Array
from ldlkit.workflow.uncertainty.rows import Trial, pair_sums

_NEIGHBOURS = 30
_FOLDS = 5


def estimation_errors(trial: Trial, variances: Array, in_groups: float) -> Array:
    """The variance of each slope of a linear model on the rows' positions, in units of p (1 - p).

    `variances` are those of the rows' errors, and `in_groups` is their covariance within a group.
    """
    weights, position = trial.weights, trial.rows.position
    if trial.truth.weigh_votes:
        weights = (weights / variances) / (weights / variances).sum()
    squares = weights @ position**2
    slopes = np.full(len(squares), weights**2 @ variances)
    if (groups := trial.kin.get("group")) is not None:
        pairs = pair_sums(groups, weights[:, None] * position).sum(axis=0)
        slopes = np.maximum(slopes + in_groups * pairs / np.maximum(squares, 1), 0)
    slopes *= min(len(weights) / trial.n_trained, 1)
    # With as many features as rows, the error is no larger than that of a row.
    return slopes / (1 + slopes @ squares / (weights @ variances))


def instability(trial: Trial, spread: Array) -> float:
    """The rho of a model's variance, from how far a fifth of the rows moves its predictions.

    A row's pull on its own prediction says nothing of new rows, and is taken out.
    """
    if trial.in_use is None:
        return 0.0
    moves, errors = trial.in_use - trial.rows.P, trial.errors
    moved, pulled, erred, usual = (
        trial.weights @ each.sum(axis=1) + 1e-12
        for each in (moves**2, moves * errors, errors**2, spread)
    )
    return _FOLDS * (moved - pulled**2 / erred) / usual


def misfit(trial: Trial, spread: Array) -> float:
    """The rho that shows beyond chance in rows with like features, or with like predictions."""
    if trial.origins is not None:  # a row that was forecast twice would be its own neighbour
        return 0.0
    found = [0.0]
    for space in trial.rows.position, np.sqrt(trial.rows.P):
        products = trial.weights * agreement(trial, space).sum(axis=1)
        chance = 1.5 * np.sqrt(2 * products @ products)  # standard errors
        found.append((products.sum() - chance) / (trial.weights @ spread.sum(axis=1) + 1e-12))
    return max(found)


def agreement(trial: Trial, space: Array) -> Array:
    """Each error times the mean error of the nearest rows, leaving out those of its own group."""
    errors, n_rows = trial.errors, len(space)
    if n_rows < 2:
        return np.zeros_like(errors)
    # Among equal rows all would pick the same few neighbours.
    space = space + np.random.default_rng(0).normal(0, 1e-6, space.shape)
    finder = NearestNeighbors(n_neighbors=min(_NEIGHBOURS, n_rows - 1)).fit(space)
    near = finder.kneighbors_graph().tocoo()
    if (groups := trial.kin.get("group")) is not None:
        near.data *= groups[near.row] != groups[near.col]
    return errors * (near @ errors) / np.maximum(near @ np.ones((n_rows, 1)), 1)
