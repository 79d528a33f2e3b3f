"""Published extensions of the baselines, beyond those that the two papers compare with."""

from ldlkit.estimators.extensions.correlations import LDLLC, LDLLCLR, LDLLDM
from ldlkit.estimators.extensions.networks import BCPNN, DeltaLDL, DuoLDL
from ldlkit.estimators.extensions.ranking import LDLDPA, LDLHR, LDLLRR
from ldlkit.estimators.extensions.residual_neighbours import RKNNLDL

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
