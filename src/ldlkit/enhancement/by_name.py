"""Enhancing in one call, with a method or its name."""

import pandas as pd
from sklearn.base import clone

from ldlkit._support.types import Data
from ldlkit.enhancement.base import Enhancer
from ldlkit.estimators.registry import create
from ldlkit.tables import TablePreparation


def as_enhancer(method: str | Enhancer) -> Enhancer:
    return create(method, Enhancer) if isinstance(method, str) else clone(method)


def enhance(X: Data, L: Data, method: str | Enhancer = "lp") -> Data:
    """Distributions for the rows of X, from their yes/no labels L.

    A data frame X may hold categories, dates and gaps.
    """
    features = TablePreparation().fit_transform(X) if isinstance(X, pd.DataFrame) else X
    return as_enhancer(method).fit_transform(features, L)
