"""What `estimate` and `raters` need of their input."""

from ldlkit._support.names import option
from ldlkit._support.types import Array
from ldlkit.tables.layouts.votes import SingleVotes

MAX_VOTE_CELLS = 100_000_000


def check_votes(name: str, counts: Array | None, single: SingleVotes | None) -> Array:
    """The counts, once it is clear that they show how far votes on one item agree."""
    if counts is None:
        raise ValueError(
            f"{name}: Its labels hold shares, which do not tell how many votes are behind them. "
            "Give the counts, or the single votes."
        )
    if (counts.sum(axis=1) > 1).sum() < 2:
        raise ValueError(
            f"{name}: At least two items need more than one vote, to show how far votes agree. "
            f"If an item has several lines, name it with {option('item')}."
        )
    if single and (cells := len(single.rows) * counts.shape[1]) > MAX_VOTE_CELLS:
        raise ValueError(
            f"{name}: It has {cells:,} pairs of vote and label; with raters, the limit is "
            f"{MAX_VOTE_CELLS:,}."
        )
    return counts
