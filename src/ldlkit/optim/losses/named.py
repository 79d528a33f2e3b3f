"""The losses by name, each of a model's raw scores, for training loops other than ours."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from ldlkit._support.names import listing
from ldlkit._support.rules import PENALTY, Number
from ldlkit._support.types import Array
from ldlkit.optim.losses.base import Loss, through_softmax
from ldlkit.optim.losses.cumulative import cumulative_kl, cumulative_shares
from ldlkit.optim.losses.distribution import kl_of_scores, squared_error
from ldlkit.optim.losses.hinges import entropy_weighted_margin
from ldlkit.optim.losses.margin import MarginLoss, ramp_strengths
from ldlkit.optim.losses.ranking import (
    highest_and_rest,
    pairwise_ranking,
    rank_reward,
    variance_gap,
)
from ldlkit.optim.losses.tolerant import tolerant_kl
from ldlkit.simplex import softmax

_RULES = {
    "rho": Number(positive=True, below=1),
    "steepness": Number(positive=True, below=1000),
    "tolerance": Number(least=1e-6, below=100),
}


@dataclass(frozen=True)
class NamedLoss:
    of: Callable[..., Loss]
    """From the shares, the rows' weights and the settings."""
    defaults: dict[str, float] = field(default_factory=dict)
    shares: Callable[[Array], Array] | None = softmax
    """What the scores predict. None where they only rank the labels."""
    spare_labels: int = 0
    """By how many the labels outnumber the scores."""

    def settings(self, given: dict[str, Any]) -> dict[str, float]:
        for name, value in given.items():
            if name not in self.defaults:
                known = listing(self.defaults) if self.defaults else "none"
                raise ValueError(f"This loss has no setting {name!r}. It has {known}.")
            if value not in (rule := _RULES.get(name, PENALTY)):
                raise ValueError(f"{name} must be {rule}, not {value!r}.")
        return self.defaults | given


def _of_shares(of: Callable[..., Loss], **defaults: float) -> NamedLoss:
    return NamedLoss(lambda *rows, **settings: through_softmax(of(*rows, **settings)), defaults)


def _ldlm(
    D: Array,
    weights: Array,
    rho: float = 0.1,
    tube_weight: float = 0.0,
    margin_weight: float = 0.0,
    adaptive_weight: float = 0.0,
) -> Loss:
    strengths = ramp_strengths(rho, tube_weight, margin_weight, adaptive_weight)
    return MarginLoss.of(D, weights, rho, strengths)(0)


def _ranking(D: Array, weights: Array, steepness: float) -> Loss:
    return pairwise_ranking(D, weights / D.shape[1] ** 2, steepness)


def _ldl4c(D: Array, weights: Array, margin_weight: float, rho: float) -> Loss:
    return entropy_weighted_margin(D, weights, margin_weight, rho)(0)


def _ldl_hr(D: Array, weights: Array, margin_weight: float, rest_weight: float, rho: float) -> Loss:
    return highest_and_rest(D, weights, margin_weight, rest_weight, rho)(0)


LOSSES = {
    "kl": NamedLoss(kl_of_scores),
    "squared-error": _of_shares(squared_error),
    "tolerant-kl": NamedLoss(tolerant_kl, {"tolerance": 1.0}),
    "ordered": NamedLoss(cumulative_kl, shares=cumulative_shares, spare_labels=1),
    "ranking": _of_shares(_ranking, steepness=100.0),
    "rank-reward": _of_shares(rank_reward),
    "variance-gap": _of_shares(variance_gap),
    "ldlm": NamedLoss(
        partial(_ldlm, tube_weight=1.0),
        {"rho": 0.1, "margin_weight": 1.0, "adaptive_weight": 1.0},
        shares=None,
    ),
    "tube": NamedLoss(partial(_ldlm, tube_weight=1.0), {"rho": 0.1}, shares=None),
    "margin": NamedLoss(partial(_ldlm, margin_weight=1.0), {"rho": 0.1}, shares=None),
    "adaptive": NamedLoss(partial(_ldlm, adaptive_weight=1.0), shares=None),
    "ldl4c": _of_shares(_ldl4c, margin_weight=1.0, rho=0.1),
    "ldl-hr": _of_shares(_ldl_hr, margin_weight=0.1, rest_weight=0.1, rho=0.1),
}
