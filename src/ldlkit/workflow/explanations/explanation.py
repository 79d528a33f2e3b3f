from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from ldlkit._support.digits import amount_text, points_text
from ldlkit._support.types import Array
from ldlkit.workflow.effects.record import Effects, Step
from ldlkit.workflow.effects.stability import FoldCopies
from ldlkit.workflow.held_out.evaluation import Evaluation
from ldlkit.workflow.review import Review


@dataclass(frozen=True)
class Explanation:
    """The result of `explain`. Features run from the most to the least influential."""

    model: str
    labels: list[str]
    measured: Effects
    features: pd.DataFrame
    """Each feature's `step` in its own units, its `column`, and how far its near copies move
    `along`; for LDLSF also `common` and `specific_to`, and with tuned penalties `is_named`,
    `sureness` and `stand_ins`, as in `LDLSF.selected_features`. A level `is_baseline` if the named
    levels of its column were tested against it."""
    is_exact: bool
    """Whether each effect is the same in every row, unless a share meets its floor."""
    importance: pd.Series
    """The rise in KL when a column is shuffled; empty without rows to shuffle."""
    review: Review | None
    parts: pd.DataFrame | None
    """For AutoLDL, its `summary`."""
    kinds: dict[str, str]
    """The kind of each column, such as "number" or "text"."""
    words: pd.DataFrame
    """For each text `column` and `label`, the `word`s with the largest `effect` up and down; for
    LDLSF, also their `kind`."""
    coefficients: str = ""
    """For a classical model, its `summary` as text."""
    kept_review: Review | None = None
    """What held-out rows showed when the model was fitted."""
    evaluation: Evaluation | None = None
    """How the model did on the data that `explain` was given."""

    @cached_property
    def effects(self) -> pd.DataFrame:
        """The mean change in each label's predicted share when a feature takes its step."""
        return self._table(self.measured.changes)

    @property
    def low(self) -> pd.DataFrame:
        """The lower end of each effect's 95% interval; NaN for a model without standard errors."""
        return self.effects - self._table(self.measured.margins)

    @property
    def high(self) -> pd.DataFrame:
        """The upper end."""
        return self.effects + self._table(self.measured.margins)

    @property
    def fold_error(self) -> pd.DataFrame:
        """Each effect's standard error across folds; NaN unless copies were fitted to folds."""
        return self._table(self.measured.fold_errors)

    @cached_property
    def margin(self) -> pd.DataFrame:
        """What is shown after a ±: half of the interval, or else two fold errors."""
        margins = self.measured.margins
        return 2 * self.fold_error if margins is None else self._table(margins)

    @cached_property
    def curves(self) -> dict[str, pd.DataFrame]:
        """For a feature or a category, the mean shares when every row is given each value."""
        return {
            curve.name: pd.DataFrame(curve.shares, curve.values, self.labels)
            for curve in self.measured.curves
        }

    @property
    def is_constant(self) -> bool:
        """Whether the model gives every row the same shares, as far as is known."""
        is_unprobed = self.importance.empty and {"text", "image"} & set(self.kinds.values())
        return self.effects.empty and not (self.importance.any() or is_unprobed)

    @property
    def unsure(self) -> Array:
        """A mask of the features that the model tested and does not name."""
        is_told = self.features.get("is_named", True) | self.features.get("is_baseline", False)
        return ~np.broadcast_to(is_told, len(self.features))

    @property
    def basis(self) -> str:
        """What the effects were averaged over, and what any ± or "unsure" means."""
        unsure = " An unsure feature may help predictions, but its own effect may be chance."
        return self._of_errors + unsure * bool(self.unsure.any())

    @property
    def _of_errors(self) -> str:
        if self.measured.margins is not None:
            return f"{self.measured.basis} A ± or an error bar is a 95% confidence interval."
        if self.measured.fold_errors is not None:
            return (
                f"{self.measured.basis} A ± or an error bar is two standard errors across folds: "
                "it shows how stable the model's effect is, and is no confidence interval."
            )
        return self.measured.basis

    def with_folds(self, copies: FoldCopies) -> Self:
        """With the stability that they show, unless there are intervals."""
        return replace(self, measured=copies.with_errors(self.measured))

    def summary(self, top: int = 15) -> pd.DataFrame:
        """The leading features in words: the step, whom it moves, and the largest moves."""
        rows = []
        for row, step in enumerate(self.measured.steps[:top]):
            changes = self.effects.iloc[row]
            rows.append(
                {
                    "feature": step.feature,
                    "step": _with_twins(step),
                    "matters to": _scope(self.features.iloc[row], changes),
                    "sure": _sureness(self.features.iloc[row]),
                    "gains most": self._move(row, changes.idxmax()),
                    "loses most": self._move(row, changes.idxmin()),
                }
            )
        return pd.DataFrame(rows).dropna(axis=1, how="all")

    def word_summary(self, top: int = 6) -> pd.DataFrame:
        """The words that raise and lower each label, with their percentage points."""
        rows = [
            [
                *names,
                _listed(words[words["effect"] > 0][:top]),
                _listed(words[words["effect"] < 0][::-1][:top]),
            ]
            for names, words in self.words.groupby(["column", "label"], sort=False)
        ]
        return pd.DataFrame(rows, columns=["column", "label", "raised by", "lowered by"])

    def __repr__(self) -> str:
        tables = [each for each in (self.summary(), self.word_summary(3)) if len(each)]
        lines = [table.to_string(index=False) for table in tables] or ["No effects."]
        return "\n".join([f"{self.model}, in percentage points:", *lines, self.basis])

    def _move(self, row: int, label: str) -> str:
        change, margin = self.effects[label].iloc[row], self.margin[label].iloc[row]
        return f"{label} {points_text(change, margin)}"

    def _table(self, values: Array | None) -> pd.DataFrame:
        filling: Any = np.nan if values is None else values
        return pd.DataFrame(filling, self.features.index, self.labels, dtype=float)


def _listed(words: pd.DataFrame) -> str:
    kinds = [f" ({kind})" for kind in words["kind"]] if "kind" in words else [""] * len(words)
    moves = zip(words["word"], words["effect"], kinds, strict=True)
    return ", ".join(f"{word} {points_text(effect)}{kind}" for word, effect, kind in moves)


def _with_twins(step: Step) -> str:
    moves = [
        name if np.isnan(by) else f"{name} {amount_text(by, '+')}"
        for name, by in step.twins.items()
    ]
    return f"{step.words}, with {', '.join(_first_few(moves))}" if moves else step.words


def _first_few(names: list[str]) -> list[str]:
    return names[:3] + [f"{len(names) - 3} more"] * (len(names) > 3)


def _scope(feature: pd.Series, effects: pd.Series) -> str | None:
    """A specific feature often has a slight common part too, which should not hide its kind."""
    if "common" not in feature:
        return None
    if not feature.get("is_named", True):
        return "baseline level" if feature["is_baseline"] else "unsure"
    specific = feature["specific_to"]
    if not specific or len(specific) == len(effects):
        return "all labels"
    rest = effects.drop(specific).abs().max()
    if rest < 0.01 * effects.abs().max():  # the floor moves every label a little
        return f"only {', '.join(specific)}"
    if rest < 0.2 * effects.abs().max():
        return f"mainly {', '.join(specific)}"
    # A test finds the labels that move most for their noise, which need not move most.
    return f"clearest for {', '.join(specific)}" if "is_named" in feature else "all labels"


def _sureness(feature: pd.Series) -> str | None:
    if "sureness" not in feature:
        return None
    if feature["is_baseline"]:
        return ""
    percent = f"{int(100 * feature['sureness'])}%" if feature["sureness"] < 0.99 else ">99%"
    return ", or ".join([percent, *_first_few(feature["stand_ins"])])
