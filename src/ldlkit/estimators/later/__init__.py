"""The methods that followed the classic baselines, and that new papers must meet."""

from ldlkit.estimators.later.correlations import LDLLC, LDLLCLR, LDLLDM
from ldlkit.estimators.later.networks import BCPNN, DeltaLDL, DuoLDL
from ldlkit.estimators.later.ranking import LDLDPA, LDLHR, LDLLRR
from ldlkit.estimators.later.residual_neighbours import RKNNLDL

__all__ = [
    "BCPNN",
    "LDLDPA",
    "LDLHR",
    "LDLLC",
    "LDLLCLR",
    "LDLLDM",
    "LDLLRR",
    "RKNNLDL",
    "DeltaLDL",
    "DuoLDL",
]
