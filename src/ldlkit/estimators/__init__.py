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
from ldlkit.estimators.incomplete import IncomLDL, WInLDL
from ldlkit.estimators.kernel import KernelRidgeLDL, KernelSoftmax
from ldlkit.estimators.later import (
    BCPNN,
    LDLDPA,
    LDLHR,
    LDLLC,
    LDLLCLR,
    LDLLDM,
    LDLLRR,
    RKNNLDL,
    DeltaLDL,
    DuoLDL,
)
from ldlkit.estimators.ldlm import LDLM, SVRM, SVRRho
from ldlkit.estimators.ldlsf import LDLSF
from ldlkit.estimators.scoring import predict_distribution, scorer
from ldlkit.estimators.trees import DistributionBoosting, DistributionForest

__all__ = [
    "AABP",
    "AAKNN",
    "BCPNN",
    "CPNN",
    "EDLLRL",
    "LDL4C",
    "LDLDPA",
    "LDLF",
    "LDLHR",
    "LDLLC",
    "LDLLCLR",
    "LDLLDM",
    "LDLLRR",
    "LDLM",
    "LDLSCL",
    "LDLSF",
    "LDLSVR",
    "LLSFLDL",
    "PTSVM",
    "RKNNLDL",
    "SABFGS",
    "SAIIS",
    "SVM",
    "SVR",
    "SVRM",
    "AutoLDL",
    "DeltaLDL",
    "DistributionBoosting",
    "DistributionForest",
    "DuoLDL",
    "IncomLDL",
    "KernelRidgeLDL",
    "KernelSoftmax",
    "MajorityLabel",
    "MeanDistribution",
    "PTBayes",
    "SVRRho",
    "WInLDL",
    "predict_distribution",
    "scorer",
]
