"""How far raters agree, and how each differs from the others."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ldlkit._support.names import counted, option
from ldlkit._support.rules import check_coverage
from ldlkit._support.types import Array
from ldlkit.crowd.agreement import alphas
from ldlkit.crowd.checks import check_votes
from ldlkit.crowd.leanings import Leanings
from ldlkit.crowd.prior import constant_prior
from ldlkit.crowd.rater_model import RaterModel
from ldlkit.tables.arguments import Names
from ldlkit.tables.formats import Source
from ldlkit.tables.layouts import choose_layout
from ldlkit.tables.layouts.votes import SingleVotes
from ldlkit.tables.table_options import TableOptions
from ldlkit.workflow.predictions.ratings import rating_of_labels

_CARELESS_BELOW = 0.7
_LEAST_LEANING = 0.1
_FALSE_ALARMS = 0.05


@dataclass(frozen=True)
class Raters:
    """The result of `raters`. Without the raters' names, `table` and `leanings` are empty."""

    alpha: pd.DataFrame
    """Krippendorff's `alpha`, `low` and `high`: nominal, and for a scale ordinal and interval."""
    table: pd.DataFrame
    """For each rater, the least reliable first: `n_votes`, `reliability`, the label that the
    rater `leans_to` most with that `leaning`, for a scale the `shift` in the mean rating, each
    with `_low` and `_high`, and any `finding`: "careless" or "leans"."""
    leanings: pd.DataFrame
    """Raters x labels: the rater's share of the label, less the typical rater's on such items."""
    basis: str
    notes: list[str]

    def __repr__(self) -> str:
        tables = [each.round(3) for each in (self.alpha, self.table) if len(each)]
        return "\n\n".join(map(str, [self.basis, *tables]))


def raters(source: Source, labels: Names = (), *, coverage: float = 0.95, **options: Any) -> Raters:
    """Krippendorff's alpha and, where raters are named, each one's reliability and leaning.

    `source`, `labels` and the `options` are those of `read_dataset`; no features are used. Raters
    are named by `rater`, or by a `vote` column for each. Intervals hold with the chance `coverage`.

    Notes
    -----
    The interval alpha uses the labels' numbers, or else equal steps. A rater is "careless" if the
    reliability is surely below 0.7, and else "leans" if some label's leaning is over 10 points
    either way and beyond chance among so many raters and labels. The best quarter of the raters
    count as fully reliable, so of only two raters neither can be blamed. A strong leaning can pass
    for a habit, and so lower the reliability by more than its interval shows.

    Only items with several votes count, and a rater who shares no item with another is not judged.
    Votes times labels may be 100 million at most.
    """
    check_coverage(coverage)
    given = TableOptions(labels=labels, **options)
    lines = given.read(source)
    votes = choose_layout(lines, given).read(lines)
    counts = check_votes(
        lines.name, votes.D.to_numpy(float) if votes.are_counts else None, single := votes.single
    )
    names = [str(label) for label in votes.D]
    is_ordered = votes.is_ordered if given.ordered is None else given.ordered
    positions = rating_of_labels(names) if is_ordered else None
    n_votes = counts.sum(axis=1)
    if np.count_nonzero(counts[n_votes > 1].sum(axis=0)) < 2:
        raise ValueError(f"{lines.name}: All votes to compare are for one label, so alpha is 0/0.")

    basis = f"{counted(round(n_votes.sum()), 'vote')} on {counted(len(counts), 'item')}"
    notes = list(lines.notes)
    if n_lone := int(np.sum(n_votes == 1)):
        notes.append(f"Left out of the comparison {counted(n_lone, 'item')} with a single vote.")
    notes += _repeats(single) if single else []
    if single and len(single.rater_names) > 1:
        basis += f", by {counted(len(single.rater_names), 'rater')}"
        table, leanings = _of_each(single, counts, names, positions, coverage)
    else:
        table = leanings = pd.DataFrame()
        ways = f"{option('rater')}, or their columns with {option('vote')}"
        notes += [f"To compare the raters, name them with {ways}."] * (not single)
    return Raters(alphas(counts, positions, coverage), table, leanings, f"{basis}.", notes)


def _of_each(
    votes: SingleVotes, counts: Array, labels: list[str], positions: Array | None, coverage: float
) -> tuple[pd.DataFrame, pd.DataFrame]:
    mean = constant_prior(counts.sum(axis=0) / counts.sum(), len(counts))
    model = RaterModel(votes, np.tile(mean, (len(counts), 1)))
    leanings, n_raters = Leanings.of(votes, counts, np.eye(len(labels))), len(votes.rater_names)
    most = np.arange(n_raters), np.nan_to_num(leanings.means).argmax(axis=1)
    # The largest of several leanings needs intervals that hold for all of them together.
    top, margin = leanings.means[most], leanings.margins(1 - (1 - coverage) / len(labels))[most]
    columns = {
        **_with_ends("reliability", model.reliability, *model.reliability_interval(coverage)),
        "leans_to": np.array(labels, object)[most[1]],
        **_with_ends("leaning", *np.clip([top, top - margin, top + margin], -1, 1)),
    }
    surely = leanings.margins(1 - _FALSE_ALARMS / leanings.means.size)
    leans = (np.abs(leanings.means) > np.maximum(surely, _LEAST_LEANING)).any(axis=1)
    if positions is not None:
        shifts = Leanings.of(votes, counts, positions[:, None])
        shift, margin = shifts.means[:, 0], shifts.margins(coverage)[:, 0]
        columns |= _with_ends("shift", shift, shift - margin, shift + margin)
    is_careless = model.reliability_interval(0.95)[1] < _CARELESS_BELOW

    index = pd.Index(votes.rater_names, name="rater")
    table = pd.DataFrame(columns, index)
    table.loc[leanings.n_compared == 0] = np.nan
    table.insert(0, "n_votes", np.bincount(votes.raters, minlength=n_raters))
    table["finding"] = np.select([is_careless, leans], ["careless", "leans"], "")
    table = table.sort_values("reliability", kind="stable")
    return table, pd.DataFrame(leanings.means, index, labels).loc[table.index]


def _with_ends(name: str, value: Array, low: Array, high: Array) -> dict[str, Array]:
    return {name: value, f"{name}_low": low, f"{name}_high": high}


def _repeats(votes: SingleVotes) -> list[str]:
    n = int(pd.Index(votes.rows * len(votes.rater_names) + votes.raters).duplicated().sum())
    note = (
        f"In {counted(n, 'case')}, a rater voted again on an item, which counts as another's vote."
    )
    return [note] * bool(n)
