import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax, xlogy

from ldlkit import metrics
from ldlkit._support.types import Array
from ldlkit.estimators.tuning.held_out import HeldOut
from ldlkit.estimators.tuning.sharpening import RowLoss

# A held-out row is predicted by one network, and a new row by all of them, which is better.
# Beside the trends, the blend itself was tuned on the same few splits, which flatters it.
_PRIOR = {"network": 3.0, "softmax and trees": 3.0, "blend": 0.3}
# Other weights must pay for themselves by the loss of this many rows for each nat.
_PULL_TO_PRIOR = 8.0
_LEAST_WEIGHT = 0.03


def mixture(weights: Array, predictions: list[Array]) -> Array:
    total = sum(weight * P for weight, P in zip(weights, predictions, strict=True))
    return np.maximum(total, 1e-12)


def blend_weights(named: dict[str, Array], held_out: HeldOut, loss: RowLoss) -> Array:
    """Weights of least held-out loss, pulled toward a prior so that few rows cannot mislead."""
    predictions = [np.asfortranarray(P) for P in named.values()]
    priors = _PRIOR | ({"ordered": _belief_in_order(named, held_out)} if "ordered" in named else {})
    prior = softmax(np.log([priors.get(name, 1.0) for name in named]))
    shares, n_units = held_out.weights / held_out.weights.sum(), held_out.independent.max() + 1
    perfect = shares @ loss(held_out.D, held_out.D)
    best_single = min(shares @ loss(held_out.D, P) for P in predictions) - perfect + 1e-12

    def objective(logits: Array) -> float:
        weights = softmax(logits)
        excess = shares @ loss(held_out.D, mixture(weights, predictions)) - perfect
        surprise = xlogy(weights, weights / prior).sum()
        return n_units * excess / best_single + _PULL_TO_PRIOR * surprise

    options = {"maxiter": 25, "ftol": 1e-6, "eps": 1e-4}
    found = minimize(objective, np.log(prior), method="L-BFGS-B", options=options)
    # Rounded, so that noise in the last digits of the search does not keep a fit from repeating.
    weights = softmax(found.x).round(2)
    weights[weights < _LEAST_WEIGHT] = 0
    return weights / weights.sum()


def _belief_in_order(named: dict[str, Array], held_out: HeldOut) -> float:
    """The ordered member has few parameters, so any other mostly adds noise where it suffices."""
    losses = {name: metrics.kl.loss(held_out.D, P) for name, P in named.items()}
    own = losses.pop("ordered")
    if held_out.lead(losses["softmax"], own) > 1:
        return 1e-3
    constant = metrics.kl.loss(
        held_out.D, held_out.constant(np.average(held_out.D, 0, held_out.weights))
    )
    suffices = all(held_out.lead(other, own) < 0.5 for other in losses.values())
    return 200.0 if suffices and held_out.lead(own, constant) > 1 else 1.0
