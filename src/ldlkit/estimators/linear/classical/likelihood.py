"""The linear engine's penalty that is none: the fit by maximum likelihood."""

import warnings
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ldlkit._support.names import listing
from ldlkit._support.types import Array
from ldlkit.estimators.base import TrainingSet
from ldlkit.estimators.linear.classical.covariances import FEWEST, Covariances
from ldlkit.estimators.linear.classical.estimates import Estimates
from ldlkit.estimators.linear.classical.families import ALL_LABELS, INTERCEPT, Family, Term
from ldlkit.estimators.linear.classical.search import PRIOR_SCALE, Search
from ldlkit.estimators.linear.classical.votes import Treatment
from ldlkit.estimators.linear.engine import LinearEngine, LinearFit
from ldlkit.estimators.linear.engine.model import Tuning


@dataclass(frozen=True)
class Unpenalised:
    family: Family
    treat_votes: Callable[[Search], Treatment]

    def minimise(self, engine: LinearEngine, data: TrainingSet) -> LinearFit:
        search = Search(data, self.family, engine.choices)
        treatment = self.treat_votes(search)
        search.solution.warn_unless_converged(engine.settings.name)
        estimates, doubts = _estimates(search, treatment)
        for doubt in doubts:
            warnings.warn(doubt, stacklevel=2)
        return LinearFit(replace(search.model(), estimates=estimates), Tuning())


def _estimates(search: Search, treatment: Treatment) -> tuple[Estimates, list[str]]:
    """And those of its notes that deserve a warning."""
    coordinates, labels = search.coordinates, search.data.target.labels
    family, end, covariances = coordinates.family, coordinates.n_slopes, Covariances.of(search)
    jacobian = coordinates.to_user_units(len(search.parameters))
    values, terms = jacobian @ search.parameters, _terms(search, treatment)
    values[end:], of_intercepts = family.reported(values[end:])
    jacobian[end:] = of_intercepts @ jacobian[end:]

    places = _in_reading_order(terms, np.count_nonzero(jacobian[:, search.free], axis=1) > 0)
    jacobian = jacobian[places][:, search.free]
    unvoted = labels[search.data.mean == 0].astype(str).tolist()
    is_sound = (search.prior[places] == 0) & [terms[place][0] not in unvoted for place in places]
    errors = {}
    for kind, standardised in covariances.by_kind.items():
        covariance = jacobian @ standardised @ jacobian.T
        variances = covariance.diagonal()
        errors[kind] = np.sqrt(np.where(is_sound & (variances > 0), variances, np.nan))

    routine, doubts = search.aliasing.notes()
    if len(dropped := search.aliasing.unsupported):
        routine.append(f"Dropped, as the offers leave them unknown: {_named(terms, dropped)}.")
    if covariances.thin.any():
        routine.append(
            f"Set or unset in fewer than {FEWEST} rows or groups, which is too few for robust "
            f"errors, so given rescaled classical ones where those are larger: "
            f"{listing(search.features.names[covariances.thin])}."
        )
    if unvoted:
        doubts.append(f"No row has a vote for {listing(unvoted)}, so half a vote stands in.")
    if search.prior.any():
        doubts.append(
            "Separation: these terms rule a label in or out, so they have no finite estimate: "
            f"{_named(terms, np.flatnonzero(search.prior))}. A normal prior of scale {PRIOR_SCALE} "
            "holds them, and they have no standard error."
        )
    rows = f"{covariances.n_rows:,}" + ", weighted" * bool(np.ptp(search.data.weights))
    return Estimates(
        family,
        coordinates.columns,
        places,
        [terms[place] for place in places],
        values[places],
        errors,
        covariance,
        covariances.n_groups,
        search.log_likelihood,
        {"Rows": rows} | family.facts(labels) | treatment.facts,
        [*routine, *treatment.notes, *doubts],
    ), doubts


def _terms(search: Search, treatment: Treatment) -> list[Term]:
    """In the order of the parameters."""
    coordinates, labels = search.coordinates, search.data.target.labels
    owners, choices = coordinates.family.owners(labels), coordinates.choices
    return [
        *((owner, name) for name in search.features.names.tolist() for owner in owners),
        *((ALL_LABELS, name) for name in (choices.names if choices else ())),
        *coordinates.family.intercept_terms(labels),
        *[("precision", "log(precision)")] * treatment.has_precision,
    ]


def _in_reading_order(terms: list[Term], is_estimated: Array) -> Array:
    """Shared effects first, and then label by label, with the intercept first."""
    owners = {label: None for label, name in terms if name == INTERCEPT}
    ranks = {label: rank for rank, label in enumerate([ALL_LABELS, *owners])}
    keys = [(ranks.get(label, len(ranks)), name != INTERCEPT) for label, name in terms]
    places = np.array(sorted(range(len(terms)), key=keys.__getitem__))
    return places[is_estimated[places]]


def _named(terms: list[Term], places: Array) -> str:
    """The features, gathered by the labels that they are about."""
    owners, features = defaultdict(list), defaultdict(list)
    for label, name in (terms[place] for place in places):
        owners[name].append(label)
    for name, labels in owners.items():
        features["" if labels == [ALL_LABELS] else f" for {listing(labels, 4)}"].append(name)
    return "; ".join(listing(names) + about for about, names in features.items())
