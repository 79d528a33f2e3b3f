from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import get_config
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from ldlkit._support.names import canonical, listing
from ldlkit._support.state import storable
from ldlkit._support.types import Array, Data, Matrix
from ldlkit.encoders.encoder import EncoderNames
from ldlkit.tables.as_trained import known_rows, read_as_trained, warn_if_unlike_training
from ldlkit.tables.columns import Column, Feature, kind_named, kind_of
from ldlkit.tables.columns.per_label import as_shares
from ldlkit.tables.spelling import Spelling
from ldlkit.tables.table import Table, Tables
from ldlkit.tables.text_pairs import TextPair
from ldlkit.training.inputs import is_class_labels
from ldlkit.training.roles import RoleColumns, Roles, Span
from ldlkit.training.target import Target

MAX_DENSE_FLAGS = 200


@storable(
    "table-preparation",
    columns="columns_",
    pairs="pairs_",
    decimal_mark="decimal_",
    day_first="day_first_",
)
class TablePreparation(TransformerMixin, BaseEstimator):
    """Turns a data frame of numbers, categories, dates, text and blanks into a numeric matrix.

    Columns are matched by name, in any order and letter case; other columns are ignored. Put it
    before a model in a Pipeline, so that it is learned inside each training fold. With over 200
    levels the matrix is sparse, unless `set_output` asks for a data frame.

    Parameters
    ----------
    kinds
        By name, the kind of any column that should not be guessed, such as "category".
    decimal, day_first
        How 1,234 and 01/02/2024 are read, here and in new rows, where the cells leave it open.
    roles
        The columns that say which labels are on offer, and the like. `read_dataset` sets them.
    encoder
        A pretrained model for text or images, by Hugging Face name or folder; or a list of both.

    Notes
    -----
    It keeps every row and uses every column, identifiers too. A `Dataset` that was read from a
    table has, as `preparation`, one that knows how the file was read.

    Examples
    --------
    >>> table = pd.DataFrame({"age": [30, None, 50], "town": ["Ely", "ELY ", "Rye"]})
    >>> TablePreparation().fit(table).get_feature_names_out().tolist()
    ['age', 'age is blank', 'town = ELY']
    """

    columns_: list[Column]
    pairs_: Sequence[TextPair] = ()
    decimal_: str | None = None
    day_first_: bool | None = None

    def __init__(
        self,
        kinds: Mapping[str, str] | None = None,
        decimal: str | None = None,
        day_first: bool | None = None,
        roles: RoleColumns | None = None,
        encoder: EncoderNames = None,
    ) -> None:
        self.kinds = kinds
        self.decimal = decimal
        self.day_first = day_first
        self.roles = roles
        self.encoder = encoder

    def fit(self, X: Data, y: Any = None) -> Self:
        table = Table.of_frame(X)
        table.spelling = Spelling(self.decimal, self.day_first)
        given = {table.find(name): k for name, k in (self.kinds or {}).items() if name in table}
        shares, cells, self.columns_ = _shares_in(y, len(table.frame)), {}, []
        # In order of name, so that the order of a file's columns changes nothing.
        for name in sorted(table.frame.columns, key=lambda name: (canonical(name), name)):
            kind = kind_named(given[name]) if name in given else kind_of(table[name])
            cells[name] = kind.read(table[name], table)
            self.columns_.append(kind.learn(cells[name], shares).with_encoder(self.encoder))
        self.pairs_ = TextPair.among(self.columns_, cells)
        spelling = Spelling.agreed(table.shown).completed_by(table.spelling)
        self.decimal_, self.day_first_ = spelling.decimal, spelling.day_first
        return self

    def fit_transform(self, X: Data, y: Any = None) -> Matrix:
        with known_rows():
            return self.fit(X, y).transform(X)

    def transform(self, X: Data) -> Matrix:
        check_is_fitted(self)
        table = Table.of_frame(X)
        if missing := [column.name for column in self.columns_ if column.name not in table]:
            raise ValueError(f"The table lacks columns that the model needs: {listing(missing)}.")
        cells = read_as_trained(Tables([table]), self.columns_, self.spelling())
        warn_if_unlike_training(cells, self.columns_)
        if self.roles:
            cells |= as_shares(cells, self.roles.previous.values())
        blocks = [_encoded(column, cells[column.name]) for column in self.columns_]
        blocks += [pair.encode(cells) for pair in self.pairs_]
        n_sparse = sum(block.shape[1] for block in blocks if sparse.issparse(block))
        if n_sparse > MAX_DENSE_FLAGS and not self._gives_frames():
            return sparse.hstack([sparse.csr_array(block) for block in blocks], format="csr")
        return _dense(blocks)

    def _gives_frames(self) -> bool:
        """scikit-learn puts no sparse matrix in a frame, and has no public way to ask this."""
        own = getattr(self, "_sklearn_output_config", {})
        return own.get("transform", get_config()["transform_output"]) != "default"

    def spelling(self) -> Spelling:
        """What training showed, which settles 1,234 and 01/02/2024 where new rows do not."""
        return Spelling(self.decimal_, self.day_first_)

    def parts(self) -> list[Column | TextPair]:
        """All that makes features, in their order."""
        return [*self.columns_, *self.pairs_]

    def features(self) -> list[Feature]:
        return [feature for part in self.parts() for feature in part.features()]

    def spans(self) -> dict[str, Span]:
        """Where each part's features stand."""
        ends = np.cumsum([0] + [len(part.features()) for part in self.parts()]).tolist()
        return {part.name: span for part, span in zip(self.parts(), pairwise(ends), strict=True)}

    def roles_for(self, labels: Array) -> Roles:
        return replace((self.roles or RoleColumns()).at(self.spans(), labels), blocks=self.blocks())

    def blocks(self) -> dict[str, Span]:
        """Where the features stand that share a scale."""
        runs = groupby((part.name, each.block) for part in self.parts() for each in part.features())
        blocks, stop = {}, 0
        for (name, block), features in runs:
            start, stop = stop, stop + len(list(features))
            if block:
                blocks[f"{name} ({block})"] = start, stop
        return blocks

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        return np.array([feature.name for feature in self.features()], dtype=object)


def _encoded(column: Column, cells: pd.Series) -> Matrix:
    if np.isnan((block := column.encode(cells)).sum()):
        raise ValueError(f"{type(column).__name__} encodes a cell of {column.name!r} as NaN.")
    return block


def _dense(blocks: list[Matrix]) -> Array:
    ends = np.cumsum([block.shape[1] for block in blocks])
    matrix = np.zeros((blocks[0].shape[0], ends[-1]), order="F")
    for block, place in zip(blocks, np.hsplit(matrix, ends[:-1]), strict=True):
        if sparse.issparse(block):
            entries = block.tocoo()
            place[entries.coords] = entries.data
        else:
            place[:] = block
    return matrix


def _shares_in(y: Data, n_rows: int) -> Array | None:
    """Distributions or classes as shares. What is neither is for the estimator to judge."""
    try:
        target = Target.of_classes(y) if is_class_labels(y) else Target.of_any(y, allow_gaps=True)
    except (ValueError, TypeError):
        return None
    shares = np.where(np.isnan(target.shares), target.mean, target.shares)
    return shares if len(shares) == n_rows else None
