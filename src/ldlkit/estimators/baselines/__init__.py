"""The methods that papers in the field compare against."""

from ldlkit.estimators.baselines.bayes import PTBayes
from ldlkit.estimators.baselines.forest import LDLF
from ldlkit.estimators.baselines.ldl4c import LDL4C
from ldlkit.estimators.baselines.llsf import LLSFLDL
from ldlkit.estimators.baselines.local_correlations import EDLLRL, LDLSCL
from ldlkit.estimators.baselines.maximum_entropy import SABFGS, SAIIS
from ldlkit.estimators.baselines.neighbours import AAKNN
from ldlkit.estimators.baselines.networks import AABP, CPNN
from ldlkit.estimators.baselines.one_vs_one import PTSVM, SVM
from ldlkit.estimators.baselines.regression import LDLSVR, SVR

__all__ = [
    "AABP",
    "AAKNN",
    "CPNN",
    "EDLLRL",
    "LDL4C",
    "LDLF",
    "LDLSCL",
    "LDLSVR",
    "LLSFLDL",
    "PTSVM",
    "SABFGS",
    "SAIIS",
    "SVM",
    "SVR",
    "PTBayes",
]
