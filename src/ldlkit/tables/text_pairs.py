"""Features that come from two text columns together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Self

import pandas as pd

from ldlkit._support.state import storable
from ldlkit._support.types import Matrix
from ldlkit.tables.columns import Column, Feature
from ldlkit.tables.columns.text import TextColumn, texts_in
from ldlkit.tables.text.relation import Relation

_MOST_PAIRS = 10


@storable("text-pair", first="first", second="second", relation="relation")
@dataclass(frozen=True)
class TextPair:
    first: str
    second: str
    relation: Relation

    @classmethod
    def among(cls, columns: Sequence[Column], cells: Mapping[str, pd.Series]) -> list[Self]:
        texts = [column.name for column in columns if isinstance(column, TextColumn)]
        return [
            cls(first, second, Relation.of(texts_in(cells[first]) + texts_in(cells[second])))
            for first, second in list(combinations(texts, 2))[:_MOST_PAIRS]
        ]

    @property
    def name(self) -> str:
        return f"{self.first} ~ {self.second}"

    def features(self) -> list[Feature]:
        return [Feature(f"{self.name} ({measure})") for measure in Relation.MEASURES]

    def encode(self, cells: Mapping[str, pd.Series]) -> Matrix:
        return self.relation.encode(texts_in(cells[self.first]), texts_in(cells[self.second]))
