"""Running a paper's experiments: its data sets, its protocol, and any cuts to that."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ldlkit import datasets
from ldlkit._support.rules import COUNT, Number
from ldlkit.datasets import Dataset
from ldlkit.estimators.registry import create
from ldlkit.experiments import Comparison, compare
from ldlkit.experiments.entrants import Grid
from ldlkit.training.scaling import best_storage

PRINTED, PAPER, DEFAULTS = "printed", "paper's settings", "our defaults"


@dataclass(frozen=True)
class Effort:
    """How much of a protocol to run. Apart from the cap on grids, the defaults are the papers'."""

    repeats: int = 10
    folds: int = 10
    inner_folds: int = 10
    max_candidates: int = 32
    max_rows: int | None = None

    def __post_init__(self) -> None:
        several, rows = Number(least=2, whole=True), Number(least=50, whole=True, also=(None,))
        for part, rule in zip(fields(self), [COUNT, several, several, COUNT, rows], strict=True):
            if (value := getattr(self, part.name)) not in rule:
                raise ValueError(f"{part.name} must be {rule}, not {value!r}.")


@dataclass(frozen=True)
class Entry:
    """A method under one choice of settings."""

    model: Any
    grid: Grid | bool = False

    @classmethod
    def as_published(cls, name: str, grid: Grid | bool = False) -> "Entry":
        """A baseline, with the settings that its class records from the papers."""
        kind = type(create(name))
        return cls(create(name, **kind.paper_settings), grid)


@dataclass
class Study:
    sets: dict[str, Dataset]
    absent: list[str]
    effort: Effort
    folder: Path
    options: dict[str, Any]
    """Passed to every `compare`."""
    _results: dict[tuple[str, str], Comparison] = field(default_factory=dict)

    def present(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if name in self.sets]

    def run(
        self,
        experiment: str,
        setting: str,
        entries: Mapping[str, Entry],
        names: Iterable[str] | None = None,
        **options: Any,
    ) -> Comparison:
        """Compare the entries on the named sets, by default all, in a folder of their own."""
        result = self._results[experiment, setting] = compare(
            {name: entry.model for name, entry in entries.items()},
            [self.sets[name] for name in self.present(self.sets if names is None else names)],
            tune={name: entry.grid for name, entry in entries.items()},
            repeats=self.effort.repeats,
            folds=None if "test_size" in self.options | options else self.effort.folds,
            inner_folds=self.effort.inner_folds,
            max_candidates=self.effort.max_candidates,
            output=self.folder / f"{experiment}-{'paper' if setting == PAPER else 'defaults'}",
            **self.options | options,
        )
        return result

    @property
    def folds(self) -> pd.DataFrame:
        """Every cell of every experiment so far."""
        levels = ["experiment", "setting"]
        tables = {key: result.folds for key, result in self._results.items()}
        return pd.concat(tables, names=levels).reset_index(levels)


def load_sets(names: Iterable[str], max_rows: int | None) -> tuple[dict[str, Dataset], list[str]]:
    """The sets that can be had, and the names of the others. Nothing stands in for those."""
    sets, absent = {}, []
    for name in names:
        try:
            data = datasets.load(name)
        except FileNotFoundError:
            absent.append(name)
            continue
        rows = np.sort(np.random.RandomState(0).permutation(len(data))[:max_rows])
        # A set that is mostly zeros travels to the workers far faster when it is sparse.
        sets[name] = Dataset(name, best_storage(data.X), data.D).take(rows)
    return sets, absent
