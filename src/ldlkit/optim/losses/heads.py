"""What a network does after its first, linear layer: a forward pass and the way back."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self, TypeAlias

import numpy as np

from ldlkit._support.state import storable
from ldlkit._support.types import Array

Backward: TypeAlias = Callable[[Array], tuple[Array, Array]]
"""From the gradient in the outputs to those in the inputs and in the head's parameters."""


def centred_sigmoid(inputs: Array) -> Array:
    """2 sigmoid - 1. A linear layer after it spans the same models as after the sigmoid."""
    halves = inputs / 2
    return np.tanh(halves, out=halves)


@dataclass(frozen=True)
class Head:
    """Arrays have one row for each sample, and work keeps the precision of the inputs."""

    parameters: Array

    def forward(self, inputs: Array) -> tuple[Array, Backward]:
        raise NotImplementedError


@storable("dense-head", parameters="parameters", offsets="offsets")
@dataclass(frozen=True)
class DenseHead(Head):
    """Sigmoid units, then a linear layer: `parameters` is (units + 1) x outputs, biases last."""

    offsets: Array
    """The outputs while the parameters are zero."""

    @classmethod
    def constant(cls, n_units: int, outputs: Array) -> Self:
        return cls(np.zeros((n_units + 1, len(outputs))), outputs)

    def forward(self, inputs: Array) -> tuple[Array, Backward]:
        hidden, weights = centred_sigmoid(inputs), self.parameters[:-1].astype(inputs.dtype)

        def backward(slopes: Array) -> tuple[Array, Array]:
            narrow = slopes.astype(inputs.dtype)
            gradient = np.vstack([hidden.T @ narrow, slopes.sum(axis=0)])
            return (weights / 2 @ narrow.T).T * (1 - hidden**2), gradient

        return (weights.T @ hidden.T).T + (self.parameters[-1] + self.offsets), backward


@storable("conditional-head", parameters="parameters", codes="codes", offsets="offsets")
@dataclass(frozen=True)
class ConditionalHead(Head):
    """One output for each label j: v' sigmoid(inputs + codes_j U) + offsets_j.

    `codes` has a row for each label. The rows of `parameters` are U, then v.
    """

    codes: Array
    offsets: Array

    def forward(self, inputs: Array) -> tuple[Array, Backward]:
        shifts = (self.codes @ self.parameters[:-1] / 2).astype(inputs.dtype)
        halves, readout = inputs / 2, self.parameters[-1].astype(inputs.dtype)
        scratch = np.empty_like(halves)

        def hidden(label: int) -> Array:
            """Computed again on the way back, as all labels' units would not fit in memory."""
            return np.tanh(np.add(halves, shifts[label], out=scratch), out=scratch)

        def backward(slopes: Array) -> tuple[Array, Array]:
            to_inputs, to_shifts = np.zeros_like(halves), np.empty(shifts.shape)
            to_readout = np.zeros(len(readout))
            for label, slope in enumerate(slopes.T.astype(inputs.dtype)):
                units = hidden(label)
                to_readout += slope @ units
                bend = np.subtract(1, np.square(units, out=units), out=units)
                to_shifts[label] = slope @ bend
                to_inputs += np.multiply(bend, slope[:, None], out=bend)
            to_inputs *= readout / 2
            return to_inputs, np.vstack([self.codes.T @ to_shifts * (readout / 2), to_readout])

        outputs = np.array([hidden(label) @ readout for label in range(len(shifts))])
        return outputs.T + self.offsets, backward


@storable("forest-head", parameters="parameters", splits="splits", leaves="leaves")
@dataclass(frozen=True)
class ForestHead(Head):
    """Soft trees. The outputs are each tree's distribution, side by side: n x (trees * m).

    Split s of tree t, counted level by level, reads the input `splits[t, s]`. `leaves` is
    trees x leaves x m; `with_better_leaves` moves them, so there are no `parameters`.
    """

    splits: Array
    leaves: Array

    def forward(self, inputs: Array) -> tuple[Array, Backward]:
        left, leaves = _left_shares(inputs), self.leaves.astype(inputs.dtype)
        reach = self._reach(left)

        def backward(slopes: Array) -> tuple[Array, Array]:
            by_tree = slopes.T.astype(inputs.dtype).reshape(len(leaves), -1, len(inputs))
            # A split's slope is what flows through its left child, less its share of all flow.
            leftward, through = np.zeros_like(left), np.zeros_like(left)
            for tree, splits in enumerate(self.splits):
                flow = leaves[tree] @ by_tree[tree]
                flow *= reach[tree]
                while width := len(flow) // 2:
                    level = splits[width - 1 : 2 * width - 1]
                    leftward[level] += flow[:width]
                    flow[:width] += flow[width:]
                    flow = flow[:width]
                    through[level] += flow
            return (leftward - left * through).T, self.parameters

        return (leaves.mT @ reach).reshape(-1, len(inputs)).T.astype(float), backward

    def with_better_leaves(self, inputs: Array, targets: Array, n_steps: int) -> Self:
        """Steps of expectation-maximisation, none of which raises `forest_kl`.

        `targets` are the true distributions times their rows' weights.
        """
        wanted, leaves = targets.T.astype(inputs.dtype), self.leaves.astype(inputs.dtype)
        for tree, reach in zip(leaves, self._reach(_left_shares(inputs)), strict=True):
            for _ in range(n_steps):
                tree *= reach @ (wanted / (tree.T @ reach)).T
                tree /= tree.sum(axis=1, keepdims=True) + 1e-30
                np.maximum(tree, 1e-9, out=tree)  # a share of zero could never grow again
        return replace(self, leaves=leaves / leaves.sum(axis=2, keepdims=True, dtype=float))

    def _reach(self, left: Array) -> Array:
        """The chance of each leaf, trees x leaves x n. A level lists all left children first."""
        reach = np.empty((*self.leaves.shape[:2], left.shape[1]), left.dtype)
        reach[:, 0] = 1
        for tree, splits in zip(reach, self.splits, strict=True):
            width = 1
            while width < len(tree):
                tree[width : 2 * width] = tree[:width]
                tree[:width] *= left[splits[width - 1 : 2 * width - 1]]
                tree[width : 2 * width] -= tree[:width]
                width *= 2
        return reach


def _left_shares(inputs: Array) -> Array:
    return (centred_sigmoid(inputs).T + 1) / 2
