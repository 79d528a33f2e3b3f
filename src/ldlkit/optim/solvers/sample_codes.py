"""A softmax model helped by a free, non-negative code for each training row."""

from dataclasses import dataclass

import numpy as np

from ldlkit._support.types import Array
from ldlkit.optim.features.clusters import nearest
from ldlkit.optim.losses.local import coded_kl
from ldlkit.optim.solvers.lbfgs import minimize
from ldlkit.optim.solvers.ridge_penalised import RidgePenalised
from ldlkit.optim.solvers.solution import Solution
from ldlkit.simplex import one_hot


@dataclass(frozen=True)
class SampleCodes:
    """`coded_kl` of XW + b + CV, plus alpha/2 ||W||^2 + alpha_effects/2 ||V||^2.

    The variables are W with b, V, and the square roots of C, which keep C non-negative.
    """

    linear: RidgePenalised
    D: Array
    weights: Array
    centres: Array
    alpha_effects: float
    locality: float

    def split(self, flat: Array) -> tuple[Array, Array, Array]:
        n_labels, n_roots = self.D.shape[1], len(self.D) * len(self.centres)
        layers, roots = flat[:-n_roots].reshape(-1, n_labels), flat[-n_roots:]
        n_codes = len(self.centres)
        return layers[:-n_codes], layers[-n_codes:], roots.reshape(n_codes, -1).T

    def evaluate(self, flat: Array) -> tuple[float, Array]:
        parameters, effects, roots = self.split(flat)
        design, codes = self.linear.design, roots**2
        scores = design.scores(parameters) + (effects.T @ codes.T).T
        value, slopes, to_codes = coded_kl(
            self.D, self.weights, self.centres, self.locality, scores, codes
        )
        to_parameters = design.pull_back(slopes)
        to_parameters[:-1] += self.linear.alpha * parameters[:-1]
        value += self.linear.alpha / 2 * np.vdot(parameters[:-1], parameters[:-1])
        value += self.alpha_effects / 2 * np.vdot(effects, effects)
        to_effects = codes.T @ slopes + self.alpha_effects * effects
        to_roots = 2 * roots * (to_codes + (effects @ slopes.T).T)
        return value, _flat(to_parameters, to_effects, to_roots)

    def solve(self, start: Array, *, tol: float, max_iter: int) -> Solution:
        """Each code starts near the indicator of its row's cluster."""
        n_codes, n_labels = self.centres.shape
        roots = np.maximum(one_hot(nearest(self.D, self.centres), n_codes), 0.1)
        stiffness, variances = self.linear.stiffness, self.linear.design.variances
        curvatures = np.append(stiffness * variances + self.linear.alpha + 1e-100, stiffness)
        scales = _flat(
            np.broadcast_to(1 / curvatures[:, None], start.shape),
            np.full(self.centres.shape, 1 / (stiffness / n_codes + self.alpha_effects)),
            np.broadcast_to(n_labels / self.weights[:, None], roots.shape),
        )
        flat = _flat(start, np.zeros_like(self.centres), roots)
        return minimize(self.evaluate, flat, tol=tol, max_iter=max_iter, scales=scales)


def _flat(parameters: Array, effects: Array, roots: Array) -> Array:
    return np.concatenate([parameters.ravel(), effects.ravel(), roots.T.ravel()])
