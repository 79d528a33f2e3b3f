from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ldlkit._support.names import canonical, listing
from ldlkit.conformal import Conformal
from ldlkit.datasets import Dataset
from ldlkit.estimators import AutoLDL
from ldlkit.estimators.scoring import final_step, predict_distribution
from ldlkit.experiments import evaluation
from ldlkit.experiments.fitting import fit_dataset, name_of
from ldlkit.experiments.splits import k_fold
from ldlkit.explanations.effects import effects_of
from ldlkit.explanations.importance import permutation_importance
from ldlkit.explanations.view import ModelView, linear_coef
from ldlkit.incomplete import fill_gaps
from ldlkit.review import Review

_FEWEST_CHECKED = 10
_ENOUGH_CHECKED = 100
_MOST_CHECKED = 20_000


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
    if not feature["common"]:
        return f"only {', '.join(specific)}"
    slight = effects.drop(specific).abs().max() < 0.2 * effects.abs().max()
    return f"mainly {', '.join(specific)}" if slight else "all labels"


def explain(model: Any, data: Dataset | None = None) -> Explanation:
    """Which features move which label's share, in which direction and how far.

    With `data`, the model is also scored on those rows and each column's permutation importance
    is measured. Without, both come from `check_on_held_out` if that was run.
    """
    view = ModelView.of(model)
    review, importance = getattr(view.estimator, "held_out_check_", (None, {}))
    if data is not None:
        data = _in_model_order(data, view.labels)
        basis = (
            f"Scored on the {len(data):,} rows of {data.name}. If the model was trained on them, "
            "it will do worse on new ones."
        )
        review, importance = _review(model, data, basis), _importance(model, data)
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


def check_on_held_out(model: Any, data: Dataset) -> Review | None:
    """Fit a copy on four fifths of the rows, and keep with `model` how it did on the rest.

    `explain` and conformal prediction then work on the saved model without its data. What is kept
    is sorted errors and a `Review`, which has the names and shares of the ten worst rows. Small
    data takes further folds, until 100 rows were held out. Under ten rows or groups give None.
    """
    if len(data) > _MOST_CHECKED:
        data = data.take(np.sort(np.random.default_rng(0).permutation(len(data))[:_MOST_CHECKED]))
    if (len(data) if data.groups is None else len(np.unique(data.groups))) < _FEWEST_CHECKED:
        return None
    estimator, importance = final_step(model), {}
    rows, predictions, scores = [], [], {}
    for fold, (train, test) in enumerate(k_fold(data, 5, seed=0)):
        seen, unseen = data.take(train), data.take(test)
        copy = fit_dataset(model, seen)
        rows.append(test)
        predictions.append(np.asarray(predict_distribution(copy, unseen.X)))
        of_fold = evaluation.scores_beside_trivial(copy, seen, unseen, predictions[-1])
        scores |= {(name, fold): values for name, values in of_fold.items()}
        if fold == 0 and linear_coef(estimator) is None:
            importance = _importance(copy, unseen)
        if sum(map(len, rows)) >= _ENOUGH_CHECKED:
            break
    checked, P = data.take(np.concatenate(rows)), np.concatenate(predictions)
    basis = f"{len(checked):,} rows were scored by a copy trained on {len(seen):,} others."
    review = evaluation.review_of(
        checked, P, evaluation.summarise(evaluation.fold_table(scores)), basis
    )
    estimator.held_out_check_ = review, importance
    if not data.has_gaps:
        estimator.conformal_ = Conformal.of(checked.shares, P)
    return review


def _importance(model: Any, data: Dataset) -> dict[str, float]:
    if data.has_gaps:
        P = np.asarray(predict_distribution(model, data.X))
        data = data.with_shares(fill_gaps(data.shares, P))
    return permutation_importance(ModelView.of(model), data)


def _review(model: Any, data: Dataset, basis: str) -> Review:
    P = np.asarray(predict_distribution(model, data.X))
    scores = evaluation.scores_beside_trivial(model, data, data, P)
    folds = evaluation.fold_table({(name, 0): values for name, values in scores.items()})
    return evaluation.review_of(data, P, evaluation.summarise(folds), basis)


def _in_model_order(data: Dataset, labels: list[str]) -> Dataset:
    """Labels that the data lacks, such as a rating that nobody gave, count as zero."""
    if not isinstance(data.D, pd.DataFrame):
        return data
    spellings = {canonical(label): label for label in labels}
    if unknown := [name for name in data.label_names if canonical(name) not in spellings]:
        raise ValueError(f"The model's labels are {listing(labels)}, not {listing(unknown)}.")
    D = data.D.rename(columns=lambda name: spellings[canonical(name)])
    return replace(data, D=D.reindex(columns=labels, fill_value=0))
