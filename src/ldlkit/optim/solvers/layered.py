"""A linear layer and a head under any loss, plus a ridge penalty on both."""

from dataclasses import dataclass, replace

import numpy as np

from ldlkit._support.types import Array
from ldlkit.optim.features.design import Design
from ldlkit.optim.losses.base import Loss
from ldlkit.optim.losses.heads import Head
from ldlkit.optim.solvers.lbfgs import minimize
from ldlkit.optim.solvers.solution import Solution


@dataclass(frozen=True)
class Network:
    """`layer` is in the coordinates of a `Design`."""

    layer: Array
    head: Head

    def inputs(self, design: Design) -> Array:
        """What the head receives, in the precision of the design."""
        return design.scores(self.layer).astype(design.rows.dtype, copy=False)

    def flat(self) -> Array:
        return np.append(self.layer, self.head.parameters)

    def at(self, flat: Array) -> "Network":
        layer, rest = flat[: self.layer.size], flat[self.layer.size :]
        head = replace(self.head, parameters=rest.reshape(self.head.parameters.shape))
        return Network(layer.reshape(self.layer.shape), head)


@dataclass(frozen=True)
class Layered:
    """The problem loss(head(XW + b)) + alpha/2 (||W||^2 + ||the head's parameters||^2)."""

    design: Design
    loss: Loss
    alpha: float

    def evaluate(self, network: Network) -> tuple[float, Array]:
        """The value, and the gradient in the order of `Network.flat`."""
        outputs, backward = network.head.forward(network.inputs(self.design))
        value, slopes = self.loss(outputs)
        to_inputs, to_head = backward(slopes)
        to_layer = self.design.pull_back(to_inputs)
        weights, rest = network.layer[:-1], network.head.parameters
        to_layer[:-1] += self.alpha * weights
        value += self.alpha / 2 * (np.vdot(weights, weights) + np.vdot(rest, rest))
        return value, np.append(to_layer, to_head + self.alpha * rest)

    def solve(self, start: Network, *, step: float, tol: float, max_iter: int) -> Solution:
        """L-BFGS over the flat parameters; `step` is a guess at the inverse curvature.

        Steps are not whitened: the main axes of X are then learned first, and stopping early
        does the work of a penalty.
        """
        scale = 1 / (self.design.variances.mean() if self.design.variances.any() else 1)
        scales = np.ones(start.flat().size)
        scales[: start.layer[:-1].size] = scale
        return minimize(
            lambda flat: self.evaluate(start.at(flat)),
            start.flat(),
            tol=tol,
            max_iter=max_iter,
            scales=step * scales,
        )
