"""Effects as a model keeps them: averages, with no row in them."""

from dataclasses import dataclass, field

from ldlkit._support.state import storable
from ldlkit._support.types import Array


@storable(
    "effect-step",
    feature="feature",
    column="column",
    position="position",
    amount="amount",
    words="words",
    form="form",
    reach="reach",
    twins="twins",
)
@dataclass(frozen=True)
class Step:
    """The change in one feature whose effect is measured."""

    feature: str
    column: str
    position: int
    amount: float
    words: str
    form: str
    """One of "amount", "flag", "level", or "offer" for whether a label is on offer."""
    reach: float
    """How many such steps the feature's usual spread is. It makes effects comparable."""
    twins: dict[str, float] = field(default_factory=dict)
    """How far each column moves along; NaN for one that is no amount."""

    @property
    def subject(self) -> str:
        """What takes the step. The words of a date's steps say which of its features is meant."""
        return self.column if self.form == "amount" and self.words[-1].isalpha() else self.feature


@storable("effect-curve", name="name", values="values", shares="shares")
@dataclass(frozen=True)
class Curve:
    """The mean predicted shares when every row is given each of some values."""

    name: str
    values: list[float] | list[str]
    shares: Array


@storable(
    "effects",
    steps="steps",
    changes="changes",
    margins="margins",
    curves="curves",
    basis="basis",
    source="source",
    question="question",
    fold_errors="fold_errors",
)
@dataclass(frozen=True)
class Effects:
    steps: list[Step]
    """The most influential comes first."""
    changes: Array
    """For each step, the mean change in each share."""
    margins: Array | None
    """Half the width of each change's 95% interval, for a model that has standard errors."""
    curves: list[Curve]
    basis: str
    """Which rows were averaged, as a sentence."""
    source: str = ""
    """The data's name; empty if stand-ins took its place."""
    question: str = ""
    fold_errors: Array | None = None
    """Each change's standard error, as copies fitted to folds show it."""
