import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax, xlogy

from ldlkit._support.types import Array
from ldlkit.estimators.tuning.held_out import HeldOut
from ldlkit.estimators.tuning.sharpening import RowLoss

# A held-out row is predicted by one network, and a new row by all of them, which is better.
# Beside the trends, the blend itself was tuned on the same few splits, which flatters it.
_PRIOR = {"network": 3.0, "blend": 0.3}
# Other weights must pay for themselves by the loss of this many rows for each nat.
_PULL_TO_PRIOR = 8.0
_LEAST_WEIGHT = 0.03


def mixture(weights: Array, predictions: list[Array]) -> Array:
    total = sum(weight * P for weight, P in zip(weights, predictions, strict=True))
    return np.maximum(total, 1e-12)


def blend_weights(named: dict[str, Array], held_out: HeldOut, loss: RowLoss) -> Array:
    """Weights of least held-out loss, pulled toward a prior so that few rows cannot mislead."""
    predictions = [np.asfortranarray(P) for P in named.values()]
    prior = softmax(np.log([_PRIOR.get(name, 1.0) for name in named]))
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
