"""What the support vector machines share: C in the place of alpha, and a Gaussian kernel."""

from typing import Any

from ldlkit._support.rules import Rule
from ldlkit.estimators.base import COUNT, Choice, Number, TrainingSet
from ldlkit.estimators.linear.engine import DataLoss, LinearEngine, Link, Ridge, Settings, Solver
from ldlkit.estimators.tuning.held_out import quick_folds
from ldlkit.optim.features.kernels import Kernel
from ldlkit.optim.features.spaces import Space

RULES: dict[str, Rule] = {
    "C": Number(positive=True, also=("auto",)),
    "kernel": Choice("linear", "rbf"),
    "gamma": Number(positive=True, also=("distance", "features")),
    "n_landmarks": COUNT,
}


def machine(
    model: Any, data: TrainingSet, link: Link, loss: DataLoss, solver: Solver
) -> LinearEngine:
    """Minimises 1/2 ||W||^2 + C * loss, for a model with the parameters in `RULES`."""
    alpha = "auto" if model.C == "auto" else 1 / model.C
    penalty = Ridge(alpha, solver, quick_folds, shows_cost=True)
    kernel = None if model.kernel == "linear" else _gaussian_kernel(model, data)
    return LinearEngine(Settings.of(model), penalty, link, loss, kernel=kernel)


def _gaussian_kernel(model: Any, data: TrainingSet) -> Kernel:
    gamma = {"distance": None, "features": 1 / data.X.shape[1]}.get(model.gamma, model.gamma)
    space = Space.of(data.X, data.spread, model.standardize)
    return Kernel.of(data.X, space, model.n_landmarks, gamma)
