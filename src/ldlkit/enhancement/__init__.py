"""Label enhancement: from rows of yes/no labels to distributions over the same labels."""

from ldlkit._support.modules import import_all
from ldlkit.enhancement.base import Enhancer
from ldlkit.enhancement.by_name import enhance
from ldlkit.enhancement.graph_methods import GLLE, LP, ML
from ldlkit.enhancement.logical import binarize
from ldlkit.enhancement.prototype_methods import FCM, KM
from ldlkit.enhancement.recovery import evaluate_recovery
from ldlkit.enhancement.table import enhance_table
from ldlkit.enhancement.trivial import Rescale, Soften
from ldlkit.estimators.registry import registered

import_all(__name__)
ENHANCERS = registered(Enhancer)
"""The methods, by the names that `ldlkit enhance --method` takes."""

__all__ = [
    "ENHANCERS",
    "FCM",
    "GLLE",
    "KM",
    "LP",
    "ML",
    "Enhancer",
    "Rescale",
    "Soften",
    "binarize",
    "enhance",
    "enhance_table",
    "evaluate_recovery",
]
