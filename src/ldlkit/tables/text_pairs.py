"""Features that come from two text columns together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np
import pandas as pd

from ldlkit._support.state import storable
from ldlkit._support.types import Matrix
from ldlkit.encoders import Encoder
from ldlkit.tables.columns.base import Column, Feature, embedding_features
from ldlkit.tables.columns.text import TextColumn, texts_in
from ldlkit.tables.text.relation import Relation

_MOST_PAIRS = 10


@storable("text-pair", first="first", second="second", relation="relation", encoder="encoder")
@dataclass(frozen=True)
class TextPair:
    first: str
    second: str
    relation: Relation
    encoder: Encoder | None

    @classmethod
    def among(cls, columns: Sequence[Column], cells: Mapping[str, pd.Series]) -> list[Self]:
        texts, pairs = [column for column in columns if isinstance(column, TextColumn)], []
        for first, second in list(combinations(texts, 2))[:_MOST_PAIRS]:
            relation = Relation.of(texts_in(cells[first.name]) + texts_in(cells[second.name]))
            pairs.append(cls(first.name, second.name, relation, first.encoder))
        return pairs

    @property
    def name(self) -> str:
        return f"{self.first} ~ {self.second}"

    def features(self) -> list[Feature]:
        features = [Feature(f"{self.name} ({measure})") for measure in Relation.MEASURES]
        if self.encoder:
            features.append(Feature(f"{self.name} (shared meaning)"))
            features += embedding_features(self.name, self.encoder.width)
        return features

    def encode(self, cells: Mapping[str, pd.Series]) -> Matrix:
        texts = texts_in(cells[self.first]), texts_in(cells[self.second])
        parts = [self.relation.encode(*texts)]
        if self.encoder:
            firsts, seconds = map(self.encoder.encode_texts, texts)
            parts += [np.vecdot(firsts, seconds), np.abs(firsts - seconds)]
        return np.column_stack(parts)
