from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from ldlkit._support.names import counted, option
from ldlkit._support.types import Array
from ldlkit.encoders.encoder import Encoder, EncoderNames, choose_encoder
from ldlkit.encoders.images import first_fault, locate
from ldlkit.tables.cells.paths import are_image_paths
from ldlkit.tables.cells.text import Distinct, as_text, refuse_cell
from ldlkit.tables.columns.base import Column, Feature, column_kind, embedding_features
from ldlkit.tables.columns.category import CategoryColumn
from ldlkit.tables.remarks import Remark, on_blanks
from ldlkit.tables.table import Table


@column_kind("image", has_blanks="has_blanks", encoder="encoder")
@dataclass(frozen=True)
class ImageColumn(Column):
    """Paths of images, each of which becomes a pretrained encoder's vector."""

    precedence: ClassVar[int] = 60
    needs_text: ClassVar[bool] = True
    is_content: ClassVar[bool] = True

    has_blanks: bool
    encoder: Encoder | None = None

    @classmethod
    def recognises(cls, cells: pd.Series) -> bool:
        """A few images that recur serve as categories, which needs no download."""
        return are_image_paths(cells) and bool(CategoryColumn.reason_to_leave_out(cells))

    @classmethod
    def reason_to_leave_out(cls, cells: pd.Series) -> str:
        return f"paths of images, which {option('image', cells.name)} would read"

    @classmethod
    def read(cls, cells: pd.Series, table: Table) -> pd.Series:
        """Absolute paths, so that they no longer need their table. A blank is empty."""
        values = Distinct.of(as_text(cells))
        paths = [locate(cell, table.folder) for cell in values.spellings.where(values.present, "")]
        if fault := first_fault(paths):
            place, problem = fault
            refuse_cell(cells, int(np.argmax(values.codes == place)), problem)
        return pd.Series(np.array(paths, object)[values.codes], cells.index, name=cells.name)

    @classmethod
    def training_notes(cls, cells: pd.Series, *, guessed: bool) -> list[str]:
        n_blank = int((cells == "").sum())
        note = f"Column {cells.name!r} names no image in {counted(n_blank, 'row')}."
        return [note] if n_blank else []

    @classmethod
    def learn(cls, cells: pd.Series, shares: Array | None) -> Self:
        return cls(str(cells.name), bool((cells == "").any()))

    def with_encoder(self, names: EncoderNames) -> Self:
        return replace(self, encoder=choose_encoder(names, "image"))

    def remarks(self, cells: pd.Series) -> list[Remark]:
        return on_blanks(self.name, (cells == "").to_numpy(), in_training=self.has_blanks)

    def features(self) -> list[Feature]:
        assert self.encoder
        return embedding_features(self.name, self.encoder.width)

    def encode(self, cells: pd.Series) -> Array:
        assert self.encoder
        return self.encoder.encode_images(cells)
