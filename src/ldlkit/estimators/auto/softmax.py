from dataclasses import dataclass, replace

from ldlkit._support.state import storable
from ldlkit._support.types import Array
from ldlkit.estimators.base import DistributionLearner, TrainingSet
from ldlkit.estimators.linear.engine import LinearEngine, Ridge, Settings
from ldlkit.estimators.tuning.held_out import HeldOut
from ldlkit.optim.features.views import rare_features
from ldlkit.training.scaling import RunningSpread, Scaling

_AS_AN_EVEN_FLAG = 2


@storable("blended-softmax")
class BlendedSoftmax(DistributionLearner):
    """The linear member of `AutoLDL`: a softmax model under a tuned ridge penalty.

    A feature that is mostly zero is not standardised, which would free rare levels and words
    from the penalty.
    """

    def _engine(self, data: TrainingSet) -> LinearEngine:
        rare, factors = rare_features(data.X, data.weights, data.spread)
        settings = _RareKept("AutoLDL", rare=rare, factors=_AS_AN_EVEN_FLAG * factors)
        return LinearEngine(settings, Ridge(folds=HeldOut))


@dataclass(frozen=True, kw_only=True)
class _RareKept(Settings):
    rare: Array
    factors: Array

    def scaling(self, spread: RunningSpread) -> Scaling:
        scaling = super().scaling(spread)
        factor = scaling.factor.copy()
        factor[self.rare] = self.factors
        return replace(scaling, factor=factor)
