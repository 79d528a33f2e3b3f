from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from ldlkit._support.names import canonical, listing
from ldlkit._support.state import storable
from ldlkit._support.types import Array, Data, Matrix
from ldlkit.tables.as_trained import read_as_trained
from ldlkit.tables.cells.kinds import kind_of
from ldlkit.tables.encoders import ENCODERS, Encoder
from ldlkit.tables.formats import ReadOptions, read_table
from ldlkit.tables.spelling import Spelling
from ldlkit.tables.table import Tables

MAX_DENSE_FLAGS = 200


@storable("table-preparation", columns="encoders_", decimal_mark="decimal_", day_first="day_first_")
class TablePreparation(TransformerMixin, BaseEstimator):
    """Turns a data frame of numbers, categories, dates and gaps into a numeric matrix.

    Columns are matched by name, in any order and letter case; other columns are ignored. Put it
    before a model in a Pipeline, so that it is learned inside each training fold.

    >>> table = pd.DataFrame({"age": [30, None, 50], "town": ["Ely", "ELY ", "Rye"]})
    >>> TablePreparation().fit(table).get_feature_names_out().tolist()
    ['age', 'age is blank', 'town = ELY']
    """

    encoders_: list[Encoder]
    # What training showed, which settles 1,234 and 01/02/2024 where a new table does not.
    decimal_: str | None = None
    day_first_: bool | None = None

    def fit(self, X: Data, y: Any = None) -> Self:
        table = read_table(pd.DataFrame(X), ReadOptions(), ())
        # In order of name, so that the order of a file's columns changes nothing.
        names = sorted(table.frame.columns, key=lambda name: (canonical(name), name))
        self.encoders_ = []
        for name in names:
            kind = kind_of(cells := table[name])
            self.encoders_.append(ENCODERS[kind].learn(name, table.read_as(cells, kind)))
        attrs = getattr(X, "attrs", {})  # where read_dataset puts what its file showed
        of_file = Spelling(attrs.get("decimal"), attrs.get("day_first"))
        spelling = Spelling.agreed(table.shown).completed_by(of_file)
        self.decimal_, self.day_first_ = spelling.decimal, spelling.day_first
        return self

    def transform(self, X: Data) -> Matrix:
        check_is_fitted(self)
        table = read_table(pd.DataFrame(X), ReadOptions(), ())
        if missing := [each.column for each in self.encoders_ if each.column not in table]:
            raise ValueError(f"The table lacks columns that the model needs: {listing(missing)}.")
        columns = read_as_trained(Tables([table]), self.encoders_, self.spelling())
        widths = np.array([len(encoder.features()) for encoder in self.encoders_])
        if widths[[each.kind == "category" for each in self.encoders_]].sum() > MAX_DENSE_FLAGS:
            parts = (encoder.encode(columns[encoder.column]) for encoder in self.encoders_)
            return sparse.hstack([sparse.csr_array(part) for part in parts], format="csr")
        matrix = np.zeros((len(table.frame), widths.sum()), order="F")
        places = np.hsplit(matrix, widths.cumsum()[:-1])
        for encoder, place in zip(self.encoders_, places, strict=True):
            encoder.encode_into(place, columns[encoder.column])
        return matrix

    def spelling(self) -> Spelling:
        return Spelling(self.decimal_, self.day_first_)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        names = [name for encoder in self.encoders_ for name, _ in encoder.features()]
        return np.array(names, dtype=object)
