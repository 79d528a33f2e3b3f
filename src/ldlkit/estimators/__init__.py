"""The models, by family. Each is a scikit-learn estimator."""

from ldlkit._support.modules import import_all
from ldlkit.estimators.auto.auto import AutoLDL
from ldlkit.estimators.base import Learner
from ldlkit.estimators.bayes import PTBayes
from ldlkit.estimators.constant import MajorityLabel, MeanDistribution
from ldlkit.estimators.kernel.ridge import KernelRidgeLDL
from ldlkit.estimators.kernel.softmax import KernelSoftmax
from ldlkit.estimators.linear.classical.models import Dirichlet, Logit, OrderedLogit
from ldlkit.estimators.linear.correlations import LDLLC, LDLLDM
from ldlkit.estimators.linear.incomplete import IncomLDL, WInLDL
from ldlkit.estimators.linear.ldlsf import LDLSF
from ldlkit.estimators.linear.llsf import LLSFLDL
from ldlkit.estimators.linear.local_correlations import EDLLRL, LDLSCL
from ldlkit.estimators.linear.low_rank import LDLLCLR
from ldlkit.estimators.linear.maximum_entropy import SABFGS, SAIIS
from ldlkit.estimators.linear.ranking import LDLDPA, LDLLRR
from ldlkit.estimators.margin.ldlm import LDLM
from ldlkit.estimators.margin.multilabel import MultiLabelLDLM
from ldlkit.estimators.margin.one_vs_one import PTSVM, SVM
from ldlkit.estimators.margin.regression import LDLSVR, SVR
from ldlkit.estimators.margin.softmax_classifiers import LDL4C, LDLHR
from ldlkit.estimators.margin.special_cases import SVRM, SVRRho
from ldlkit.estimators.neighbours.nearest import AAKNN
from ldlkit.estimators.neighbours.residual import RKNNLDL
from ldlkit.estimators.networks.back_propagation import AABP, DeltaLDL
from ldlkit.estimators.networks.conditional import BCPNN, CPNN
from ldlkit.estimators.networks.differences import DuoLDL
from ldlkit.estimators.networks.ensemble import DistributionNetwork
from ldlkit.estimators.networks.soft_forest import LDLF
from ldlkit.estimators.registry import registered
from ldlkit.estimators.scoring import predict_distribution, scorer
from ldlkit.estimators.trees.boosting import DistributionBoosting
from ldlkit.estimators.trees.forest import DistributionForest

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
    "Dirichlet",
    "DistributionBoosting",
    "DistributionForest",
    "DistributionNetwork",
    "DuoLDL",
    "IncomLDL",
    "KernelRidgeLDL",
    "KernelSoftmax",
    "Logit",
    "MajorityLabel",
    "MeanDistribution",
    "MultiLabelLDLM",
    "OrderedLogit",
    "PTBayes",
    "SVRRho",
    "WInLDL",
    "predict_distribution",
    "scorer",
]

# The list above is for type checkers and the API reference. A new file works without it.
import_all(__name__)
globals().update(_found := {kind.__name__: kind for kind in registered(Learner).values()})
__all__ += sorted(_found.keys() - set(__all__))
