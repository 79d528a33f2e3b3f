"""One column of shares, which stands for two labels: the share and its rest.

A column holds shares if it has fractions or per cent signs; or numbers up to 100 that have
decimals, a name with %, pct, percent or share, or their rest in another column.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ldlkit.tables.cells.numbers import holds_numbers, is_percent
from ldlkit.tables.cells.samples import some_filled
from ldlkit.tables.cells.text import refuse_cell
from ldlkit.tables.layouts.counts import PERCENT_NAME
from ldlkit.tables.layouts.label_columns import amounts
from ldlkit.tables.layouts.votes import Votes, keep_rows
from ldlkit.tables.table import Table


@dataclass(frozen=True)
class SingleShare:
    name: str
    whole: float
    """What a plain number is out of."""
    description = "one column of shares, and their rest"

    @property
    def columns(self) -> list[str]:
        return [self.name]

    @classmethod
    def recognise(cls, table: Table, name: str) -> Self | None:
        """Percentages and fractions are shares, and so is 0 to 100 if anything speaks for it."""
        cells = some_filled(table[name])
        if cells.empty or not holds_numbers(cells):
            return None
        try:
            numbers = table.numbers(cells).dropna()
        except ValueError:  # one odd cell among many different numbers is a mistake
            if cells.nunique() > 20:
                raise
            return None
        if is_percent(cells):
            return cls(name, 1)
        # Among many different fractions, a mistyped one must not turn the rest into answers.
        needed = 0.8 if numbers.nunique() > 11 else 1
        if numbers.between(0, 1).mean() >= needed and numbers.between(0, 1, "neither").any():
            return cls(name, 1)
        if numbers.nunique() < 3 or not 10 < numbers.quantile(0.8) <= 100:
            return None
        are_no_answers = (
            (2 * numbers % 1 > 0).any() and numbers.nunique() > 11 and numbers.min() >= 0
        )
        is_so = PERCENT_NAME.search(name) or are_no_answers or _has_its_rest(table, name)
        return cls(name, 100) if is_so else None

    def read(self, table: Table) -> Votes:
        cells = table[self.name]
        share = amounts(table, self.name).to_numpy() / (1 if is_percent(cells) else self.whole)
        if (over := share > 1).any():
            with table.naming_errors():
                refuse_cell(cells, int(over.argmax()), "is over 100%, which no share can be.")
        if self.whole == 100 and not PERCENT_NAME.search(self.name):
            table.notes.append(f"Read {self.name!r} as percentages, with their rest as a label.")
        keep_rows(table, known := ~np.isnan(share))
        D = {self.name: share[known], f"not {self.name}": 1 - share[known]}
        return Votes(table, pd.DataFrame(D, table.frame.index), self)


def _has_its_rest(table: Table, name: str) -> bool:
    """Whether another column holds what this one lacks of 100."""
    others = table.frame.iloc[:100].select_dtypes("number", exclude="timedelta").astype(float)
    own = others.get(table.find(name), pd.Series([np.nan])).to_numpy()[:, None]
    return bool((abs(others.to_numpy() + own - 100) <= 1).all(axis=0).any())
