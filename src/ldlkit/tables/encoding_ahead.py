import hashlib
from pathlib import Path

from ldlkit.datasets import Dataset
from ldlkit.encoders import choose_encoder
from ldlkit.encoders.cache import file_digest
from ldlkit.tables.columns.text import texts_in
from ldlkit.tables.preparation import TablePreparation


def encode_ahead(data: Dataset) -> str:
    """Fill the encoders' cache on all cores, so that no fold is charged for it.

    Gives a digest of what the table only names: the encoders' weights, and the images.
    """
    digest, preparation = hashlib.sha256(), data.preparation
    if not isinstance(preparation, TablePreparation):
        return digest.hexdigest()
    for name, kind in (preparation.kinds or {}).items():
        if kind == "text" and (encoder := choose_encoder(preparation.encoder, "text")):
            encoder.encode_texts(texts_in(data.X[name]))
            digest.update(encoder.digest.encode())
        elif kind == "image" and (encoder := choose_encoder(preparation.encoder, "image")):
            encoder.encode_images(paths := data.X[name])
            digest.update(encoder.digest.encode())
            digest.update(b"".join(file_digest(Path(path)) for path in paths if path))
    return digest.hexdigest()
