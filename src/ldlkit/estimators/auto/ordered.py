from ldlkit._support.state import storable
from ldlkit._support.types import Array
from ldlkit.estimators.auto.softmax import keeping_rare_features
from ldlkit.estimators.base import DistributionLearner, TrainingSet
from ldlkit.estimators.linear.engine import CUMULATIVE_KL, Cumulative, LinearEngine, Ridge
from ldlkit.estimators.tuning.held_out import HeldOut


@storable("blended-ordered")
class BlendedOrdered(DistributionLearner):
    """The member of `AutoLDL` for a scale: an ordered logit under a tuned ridge penalty."""

    uses_label_order = True

    def can_stream(self) -> bool:
        return True

    def _engine(self, data: TrainingSet) -> LinearEngine:
        penalty = Ridge(folds=_Lenient)
        return LinearEngine(keeping_rare_features(data), penalty, Cumulative(), CUMULATIVE_KL)


class _Lenient(HeldOut):
    """One weight for each feature costs little, and the blend has its own guard against luck."""

    def is_clearly_lower(self, losses: Array, rival: Array) -> bool:
        return self.lead(losses, rival) > 0
