from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from ldlkit._support.names import canonical, listing
from ldlkit._support.types import Array, Data, Matrix
from ldlkit.tables.cells.kinds import kind_of
from ldlkit.tables.encoders import ENCODERS, Encoder
from ldlkit.tables.formats import ReadOptions, read_table

_MAX_DENSE_FLAGS = 200


class TablePreparation(TransformerMixin, BaseEstimator):
    """Turns a data frame of numbers, categories, dates and gaps into a numeric matrix.

    Columns are matched by name, in any order and letter case; other columns are ignored. Put it
    before a model in a Pipeline, so that it is learned inside each training fold.

    >>> table = pd.DataFrame({"age": [30, None, 50], "town": ["Ely", "ELY ", "Rye"]})
    >>> TablePreparation().fit(table).get_feature_names_out().tolist()
    ['age', 'age is blank', 'town = ELY']
    """

    encoders_: list[Encoder]

    def fit(self, X: Data, y: Any = None) -> Self:
        table = read_table(pd.DataFrame(X), ReadOptions(), ())
        # In order of name, so that the order of a file's columns changes nothing.
        names = sorted(table.frame.columns, key=lambda name: (canonical(name), name))
        self.encoders_ = [ENCODERS[kind_of(table[name])].learn(name, table[name]) for name in names]
        return self

    def transform(self, X: Data) -> Matrix:
        check_is_fitted(self)
        table = read_table(pd.DataFrame(X), ReadOptions(), ())
        if missing := [each.column for each in self.encoders_ if each.column not in table]:
            raise ValueError(f"The table lacks columns that the model needs: {listing(missing)}.")
        parts = [encoder.encode(table[encoder.column]) for encoder in self.encoders_]
        if sum(part.shape[1] for part in parts if sparse.issparse(part)) > _MAX_DENSE_FLAGS:
            return sparse.hstack([sparse.csr_array(part) for part in parts], format="csr")
        dense = [part.toarray(order="F") if sparse.issparse(part) else part for part in parts]
        return np.concatenate([part.T for part in dense]).T

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        names = [name for encoder in self.encoders_ for name, _ in encoder.features()]
        return np.array(names, dtype=object)
