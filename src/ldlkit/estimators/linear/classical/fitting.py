"""How a classical model is fitted: by maximum likelihood if it can be, and else under a ridge."""

import warnings
from collections.abc import Callable

import numpy as np

from ldlkit.estimators import pilot
from ldlkit.estimators.base import Learner, TrainingSet
from ldlkit.estimators.linear.classical.families import Family
from ldlkit.estimators.linear.classical.likelihood import Unpenalised
from ldlkit.estimators.linear.classical.problem import ordinary
from ldlkit.estimators.linear.classical.search import Search
from ldlkit.estimators.linear.classical.votes import Treatment
from ldlkit.estimators.linear.engine import Choices, LinearEngine, LinearFit, Ridge, Settings

_MOST_TERMS = 2000
_MOST_LABELS = 100
_MOST_CELLS = 10**8
DEPARTURES = (
    "Collinear terms are dropped, and a weak prior holds separated ones. With more features than "
    f"rows, over {_MOST_TERMS:,} terms or over {_MOST_LABELS} labels, it is fitted under a tuned "
    "ridge and has no standard errors."
)


def engine_for(
    model: Learner,
    data: TrainingSet,
    family: Family,
    treat_votes: Callable[[Search], Treatment],
    alpha: float | str = 0.0,
) -> LinearEngine:
    choices = Choices.of(data.roles) if model.takes_offers else None
    settings = Settings(type(model).__name__, acting=ordinary(data, choices))
    if np.count_nonzero(data.mean) == 1 or not _offers_a_choice(data):  # nothing to estimate
        return LinearEngine(settings, Ridge(), choices=choices)
    if not alpha and (excess := _excess(data, family, choices)):
        warnings.warn(
            f"{excess}, so {model.method.name} is fitted under a tuned ridge penalty, and has no "
            "standard errors.",
            stacklevel=2,
        )
        alpha = "auto"
    penalty = _TrustingRidge(alpha) if alpha else Unpenalised(family, treat_votes)
    return LinearEngine(settings, penalty, family.link, family.loss, choices=choices)


class _TrustingRidge(Ridge):
    """It weighs the votes as for any other model, which `takes_votes` has held back."""

    def minimise(self, engine: LinearEngine, data: TrainingSet) -> LinearFit:
        return super().minimise(engine, pilot.trusted(data)[0] if data.target.weigh_votes else data)


def _offers_a_choice(data: TrainingSet) -> bool:
    available = data.target.available
    return available is None or available.sum(axis=1).max() > 1


def _excess(data: TrainingSet, family: Family, choices: Choices | None) -> str:
    """What rules out maximum likelihood, if anything."""
    n_features = np.count_nonzero(data.spread.std[ordinary(data, choices)])
    if n_features > len(data):
        return f"There are {n_features:,} features but only {len(data):,} rows"
    if (n_terms := (n_features + 1) * family.n_sloped) > _MOST_TERMS:
        return f"There would be {n_terms:,} terms, and the limit is {_MOST_TERMS:,}"
    if (n_cells := n_features * len(data)) > _MOST_CELLS:  # sparse rows would be made dense
        return f"The features have {n_cells:,} cells, and the limit is {_MOST_CELLS:,}"
    if data.n_labels > _MOST_LABELS:
        return f"There are {data.n_labels:,} labels, and the limit is {_MOST_LABELS}"
    return ""
