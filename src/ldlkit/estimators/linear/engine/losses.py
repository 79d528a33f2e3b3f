"""The loss of a method, and its further terms, each waiting for the rows that it is taken over."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

from ldlkit.estimators.base import TrainingSet
from ldlkit.estimators.linear.engine.links import Link, Softmax
from ldlkit.optim.losses.base import KinkedLoss, Loss
from ldlkit.optim.losses.cumulative import cumulative_kl
from ldlkit.optim.losses.distribution import kl_of_scores, scaled, squared_error, total


@dataclass(frozen=True)
class Term:
    """``weight * of(rows)``, a further loss of the link's outputs.

    In tuning, `of` is given the rows of a fold, without their features.
    """

    name: str
    """Of the parameter that holds the weight, if any. The weight used is shown as ``name_``."""
    weight: float | str
    """A number, or "auto": after alpha, the best of the `candidates` if it clearly beats 0."""
    of: Callable[[TrainingSet], Loss]
    candidates: Sequence[float] = (1e-3, 1e-2, 0.1, 1.0, 10.0, 100.0)
    steers_alpha: bool = False
    """Most terms correct the fit only a little, so alpha is tuned without them."""


@dataclass(frozen=True)
class DataLoss:
    """How far the link's outputs are from the target, summed over the rows with their weights."""

    of: Callable[[TrainingSet], KinkedLoss]
    stiffness: Callable[[TrainingSet], float]
    """Roughly the curvature of one row's loss in one score, which sets the scale of alpha."""

    @classmethod
    def smooth(
        cls, of: Callable[[TrainingSet], Loss], stiffness: Callable[[TrainingSet], float]
    ) -> Self:
        return cls(lambda data: _at_any_width(of(data)), stiffness)

    def of_scores(self, data: TrainingSet, link: Link, terms: Sequence[Term]) -> KinkedLoss:
        """All of the objective but the penalty."""
        loss, others = self.of(data), _in_force(terms, data)
        return lambda width: link.through(total([loss(width), *others]))


class _KullbackLeibler(DataLoss):
    """It is computed in one with the softmax, which is faster and needs no floor."""

    def of_scores(self, data: TrainingSet, link: Link, terms: Sequence[Term]) -> KinkedLoss:
        if not isinstance(link, Softmax):
            raise TypeError("KL goes with the Softmax link.")
        return _at_any_width(kl_of_scores(data.D, data.weights, _in_force(terms, data)))


def _in_force(terms: Sequence[Term], data: TrainingSet) -> list[Loss]:
    return [scaled(float(t.weight), t.of(data)) for t in terms if t.weight not in (0, "auto")]


def _at_any_width(loss: Loss) -> KinkedLoss:
    return lambda width: loss


KL = _KullbackLeibler.smooth(
    lambda data: kl_of_scores(data.D, data.weights), stiffness=lambda data: 1 / data.n_labels
)
CUMULATIVE_KL = DataLoss.smooth(
    lambda data: cumulative_kl(data.D, data.weights), stiffness=lambda data: 1 / 4
)
"""KL, of the scores of the `Cumulative` link."""
SQUARED_ERROR = DataLoss.smooth(
    lambda data: squared_error(data.D, data.weights), stiffness=lambda data: 1 / data.n_labels**2
)
"""Half the squared distance to D. Its stiffness is that under a softmax."""
