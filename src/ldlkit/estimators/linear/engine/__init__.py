"""The linear engine and its parts: a link, a loss, further terms and a penalty."""

from ldlkit.estimators.linear.engine.choices import Choices
from ldlkit.estimators.linear.engine.engine import LinearEngine, Settings
from ldlkit.estimators.linear.engine.links import Cumulative, Floored, Link, Softmax, UnitSum
from ldlkit.estimators.linear.engine.losses import CUMULATIVE_KL, KL, SQUARED_ERROR, DataLoss, Term
from ldlkit.estimators.linear.engine.model import LinearFit, LinearModel
from ldlkit.estimators.linear.engine.ridge import Ridge, RidgePath
from ldlkit.estimators.linear.engine.solvers import Solver, Task
from ldlkit.estimators.linear.engine.sparse import Sparse
from ldlkit.estimators.linear.engine.sparse_softmax import SparseSoftmax

__all__ = [
    "CUMULATIVE_KL",
    "KL",
    "SQUARED_ERROR",
    "Choices",
    "Cumulative",
    "DataLoss",
    "Floored",
    "LinearEngine",
    "LinearFit",
    "LinearModel",
    "Link",
    "Ridge",
    "RidgePath",
    "Settings",
    "Softmax",
    "Solver",
    "Sparse",
    "SparseSoftmax",
    "Task",
    "Term",
    "UnitSum",
]
