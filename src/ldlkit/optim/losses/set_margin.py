"""The losses of the label distribution learning machine, for a set of relevant labels."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from ldlkit._support.compiled import compiled
from ldlkit._support.types import Array
from ldlkit.margins import next_margin
from ldlkit.optim.losses.base import Loss


@dataclass(frozen=True)
class SetMarginLoss:
    """With f a row's outputs, R its k relevant labels, L its 0/1 row and (t)+ = max(t, 0):

    insensitive * (||f - L||_1 - rho)+
    + margin / k * sum_{i in R, j not in R} (rho - f_i + f_j)+
    + adaptive * (sum_{j not in R} |f_j - d_j| - beta)+

    With k = 1 it is `MarginLoss`.
    """

    D: Array
    relevant: Array
    beta: Array
    weights: Array
    settings: tuple[float, ...]
    """rho, insensitive, margin and adaptive."""

    @classmethod
    def of(
        cls, D: Array, relevant: Array, weights: Array, rho: float, strengths: tuple[float, ...]
    ) -> Self:
        others = np.where(relevant.any(axis=1, keepdims=True), D, 0)  # an empty row has no shares
        arrays = others, relevant, next_margin(others, relevant), weights
        shares, relevant, beta, weights = (np.array(each, order="C") for each in arrays)
        return cls(shares, relevant, beta, weights, tuple(map(float, (rho, *strengths))))

    def __call__(self, width: float) -> Loss:
        """The loss with Huber-rounded kinks; at width 0 its gradient is a subgradient."""
        return partial(self._evaluate, max(width, 1e-200))

    def _evaluate(self, width: float, outputs: Array) -> tuple[float, Array]:
        slopes = np.empty(self.D.shape)
        rows = self.D, self.relevant, self.beta, self.weights
        return _losses(np.ascontiguousarray(outputs), *rows, self.settings, width, slopes), slopes


@compiled
def _losses(
    outputs: Array,
    true: Array,
    relevant: Array,
    beta: Array,
    weights: Array,
    settings: tuple[float, ...],
    width: float,
    slopes: Array,
) -> float:
    rho, insensitive, margin, adaptive = settings
    steepness = 1 / width

    def rounded(t: float, least_slope: float) -> tuple[float, float]:
        """Value and slope of |t| (least slope -1) or of (t)+ (least slope 0)."""
        slope = max(min(t * steepness, 1.0), least_slope)
        return slope * (t - 0.5 * width * slope), slope

    n_rows, n_labels = outputs.shape
    members, total = np.empty(n_labels, np.intp), 0.0
    for row in range(n_rows):
        f, d, L, g, w = outputs[row], true[row], relevant[row], slopes[row], weights[row]
        tube, rest, k = -rho, -beta[row], 0
        for j in range(n_labels):
            tube += rounded(f[j] - L[j], -1.0)[0]
            rest += (1 - L[j]) * rounded(f[j] - d[j], -1.0)[0]
            members[k] = j
            k += L[j]
        tube_loss, tube_slope = rounded(tube, 0.0)
        rest_loss, rest_slope = rounded(rest, 0.0)
        total += w * (insensitive * tube_loss + adaptive * rest_loss)
        for j in range(n_labels):
            g[j] = w * (
                insensitive * tube_slope * rounded(f[j] - L[j], -1.0)[1]
                + adaptive * rest_slope * (1 - L[j]) * rounded(f[j] - d[j], -1.0)[1]
            )
        for i in members[:k]:
            start, push = rho - f[i], 0.0
            for j in range(n_labels):
                shortfall, slope = rounded(start + f[j], 0.0)
                strength = (1 - L[j]) * (w * margin / k)
                total += strength * shortfall
                push += strength * slope
                g[j] += strength * slope
            g[i] -= push
    return total
