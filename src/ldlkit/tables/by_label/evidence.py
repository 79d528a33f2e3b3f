"""What a family's values show it to be. They come with a column for each of its labels."""

import numpy as np
import pandas as pd

from ldlkit._support.types import Array
from ldlkit.simplex import restricted
from ldlkit.tables.leaks.amounts import Numbers

_FEWEST_ROWS = 8
_FEWEST_RANKED = 30


def against_offers(flags: pd.DataFrame, D: pd.DataFrame) -> Array:
    """The rows in which a flag is neither yes nor no, or a no has votes."""
    values = flags.to_numpy()
    return ~((values == 1) | ((values == 0) & (D[flags.columns].to_numpy() == 0))).all(axis=1)


def are_nearly_offers(flags: pd.DataFrame, D: pd.DataFrame, *, are_codes: bool) -> bool:
    """Whether a no goes with no votes too often for chance, and with votes only as by a slip."""
    slips = against_offers(flags, D)
    is_no, is_zero = flags.to_numpy()[~slips] == 0, D[flags.columns].to_numpy() == 0
    expected = is_no.sum(axis=0) @ (1 - is_zero.mean(axis=0))
    chance = np.prod(is_zero.mean(axis=0) ** is_no.sum(axis=0))
    is_alone = flags.shape[1] == 1
    needed = 1e-9 if is_alone or are_codes else 1e-4
    return bool(20 * slips.sum() <= expected and chance < needed and not (is_alone and are_codes))


def only_mark_votes(flags: pd.DataFrame, D: pd.DataFrame) -> bool:
    """Whether a yes always has votes, although many have just one and so could have had none."""
    every, own = D.to_numpy(float), D[flags.columns].to_numpy(float)
    if not own[is_yes := flags.to_numpy() == 1].all():
        return False
    if not (every % 1).any():
        return bool((own[is_yes] == 1).sum() >= max(3, is_yes.sum() / 100))
    # Shares of a few votes are multiples of one vote, which is often the smallest of them.
    split = every[(every > 0).sum(axis=1) > 1]
    multiples = split / np.where(split > 0, split, np.inf).min(axis=1, keepdims=True)
    return bool(4 * (abs(multiples - multiples.round()) < 0.04).all(axis=1).sum() > len(split))


def only_rank_votes(values: pd.DataFrame, D: pd.DataFrame) -> bool:
    """Whether they are places that follow each row's own votes without fail."""
    places = values.to_numpy()
    if (
        len(D) < _FEWEST_RANKED
        or not np.isin(places[~np.isnan(places)], range(D.shape[1] + 1)).all()
    ):
        return False
    order = np.argsort(votes := D[values.columns].to_numpy(), axis=1)
    rises, steps = (np.diff(np.take_along_axis(each, order, 1)) for each in (votes, places))
    signs = np.sign(steps[(rises > 0) & ~np.isnan(steps)])
    return len(signs) >= len(D) and abs(signs.sum()) == len(signs)


def only_scale_votes(values: pd.DataFrame, D: pd.DataFrame) -> bool:
    """Whether, but for rounding, each row is a multiple of its own votes and of no others'."""
    amounts, votes = values.fillna(0).to_numpy(), D[values.columns].to_numpy(float)
    slack = Numbers("", amounts.ravel()).last_digit / 2 + 1e-6 * abs(amounts) + 1e-12

    def fit(rows: Array) -> float:
        with np.errstate(all="ignore"):  # with no votes, only 0 fits
            low, high = (
                ((amounts - slack) / rows).max(axis=1),
                ((amounts + slack) / rows).min(axis=1),
            )
        return float(np.mean((low <= high) & (low > 0) & (low < np.inf)))

    return len(D) >= _FEWEST_ROWS and fit(votes) >= 0.97 and fit(np.roll(votes, 1, axis=0)) < 0.5


def gap_as_previous(values: pd.DataFrame, D: pd.DataFrame, offered: pd.DataFrame) -> float:
    """Its squared gap from the labels' shares, over the constant predictor's.

    Infinite unless it holds counts or shares for every label.
    """
    amounts = values.reindex(columns=D.columns).fillna(0).to_numpy()
    known = (totals := amounts.sum(axis=1)) > 0
    if (
        values.shape != D.shape
        or (amounts < 0).any()
        or known.sum() < max(_FEWEST_ROWS, len(D) / 2)
    ):
        return np.inf
    are_counts = amounts.max() > 1 and not (amounts % 1).any()
    low, high = np.quantile(totals[known], [0.5, 0.99])
    if not (are_counts or any(0.8 * whole < low and high < 1.05 * whole for whole in (1, 100))):
        return np.inf
    shares, mask = _shares(D)[known], offered.to_numpy()[known]
    if not mask.any(axis=1).all():
        return np.inf
    previous, constant = (
        np.square(restricted(guess, mask) - shares).sum()
        for guess in (amounts[known], shares.sum(axis=0) / np.maximum(mask.sum(axis=0), 1))
    )
    return float(previous / constant) if constant else np.inf


def are_per_label(
    values: pd.DataFrame, D: pd.DataFrame, offered: pd.DataFrame, *, are_codes: bool
) -> bool:
    """All or all but one of the labels have a value, wherever they are on offer.

    Columns that are only numbered or lettered must also each move their own label most, one way.
    """
    if values.shape[1] < max(2, D.shape[1] - 1):
        return False
    if (values.isna().to_numpy() & offered[values.columns].to_numpy()).any():
        return False
    if not are_codes:
        return True
    if values.shape != D.shape:
        return False
    numbers = values[D.columns].fillna(values.mean()).to_numpy()
    with np.errstate(all="ignore"):  # what is constant moves nothing
        links = np.nan_to_num(np.corrcoef(numbers.T, _shares(D).T)[: D.shape[1], D.shape[1] :])
    own = np.diag(links) * np.sign(links.trace())
    return bool((own > 3 / np.sqrt(len(D))).all() and (own > abs(links).max(axis=1) - 1e-9).all())


def _shares(D: pd.DataFrame) -> Array:
    counts = D.to_numpy(float)
    return counts / counts.sum(axis=1, keepdims=True)
