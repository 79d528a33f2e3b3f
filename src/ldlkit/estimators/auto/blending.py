import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax, xlogy

from ldlkit._support.types import Array
from ldlkit.estimators.tuning.held_out import HeldOut
from ldlkit.estimators.tuning.sharpening import RowLoss, Sharpening

# Unequal weights must pay for themselves by the loss of this many rows for each nat.
_PULL_TO_EQUAL = 4.0
_LEAST_WEIGHT = 0.02


def mixture(weights: Array, predictions: list[Array]) -> Array:
    total = sum(weight * P for weight, P in zip(weights, predictions, strict=True))
    return np.maximum(total, 1e-12)


def blend_weights(predictions: list[Array], held_out: HeldOut, mean: Array, loss: RowLoss) -> Array:
    """Weights of least held-out loss, pulled towards equal ones so that few rows cannot mislead."""
    count, shares = len(predictions), held_out.weights / held_out.weights.sum()
    predictions = [np.asfortranarray(P) for P in predictions]
    sharpening = Sharpening.fit(
        mixture(np.full(count, 1 / count), predictions), held_out, mean, loss
    )
    perfect = shares @ loss(held_out.D, held_out.D)
    best_single = min(shares @ loss(held_out.D, P) for P in predictions) - perfect + 1e-12
    n_units = len(np.unique(held_out.units[held_out.rows]))

    def objective(logits: Array) -> float:
        weights = softmax(logits)
        excess = (
            shares @ loss(held_out.D, sharpening.apply(mixture(weights, predictions))) - perfect
        )
        return (
            n_units * excess / best_single + _PULL_TO_EQUAL * xlogy(weights, count * weights).sum()
        )

    options = {"maxiter": 25, "ftol": 1e-6, "eps": 1e-4}
    # Rounded, so that noise in the last digits of the search does not keep a fit from repeating.
    weights = softmax(
        minimize(objective, np.zeros(count), method="L-BFGS-B", options=options).x
    ).round(3)
    weights[weights < _LEAST_WEIGHT] = 0
    return weights / weights.sum()
