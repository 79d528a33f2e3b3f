"""Thin scikit-learn shells over objectives and solvers. A method exported here works everywhere."""

from ldlkit.estimators.baselines import SABFGS
from ldlkit.estimators.constant import MajorityLabel, MeanDistribution
from ldlkit.estimators.ldlm import LDLM, SVRM, SVRRho
from ldlkit.estimators.ldlsf import LDLSF
from ldlkit.estimators.scoring import predict_distribution, scorer

__all__ = [
    "LDLM",
    "LDLSF",
    "SABFGS",
    "SVRM",
    "MajorityLabel",
    "MeanDistribution",
    "SVRRho",
    "predict_distribution",
    "scorer",
]
