"""Which models AutoLDL tries, by the size and sparsity of the data."""

from typing import Any

from scipy import sparse

from ldlkit.estimators.base import Learner, TrainingSet
from ldlkit.estimators.kernel.ridge import KernelRidgeLDL
from ldlkit.estimators.kernel.softmax import KernelSoftmax
from ldlkit.estimators.linear.ldlsf import LDLSF
from ldlkit.estimators.trees.boosting import DistributionBoosting
from ldlkit.estimators.trees.forest import DistributionForest

_OPERATIONS_A_SECOND = 2e10


def candidates(data: TrainingSet, random_state: Any) -> dict[str, Learner]:
    """The most useful for their cost come first, for when time is short."""
    (n_rows, n_features), few_labels = data.X.shape, data.n_labels <= 200
    offers = {
        "softmax": (KernelSoftmax(kernel="linear"), True),
        "exponential kernel": (KernelRidgeLDL(kernel="exponential"), True),
        "forest": (DistributionForest(random_state=random_state), few_labels),
        "Gaussian kernel on ranks": (KernelRidgeLDL(space="ranks"), True),
        "boosting": (DistributionBoosting(random_state=random_state), few_labels),
        "ldlsf": (LDLSF(), n_features <= 1000 or n_rows <= 2000),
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


def shrink_to(model: Learner, seconds: float, n_rows: int) -> None:
    """Make a candidate about small enough to fit in that time."""
    if isinstance(model, KernelRidgeLDL):
        operations = seconds * _OPERATIONS_A_SECOND
        model.max_exact = min(model.max_exact, int(operations ** (1 / 3)) + 1)
        model.n_landmarks = min(model.n_landmarks, int((operations / n_rows) ** 0.5 / 2) + 20)
    elif "time_budget" in model.get_params():
        model.set_params(time_budget=seconds)
