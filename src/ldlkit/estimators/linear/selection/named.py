"""What a fit keeps of its selection, and how a user is shown it."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from ldlkit._support.state import storable
from ldlkit._support.types import Array


@dataclass(frozen=True)
class Selection:
    """The features that a fitted LDLSF names, by name if X had names and else by column.

    If a penalty was given, nothing is tested: `common` and `specific` then list every feature
    with a weight, and the other fields are empty.
    """

    common: list[Any]
    """Features that move all labels together."""
    specific: dict[Any, list[Any]]
    """For each label, the features that move it in particular."""
    sureness: dict[Any, float] = field(default_factory=dict)
    """Of each named feature, as in `LDLSF.sureness_`."""
    stand_ins: dict[Any, list[Any]] = field(default_factory=dict)
    """For a named feature, its near copies: those that would explain the rows about as well in
    its place. The effect is sure, but it may be theirs."""
    helping: list[Any] = field(default_factory=list)
    """Features that have a weight, as together they improve predictions, but that may be noise."""


@storable(
    "named-features",
    common="common",
    specific="specific",
    sureness="sureness",
    label_sureness="label_sureness",
    stand_ins="stand_ins",
    is_refit="is_refit",
)
@dataclass(frozen=True)
class Named:
    """A selection by position."""

    common: Array
    """A mask of the d features."""
    specific: Array
    """An m x d mask."""
    sureness: Array | None = None
    label_sureness: Array | None = None
    stand_ins: Array = field(default_factory=lambda: np.zeros((0, 2), int))
    """Pairs of a named feature and one that could take its place."""
    is_refit: bool = False

    @classmethod
    def by_weights(cls, specific_coef: Array, common_coef: Array) -> Self:
        """Every feature that has a weight, untested."""
        return cls(np.count_nonzero(common_coef, axis=0) > 0, specific_coef != 0)

    @property
    def features(self) -> Array:
        """A mask of those that are named."""
        return self.common | self.specific.any(axis=0)

    def selection(self, features: Array, labels: Array, coef: Array) -> Selection:
        """With these names of the features and of the labels."""
        named = self.features
        sureness = [] if self.sureness is None else self.sureness[named].tolist()
        stand_ins: dict[Any, list[Any]] = {}
        for feature, other in features[self.stand_ins].tolist():
            stand_ins.setdefault(feature, []).append(other)
        rows = zip(labels.tolist(), self.specific, strict=True)
        return Selection(
            features[self.common].tolist(),
            {label: features[row].tolist() for label, row in rows},
            dict(zip(features[named].tolist(), sureness, strict=False)),
            stand_ins,
            features[coef.any(axis=0) & ~named].tolist(),
        )

    @property
    def attributes(self) -> dict[str, Any]:
        return {
            "sureness_": self.sureness,
            "label_sureness_": self.label_sureness,
            "is_refit_": self.is_refit,
        }
