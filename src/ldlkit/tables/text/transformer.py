from typing import Any, Self
from warnings import warn

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ldlkit._support.state import storable
from ldlkit._support.types import Array, Data, Matrix
from ldlkit.tables.cells.text import as_text
from ldlkit.tables.columns.text import on_long_texts, texts_in
from ldlkit.tables.text.vocabulary import Vocabulary


@storable("text-features", vocabulary="vocabulary_")
class TextFeatures(TransformerMixin, BaseEstimator):
    """Turns a list or column of texts into sparse TF-IDF features of word and character n-grams.

    They are those that a table's text column gets: in any script, and none that fewer than five
    different training texts have. A missing text gives zeros. Do not standardise them.

    The n-grams are words and pairs of words in lower case, and pieces of 2 to 5 characters within a
    word, which carry inflections, misspellings and scripts without spaces. A punctuation mark, an
    emoji or a Chinese character is a word. The commonest 40,000 of each sort are kept, as counted
    in a sample of about five million characters.

    Examples
    --------
    >>> texts = [f"a fine {thing}" for thing in ("day", "cup", "owl", "hut", "gym")]
    >>> TextFeatures().fit(texts).get_feature_names_out()[:3].tolist()
    ['a', 'a fine', 'fine']
    """

    def fit(self, X: Data, y: Any = None) -> Self:
        self.vocabulary_ = Vocabulary.of(_texts(X))
        return self

    def transform(self, X: Data) -> Matrix:
        check_is_fitted(self)
        return self.vocabulary_.encode(_texts(X))

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Words and phrases, and then in brackets the pieces of words."""
        check_is_fitted(self)
        pieces = (f"[{piece}]" for piece in self.vocabulary_.pieces.terms)
        return np.array([*self.vocabulary_.words.terms, *pieces], dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.allow_nan = tags.input_tags.one_d_array = True
        return tags


def _texts(X: Data) -> list[str]:
    if isinstance(X, str) or (table := pd.DataFrame(X)).shape[1] != 1:
        raise ValueError(
            "TextFeatures takes a list or one column of texts. For a table, use TablePreparation."
        )
    cells = as_text(table.iloc[:, 0])
    for note in on_long_texts(cells):
        warn(note, stacklevel=2)
    return texts_in(cells)
