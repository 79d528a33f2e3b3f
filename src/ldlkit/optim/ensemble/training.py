"""Training the networks side by side, for as long as the rows that they leave out gain by it."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from ldlkit import metrics
from ldlkit._support.parallel import in_parallel
from ldlkit._support.types import Array
from ldlkit.optim.ensemble.examples import Examples
from ldlkit.optim.ensemble.networks import Networks
from ldlkit.optim.ensemble.steps import Lesson, Sizes, descend, layers_of
from ldlkit.simplex import floored, softmax

_FINE_RATE, _ROUGH_RATE = 3.5e-3, 7e-3
"""Where all is explained, and where nothing is."""
_LEAST_GAIN, _MANY_ROWS = 0.003, 20_000
"""With more rows, a smaller gain is worth going on for, and a longer pause is no overfitting."""
_BATCH = 128
_FIRST_STAGE = 20
_AVERAGED = 0.2
"""The share of the steps so far over which the parameters are averaged."""
_DROPOUT, _NOISE = 0.3, 0.6
"""Where nothing is explained. Both fade as the held-out loss falls."""
_REDUNDANT_FEATURES = 200
_DRAWS = 2**15


class Stage(NamedTuple):
    networks: Networks
    held_out: Array
    """The shares predicted for the judged rows, each by the network that left it out."""
    loss: float
    """Their KL over the constant predictor's."""
    n_steps: int


@dataclass
class _Pupil:
    """A network in training. It draws its own random numbers, so that threads do not matter."""

    fold: int
    state: Array
    random: np.random.Generator
    queue: Array

    def batches(self, examples: Examples, n_steps: int, size: int) -> Array:
        rows, parts = examples.seen_by(self.fold), [self.queue]
        rows = rows if len(rows) else np.arange(len(examples))
        n_rounds = -((len(self.queue) - n_steps * size) // len(rows))
        parts += [self.random.permutation(rows) for _ in range(n_rounds)]
        drawn, self.queue = np.split(np.concatenate(parts), [n_steps * size])
        return drawn.reshape(n_steps, size)


class Training:
    """Networks that start as the constant predictor. `judged` lists rows that are in a fold."""

    def __init__(
        self, examples: Examples, judged: Array, n_networks: int, n_hidden: int, seed: int
    ) -> None:
        self._examples, D, weights = examples, examples.D, examples.weights
        (common, rare), folds = examples.inputs, examples.folds
        self._random, self._judged = np.random.default_rng(seed), judged
        known = weights * (folds < 0) if examples.is_forward else weights
        self._mean_weight, mean = weights.mean(), floored(known @ D / known.sum())
        self._constant_loss = max(self._loss(np.tile(mean, (len(judged), 1))), 1e-12)
        sizes = common.shape[1] + rare.shape[1], n_hidden, max(n_hidden // 2, 32), len(mean)
        # Scaled to the spread of the shares, one rate suits nearly uniform ones and votes alike.
        scale = float(np.float32(min(np.sqrt(2 * self._constant_loss), 1)))
        squares = np.einsum("ij,ij->i", common, common) + rare.power(2).sum(axis=1)
        length = np.sqrt(np.average(squares, weights=weights)) or 1
        self._pupils = [
            _Pupil(fold, _first_state(sizes, common.shape[1], length, random), random, judged[:0])
            for fold, random in enumerate(self._random.spawn(n_networks))
        ]
        self._networks = Networks(self._averages(), sizes, np.log(mean), scale)
        self._batch = int(np.clip(len(D) // 6, 16, _BATCH))
        n_draws = _DRAWS + self._batch * max(*sizes[1:3], common.shape[1])
        self._uniform = self._random.random(n_draws, np.float32)
        self._normal = self._random.standard_normal(n_draws, np.float32)
        self._left_out = [np.flatnonzero(folds[judged] == pupil.fold) for pupil in self._pupils]
        self._unseen = [examples.inputs.take(judged[rows]) for rows in self._left_out]
        self._n_steps, self._unexplained = 0, 1.0

    def stages(self, n_visits: float, others: Iterator[Examples] | None = None) -> Iterator[Stage]:
        """Each is a quarter as long as all before it, until a network has seen so many rows.

        With `others`, each set of examples is seen once, and then gives way to the next.
        """
        last = max(int(n_visits / self._batch), 1)
        for examples in chain([self._examples], others or ()):
            lesson, epoch = self._lesson(examples), len(examples) // self._batch + 1
            end = min(self._n_steps + epoch, last) if others else last
            for pupil in self._pupils:
                pupil.queue = pupil.queue[:0]
            while self._n_steps < end:
                length = min(max(self._n_steps // 4, _FIRST_STAGE), end - self._n_steps)
                yield self._stage(lesson, examples, length)
            if end == last:
                return

    def _lesson(self, examples: Examples) -> Lesson:
        common, rare = examples.inputs
        return Lesson(
            common,
            rare.indptr.astype(np.int64),
            rare.indices.astype(np.int32),
            rare.data,
            np.asarray(examples.D, np.float32, "C"),
            (examples.weights / self._mean_weight).astype(np.float32),
            self._networks.offsets.astype(np.float32),
            self._networks.scale,
        )

    def _stage(self, lesson: Lesson, examples: Examples, n_steps: int) -> Stage:
        # Rounded, so that noise in the last digits of the loss does not change the masks.
        unexplained = round(self._unexplained, 2)
        rate = _FINE_RATE + (_ROUGH_RATE - _FINE_RATE) * unexplained**2
        dropout = _DROPOUT * unexplained**2
        keep = (self._uniform >= dropout) / np.float32(1 - dropout)
        redundancy = min(lesson.common.shape[1] / _REDUNDANT_FEATURES, 1)
        noise = self._normal * np.float32(_NOISE * unexplained**3 * np.sqrt(redundancy))
        sizes, done = self._networks.sizes, self._n_steps
        memory = _AVERAGED * (done + n_steps)
        held_out = np.empty((len(self._judged), sizes[-1]))

        def teach(pupil: _Pupil) -> None:
            batches = pupil.batches(examples, n_steps, self._batch)
            draws = pupil.random.integers(_DRAWS, size=(n_steps, 4))
            descend(pupil.state, sizes, lesson, batches, draws, keep, noise, done, rate, memory)
            own = replace(self._networks, parameters=pupil.state[1:2])
            held_out[self._left_out[pupil.fold]] = own.scores(0, self._unseen[pupil.fold])

        in_parallel(teach, self._pupils)
        held_out = np.maximum(softmax(held_out), 1e-12)
        loss = self._loss(held_out) / self._constant_loss
        self._n_steps, self._unexplained = done + n_steps, min(loss, 1)
        networks = replace(self._networks, parameters=self._averages())
        return Stage(networks, held_out, loss, self._n_steps)

    def _averages(self) -> Array:
        return np.array([pupil.state[1] for pupil in self._pupils])

    def _loss(self, P: Array) -> float:
        D, weights = self._examples.D, self._examples.weights
        return float(np.average(metrics.kl.loss(D[self._judged], P), weights=weights[self._judged]))


def best_stage(stages: Iterable[Stage], n_rows: int, deadline: float) -> Stage:
    """That of least loss. Training ends once it has gone on half as long again without a gain."""
    best = gained = None
    least_gain = _LEAST_GAIN * min(_MANY_ROWS / n_rows, 1)
    patience = _FIRST_STAGE + max(n_rows - _MANY_ROWS, 0) / _BATCH
    for stage in stages:
        best = stage if best is None or stage.loss < best.loss else best
        if gained is None or stage.loss < (1 - least_gain) * gained.loss:
            gained = stage
        if stage.n_steps > 1.5 * gained.n_steps + patience or time.monotonic() > deadline:
            break
    assert best is not None
    return best


def _first_state(sizes: Sizes, n_common: int, length: float, random: np.random.Generator) -> Array:
    """The last layer is zero, so the order of the labels does not matter."""
    n_parameters = sum((sizes[layer] + 1) * sizes[layer + 1] for layer in range(3))
    state = np.zeros((5, n_parameters), np.float32)
    first, second, _ = layers_of(state[0], sizes)
    spreads = np.full((len(first), 1), 0.6 / np.float16(length), np.float32)
    spreads[n_common:] *= 0.3  # few rows can undo what is random in a rare feature's weights
    spreads[-1] = 0.2
    first[:] = random.standard_normal(first.shape, np.float32) * spreads
    second[:-1] = random.standard_normal(second[:-1].shape, np.float32) * 0.8 / np.sqrt(sizes[1])
    return state
