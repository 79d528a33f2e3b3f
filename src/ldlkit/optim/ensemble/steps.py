"""Compiled steps of AdamW for a network of two hidden layers, a softmax and the KL divergence.

A step takes some 100 microseconds, so in Python its calls would hold the GIL most of the time.
Parameters are one flat vector. Each layer is a matrix whose last row holds the biases.
"""

from typing import NamedTuple, TypeAlias

import numpy as np

from ldlkit._support.compiled import compiled, inlined
from ldlkit._support.types import Array

Sizes: TypeAlias = tuple[int, int, int, int]
"""The numbers of inputs, of units in each hidden layer, and of labels."""

_MEAN_DECAY, _SQUARE_DECAY = 0.9, 0.98
_WEIGHT_DECAY = 0.1
_WARM_UP = 20
_HALF, _ONE = np.float32(0.5), np.float32(1)


class Lesson(NamedTuple):
    """Rows to learn from. The scores are `offsets` + `scale` * the network's outputs."""

    common: Array
    starts: Array
    columns: Array
    cells: Array
    D: Array
    weights: Array
    offsets: Array
    scale: float


@inlined
def layers_of(flat: Array, sizes: Sizes) -> tuple[Array, Array, Array]:
    n_inputs, n_first, n_second, n_labels = sizes
    middle = (n_inputs + 1) * n_first
    last = middle + (n_first + 1) * n_second
    return (
        flat[:middle].reshape(n_inputs + 1, n_first),
        flat[middle:last].reshape(n_first + 1, n_second),
        flat[last:].reshape(n_second + 1, n_labels),
    )


@compiled
def descend(
    state: Array,
    sizes: Sizes,
    lesson: Lesson,
    batches: Array,
    draws: Array,
    keep: Array,
    noise: Array,
    n_done: int,
    rate: float,
    memory: float,
) -> None:
    """One step for each batch. The rows of `state` are the parameters, their running average
    over about `memory` steps, the gradient, and its two moments.

    `keep` and `noise` are long random vectors, and `draws` say where each step reads them.
    """
    for index in range(len(batches)):
        at, step = draws[index], n_done + index + 1
        chance = keep[at[0] :], keep[at[1] :], keep[at[2] :], noise[at[3] :]
        backpropagate(state[0], state[2], sizes, lesson, batches[index], chance)
        _adamw(state, step, rate * min(step / _WARM_UP, 1), max(1 / memory, 4 / (step + 3)))


@inlined
def backpropagate(
    parameters: Array,
    gradient: Array,
    sizes: Sizes,
    lesson: Lesson,
    rows: Array,
    chance: tuple[Array, Array, Array, Array],
) -> None:
    """Fill in the gradient of the batch's mean weighted KL, over the square of the scale.

    `chance` holds factors for the rare cells and for each hidden layer, and noise for the rest.
    """
    (first, second, last), n_common = layers_of(parameters, sizes), lesson.common.shape[1]
    to_first, to_second, to_last = layers_of(gradient, sizes)
    common = np.empty((len(rows), n_common), parameters.dtype)
    for i in range(len(rows)):
        row, clean, noise = common[i], lesson.common[rows[i]], chance[3][i * n_common :]
        for j in range(n_common):
            row[j] = clean[j] + noise[j]

    lower = common @ first[:n_common]
    _add_rare(lower, first[n_common:], lesson, rows, chance[0], False)
    lower_slopes = _activate(lower, first[-1], chance[1])
    upper = lower @ second[:-1]
    upper_slopes = _activate(upper, second[-1], chance[2])
    errors = upper @ last[:-1]
    _to_errors(errors, last[-1], lesson, rows)

    for i in range(len(gradient)):
        gradient[i] = 0
    errors = _step_back(errors, upper, upper_slopes, last, to_last)
    errors = _step_back(errors, lower, lower_slopes, second, to_second)
    _to_layer(errors, common, to_first)
    _add_rare(errors, to_first[n_common:], lesson, rows, chance[0], True)


@inlined
def _gelu(x: np.float32) -> tuple[np.float32, np.float32]:
    """The value and the slope, with a cubic in place of the normal distribution function."""
    t = min(max(x * _HALF, -_ONE), _ONE)
    gate = _HALF + t * (np.float32(0.75) - np.float32(0.25) * t * t)
    return x * gate, gate + x * np.float32(0.375) * (_ONE - t * t)


@compiled
def activate(units: Array, biases: Array) -> None:
    for row in units:
        for j in range(len(biases)):
            row[j] = _gelu(row[j] + biases[j])[0]


@inlined
def _activate(units: Array, biases: Array, keep: Array) -> Array:
    """In place, with dropout; gives the slopes."""
    slopes = np.empty_like(units)
    for i in range(len(units)):
        row, row_slopes, kept = units[i], slopes[i], keep[i * len(biases) :]
        for j in range(len(biases)):
            value, slope = _gelu(row[j] + biases[j])
            row[j], row_slopes[j] = value * kept[j], slope * kept[j]
    return slopes


@inlined
def _add_rare(
    units: Array, layer: Array, lesson: Lesson, rows: Array, keep: Array, backward: bool
) -> None:
    """units += rare @ layer, or backward, layer += rare.T @ units."""
    drawn = 0
    for i in range(len(rows)):
        for cell in range(lesson.starts[rows[i]], lesson.starts[rows[i] + 1]):
            value, drawn = lesson.cells[cell] * keep[drawn], (drawn + 1) % len(keep)
            source, sums = layer[lesson.columns[cell]], units[i]
            if backward:
                source, sums = sums, source
            for j in range(len(sums)):
                sums[j] += value * source[j]


@inlined
def _to_errors(outputs: Array, biases: Array, lesson: Lesson, rows: Array) -> None:
    for i in range(len(rows)):
        row, top, total = outputs[i], -np.inf, 0.0
        for j in range(len(row)):
            row[j] = (row[j] + biases[j]) * lesson.scale + lesson.offsets[j]
            top = max(top, row[j])
        for j in range(len(row)):
            row[j] = np.exp(max(row[j] - top, -30))
            total += row[j]
        weight = lesson.weights[rows[i]] / (len(rows) * lesson.scale)
        for j in range(len(row)):
            row[j] = (row[j] / total - lesson.D[rows[i], j]) * weight


@inlined
def _to_layer(errors: Array, inputs: Array, gradient: Array) -> None:
    np.dot(inputs.T, errors, gradient[: inputs.shape[1]])
    to_biases = gradient[-1]
    for row in errors:
        for j in range(len(to_biases)):
            to_biases[j] += row[j]


@inlined
def _step_back(errors: Array, units: Array, slopes: Array, layer: Array, gradient: Array) -> Array:
    _to_layer(errors, units, gradient)
    earlier = errors @ layer[:-1].T
    cells, factors = earlier.reshape(-1), slopes.reshape(-1)
    for i in range(len(cells)):
        cells[i] *= factors[i]
    return earlier


@inlined
def _adamw(state: Array, step: int, rate: float, pull: float) -> None:
    parameters, average, gradient, means, squares = state[0], state[1], state[2], state[3], state[4]
    shrink = np.float32(1 - rate * _WEIGHT_DECAY)
    size = np.float32(rate * np.sqrt(1 - _SQUARE_DECAY**step) / (1 - _MEAN_DECAY**step))
    for i in range(len(parameters)):
        slope = gradient[i] + np.float32(1e-14)  # keeps the moments from slow subnormal numbers
        means[i] += np.float32(1 - _MEAN_DECAY) * (slope - means[i])
        squares[i] += np.float32(1 - _SQUARE_DECAY) * (slope * slope - squares[i])
        move = size * means[i] / (np.sqrt(squares[i]) + np.float32(1e-8))
        parameters[i] = parameters[i] * shrink - move
        average[i] += np.float32(pull) * (parameters[i] - average[i])
