"""What people compute from a row's votes."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import entr

from ldlkit._support.types import Array

_MOST_BASES = 20


class Quantity(NamedTuple):
    name: str
    values: Array
    other_column: str | None = None
    """The feature that it is computed from, besides the labels."""
    is_of_one_label: bool = False


@dataclass(frozen=True)
class Quantities:
    each: list[Quantity]

    def __add__(self, other: "Quantities") -> "Quantities":
        return Quantities(self.each + other.each)

    @cached_property
    def values(self) -> Array:
        return np.column_stack([quantity.values for quantity in self.each])


def of_labels(counts: Array, labels: list[str]) -> Quantities:
    totals = counts.sum(axis=1)
    shares = counts / totals[:, None]
    entropy = entr(shares).sum(axis=1)
    each = [Quantity("the sum of the labels", totals)]
    second, first = np.sort(counts, axis=1)[:, -2:].T
    single = {f"the label {label!r}": part for label, part in zip(labels, counts.T, strict=True)}
    single |= {"the winner's votes": first, "the runner-up's votes": second}
    for name, part in single.items():
        each.append(Quantity(name, part, is_of_one_label=True))
        for values in part / totals, 100 * part / totals, part / 100, 100 * part:
            each.append(Quantity(f"{name}, as a share", values, is_of_one_label=True))
    gaps = {"the winner's margin": first - second, "the votes against the winner": totals - first}
    for name, gap in gaps.items():
        each += [Quantity(name, gap), *_in_both_units(f"{name}, as a share", gap / totals)]
    alike = (shares**2).sum(axis=1)
    for agreement in alike, 1 - alike, 1 / alike, alike // 1:
        each.append(Quantity("the agreement of the votes", agreement))
    each += _between_the_two_largest(counts, labels)
    each += _ratings(counts, labels)
    each += [Quantity("the entropy of the labels", entropy / np.log(base)) for base in (np.e, 2)]
    each += [Quantity("the log of the labels' sum", log(totals)) for log in (np.log, np.log10)]
    return Quantities(each)


def with_other_columns(counts: Array, labels: list[str], numbers: pd.DataFrame) -> Quantities:
    """A turnout and a swing, which give the answer away together with an honest column."""
    totals, values = counts.sum(axis=1), numbers.to_numpy()
    each: list[Quantity] = []
    # The tightest upper bounds on the sum: an electorate, or the sum with the invalid votes.
    bounds = numbers.loc[:, (values >= totals[:, None]).mean(axis=0) > 0.9]
    bounds = bounds[bounds.median().nsmallest(_MOST_BASES).index]
    hardly_more = [cast for cast in bounds.to_numpy().T[:1] if np.nanmedian(cast / totals) < 1.05]
    parts = [("the votes", cast) for cast in (totals, *hardly_more)]
    parts += [(f"the label {labels[i]!r}", counts[:, i]) for i in _largest(counts, 5)]
    for name, column in bounds.items():
        bound = column.where(column > 0).to_numpy()
        for what, part in parts:
            each += _in_both_units(f"{what} as a share of {name!r}", part / bound, str(name))
        each.append(Quantity(f"{name!r} less the sum of the labels", bound - totals, str(name)))
    if numbers.shape[1] > 1:
        each += _changes(counts, labels, numbers)
    return Quantities(each)


def graded(shares: Array, labels: list[str]) -> Quantities:
    """Those that people cut into bands."""
    second, first = np.sort(shares, axis=1)[:, -2:].T
    largest = _largest(shares, 5)
    return Quantities(
        [
            *(Quantity(f"the share of {labels[label]!r}", shares[:, label]) for label in largest),
            Quantity("the mean rating", shares @ np.arange(len(labels))),
            Quantity("the winner's margin", first - second),
            Quantity("the winner's share", first),
        ]
    )


def _between_the_two_largest(counts: Array, labels: list[str]) -> Iterator[Quantity]:
    pair = _largest(counts, 2)[::-1]
    both = counts[:, pair].sum(axis=1)
    both[both == 0] = np.nan
    for one, other in pair, pair[::-1]:
        name = f"{labels[one]!r} against {labels[other]!r}"
        yield from _in_both_units(f"the share of {name}", counts[:, one] / both)
        ratio = counts[:, one] / np.where(counts[:, other] > 0, counts[:, other], np.nan)
        yield Quantity(f"the ratio of {name}", ratio)
        yield Quantity(f"the log odds of {name}", np.log(np.where(ratio > 0, ratio, np.nan)))
        yield from _in_both_units(f"the lead of {name}", (counts[:, one] - counts[:, other]) / both)


def _ratings(counts: Array, labels: list[str]) -> Iterator[Quantity]:
    totals, steps = counts.sum(axis=1), np.arange(len(labels), dtype=float)
    shares = counts / totals[:, None]
    named = pd.Series(labels).str.extract(r"((?<!\w)-?\d+(?:\.\d+)?|\d+)\D*$")[0].astype(float)
    scales = [named.to_numpy()] if named.notna().all() and named.is_unique else []
    if scales:
        yield from _ranked_ratings(shares, scales[0])
    if len(labels) > 2:
        scales += [way + low for way in (steps, steps[::-1]) for low in (1, 0, -steps.mean())]
        scales += [100 * steps / steps[-1], *(top * (steps + 1) / len(steps) for top in (10, 100))]
    for scale in scales:
        mean = shares @ scale
        yield Quantity("the mean rating", mean)
        yield Quantity("the sum of the ratings", counts @ scale)
        variance = np.maximum(shares @ scale**2 - mean**2, 0)
        for spread in variance, variance * totals / np.maximum(totals - 1, 1):
            yield Quantity("the variance of the ratings", spread)
            yield Quantity("the standard deviation of the ratings", np.sqrt(spread))


def _ranked_ratings(shares: Array, scale: Array) -> Iterator[Quantity]:
    passed = shares[:, np.argsort(scale)].cumsum(axis=1)
    lowest, below, above, highest = (
        np.sort(scale)[(passed > part).argmax(axis=1)]
        for part in (0, 0.5 - 1e-9, 0.5 + 1e-9, 1 - 1e-9)
    )
    yield Quantity("the lowest rating", lowest)
    yield Quantity("the highest rating", highest)
    yield Quantity("the range of the ratings", highest - lowest)
    yield Quantity("the median rating", (below + above) / 2)


def _changes(counts: Array, labels: list[str], numbers: pd.DataFrame) -> Iterator[Quantity]:
    """Each large label less the column that is nearest to it, as an earlier result would be."""
    values, shares = np.nan_to_num(numbers.to_numpy()[:200]), counts / counts.sum(axis=1)[:, None]
    for label in _largest(shares, _MOST_BASES):
        for now in counts[:, label], shares[:, label], 100 * shares[:, label]:
            distances = abs(values - now[:200, None]).mean(axis=0)
            if distances.min() < now.std():
                name = numbers.columns[distances.argmin()]
                what = f"the change in {labels[label]!r} since {name!r}"
                yield from _in_both_units(what, now - numbers[name].to_numpy(), name)


def _largest(counts: Array, n_labels: int) -> Array:
    return np.argsort(-counts.sum(axis=0))[:n_labels]


def _in_both_units(name: str, share: Array, other_column: str | None = None) -> list[Quantity]:
    return [Quantity(name, share, other_column), Quantity(name, 100 * share, other_column)]
