from typing import Any

import numpy as np
import pandas as pd

from ldlkit._support.names import counted, option
from ldlkit.datasets import Dataset
from ldlkit.estimators import AutoLDL
from ldlkit.estimators.scoring import predict_distribution
from ldlkit.training.splits import Splitting
from ldlkit.workflow.data_sources import as_dataset, in_label_order
from ldlkit.workflow.effects.averaging import effects_of
from ldlkit.workflow.effects.record import Effects
from ldlkit.workflow.effects.sample import Sample
from ldlkit.workflow.effects.stability import FEWEST_COPIES, FoldCopies
from ldlkit.workflow.effects.view import ModelView, has_errors
from ldlkit.workflow.explanations import selected
from ldlkit.workflow.explanations.explanation import Explanation
from ldlkit.workflow.explanations.importance import permutation_importance
from ldlkit.workflow.explanations.words import words_that_move
from ldlkit.workflow.fitting import name_of
from ldlkit.workflow.held_out.evaluation import Evaluation
from ldlkit.workflow.held_out.folds import Fold
from ldlkit.workflow.held_out.measuring import Measuring
from ldlkit.workflow.table_model import checks_of


def explain(model: Any, data: Any = None, *, folds: int | None = None) -> Explanation:
    """Which features move which label's share, in which direction and how far.

    With `data`, effects are averaged over its rows, the model is scored on them or on their test
    rows, and each column's permutation importance is measured. Without, all come from what the
    model kept. One from a plain ``fit(X, D)`` kept nothing, so its effects are approximate.

    With `folds`, so many copies are fitted to parts of the data, to show how stable effects are.

    Notes
    -----
    An effect is the mean change in the prediction when one feature takes a step in every row:

    - A number goes up by a round amount near its standard deviation, or by less if it has a long
      tail or many rows would pass its largest value. Blanks stay blank.
    - A yes/no goes from no to yes, and a level from the mix of the other levels to this one.
    - A date goes later by a round number of years, from January to July, from October to April, and
      from a weekday to a weekend.
    - For a label's price or offer, only the rows in which that label was on offer count.

    Features are ranked by what their usual spread moves, so a rare level may come late. Columns
    that correlate by 0.98 or more move together, under the first one's name. The 40 leading
    features have a curve, from the 2nd to the 98th percentile, and the 20 leading columns have fold
    errors.

    The work is bounded at about 45,000 predictions, or five times as many for a linear model. Past
    that, each feature gets a sample of 50 to 6,000 rows (with text or images, 500 at most), and
    `basis` says so. At most 100 levels of a category are tried, and the 300 most promising columns.
    """
    view, checks = ModelView.of(model), checks_of(model)
    if folds is not None and (data is None or folds < FEWEST_COPIES):
        raise ValueError(f"{option('folds')} needs the data, and must be {FEWEST_COPIES} or more.")
    evaluation, review, importance = None, checks.review, checks.importance
    if data is None:
        effects = checks.effects or effects_of(view, Sample.standing_in(view))
    else:
        data = in_label_order(as_dataset(data), view.labels)
        evaluation, importance = _checked_on(data, model)
        effects, review = effects_of(view, Sample.of(view, data)), evaluation.review
    explanation = Explanation(
        name_of(model),
        view.labels,
        effects,
        _features(view, effects),
        view.estimator.is_additive and not view.offers,
        pd.Series(importance, dtype=float),
        review,
        view.estimator.summary() if isinstance(view.estimator, AutoLDL) else None,
        {part.name: part.kind for part in view.parts},
        words_that_move(model),
        str(view.estimator.summary()) if has_errors(view.estimator) else "",
        checks.review,
        evaluation,
    )
    if folds is None or effects.margins is not None:
        return explanation
    return explanation.with_folds(_copies(view.model, data.without_test(), folds))


def _features(view: ModelView, effects: Effects) -> pd.DataFrame:
    steps = effects.steps
    features: dict[str, Any] = {
        "step": [float(step.amount) for step in steps],
        "is_flag": [step.form != "amount" for step in steps],
        "size": np.abs(effects.changes).max(axis=1) * [step.reach for step in steps],
        "column": [step.column for step in steps],
        "along": [step.twins for step in steps],
    }
    features |= selected.of_features(view, steps)
    return pd.DataFrame(
        features, pd.Index([step.feature for step in steps], object, name="feature")
    )


def _checked_on(data: Dataset, model: Any) -> tuple[Evaluation, dict[str, float]]:
    rows = np.arange(len(data)) if data.is_test is None else np.flatnonzero(data.is_test)
    scored = data if data.is_test is None else data.take(rows)
    basis = (
        f"Scored on the {counted(len(rows), 'row' if scored is data else 'test row')} of "
        f"{data.name}. If the model was trained on them, it will do worse on new ones."
    )
    P = np.asarray(predict_distribution(model, scored.X))
    fold = Fold(data.without_test(), scored, model, P)
    scores = fold.scores_beside_trivial(model, Measuring.suiting([model], [data]))
    return Evaluation.of(data, [(rows, P, scores)], basis), permutation_importance(model, scored)


def _copies(model: Any, data: Dataset, folds: int) -> FoldCopies:
    if data.is_forward:
        raise ValueError(f"{option('folds')} shuffles the rows, which {option('time')} forbids.")
    splits = Splitting(folds).of(data.target, data.copies)
    return FoldCopies(
        [Fold.of(model, data, split).fitted for split in splits], data, 1 / len(splits)
    )
