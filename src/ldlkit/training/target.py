from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ldlkit._support.arrays import as_floats, as_weights
from ldlkit._support.types import Array, Data
from ldlkit.incomplete import as_incomplete, observed_mean
from ldlkit.relevance import Relevance, is_yes_no
from ldlkit.simplex import as_distributions
from ldlkit.training import inputs

_PER_ROW = "weights", "votes", "available", "relevant", "groups", "times", "is_test"
_MOST_ROUNDS = 200


@dataclass(frozen=True)
class Target:
    """The shares to learn, with all else that is known of them. A model uses what it can.

    `fit` takes one in place of D. To other libraries, it is the array of shares.
    """

    shares: Array
    """n x m, with rows that sum to one. A missing share is NaN."""
    labels: Array
    weights: Array
    votes: Array | None = None
    """Each row's number of votes, if that is known."""
    weigh_votes: bool = False
    """Whether a model is yet to trust each row as far as its votes warrant."""
    available: Array | None = None
    """Inside a fit, the n x m mask of the labels that were on offer."""
    relevant: Array | None = None
    """The n x m mask of the relevant labels, where the shares cannot tell them."""
    is_ordered: bool = False
    """Whether the labels form a scale."""
    groups: Array | None = None
    """Numbers that mark related rows, which no split parts."""
    times: Array | None = None
    is_forward: bool = False
    """Whether every split trains on earlier `times` than it tests on."""
    is_test: Array | None = None
    """The rows that the user set aside for scoring."""

    @classmethod
    def of(
        cls, D: Data, sample_weight: Data = None, groups: Data = None, *, allow_gaps: bool = False
    ) -> Self:
        """From rows of shares, counts or percentages."""
        D = inputs.with_rest(D)
        shares = as_incomplete(D) if allow_gaps else as_distributions(D)
        n_rows, n_labels = shares.shape
        return cls(
            shares,
            inputs.label_names(D, n_labels),
            as_weights(sample_weight, n_rows),
            groups=inputs.encode_groups(groups, n_rows),
        )

    @classmethod
    def of_any(
        cls, D: Data, sample_weight: Data = None, groups: Data = None, *, allow_gaps: bool = False
    ) -> Self:
        """As `of`, but yes/no labels may have rows with no yes. Those get even shares."""
        numbers = as_floats(D := inputs.with_rest(D), "D")
        if not is_yes_no(numbers) or numbers.any(axis=1).all():
            return cls.of(D, sample_weight, groups, allow_gaps=allow_gaps)
        target = cls.of(numbers + ~numbers.any(axis=1, keepdims=True), sample_weight, groups)
        labels = inputs.label_names(D, numbers.shape[1])
        return replace(target, labels=labels, relevant=numbers == 1)

    @classmethod
    def over(cls, y: Data, labels: Array) -> Self:
        """As `of_any` or `of_classes`, in the order of a fitted model's labels."""
        if inputs.is_class_labels(y):
            return cls.of(inputs.over_labels(y, labels))
        target = cls.of_any(inputs.in_label_order(y, labels))
        inputs.over_labels(target.shares[:1], labels)  # checks their number
        return target

    @classmethod
    def of_classes(cls, y: Data, sample_weight: Data = None, groups: Data = None) -> Self:
        """From one class for each row, which is a single vote."""
        rows, classes = inputs.encode_classes(y)
        weights, codes = (
            as_weights(sample_weight, len(rows)),
            inputs.encode_groups(groups, len(rows)),
        )
        return cls(rows, classes, weights, votes=np.ones(len(rows)), groups=codes)

    def to_learn(
        self, sample_weight: Data, groups: Data, *, allow_gaps: bool, allow_empty: bool = False
    ) -> Self:
        """Itself, once it is clear that a model can take it."""
        if sample_weight is not None or groups is not None:
            raise ValueError("A Target holds its own weights and groups, so pass no others.")
        if self.has_gaps and not allow_gaps:
            as_distributions(self.shares)  # names the first gap, and the models that take gaps
        if self.relevant is not None and not allow_empty:
            as_distributions(self.relevant)  # names the first row with no yes
        return self

    def relevant_by(self, rule: Relevance) -> Array:
        """The n x m mask. Yes/no labels, whose shares are even, stay as they are."""
        if self.relevant is not None:
            return self.relevant
        return rule.of(self.shares / self.shares.max(axis=1, keepdims=True))

    def with_votes(self, votes: Data) -> Self:
        if votes is None:
            return self
        return replace(self, votes=inputs.as_votes(votes, len(self)), weigh_votes=True)

    def __len__(self) -> int:
        return len(self.shares)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.shares.shape

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.shares, dtype=dtype, copy=copy)

    @cached_property
    def has_gaps(self) -> bool:
        return bool(np.isnan(self.shares).any())

    @cached_property
    def mean(self) -> Array:
        """The constant prediction."""
        if self.has_gaps:
            return observed_mean(self.shares, self.weights)
        mean = self.weights @ self.shares / self.weights.sum()
        return mean if self.available is None else _among_offers(mean, self.available, self.weights)

    def take(self, rows: Array | slice) -> Self:
        known: dict[str, Any] = {
            name: values[rows] for name in _PER_ROW if (values := getattr(self, name)) is not None
        }
        return replace(self, shares=np.asfortranarray(self.shares[rows]), **known)

    def joined(self, *others: Self) -> Self:
        """These rows, and then those of targets with the same labels."""
        parts: dict[str, Any] = {
            name: np.concatenate([getattr(each, name) for each in (self, *others)])
            for name in ("shares", *_PER_ROW)
            if getattr(self, name) is not None
        }
        return replace(self, shares=np.asfortranarray(parts.pop("shares")), **parts)


def _among_offers(mean: Array, available: Array, weights: Array) -> Array:
    """The proportions that give the mean, once each row's are shared among its offers.

    This is Hunter's (2004) iteration for Luce's choice model.
    """
    offers, proportions = available.astype(float), mean
    for _ in range(_MOST_ROUNDS):
        before = proportions
        proportions = mean / ((weights / (offers @ before)) @ offers + 1e-300)
        proportions /= proportions.sum()
        if np.abs(proportions - before).max() < 1e-7:
            break
    return proportions
