from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ldlkit._support.state import storable
from ldlkit._support.types import Array, Matrix
from ldlkit.estimators.linear.engine.choices import Choices
from ldlkit.estimators.linear.selection.named import Named
from ldlkit.estimators.tuning.held_out import HeldOut
from ldlkit.optim.features.kernels import Kernel

if TYPE_CHECKING:
    from ldlkit.estimators.linear.engine.links import Link


@storable(
    "linear-model",
    coefficients="coef",
    intercept="intercept",
    link="link",
    kernel="kernel",
    chosen="chosen",
    iterations="n_iter",
    objective="objective",
    objective_history="history",
    specific_coefficients="specific_coef",
    choices="choices",
    shared_coefficients="shared_coef",
    estimates="estimates",
    reduces_to="reduces_to",
    named_features="named",
)
@dataclass(frozen=True)
class LinearModel:
    """Shares from the scores X coef' + intercept, in the user's units."""

    coef: Array
    """With a kernel, it has a column for each landmark."""
    intercept: Array
    link: "Link"
    kernel: Kernel | None
    chosen: dict[str, float]
    """The value used for each parameter that can be "auto"."""
    n_iter: int
    objective: float
    history: Array | None = None
    specific_coef: Array | None = None
    """The part of `coef` that is specific to single labels, where a penalty tells it apart."""
    choices: Choices | None = None
    shared_coef: Array = field(default_factory=lambda: np.zeros(0))
    """The effect of each of the choices' per-label features."""
    estimates: Any = None
    """Of a fit by maximum likelihood: its standard errors."""
    reduces_to: str | None = None
    """The simpler method that this fit equals, as tuning found no use for its own terms."""
    named: Named | None = None
    """The features that a test found sure, if they were tested."""

    def linear_scores(self, X: Matrix) -> Array:
        """Of all labels, whether they are on offer or not."""
        scores = self.kernel.times(X, self.coef.T) if self.kernel else X @ self.coef.T
        if self.choices:
            values = self.choices.values(X, len(self.coef))
            scores = scores + np.tensordot(self.shared_coef, values, axes=1)
        return scores + self.intercept

    def scores(self, X: Matrix) -> Array:
        """One for each label."""
        return self.link.by_label(self.linear_scores(X))

    def shares(self, X: Matrix) -> Array:
        return self.link.shares(self.linear_scores(X))

    @cached_property
    def attributes(self) -> dict[str, Any]:
        shown = self.link.coefficients(self.coef, self.intercept) | {
            "kernel_": self.kernel,
            "n_iter_": self.n_iter,
            "objective_": self.objective,
            "reduces_to_": self.reduces_to,
        }
        if self.history is not None:
            shown["objective_history_"] = self.history
        if self.specific_coef is not None:
            shown["specific_coef_"] = self.specific_coef
            shown["common_coef_"] = self.coef - self.specific_coef
        if self.choices:
            shown["shared_coef_"] = dict(
                zip(self.choices.names, self.shared_coef.tolist(), strict=True)
            )
        if self.estimates:
            shown |= self.estimates.attributes
        if self.named:
            shown |= self.named.attributes
        chosen = {f"{name}_": value for name, value in self.chosen.items()}
        return shown | chosen | self.link.attributes


@dataclass(frozen=True)
class Tuning:
    """What choosing the penalty showed. Nothing is held out if it was given."""

    is_constant: bool = False
    """Whether no model clearly beat the constant."""
    held_out: HeldOut | None = None
    scores: Array | None = None
    """The linear scores of the held-out rows, under the chosen penalty."""


@dataclass(frozen=True)
class LinearFit:
    """A model at its minimum, which its link has yet to `finish`."""

    model: LinearModel
    tuning: Tuning
    has_intercept: bool = True

    @property
    def is_constant(self) -> bool:
        return self.tuning.is_constant and self.has_intercept
