"""The encoders as scikit-learn transformers."""

import os
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ldlkit._support.files import PathLike
from ldlkit._support.state import storable
from ldlkit._support.types import Array, Data
from ldlkit.encoders.encoder import DEFAULT_IMAGE_ENCODER, Encoder
from ldlkit.encoders.files import Medium, ModelFiles
from ldlkit.encoders.images import first_fault, locate


class _Embedder(TransformerMixin, BaseEstimator):
    encoder: PathLike
    _medium: Medium

    def fit(self, X: Data = None, y: Any = None) -> Self:
        """Find the encoder and note its revision. Nothing is learned from the rows."""
        files = ModelFiles.named(os.fspath(self.encoder))
        if files.medium != self._medium:
            raise ValueError(f"{files.name} is no {self._medium} encoder.")
        self.encoder_ = Encoder.of(files)
        return self

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        check_is_fitted(self)
        return np.array([f"embedding {i}" for i in range(self.encoder_.width)], dtype=object)

    def _cells(self, X: Data) -> pd.Series:
        check_is_fitted(self)
        if isinstance(X, str | os.PathLike) or (frame := pd.DataFrame(X)).shape[1] != 1:
            raise ValueError(f"{type(self).__name__} takes one column, or a list of cells.")
        cells = frame.iloc[:, 0].astype(object)
        return cells.where(cells.notna(), "").map(str).str.strip()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = []
        return tags


@storable("text-embedder", encoder="encoder_")
class TextEmbedder(_Embedder):
    """Turns a list or column of texts into vectors of unit length. A blank gives zeros.

    Each text is encoded once and cached on disk, so folds and later runs cost nearly nothing.
    It needs the `encoders` extra.

    Parameters
    ----------
    encoder : str or path
        A model's name on Hugging Face, or its folder.

    Notes
    -----
    A sentence model keeps its own pooling, length limit and default prompt; a plain one, such as
    BERT, is averaged over its tokens. A text beyond the limit is cut, with a warning. Nothing is
    quantised, so a row's vector is the same in any batch, up to rounding.
    """

    _medium: Medium = "text"

    def __init__(self, encoder: PathLike = "sentence-transformers/all-MiniLM-L6-v2") -> None:
        self.encoder = encoder

    def transform(self, X: Data) -> Array:
        texts = self._cells(X)
        return self.encoder_.encode_texts(texts)


@storable("image-embedder", encoder="encoder_")
class ImageEmbedder(_Embedder):
    """Turns a list or column of image paths into vectors of unit length. A blank gives zeros.

    Each image is encoded once and cached on disk, so folds and later runs cost nearly nothing.
    It needs the `encoders` extra.

    Parameters
    ----------
    encoder : str or path
        A model's name on Hugging Face, or its folder.
    folder : str or path
        What relative paths count from.

    Notes
    -----
    An image is turned upright by its EXIF tag, made 8-bit RGB with white for what is transparent,
    and stretched to the encoder's size without cropping. Colour profiles are ignored, and of an
    animation the first frame is used. Of CLIP, the image half is used.
    """

    _medium: Medium = "image"

    def __init__(self, encoder: PathLike = DEFAULT_IMAGE_ENCODER, folder: PathLike = ".") -> None:
        self.encoder = encoder
        self.folder = folder

    def transform(self, X: Data) -> Array:
        cells = self._cells(X)
        paths = [locate(cell, Path(self.folder).absolute()) for cell in cells]
        if fault := first_fault(paths):
            place, problem = fault
            raise ValueError(f"Row {cells.index[place]}: {cells.iloc[place][:100]!r} {problem}")
        return self.encoder_.encode_images(paths)
