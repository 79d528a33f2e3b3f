"""Rows from known choice and ordered models."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from ldlkit.simplex import restricted, softmax
from ldlkit.training.roles import Roles


@dataclass
class KnownRoles:
    """Stands in for a table's preparation."""

    roles: Roles
    names: list

    def roles_for(self, labels):
        return self.roles

    def blocks(self):
        return {}

    def get_feature_names_out(self):
        return np.array(self.names, dtype=object)


MARKET = KnownRoles(
    Roles(available=np.array([-1, 5, 6]), per_label={"price": np.array([2, 3, 4])}),
    ["age", "income", "price_0", "price_1", "price_2", "has_1", "has_2"],
)


def market(n_rows, seed=0):
    """X for MARKET, the true shares, and those if all were on offer. Price has the effect -1.5."""
    random = np.random.default_rng(seed)
    person, price = random.normal(size=(n_rows, 2)), random.normal([3, 4, 5], 0.7, (n_rows, 3))
    offered = random.random((n_rows, 3)) < [1, 0.8, 0.6]
    full = softmax(person @ [[0, 0.6, -0.4], [0, 0.3, 0.8]] - 1.5 * price + [0, 1.5, 3.5])
    return np.hstack([person, price, offered[:, 1:]]), restricted(full, offered), full


def scale(n_rows, n_features=10, cuts=(-2, -0.5, 0.3, 1.8), seed=0):
    """X, and the true shares of an ordered logit."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_rows, n_features))
    position = X @ random.normal(size=n_features) / np.sqrt(n_features)
    return X, np.diff(expit(np.array(cuts) - position[:, None]), axis=1, prepend=0, append=1)


def answers(P, n_votes=1, seed=0):
    return np.random.default_rng(seed).multinomial(n_votes, P)
