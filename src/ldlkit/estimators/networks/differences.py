"""A network that learns the differences between shares."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from ldlkit._support.state import storable
from ldlkit._support.types import Array
from ldlkit.estimators.base import DistributionLearner, Method, TrainingSet, register
from ldlkit.estimators.linear.engine import Floored
from ldlkit.estimators.networks.hidden_layer import RULES, SEARCH_SPACE, HiddenLayer
from ldlkit.optim.losses.base import Loss
from ldlkit.optim.losses.differences import difference_error, differences, from_differences
from ldlkit.optim.losses.heads import DenseHead, Head
from ldlkit.simplex import clip

_MAX_DIFFERENCES = 5 * 10**7


@storable("differences-link")
@dataclass(frozen=True)
class Differences(Floored):
    """A score for each pair of labels, whose tanh is the difference between their shares."""

    @property
    def gain(self) -> float:
        """Differences are small. Without this so is the head, and the first layer never learns."""
        return len(self.floor) ** -1.5

    def shares(self, scores: Array) -> Array:
        return super().shares(from_differences(np.tanh(self.gain * scores), len(self.floor)))

    def constant_head(
        self, n_hidden: int, data: TrainingSet, random: np.random.RandomState
    ) -> Head:
        (gaps,) = differences(clip(data.mean[None], self.floor))
        return DenseHead.constant(n_hidden, np.arctanh(gaps) / self.gain)

    def error(self, rows: TrainingSet) -> Loss:
        return difference_error(rows.D, rows.weights, self.gain)


@register
class DuoLDL(DistributionLearner):
    """A network with a tanh output o_jk for each pair of labels. It minimises:

        1/(2m) sum_i sum_{j<k} (o_ijk - (D_ij - D_ik))^2 + alpha/2 ||weights||^2

    It predicts (1 + sum_k o_jk) / m, where o_kj = -o_jk, raised to a small floor.

    Parameters
    ----------
    n_hidden, alpha, early_stopping, standardize, tol, max_iter, random_state
        As in `AABP`.

    Attributes
    ----------
    coef_, intercept_ : arrays (n_hidden, d) and (n_hidden,), in the units of X
    head_ : DenseHead
    floor_, objective_, n_iter_
    """

    method = Method(
        "duo-ldl",
        "Zychowski & Mandziuk, Duo-LDL Method for Label Distribution Learning Based on Pairwise "
        "Class Dependencies, Applied Soft Computing 2021",
        "There are few labels, and the gaps between them are what you care about.",
        "Has one output for each pair of labels, not two that mirror each other, floors the "
        "predictions, and trains by L-BFGS with early stopping. Follows the network in PyLDL; the "
        "paper's activations, penalty and schedule are unverified.",
    )
    search_space = SEARCH_SPACE
    rules = RULES

    n_hidden: int = 64
    _: KW_ONLY
    alpha: float = 0.0
    early_stopping: bool = True
    standardize: bool = True
    tol: float = 1e-4
    max_iter: int = 200
    random_state: Any = 0

    def _engine(self, data: TrainingSet) -> HiddenLayer:
        n_pairs = data.n_labels * (data.n_labels - 1) // 2
        if n_pairs * max(len(data), data.n_labels) > _MAX_DIFFERENCES:
            raise ValueError(
                f"DuoLDL has an output for each pair of labels, and {n_pairs:,} pairs on "
                f"{len(data):,} rows are too many. Use aa-bp."
            )
        link = Differences.of(data)
        return HiddenLayer(self, link.constant_head, link.error, link)
