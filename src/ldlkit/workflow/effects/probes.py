"""The changes to try in a column: a step in an amount, yes against no, or each level in turn."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeAlias

import numpy as np

from ldlkit._support.digits import amount_text
from ldlkit._support.types import Array
from ldlkit.workflow.effects.record import Step
from ldlkit.workflow.effects.sample import Sample
from ldlkit.workflow.effects.steps import curve_points, step_for, usual_spread
from ldlkit.workflow.effects.subjects import Subject
from ldlkit.workflow.effects.view import ModelView

Change: TypeAlias = Callable[[Array], Array]
"""From a column's features in some rows to what they are changed to."""

_AFTER_MINUS_BEFORE = np.array([[-1.0, 1.0]])
_SEASONS = {1: "January to July", 2: "October to April"}
"""A date's two waves, by their place among its features."""


def unchanged(block: Array) -> Array:
    return block


@dataclass(frozen=True)
class Probe:
    """Changes whose mean predictions give some effects, a curve, or both."""

    subject: Subject
    name: str
    changes: list[Change]
    steps: list[Step] = field(default_factory=list)
    contrasts: Array = field(default_factory=_AFTER_MINUS_BEFORE.copy)
    """For each step, the weight of each change's mean prediction."""
    points: list[float] | list[str] = field(default_factory=list)
    """For a curve, the values that the first changes set."""
    rows: Array | None = None
    """The rows to average over, if not all."""


@dataclass(frozen=True)
class Prober:
    view: ModelView
    sample: Sample
    subject: Subject

    @cached_property
    def block(self) -> Array:
        return self.sample.block(self.subject.part)

    def probes(self, most_levels: int) -> Iterator[Probe]:
        part = self.subject.part
        if part.is_whole:
            return
        if len(part.levels):  # the number beside a code's levels is no amount
            yield from self._levels(most_levels)
            return
        for index in np.flatnonzero(np.ptp(self.block, axis=0)).tolist():
            if part.start + index in self.view.offers:
                yield from self._offer()
            elif part.is_date and index in _SEASONS:
                yield from self._season(index)
            elif np.isin(self.block[:, index], (0, 1)).all():
                yield self._flag(index)
            else:
                yield from self._amount(index)

    def _amount(self, index: int) -> Iterator[Probe]:
        part, values = self.subject.part, self.block[self._telling_rows, index]
        if not len(values) or not np.ptp(values):
            return
        amount = step_for(values)
        if part.is_date and amount >= 0.5:
            amount = float(math.ceil(amount))

        def stepped(block: Array) -> Array:
            block = block.copy()
            moves = amount * (1 if part.blank is None else 1 - block[:, part.blank])
            block[:, index] += moves
            if part.is_date:  # the season moves on too
                waves = (block[:, 1] + 1j * block[:, 2]) * np.exp(-2j * np.pi * moves)
                block[:, 1], block[:, 2] = waves.real, waves.imag
            return block

        words = (
            f"+{amount_text(100 * amount)}%" if part.kind == "percent" else amount_text(amount, "+")
        )
        words += (" year" if amount == 1 else " years") * part.is_date
        step = self._step(index, words, "amount", usual_spread(values) / amount, amount)
        points = curve_points(values)
        yield Probe(self.subject, step.feature, [unchanged, stepped], [step])
        settings = [self._filled_with({index: point}) for point in points]
        yield Probe(self.subject, step.feature, settings, points=points)

    def _flag(self, index: int) -> Probe:
        step = self._step(index, "no to yes", "flag", self._trained_std[index])
        changes = [self._filled_with({index: value}) for value in (0, 1)]
        if index == self.subject.part.blank:
            changes[1] = self._as_in_row(self.block[:, index].argmax())
        return Probe(self.subject, step.feature, changes, [step], points=["no", "yes"])

    def _offer(self) -> Iterator[Probe]:
        """Only where the label was on offer: elsewhere, it has no price or earlier result."""
        has_rival = self._on_offer.sum(axis=1) > 1
        if len(rows := np.flatnonzero((self.block[:, 0] == 1) & has_rival)):
            step = self._step(0, "no to yes, where on offer", "offer", self.block[:, 0].std())
            changes = [self._filled_with({0: 0}), unchanged]
            yield Probe(self.subject, step.feature, changes, [step], rows=rows)

    def _season(self, index: int) -> Iterator[Probe]:
        if np.ptp(self.block[:, index]) > 1.8:  # else the data does not hold both months
            step = self._step(index, _SEASONS[index], "amount", self.block[:, index].std() / 2, 2)
            changes = [self._filled_with({1: 0, 2: 0, index: wave}) for wave in (-1, 1)]
            yield Probe(self.subject, step.feature, changes, [step])

    def _levels(self, most: int) -> Iterator[Probe]:
        """Each of the commonest levels, against the mix of all others that the rows have."""
        part, weights = self.subject.part, self.sample.weights(np.arange(len(self.block)))
        weights /= weights.sum()
        often, trained = weights @ self.block, self.view.estimator.spread_.mean[part.positions]
        named = [i for i in part.levels if often[i] and "(rare level " not in part.features[i].name]
        chosen = sorted(sorted(named, key=lambda i: -trained[i].round(12))[:most])
        changes = [self._as_in_row(self.block[:, i].argmax()) for i in chosen]
        mix = often[chosen]
        if len(others := np.flatnonzero(~self.block[:, chosen].any(axis=1))):
            odds = weights[others] / weights[others].sum()
            donors = np.random.default_rng(0).choice(others, len(self.block), p=odds)
            changes.append(lambda block: self.block[donors[: len(block)]])
            mix = np.append(mix, weights[others].sum())
        if len(mix) < 2:
            return
        rest = mix * (1 - np.eye(len(mix)))
        contrasts = np.eye(len(mix)) - rest / rest.sum(axis=1, keepdims=True)
        first = int(len(mix) == len(chosen) == 2)  # of two levels, one only mirrors the other
        names = [part.features[i].name.removeprefix(f"{part.name} = ") for i in chosen]
        words = f"instead of “{names[0]}”" if first else "instead of another"
        steps = [self._step(i, words, "level", self._trained_std[i]) for i in chosen[first:]]
        yield Probe(self.subject, part.name, changes, steps, contrasts[first : len(chosen)], names)

    @cached_property
    def _trained_std(self) -> Array:
        """A sample says little of how rare a rare flag is."""
        return self.view.estimator.spread_.std[self.subject.part.positions]

    @cached_property
    def _on_offer(self) -> Array:
        mask = self.view.estimator.roles_.on_offer(self.sample.X)
        return np.ones((len(self.block), len(self.view.labels)), bool) if mask is None else mask

    @cached_property
    def _telling_rows(self) -> Array:
        """Those with a value of their own: not blank, and with any label that it is of on offer."""
        part, rows = self.subject.part, np.ones(len(self.block), bool)
        if part.blank is not None:
            rows &= self.block[:, part.blank] == 0
        if (label := self.view.label_of(part.start)) is not None:
            rows &= self._on_offer[:, label]
        return rows

    def _step(self, index: int, words: str, form: str, reach: float, amount: float = 1) -> Step:
        part = self.subject.part
        name, position = part.features[index].name, part.start + int(index)
        twins = {
            twin.part.name: amount * twin.slopes[0] if form == "amount" and not index else np.nan
            for twin in self.subject.twins
        }
        return Step(name, part.name, position, amount, words, form, float(f"{reach:.3g}"), twins)

    def _filled_with(self, values: dict[int, float]) -> Change:
        blank = self.subject.part.blank
        values = ({} if blank is None else {blank: 0.0}) | values

        def change(block: Array) -> Array:
            block = block.copy()
            block[:, list(values)] = list(values.values())
            return block

        return change

    def _as_in_row(self, row: np.intp) -> Change:
        return lambda block: np.broadcast_to(self.block[row], block.shape)
