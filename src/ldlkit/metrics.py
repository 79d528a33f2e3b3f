"""Measures of how near predicted distributions P are to the true ones D.

Every measure is called as ``measure(D, P, sample_weight=None)`` and gives the mean over rows;
``measure.per_row(D, P)`` gives the rows' own values. Rows of D are rescaled, so counts will do.
Rows of P must already be distributions.

The measures of label sets, from `micro_f1` on, are scikit-learn's: see `SetMeasure`.

>>> round(kl([[1, 0, 0]], [[0.5, 0.25, 0.25]]), 4)
0.6931
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import update_wrapper
from importlib import import_module
from typing import Any, Literal

import numpy as np

from ldlkit._support.arrays import as_floats, as_weights, check_row_order, row_blocks
from ldlkit._support.names import listing, resolve
from ldlkit._support.types import Array, Data
from ldlkit.relevance import Relevance
from ldlkit.simplex import as_distributions, as_predictions

KL_FLOOR = 1e-12
_CELLS_AT_ONCE = 2**15


class Measure:
    """A function of (D, P) that knows its name and whether larger is better."""

    __name__: str
    of_ranks = False
    """Whether it takes any scores for P."""

    def __init__(self, formula: Callable[..., Array], larger_is_better: bool) -> None:
        self.formula = formula
        self.larger_is_better = larger_is_better
        update_wrapper(self, formula)

    def __call__(self, D: Data, P: Data, *, sample_weight: Data = None, **options: Any) -> float:
        values = self.per_row(D, P, **options)
        if sample_weight is None:
            return float(values.mean())
        check_row_order(D=D, sample_weight=sample_weight)
        weights = as_weights(sample_weight, len(values))
        counted = weights > 0  # an infinite value of no weight must not make the mean NaN
        return float(np.average(values[counted], weights=weights[counted]))

    def per_row(self, D: Data, P: Data, **options: Any) -> Array:
        """The value of each row."""
        if self is mu:  # its rows are not independent
            return self.formula(*_checked(D, P), **options)
        return np.concatenate([self.formula(*pair, **options) for pair in _checked_blocks(D, P)])

    def loss(self, D: Array, P: Array) -> Array:
        """Per-row values of arrays that need no checking, signed so that smaller is better."""
        return -self.formula(D, P) if self.larger_is_better else self.formula(D, P)

    def __repr__(self) -> str:
        return f"<measure {self.__name__}>"

    def __reduce__(self) -> str:
        return self.__name__


class SetMeasure(Measure):
    """A measure of each row's set of relevant labels, which has no value for single rows.

    D and P are yes/no labels, or shares. Of shares, the relevant labels are those above the uniform
    share; or, given as an option, the `top_k`, or the fewest that hold a `share`. For a measure of
    ranks, P is any scores.

    >>> micro_f1([[1, 1, 0], [0, 0, 1]], [[0.5, 0.1, 0.4], [0.1, 0.2, 0.7]], top_k=1)
    0.8
    """

    def __init__(self, formula: Callable[..., Any], larger_is_better: bool, of_ranks: bool) -> None:
        super().__init__(formula, larger_is_better)
        self.of_ranks = of_ranks

    def __call__(self, D: Data, P: Data, *, sample_weight: Data = None, **options: Any) -> float:
        check_row_order(D=D, sample_weight=sample_weight)
        rule, P = Relevance(**options), _in_order_of(D, P)
        true, predicted = rule.of(D), as_floats(P, "P") if self.of_ranks else rule.of(P, "P")
        _check_shapes(true, predicted)
        return float(self.formula(true, predicted, as_weights(sample_weight, len(true))))

    def per_row(self, D: Data, P: Data, **options: Any) -> Array:
        raise TypeError(f"{self.__name__} is computed over all rows at once.")


MEASURES: dict[str, Measure] = {}
"""The measures of shares."""
SET_MEASURES: dict[str, SetMeasure] = {}


def get(measure: str | Measure) -> Measure:
    """The measure of that name."""
    if isinstance(measure, Measure):
        return measure
    known = MEASURES | SET_MEASURES
    return known[resolve(measure, known, "measure")]


def _distance(formula: Callable[..., Array]) -> Measure:
    return MEASURES.setdefault(formula.__name__, Measure(formula, larger_is_better=False))


def _similarity(formula: Callable[..., Array]) -> Measure:
    return MEASURES.setdefault(formula.__name__, Measure(formula, larger_is_better=True))


def _of_sets(
    *, larger_is_better: bool, of_ranks: bool = False
) -> Callable[[Callable[..., Any]], SetMeasure]:
    return lambda formula: SET_MEASURES.setdefault(
        formula.__name__, SetMeasure(formula, larger_is_better, of_ranks)
    )


def _in_order_of(D: Data, P: Data) -> Data:
    check_row_order(D=D, P=P)
    if hasattr(D, "columns") and hasattr(P, "columns") and list(D.columns) != list(P.columns):
        if set(D.columns) == set(P.columns):
            return P[list(D.columns)]
        if all(isinstance(name, str) for name in [*D.columns, *P.columns]):
            raise ValueError(f"D has the labels {listing(D.columns)}; P has {listing(P.columns)}.")
    return P


def _checked(D: Data, P: Data) -> tuple[Array, Array]:
    true, predicted = as_distributions(D), as_predictions(_in_order_of(D, P))
    _check_shapes(true, predicted)
    return true, predicted


def _check_shapes(true: Array, predicted: Array) -> None:
    if true.shape != predicted.shape:
        raise ValueError(f"D has shape {true.shape} but P has shape {predicted.shape}.")


def _checked_blocks(D: Data, P: Data) -> Iterator[tuple[Array, Array]]:
    """A few rows at a time, so that their rescaled copies stay in the cache."""
    true, predicted = as_floats(D, "D"), as_floats(_in_order_of(D, P), "P")
    if true.ndim == 2 and true.shape == predicted.shape and true.size > _CELLS_AT_ONCE:
        with suppress(ValueError):  # the check of the whole raises it again, with the right row
            for rows in row_blocks(len(true), true.shape[1], _CELLS_AT_ONCE):
                yield _checked(true[rows], predicted[rows])
            return
    yield _checked(D, P)


def _dot(rows: Array, others: Array) -> Array:
    return np.einsum("ij,ij->i", rows, others)


def _ratio(numerator: Array, denominator: Array) -> Array:
    """Element-wise division in which 0/0 counts 0."""
    return numerator / np.where(denominator > 0, denominator, 1)


@_distance
def kl(D: Array, P: Array, *, floor: float = KL_FLOOR) -> Array:
    """Kullback-Leibler divergence, in nats.

    A predicted share counts as at least `floor` (or as the true share, if that is less).
    With ``floor=0``, predicting zero for a label that occurs gives infinity.
    """
    if not 0 <= floor < 1:
        raise ValueError(f"floor must be at least 0 and below 1, not {floor!r}.")
    if P.min(initial=1) <= floor:
        P = np.where(D > 0, np.maximum(P, np.minimum(D, floor)), 1)
    with np.errstate(divide="ignore", over="ignore"):
        ratio = np.maximum(D / P, 1e-300)  # so that a term of D = 0 is 0, not NaN
    return np.maximum(_dot(D, np.log(ratio, out=ratio)), 0)


@_distance
def cross_entropy(D: Array, P: Array, *, floor: float = KL_FLOOR) -> Array:
    """The log loss of one vote, in nats: `kl` plus the entropy of the true row."""
    return kl.formula(D, P, floor=floor) - _dot(D, np.log(D + (D == 0)))


@_distance
def chebyshev(D: Array, P: Array) -> Array:
    """The largest error in any one share."""
    return np.abs(D - P).max(axis=1)


@_distance
def clark(D: Array, P: Array) -> Array:
    """Root of the summed squares of |d - p| / (d + p). It jumps where a true share is zero."""
    return np.linalg.norm(_ratio(D - P, D + P), axis=1)


@_distance
def canberra(D: Array, P: Array) -> Array:
    """Sum of |d - p| / (d + p). It jumps where a true share is zero."""
    return _ratio(np.abs(D - P), D + P).sum(axis=1)


@_similarity
def cosine(D: Array, P: Array) -> Array:
    """Cosine of the angle between the two rows."""
    return _ratio(_dot(D, P), np.sqrt(_dot(D, D) * _dot(P, P)))


@_similarity
def intersection(D: Array, P: Array) -> Array:
    """The share of the votes that is put on the right label."""
    return np.minimum(D, P).sum(axis=1)


@_distance
def euclidean(D: Array, P: Array) -> Array:
    """Euclidean distance."""
    return np.linalg.norm(D - P, axis=1)


@_distance
def manhattan(D: Array, P: Array) -> Array:
    """Sum of |d - p|, the L1 distance."""
    return np.abs(D - P).sum(axis=1)


@_distance
def sorensen(D: Array, P: Array) -> Array:
    """Half the L1 distance, which is one minus `intersection`."""
    return manhattan.formula(D, P) / 2


@_distance
def squared_chi2(D: Array, P: Array) -> Array:
    """Sum of (d - p)^2 / (d + p)."""
    return _ratio((D - P) ** 2, D + P).sum(axis=1)


@_similarity
def fidelity(D: Array, P: Array) -> Array:
    """Sum of sqrt(d p), the Bhattacharyya coefficient."""
    return np.sqrt(D * P).sum(axis=1)


@_distance
def jensen_shannon(D: Array, P: Array) -> Array:
    """Jensen-Shannon divergence, in nats (SciPy's function gives its square root)."""
    middle = (D + P) / 2
    return (kl.formula(D, middle) + kl.formula(P, middle)) / 2


@_distance
def wasserstein(D: Array, P: Array, *, positions: Data = None) -> Array:
    """Earth mover's distance for ordered labels, which lie at `positions` or one apart."""
    gaps = np.ones(D.shape[1] - 1)
    if positions is not None:
        gaps = np.diff(as_floats(positions, "positions"))
    if gaps.shape != (D.shape[1] - 1,) or not (gaps > 0).all():
        raise ValueError(f"positions must be {D.shape[1]} increasing numbers, one per label.")
    return np.abs((D - P).cumsum(axis=1))[:, :-1] @ gaps


def _ranks(rows: Array) -> Array:
    """1 for the smallest of a row; ties share their mean rank."""
    from scipy.stats import rankdata  # slow to import, and few callers need it

    return rankdata(rows, axis=1)


@_similarity
def spearman(D: Array, P: Array) -> Array:
    """Rank correlation over the labels. A row counted by `unranked_rows` scores 0."""
    middle = (D.shape[1] + 1) / 2
    return cosine.formula(_ranks(D) - middle, _ranks(P) - middle)


@_similarity
def kendall(D: Array, P: Array) -> Array:
    """Kendall's tau-b over the labels. A row counted by `unranked_rows` scores 0."""
    agreement, true_pairs, predicted_pairs = np.zeros((3, len(D)))
    for label in range(1, D.shape[1]):
        true, predicted = (
            np.sign(D[:, :label] - D[:, [label]]),
            np.sign(P[:, :label] - P[:, [label]]),
        )
        agreement += (true * predicted).sum(axis=1)
        true_pairs += np.abs(true).sum(axis=1)
        predicted_pairs += np.abs(predicted).sum(axis=1)
    return _ratio(agreement, np.sqrt(true_pairs * predicted_pairs))


def unranked_rows(D: Data, P: Data) -> int:
    """The number of rows in which D or P is uniform, so that no rank correlation exists."""
    true, predicted = _checked(D, P)
    return int(((np.ptp(true, axis=1) == 0) | (np.ptp(predicted, axis=1) == 0)).sum())


@_similarity
def dpa(D: Array, P: Array) -> Array:
    """Description-degree percentile average: predicted ranks weighted by the true shares."""
    return (D * _ranks(P)).mean(axis=1)


@_similarity
def mu(D: Array, P: Array) -> Array:
    """Mean share of the uniform prediction's KL that is saved, each row's KL being capped at it.

    The cap is a mean over all of D, so a row's value depends on the other rows.
    """
    cap = kl.formula(D, np.full_like(D, 1 / D.shape[1])).mean()
    if cap < 1e-15:
        raise ValueError("mu is undefined when every row of D is uniform.")
    return 1 - np.minimum(kl.formula(D, P), cap) / cap


def _share_of_predicted_label(D: Array, P: Array) -> Array:
    return D[np.arange(len(D)), P.argmax(axis=1)]


@_distance
def zero_one_loss(D: Array, P: Array, *, ties: Literal["any", "first"] = "any") -> Array:
    """The share of rows whose top label is missed.

    Where true shares tie for the top, any of them is right; with ``ties="first"`` only the first
    column is, as in the papers. A tie in P goes to the first column.
    """
    if ties == "first":
        return (P.argmax(axis=1) != D.argmax(axis=1)).astype(float)
    if ties != "any":
        raise ValueError(f"ties must be 'any' or 'first', not {ties!r}.")
    return (_share_of_predicted_label(D, P) < D.max(axis=1)).astype(float)


@_distance
def error_probability(D: Array, P: Array) -> Array:
    """The chance that one voter disagrees with the predicted top label.

    No model can score below ``error_probability(D, D)``.
    """
    return 1 - _share_of_predicted_label(D, P)


def _sklearn() -> Any:
    return import_module("sklearn.metrics")  # slow to import, and few callers need it


@_of_sets(larger_is_better=True)
def micro_f1(Y: Array, P: Array, weights: Array) -> float:
    """F1 over all cells: twice the labels found, over the relevant plus the predicted ones."""
    return _sklearn().f1_score(Y, P, average="micro", sample_weight=weights, zero_division=1.0)


@_of_sets(larger_is_better=True)
def macro_f1(Y: Array, P: Array, weights: Array) -> float:
    """The mean of each label's F1, but for labels that are neither relevant nor predicted."""
    f1 = _sklearn().f1_score(Y, P, average="macro", sample_weight=weights, zero_division=np.nan)
    return 1.0 if np.isnan(f1) else f1


@_of_sets(larger_is_better=True)
def row_f1(Y: Array, P: Array, weights: Array) -> float:
    """The mean of each row's F1. An empty set that is predicted to be empty scores 1."""
    return _sklearn().f1_score(Y, P, average="samples", sample_weight=weights, zero_division=1.0)


@_of_sets(larger_is_better=False)
def hamming_loss(Y: Array, P: Array, weights: Array) -> float:
    """The share of all yes/no cells that are wrong."""
    return _sklearn().hamming_loss(Y, P, sample_weight=weights)


@_of_sets(larger_is_better=True)
def subset_accuracy(Y: Array, P: Array, weights: Array) -> float:
    """The share of rows whose whole set is right."""
    return _sklearn().accuracy_score(Y, P, sample_weight=weights)


@_of_sets(larger_is_better=False, of_ranks=True)
def ranking_loss(Y: Array, P: Array, weights: Array) -> float:
    """The share of a row's pairs of a relevant and another label that are wrongly ordered."""
    return _sklearn().label_ranking_loss(Y, P, sample_weight=weights)


@_of_sets(larger_is_better=False, of_ranks=True)
def coverage_error(Y: Array, P: Array, weights: Array) -> float:
    """How many of the highest scores it takes to cover all relevant labels."""
    return _sklearn().coverage_error(Y, P, sample_weight=weights)


@_of_sets(larger_is_better=True, of_ranks=True)
def average_precision(Y: Array, P: Array, weights: Array) -> float:
    """The relevant share of the labels ranked as high as a relevant one, averaged over those."""
    return _sklearn().label_ranking_average_precision_score(Y, P, sample_weight=weights)
