from ldlkit.estimators.trees.boosting import DistributionBoosting
from ldlkit.estimators.trees.forest import DistributionForest

__all__ = ["DistributionBoosting", "DistributionForest"]
