"""Thin scikit-learn shells over objectives and solvers. A method exported here works everywhere."""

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
from ldlkit.estimators.ldlm import LDLM, SVRM, SVRRho
from ldlkit.estimators.ldlsf import LDLSF
from ldlkit.estimators.scoring import predict_distribution, scorer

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
    "MajorityLabel",
    "MeanDistribution",
    "PTBayes",
    "SVRRho",
    "predict_distribution",
    "scorer",
]
