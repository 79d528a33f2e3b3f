from dataclasses import dataclass, replace

from ldlkit._support.state import storable
from ldlkit._support.types import Array
from ldlkit.estimators.base import DistributionLearner, TrainingSet
from ldlkit.estimators.linear.engine import Choices, LinearEngine, Ridge, Settings
from ldlkit.estimators.tuning.held_out import HeldOut
from ldlkit.optim.features.views import rare_features
from ldlkit.training.scaling import RunningSpread, Scaling

_AS_AN_EVEN_FLAG = 2
_OFFSETS = 0.001, 0.15, 8.0
"""The previous result may act as a ratio, as a difference, or as anything between."""


@storable("blended-softmax")
class BlendedSoftmax(DistributionLearner):
    """The linear member of `AutoLDL`: a softmax model under a tuned ridge penalty.

    It learns among the labels on offer, and its `_distribution` is that if all of them were.
    A per-label feature has a shared effect, which the penalty spares, beside its columns' own.
    """

    takes_offers = True

    def can_stream(self) -> bool:
        return True

    def _engine(self, data: TrainingSet) -> LinearEngine:
        choices = Choices.of(data.roles, _OFFSETS)
        return LinearEngine(keeping_rare_features(data), Ridge(folds=HeldOut), choices=choices)


def keeping_rare_features(data: TrainingSet) -> Settings:
    """To standardise what is mostly zero would free rare levels and words from the penalty."""
    rare, factors = rare_features(data.X, data.weights, data.spread)
    return _RareKept("AutoLDL", rare=rare, factors=_AS_AN_EVEN_FLAG * factors)


@dataclass(frozen=True, kw_only=True)
class _RareKept(Settings):
    rare: Array
    factors: Array

    def scaling(self, spread: RunningSpread) -> Scaling:
        scaling = super().scaling(spread)
        factor = scaling.factor.copy()
        factor[self.rare] = self.factors
        return replace(scaling, factor=factor)
