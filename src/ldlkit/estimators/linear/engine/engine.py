from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol, Self

from ldlkit._support.types import Array
from ldlkit.estimators.base import Learner, TrainingSet
from ldlkit.estimators.linear.engine.choices import Choices
from ldlkit.estimators.linear.engine.links import Link, Softmax
from ldlkit.estimators.linear.engine.losses import KL, DataLoss, Term
from ldlkit.estimators.linear.engine.model import LinearFit, LinearModel
from ldlkit.optim.features.kernels import Kernel
from ldlkit.training.scaling import RunningSpread, Scaling


@dataclass(frozen=True)
class Settings:
    """The parameters that mean the same in every method. One that a method lacks is as here."""

    name: str
    standardize: bool = True
    fit_intercept: bool = True
    tol: float = 1e-4
    max_iter: int = 1000
    acting: Array | bool = True
    """A mask of the features that get weights."""

    @classmethod
    def of(cls, model: Learner) -> Self:
        shared = "standardize", "fit_intercept", "tol", "max_iter"
        given = {name: getattr(model, name) for name in shared if hasattr(model, name)}
        return cls(type(model).__name__, **given)

    def scaling(self, spread: RunningSpread) -> Scaling:
        """From the user's features to those on whose weights a penalty acts."""
        scaling = spread.scaling(center=self.fit_intercept, scale=self.standardize)
        return replace(scaling, factor=scaling.factor * self.acting)


class Penalty(Protocol):
    """A price on the weights. It knows how to choose its strength, and how to reach the minimum."""

    def minimise(self, engine: "LinearEngine", data: TrainingSet) -> LinearFit: ...


@dataclass(frozen=True)
class LinearEngine:
    """Minimises loss(link(XW + b)) + terms + penalty(W), and tunes each weight that is "auto"."""

    settings: Settings
    penalty: Penalty
    link: Link = field(default_factory=Softmax)
    loss: DataLoss = KL
    terms: Sequence[Term] = ()
    kernel: Kernel | None = None
    """Puts each row's likeness to some landmarks in the place of X."""
    choices: Choices | None = None
    """For a softmax: leaves out the labels not on offer, and adds effects that labels share."""

    def fit(self, data: TrainingSet) -> LinearModel:
        return self.link.finish(self.penalty.minimise(self, data), data)

    def fit_held_out(self, data: TrainingSet) -> tuple[LinearModel, Array]:
        """The model, and the shares that tuning predicted for the rows that it held out."""
        fit = self.penalty.minimise(self, data)
        model = self.link.finish(fit, data)
        assert fit.tuning.scores is not None, "there were too few rows to hold any out"
        return model, model.link.shares(fit.tuning.scores)
