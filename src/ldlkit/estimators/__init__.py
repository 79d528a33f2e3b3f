"""Thin scikit-learn shells over objectives and solvers. A method exported here works everywhere."""

from ldlkit.estimators.auto import AutoLDL
from ldlkit.estimators.baselines import (
    AABP,
    AAKNN,
    CPNN,
    EDLLRL,
    LDL4C,
    LDLF,
    LDLSCL,
    LDLSVR,
    LLSFLDL,
    PTSVM,
    SABFGS,
    SAIIS,
    SVM,
    SVR,
    PTBayes,
)
from ldlkit.estimators.constant import MajorityLabel, MeanDistribution
from ldlkit.estimators.kernel import KernelRidgeLDL, KernelSoftmax
from ldlkit.estimators.ldlm import LDLM, SVRM, SVRRho
from ldlkit.estimators.ldlsf import LDLSF
from ldlkit.estimators.scoring import predict_distribution, scorer
from ldlkit.estimators.trees import DistributionBoosting, DistributionForest
from ldlkit.estimators.uncertainty import calibrate, predict_intervals, predict_sets

__all__ = [
    "AABP",
    "AAKNN",
    "CPNN",
    "EDLLRL",
    "LDL4C",
    "LDLF",
    "LDLM",
    "LDLSCL",
    "LDLSF",
    "LDLSVR",
    "LLSFLDL",
    "PTSVM",
    "SABFGS",
    "SAIIS",
    "SVM",
    "SVR",
    "SVRM",
    "AutoLDL",
    "DistributionBoosting",
    "DistributionForest",
    "KernelRidgeLDL",
    "KernelSoftmax",
    "MajorityLabel",
    "MeanDistribution",
    "PTBayes",
    "SVRRho",
    "calibrate",
    "predict_distribution",
    "predict_intervals",
    "predict_sets",
    "scorer",
]
