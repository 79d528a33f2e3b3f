import hashlib
from pathlib import Path

import pandas as pd

from ldlkit.datasets import Dataset
from ldlkit.encoders import choose_encoder
from ldlkit.encoders.cache import file_digest
from ldlkit.tables.columns import Column
from ldlkit.tables.columns.image import ImageColumn
from ldlkit.tables.columns.text import TextColumn, texts_in
from ldlkit.tables.preparation import TablePreparation
from ldlkit.tables.table import Table


def encode_ahead(data: Dataset) -> str:
    """Fill the encoders' cache on all cores, so that no fold is charged for it.

    Gives a digest of what the table only names: the encoders' weights, and the images.
    """
    digest, preparation = hashlib.sha256(), data.preparation
    if isinstance(preparation, TablePreparation):
        for name, kind in (preparation.kinds or {}).items():
            if kind == "text" and (encoder := choose_encoder(preparation.encoder, "text")):
                encoder.encode_texts(texts_in(_cells(data, name, TextColumn)))
                digest.update(encoder.digest.encode())
            elif kind == "image" and (encoder := choose_encoder(preparation.encoder, "image")):
                encoder.encode_images(paths := _cells(data, name, ImageColumn))
                digest.update(encoder.digest.encode())
                digest.update(b"".join(file_digest(Path(path)) for path in paths if path))
    return digest.hexdigest()


def _cells(data: Dataset, name: str, kind: type[Column]) -> pd.Series:
    table = Table.of_frame(data.X)
    return kind.read(table[name], table)
