"""The methods by the names that commands use."""

from typing import Any

import pandas as pd
from sklearn.base import clone

from ldlkit._support.types import Data
from ldlkit.enhancement.base import Enhancer
from ldlkit.enhancement.graph_methods import GLLE, LP, ML
from ldlkit.enhancement.prototype_methods import FCM, KM
from ldlkit.enhancement.trivial import Rescale, Soften
from ldlkit.estimators.registry import create_from
from ldlkit.tables import TablePreparation

ENHANCERS: dict[str, type[Enhancer]] = {
    kind.method.name: kind for kind in (FCM, GLLE, KM, LP, ML, Rescale, Soften)
}


def create(name: str, **parameters: Any) -> Enhancer:
    return create_from(ENHANCERS, "method", name, parameters)


def as_enhancer(method: str | Enhancer) -> Enhancer:
    return create(method) if isinstance(method, str) else clone(method)


def enhance(X: Data, L: Data, method: str | Enhancer = "lp") -> Data:
    """Distributions for the rows of X, from their yes/no labels L.

    A data frame X may hold categories, dates and gaps.
    """
    features = TablePreparation().fit_transform(X) if isinstance(X, pd.DataFrame) else X
    return as_enhancer(method).fit_transform(features, L)
