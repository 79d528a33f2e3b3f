"""What is explained as one: a column, with any others that are nearly copies of it."""

from dataclasses import dataclass, field

import numpy as np
from scipy import sparse, stats

from ldlkit._support.arrays import dense
from ldlkit._support.types import Array, Matrix
from ldlkit.workflow.effects.sample import Sample
from ldlkit.workflow.effects.view import ModelView, Part, linear_coef, replaced

MOST_COLUMNS = 300
_NEARLY_ONE = 0.98
_ROWS_COMPARED = 1000
_FEATURES_COMPARED = 1500
_FEWEST_TELLING = 5


@dataclass(frozen=True)
class Twin:
    """Each feature of `part` follows one of the leading column's, by a slope that may be 0."""

    part: Part
    sources: Array
    slopes: Array


@dataclass(frozen=True)
class Subject:
    part: Part
    twins: list[Twin] = field(default_factory=list)

    @property
    def name(self) -> str:
        return joint_name([self.part, *(twin.part for twin in self.twins)])

    @property
    def positions(self) -> Array:
        return np.concatenate([self.part.positions, *(twin.part.positions for twin in self.twins)])

    def moved(self, X: Matrix, after: Array) -> Matrix:
        """X with the leading column's features changed, and its twins' in step with them."""
        blocks = [after]
        for twin in self.twins:
            moves = after[:, twin.sources] - dense(X[:, self.part.positions[twin.sources]])
            block = dense(X[:, twin.part.positions]) + moves * twin.slopes
            is_flag = [feature.form != "amount" for feature in twin.part.features]
            blocks.append(np.where(is_flag, block.clip(0, 1).round(), block))
        return replaced(X, self.positions, np.hstack(blocks))


def joint_name(parts: list[Part]) -> str:
    lead, *twins = (part.name for part in parts)
    return f"{lead} with {', '.join(twins)}" if twins else lead


def subjects_of(view: ModelView, sample: Sample) -> list[Subject]:
    """In the order of the user's table, in which the first of some twins leads."""
    given = [] if sample.data is None else getattr(sample.data.X, "columns", [])
    places = {name: place for place, name in enumerate(given)}
    parts = sorted(_likeliest(view, sample), key=lambda part: places.get(part.name, len(places)))
    apart = {*view.offers, view.estimator.roles_.time}
    free = [part for part in parts if not part.is_whole and part.start not in apart]
    twins = _twins(free, sample)
    followers = {twin.part for found in twins.values() for twin in found}
    return [Subject(part, twins.get(part, [])) for part in parts if part not in followers]


def _likeliest(view: ModelView, sample: Sample) -> list[Part]:
    """Of too many columns, those with the largest coefficients, or that go most with the shares."""
    if len(view.parts) <= MOST_COLUMNS:
        return view.parts
    std = view.estimator.spread_.std
    if (coef := linear_coef(view.estimator)) is not None:
        reach = std * np.abs(coef).max(axis=0)
    else:
        P = view.shares(sample.X)
        reach = np.abs(sample.X.T @ (P - P.mean(axis=0))).max(axis=1) / np.where(std, std, np.inf)
    sizes = [
        np.inf if part.is_whole else reach[part.positions].max(initial=0) for part in view.parts
    ]
    return [view.parts[i] for i in np.sort(np.argsort(np.negative(sizes))[:MOST_COLUMNS])]


def _twins(parts: list[Part], sample: Sample) -> dict[Part, list[Twin]]:
    parts = sorted(parts, key=lambda part: len(part.features) > 100)
    ends = np.cumsum([len(part.features) for part in parts])
    parts = [
        p for p, end in zip(parts, ends, strict=True) if p.features and end <= _FEATURES_COMPARED
    ]
    if len(parts) < 2:
        return {}
    X = dense(sample.X[:_ROWS_COMPARED][:, np.concatenate([part.positions for part in parts])])
    slopes, stakes = _slopes(X), np.concatenate([_stakes(part, sample) for part in parts])
    owners = np.repeat(np.arange(len(parts)), [len(part.features) for part in parts])
    member = sparse.csr_array((np.ones(len(owners)), (np.arange(len(owners)), owners)))
    covered = member.T @ (stakes[:, None] * (((slopes != 0) * (stakes > 0)) @ member > 0))
    are_twins = np.triu(np.minimum(covered, covered.T) >= 0.95, 1)

    found: dict[Part, list[Twin]] = {}
    taken = set()
    for lead, other in np.argwhere(are_twins):
        if lead not in taken and other not in taken:
            taken.add(other)
            links = slopes[np.ix_(owners == lead, owners == other)]
            sources = np.abs(links).argmax(axis=0)
            twin = Twin(parts[other], sources, links[sources, np.arange(len(sources))])
            found.setdefault(parts[lead], []).append(twin)
    return found


def _slopes(X: Array) -> Array:
    """Of each feature on each other that it nearly copies, in ranks too, as outliers mislead."""
    std = X.std(axis=0) * (np.ptp(X, axis=0) > 0)
    correlations = _correlations(X)
    close = np.abs(correlations) >= _NEARLY_ONE
    suspects = np.flatnonzero(close.sum(axis=0) > 1)
    in_ranks = _correlations(stats.rankdata(X[:, suspects], axis=0))
    close[np.ix_(suspects, suspects)] &= np.abs(in_ranks) >= _NEARLY_ONE
    return close * correlations * std / np.where(std, std, np.inf)[:, None]


def _correlations(X: Array) -> Array:
    Z = (X - X.mean(axis=0)) / np.where(np.ptp(X, axis=0), X.std(axis=0), np.inf)
    return Z.T @ Z / len(Z)


def _stakes(part: Part, sample: Sample) -> Array:
    """How much of its column each feature stands for. Two rare flags can be equal by chance."""
    block, stakes = sample.block(part)[:_ROWS_COMPARED], np.zeros(len(part.features))
    if (n_levels := block[:, part.levels].sum(axis=0)).any():
        stakes[part.levels] = n_levels / n_levels.sum()
    else:
        stakes[0] = np.count_nonzero(block[:, 0] != np.median(block[:, 0])) >= _FEWEST_TELLING
    return stakes
