"""Planted features among correlated ones, for benchmarks/selection.py."""

from dataclasses import dataclass

import numpy as np

from ldlkit.simplex import clip, softmax


@dataclass(frozen=True)
class Planted:
    """Three common and three specific features, whose effects `signal` scales."""

    rows: int = 1000
    features: int = 30
    labels: int = 6
    correlation: float = 0.6
    pattern: str = "chain"
    truth: str = "linear"
    votes: int = 100
    signal: float = 1.0
    values: str = "normal"
    repeats: int = 1
    groups: int = 0
    uneven: bool = False

    def draw(self, seed):
        """The arguments of `fit`, the common features, and the labels of each specific one."""
        random, m = np.random.default_rng(seed), self.labels
        groups = np.arange(self.rows) % self.groups if self.groups else None
        X = self._features(random, groups)
        planted = random.permutation(self.features)[:6].tolist()
        effects = np.zeros((self.features, m))
        for feature in planted[:3]:
            signs = random.permutation(np.resize([1.0, -1.0], m))
            effects[feature] = signs - signs.mean()
        specific = {k: {2 * i % m, (2 * i + 1) % m} for i, k in enumerate(planted[3:])}
        for feature, labels in specific.items():
            effects[feature, random.permutation(list(labels))] = 1.5, -1.5
        scores = X @ effects * 0.35 * self.signal / np.linalg.norm(effects, axis=0).max()
        if self.groups:
            scores += random.normal(0, 0.1, (self.groups, m))[groups]
        if self.truth == "linear":
            P = clip((1 + scores - scores.mean(axis=1, keepdims=True)) / m, 1e-3)
        else:
            P = softmax(scores + random.normal(0, 0.5, m))
        votes = np.ceil(self.votes * random.lognormal(0, 1.5 * self.uneven, self.rows)).astype(int)
        given = {"X": X, "y": random.multinomial(votes, P), "groups": groups}
        given["sample_weight"] = votes if self.uneven else None
        given = {k: v.repeat(self.repeats, axis=0) for k, v in given.items() if v is not None}
        return (given, set(planted[:3]), specific) if self.signal else (given, set(), {})

    def _features(self, random, groups):
        X, rho = random.normal(size=(self.rows, self.features)), self.correlation
        if self.groups:  # half of the features describe the group
            X[:, ::2] = X[groups, ::2]
        if self.pattern == "chain":
            for k in range(1, self.features):
                X[:, k] = rho * X[:, k - 1] + np.sqrt(1 - rho**2) * X[:, k]
        else:
            blocks = np.arange(self.features) // {"blocks": 5, "all": self.features}[self.pattern]
            shared = random.normal(size=(self.rows, blocks.max() + 1))[:, blocks]
            X = np.sqrt(rho) * shared + np.sqrt(1 - rho) * X
        X = {"normal": X, "skewed": np.exp(X), "flags": X > 2}[self.values].astype(float)
        return (X - X.mean(axis=0)) / np.maximum(X.std(axis=0), 1e-9)
