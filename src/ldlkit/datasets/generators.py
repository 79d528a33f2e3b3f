"""Generated data, whose truth is known."""

from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from ldlkit._support.types import Array, Matrix
from ldlkit.datasets.dataset import Dataset
from ldlkit.simplex import clip, softmax, spread


@dataclass(frozen=True, repr=False)
class PlantedVotes(Dataset):
    """Vote counts, with the columns of X that drive them."""

    common: list[int] = field(default_factory=list)
    specific: dict[int, tuple[int, int]] = field(default_factory=dict)
    """For each specific feature, the label that gains by it and the label that loses."""


def make_votes(
    n_samples: int = 1000,
    n_features: int = 30,
    n_labels: int = 6,
    *,
    n_common: int = 3,
    n_specific: int = 3,
    n_voters: int = 100,
    random_state: int | None = None,
) -> PlantedVotes:
    """Vote counts whose expected shares are linear in a few features; the rest are noise.

    A common feature moves every label. A specific one moves votes from one label to one other,
    which is the least that a feature can do when shares sum to one.
    """
    if n_common + n_specific > n_features or n_labels < 2:
        raise ValueError("make_votes needs two labels, and room for all the planted features.")
    random = np.random.default_rng(random_state)
    X = random.normal(size=(n_samples, n_features))
    planted = random.permutation(n_features)[: n_common + n_specific].tolist()
    effects = np.zeros((n_features, n_labels))
    for feature in planted[:n_common]:
        signs = random.permutation(np.resize([1.0, -1.0], n_labels))
        effects[feature] = signs - signs.mean()
    specific = {}
    for index, feature in enumerate(planted[n_common:]):
        specific[feature] = gains, loses = 2 * index % n_labels, (2 * index + 1) % n_labels
        effects[feature, [gains, loses]] = 1.5, -1.5
    effects *= 0.35 / n_labels / (np.linalg.norm(effects, axis=0).max() or 1)
    votes = random.multinomial(n_voters, clip(1 / n_labels + X @ effects, 1e-3))
    return PlantedVotes("votes", X, votes, common=sorted(planted[:n_common]), specific=specific)


def make_distributions(
    n_samples: int = 500,
    n_features: int = 20,
    n_labels: int = 5,
    *,
    signal: float = 1.0,
    noise: float = 0.3,
    curvature: float = 0.0,
    density: float = 1.0,
    random_state: int | None = None,
) -> tuple[Matrix, Array]:
    """(X, D), with D the softmax of noisy scores.

    `signal` and `noise` are standard deviations of the scores, so ``signal=0`` gives useless
    features. `curvature`, from 0 to 1, is the share of the signal that no linear model can find.
    A `density` below 1 gives a sparse X.
    """
    if not 0 <= curvature <= 1:
        raise ValueError(f"curvature must be from 0 to 1, not {curvature}.")
    random = np.random.default_rng(random_state)
    shape = n_samples, n_features
    if density < 1:
        X = sparse.random_array(shape, density=density, format="csr", rng=random)
    else:
        X = random.normal(size=shape)

    def directions() -> Array:
        strengths = 1 / np.sqrt(np.arange(1, n_features + 1))[:, None]
        values = X @ (random.normal(size=(n_features, n_labels)) * strengths)
        return (values - values.mean(axis=0)) / (values.std(axis=0) + 1e-12)

    scores = np.sqrt(1 - curvature) * directions()
    if curvature:
        scores += np.sqrt(curvature) * (np.abs(directions()) - 0.8) / 0.6
    scores = signal * scores + noise * random.normal(size=scores.shape)
    return X, softmax(scores + random.normal(scale=0.3, size=n_labels))


def make_ratings(
    n_samples: int = 500,
    n_features: int = 20,
    n_labels: int = 5,
    *,
    width: float = 0.8,
    random_state: int | None = None,
) -> tuple[Array, Array]:
    """(X, D) for ordered labels: each row is spread around a position that depends on X."""
    random = np.random.default_rng(random_state)
    X = random.normal(size=(n_samples, n_features))
    quality = X @ random.normal(size=n_features) / np.sqrt(n_features)
    quality += random.normal(scale=0.3, size=n_samples)
    return X, spread((n_labels - 1) * (1 + np.tanh(quality)) / 2, range(n_labels), width)
