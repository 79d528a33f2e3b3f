"""Which models AutoLDL fits, by the shape of the data and by what the first ones find."""

import time
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.utils import check_random_state

from ldlkit import metrics
from ldlkit._support.parallel import in_parallel
from ldlkit._support.types import Array
from ldlkit.estimators.auto.corrected import CorrectedSoftmax
from ldlkit.estimators.auto.ordered import BlendedOrdered
from ldlkit.estimators.auto.softmax import BlendedSoftmax
from ldlkit.estimators.base import Learner, TrainingSet
from ldlkit.estimators.kernel.ridge import KernelRidgeLDL
from ldlkit.estimators.networks.ensemble import DistributionNetwork
from ldlkit.estimators.pilot import filled
from ldlkit.estimators.trees.boosting import DistributionBoosting
from ldlkit.estimators.trees.forest import DistributionForest
from ldlkit.estimators.tuning.held_out import HeldOut

_MOST_LABELS_FOR_TREES = 200
_ROWS_FOR_MORE_TREES = 100
_OPERATIONS_A_SECOND = 2e10


class Candidate(NamedTuple):
    model: Learner
    shares: Array
    """What it predicted for the held-out rows."""


def fit_candidates(
    data: TrainingSet, random_state: Any, keep_rows: bool, time_budget: float | None
) -> dict[str, Candidate]:
    deadline = time.monotonic() + (time_budget or np.inf)
    seed, held_out = check_random_state(random_state).randint(2**31), HeldOut(data)
    complete = filled(data)

    def fit(name: str, model: Learner) -> Candidate | None:
        if time_budget and name not in {"softmax", "ordered"}:
            if (left := deadline - time.monotonic()) < 0.2 * time_budget:
                return None
            _shrink_to(model, left / 2, len(data))
        rows = data if model.takes_offers else complete
        shares = model._fit_as_member(rows if name == "network" else replace(rows, whole=None))
        return Candidate(model, held_out.offered(shares))

    def fit_all(models: dict[str, Learner]) -> dict[str, Candidate]:
        fitted = in_parallel(lambda named: fit(*named), models.items())
        return {name: each for name, each in zip(models, fitted, strict=True) if each}

    models: dict[str, Learner] = {
        "softmax": BlendedSoftmax(),
        "network": DistributionNetwork(random_state=seed),
    }
    if data.target.is_ordered and data.n_labels > 2:
        models["ordered"] = BlendedOrdered()
    if data.n_labels <= _MOST_LABELS_FOR_TREES:
        if data.roles.per_label or data.roles.previous is not None:
            models["softmax and trees"] = CorrectedSoftmax(seed)
        models["forest"] = DistributionForest(64, compact=True, random_state=seed)
    found = fit_all(models | _kernels(data) if keep_rows else models)
    return found | fit_all(_more_trees(found, data, seed + 1)) if "forest" in found else found


def _more_trees(found: dict[str, Candidate], data: TrainingSet, seed: int) -> dict[str, Learner]:
    """Where the small forest did well: boosting if there is much to explain, else a larger one."""
    held_out = HeldOut(data)

    def loss(P: Array) -> float:
        return held_out.weights @ metrics.kl.loss(held_out.D, P)

    forest, best = loss(found["forest"].shares), min(loss(P) for _, P in found.values())
    constant = loss(held_out.constant(data.mean))
    if forest < min(1.15 * best, 0.85 * constant):
        boosting = DistributionBoosting(750, learning_rate=0.15, max_depth=6, compact=True)
        return {"boosting": boosting.set_params(random_state=seed)}
    if len(data) >= _ROWS_FOR_MORE_TREES and constant - forest > 0.9 * (constant - best):
        n_trees = int(np.clip(4600 // (2 * data.n_labels + 8), 128, 256))  # or leaves would grow
        return {"forest": DistributionForest(n_trees, compact=True, random_state=seed)}
    return {}


def _kernels(data: TrainingSet) -> dict[str, Learner]:
    n_rows, n_features = data.X.shape
    offers = {
        "exponential kernel": (KernelRidgeLDL(kernel="exponential"), True),
        "Gaussian kernel on ranks": (KernelRidgeLDL(space="ranks"), True),
        "Gaussian kernel": (KernelRidgeLDL(), n_rows <= 4000),
        "exponential kernel on ranks": (
            KernelRidgeLDL(kernel="exponential", space="ranks"),
            n_rows <= 4000,
        ),
        "learned kernel": (
            KernelRidgeLDL(space="learned"),
            n_rows <= 1500 and 1 < n_features <= 1000 and not sparse.issparse(data.X),
        ),
    }
    return {name: model for name, (model, suits) in offers.items() if suits}


def _shrink_to(model: Learner, seconds: float, n_rows: int) -> None:
    """Make a candidate about small enough to fit in that time."""
    if isinstance(model, KernelRidgeLDL):
        operations = seconds * _OPERATIONS_A_SECOND
        model.max_exact = min(model.max_exact, int(operations ** (1 / 3)) + 1)
        model.n_landmarks = min(model.n_landmarks, int((operations / n_rows) ** 0.5 / 2) + 20)
    else:
        model.set_params(time_budget=seconds)
