"""The three losses of the label distribution learning machine, in one pass over the rows."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from ldlkit._support.compiled import compiled
from ldlkit._support.types import Array
from ldlkit.margins import second_margin
from ldlkit.optim.losses.base import Loss


@dataclass(frozen=True)
class MarginLoss:
    """With f a row's outputs, y its top label, L its one-hot row and (t)+ = max(t, 0):

    insensitive * (||f - L||_1 - rho)+
    + margin * sum_{j != y} (rho - f_y + f_j)+
    + adaptive * (sum_{j != y} |f_j - d_j| - beta)+
    """

    D: Array
    top: Array
    beta: Array
    weights: Array
    rho: float
    insensitive: float
    margin: float
    adaptive: float

    @classmethod
    def of(
        cls, D: Array, weights: Array, rho: float, strengths: tuple[float, float, float]
    ) -> Self:
        return cls(D, D.argmax(axis=1), second_margin(D), weights, rho, *strengths)

    def __call__(self, width: float) -> Loss:
        """The loss with Huber-rounded kinks; at width 0 its gradient is a subgradient."""
        return partial(self._evaluate, np.ascontiguousarray(self.D.T), max(width, 1e-200))

    def _evaluate(self, true: Array, width: float, outputs: Array) -> tuple[float, Array]:
        slopes = np.empty(true.shape)
        value = _fused_losses(
            np.ascontiguousarray(outputs.T),
            true,
            self.top,
            self.beta,
            np.require(self.weights, requirements=["C", "W"]),
            (float(self.rho), float(self.insensitive), float(self.margin), float(self.adaptive)),
            width,
            slopes,
        )
        return value, slopes.T


def ramp_strengths(
    rho: float, tube: float, margin: float, adaptive: float
) -> tuple[float, float, float]:
    """The paper's scaling of the three losses' weights: the first two are 1 at an error."""
    return tube / (1 - rho), margin / rho, adaptive


@compiled
def _fused_losses(
    outputs: Array,
    true: Array,
    top: Array,
    beta: Array,
    weights: Array,
    settings: tuple[float, float, float, float],
    width: float,
    slopes: Array,
) -> float:
    """Arrays are labels x rows, and inner loops run over rows so that they vectorise."""
    rho, insensitive, margin, adaptive = settings
    steepness = 1 / width

    def rounded(t: float, least_slope: float) -> tuple[float, float]:
        """Value and slope of |t| (least slope -1) or of (t)+ (least slope 0)."""
        slope = t * steepness
        slope = slope if slope < 1.0 else 1.0
        slope = slope if slope > least_slope else least_slope
        return slope * (t - 0.5 * width * slope), slope

    n_labels, n_rows = outputs.shape
    chunk = 512
    at_top, tube, rest, push = np.empty(chunk), np.empty(chunk), np.empty(chunk), np.empty(chunk)
    total = 0.0
    for start in range(0, n_rows, chunk):
        end = min(start + chunk, n_rows)
        y, w, size = top[start:end], weights[start:end], end - start
        for i in range(size):
            at_top[i] = outputs[y[i], start + i]
            tube[i], rest[i], push[i] = -rho, -beta[start + i], 0.0
        for j in range(n_labels):
            f, d = outputs[j, start:end], true[j, start:end]
            for i in range(size):
                is_top = 1.0 if y[i] == j else 0.0
                tube[i] += rounded(f[i] - is_top, -1.0)[0]
                rest[i] += (1 - is_top) * rounded(f[i] - d[i], -1.0)[0]
        for i in range(size):  # from here on, tube and rest hold the slopes of their hinges
            tube_loss, tube_slope = rounded(tube[i], 0.0)
            rest_loss, rest_slope = rounded(rest[i], 0.0)
            total += w[i] * (insensitive * tube_loss + adaptive * rest_loss)
            tube[i], rest[i] = w[i] * insensitive * tube_slope, w[i] * adaptive * rest_slope
        for j in range(n_labels):
            f, d, g = outputs[j, start:end], true[j, start:end], slopes[j, start:end]
            for i in range(size):
                is_top = 1.0 if y[i] == j else 0.0
                shortfall, slope = rounded(rho - at_top[i] + f[i], 0.0)
                strength = (1 - is_top) * w[i] * margin
                total += strength * shortfall
                push[i] += strength * slope
                g[i] = (
                    tube[i] * rounded(f[i] - is_top, -1.0)[1]
                    + strength * slope
                    + (1 - is_top) * rest[i] * rounded(f[i] - d[i], -1.0)[1]
                )
        for i in range(size):
            slopes[y[i], start + i] -= push[i]
    return total
