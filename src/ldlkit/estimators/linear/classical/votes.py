"""How a classical model allows for the numbers of votes, once it has been fitted without them."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np

from ldlkit._support.types import Array
from ldlkit.estimators.linear.classical.search import Search
from ldlkit.optim.losses.dirichlet import MOST_LOG_PRECISION, dirichlet, dirichlet_multinomial
from ldlkit.optim.losses.likelihoods import Curved, Likelihood, Observed
from ldlkit.training.dispersion import COUNTLESS, overdispersion, trust

_ROUNDS = 2
_ROUNDING = 1e4
"""How much coarser a sum of log-gamma functions is than one of logarithms."""


@dataclass(frozen=True)
class Treatment:
    """What a summary is to say of it."""

    facts: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    has_precision: bool = False
    """Whether the last parameter is the logarithm of a Dirichlet's precision, and is bounded."""


def by_trust(search: Search) -> Treatment:
    """Williams' quasi-likelihood: a row of n votes counts as n / (1 + rho (n - 1))."""
    target = search.data.target
    if not target.weigh_votes or target.votes is None or target.votes.max() == 1:
        return Treatment()
    for _ in range(_ROUNDS):
        _go_on_trusting(search, rho := _rho(search, target.votes))
    return Treatment({"Votes": f"n count as n / (1 + rho (n - 1)), with rho = {rho:.3g}"})


def as_dirichlet(search: Search) -> Treatment:
    """Dirichlet-multinomial for counts, and Dirichlet for shares."""
    target = search.data.target
    if target.votes is not None and target.votes.max() == 1:
        return Treatment(notes=("Single votes say nothing of the precision, so this is a logit.",))
    if target.weigh_votes and target.votes is not None:
        return _for_counts(search, target.votes)
    least = min(target.shares[target.shares > 0].min() / 2, 0.1 / search.data.n_labels)
    rho = _rho(search, np.full(len(target), COUNTLESS))
    zeros = (target.shares == 0) & (True if target.available is None else target.available)
    notes = (f"A share of zero is read as one below {least:.3g}.",) * bool(zeros.any())
    return _with_precision(search, partial(dirichlet, least=least), rho, "Dirichlet", notes)


def _for_counts(search: Search, votes: Array) -> Treatment:
    if rho := _rho(search, votes):
        return _with_precision(search, dirichlet_multinomial, rho, "Dirichlet-multinomial")
    _go_on_trusting(search, 0.0)
    return Treatment(notes=("The votes vary no more than by chance, so this is a logit.",))


def _with_precision(
    search: Search, likelihood: Likelihood, rho: float, name: str, notes: tuple[str, ...] = ()
) -> Treatment:
    is_voted = search.data.mean[search.coordinates.family.order] > 0
    if not is_voted.all():  # the half vote that stands in for them is no draw from a Dirichlet
        search.hold(~is_voted[1:])
        likelihood = partial(_among, is_voted[:, None], likelihood)
    search.add_intercept(np.log(1 / np.clip(rho, 1e-7, 0.9) - 1))
    search.go_on(likelihood, _ROUNDING)
    found = search.parameters[-1]
    if is_bounded := bool(abs(found) < MOST_LOG_PRECISION - 1):
        facts = {"Likelihood": name, "Precision": f"{np.exp(found):.5g}"}
    else:
        facts = {"Likelihood": name, "Precision": "unbounded" if found > 0 else "zero"}
    return Treatment(facts, notes, is_bounded)


def _among(labels: Array, likelihood: Likelihood, scores: Array, seen: Observed) -> Curved:
    shares, offered = seen.shares * labels, seen.offered & labels
    return likelihood(scores, seen._replace(shares=shares / shares.sum(axis=0), offered=offered))


def _rho(search: Search, votes: Array) -> float:
    data = search.data
    P = search.model().shares(data.X)
    return overdispersion(data.D, data.roles.offered(P, data.X), votes, data.weights)


def _go_on_trusting(search: Search, rho: float) -> None:
    likelihood, votes = search.coordinates.family.likelihood, search.data.target.votes
    assert votes is not None

    def trusting(scores: Array, seen: Observed) -> Curved:
        return likelihood(scores, seen._replace(weights=seen.weights * trust(seen.votes, rho)))

    search.go_on(trusting, trust(votes, rho).mean())
