from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ldlkit.datasets import Dataset
from ldlkit.estimators import AutoLDL
from ldlkit.estimators.scoring import predict_distribution
from ldlkit.workflow.data_sources import as_dataset, in_label_order
from ldlkit.workflow.explanations.effects import effects_of
from ldlkit.workflow.explanations.importance import permutation_importance
from ldlkit.workflow.explanations.view import ModelView
from ldlkit.workflow.fitting import name_of
from ldlkit.workflow.held_out.evaluation import Evaluation
from ldlkit.workflow.held_out.folds import Fold
from ldlkit.workflow.held_out.measuring import Measuring, usable_measures
from ldlkit.workflow.review import Review
from ldlkit.workflow.table_model import checks_of


@dataclass(frozen=True)
class Explanation:
    """The result of `explain`. Features run from the most to the least influential."""

    model: str
    effects: pd.DataFrame
    """The change in each label's share when a feature goes up by its step."""
    features: pd.DataFrame
    """Each feature's `step` in its own units, and for LDLSF `common` and `specific_to`."""
    is_exact: bool
    """Whether the effects hold for every row, and not only near the average one."""
    importance: pd.Series
    """The rise in KL when a column is shuffled; empty without rows to shuffle."""
    review: Review | None
    parts: pd.DataFrame | None
    """For AutoLDL, its `summary`."""

    def summary(self, top: int = 15) -> pd.DataFrame:
        """The leading features in words: the step, whom it moves, and the largest moves."""
        rows = []
        for name, feature in self.features.head(top).iterrows():
            points = 100 * self.effects.loc[name]
            rows.append(
                {
                    "feature": name,
                    "step": "no to yes" if feature["is_flag"] else f"+{feature['step']:,.10g}",
                    "matters to": _scope(feature, points),
                    "gains most": f"{points.idxmax()} {points.max():+.2f}",
                    "loses most": f"{points.idxmin()} {points.min():+.2f}",
                }
            )
        return pd.DataFrame(rows).dropna(axis=1, how="all")

    def __repr__(self) -> str:
        return f"{self.model}, in percentage points:\n{self.summary().to_string(index=False)}"


def _scope(feature: pd.Series, effects: pd.Series) -> str | None:
    """A specific feature often has a slight common part too, which should not hide its kind."""
    if "common" not in feature:
        return None
    specific = feature["specific_to"]
    if not specific or len(specific) == len(effects):
        return "all labels"
    rest = effects.drop(specific).abs().max()
    if rest < 1e-9:
        return f"only {', '.join(specific)}"
    return f"mainly {', '.join(specific)}" if rest < 0.2 * effects.abs().max() else "all labels"


def explain(model: Any, data: Dataset | None = None) -> Explanation:
    """Which features move which label's share, in which direction and how far.

    With `data`, the model is also scored on those rows, or on their test rows, and each column's
    permutation importance is measured. Without, both come from any `check_on_held_out`.
    """
    view = ModelView.of(model)
    review, importance = checks_of(model).review, checks_of(model).importance
    if data is not None:
        review, importance = _checked_on(in_label_order(as_dataset(data), view.labels), model)
    effects, features = effects_of(view)
    return Explanation(
        name_of(model),
        effects,
        features,
        view.is_additive,
        pd.Series(importance, dtype=float),
        review,
        view.estimator.summary() if isinstance(view.estimator, AutoLDL) else None,
    )


def _checked_on(data: Dataset, model: Any) -> tuple[Review, dict[str, float]]:
    scored = data if data.is_test is None else data.take(np.flatnonzero(data.is_test))
    basis = (
        f"Scored on the {len(scored):,} {'test ' * (scored is not data)}rows of {data.name}. "
        "If the model was trained on them, it will do worse on new ones."
    )
    P = np.asarray(predict_distribution(model, scored.X))
    fold = Fold(data.without_test(), scored, model, P)
    scores = fold.scores_beside_trivial(model, Measuring(usable_measures([data])))
    review = Evaluation.of(scored, [(np.arange(len(scored)), P, scores)], basis).review
    return review, permutation_importance(model, scored)
