"""The parts that both papers' reports share."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

import pandas as pd

from ldlkit.experiments import Comparison
from ldlkit.experiments.comparison import notes_on_reductions
from ldlkit.reports.document import Section, Table
from ldlkit.reports.score_tables import as_table, notes_table, score_cells
from ldlkit.reproduction import printed
from ldlkit.reproduction.study import DEFAULTS, PAPER, PRINTED, Study

Evidence = TypeVar("Evidence")


@dataclass
class Claims:
    """A paper's claims, each beside what was measured under both settings."""

    rows: list[list[str]] = field(default_factory=list)

    def add(
        self,
        claim: str,
        in_print: str,
        evidence: Mapping[str, Evidence],
        measured: Callable[[Evidence], str],
    ) -> None:
        self.rows.append([claim, in_print, measured(evidence[PAPER]), measured(evidence[DEFAULTS])])

    def section(self) -> Section:
        return Section("Claims", [Table("Claims", ["claim", PRINTED, PAPER, DEFAULTS], self.rows)])


def count(flags: pd.Series | pd.DataFrame, unit: str = "sets") -> str:
    return f"{flags.to_numpy().sum()} of {flags.size} {unit}"


def absent_section(title: str, names: list[str]) -> Section:
    return Section(title, [f"Not run: {', '.join(names)} are all absent."])


def protocol_section(study: Study, protocol: str, settings: list[str]) -> Section:
    effort = study.effort
    tuning = (
        f"Where the paper tunes, this run chose among at most {effort.max_candidates} settings, "
        f"drawn at random from a larger grid, by {effort.inner_folds}-fold cross-validation inside "
        "each training set. The paper uses 10 folds and whole grids."
    )
    cut = f"Each set was cut to at most {effort.max_rows} rows, so scores cannot match the paper's."
    absent = f"Absent, and so left out: {', '.join(study.absent)}."
    parts = [protocol, tuning, *[cut] * bool(effort.max_rows), *[absent] * bool(study.absent)]
    return Section("Protocol", [*parts, *settings])


def data_section(study: Study) -> Section:
    def size(*counts: int) -> str:
        return " x ".join(f"{number:,}" for number in counts)

    used = {name: size(*data.X.shape, data.D.shape[1]) for name, data in study.sets.items()}
    rows = [
        [name, size(*shape), used.get(name, "absent")]
        for name, shape in printed.SIZES.items()
        if name in used or name in study.absent
    ]
    return Section("Table 1", [Table("Rows x features x labels", ["data", PRINTED, "used"], rows)])


def side_by_side(
    paper: str, method: str, measure: str, results: Mapping[str, Comparison], *variants: str
) -> Table:
    """The paper's own method as printed and as measured, beside the trivial predictors."""
    columns = {
        PAPER: (results[PAPER], method),
        **{name: (results[PAPER], name) for name in variants},
        DEFAULTS: (results[DEFAULTS], method),
        "mean": (results[DEFAULTS], "mean"),
        "majority": (results[DEFAULTS], "majority"),
    }
    mean, std = (
        table[[method]].set_axis([PRINTED], axis="columns")
        for table in printed.scores(paper, measure)
    )
    for column, (result, model) in columns.items():
        mean[column], std[column] = result.mean(measure)[model], result.std(measure)[model]
    cells = score_cells(mean, std, measure)
    cells.loc[~cells.index.isin(results[PAPER].sets), list(columns)] = "absent"
    return as_table(f"{method}: {measure}", cells)


def printed_table(paper: str, measure: str) -> pd.DataFrame:
    return score_cells(*printed.scores(paper, measure), measure)


def agreement(ours: pd.DataFrame, in_print: pd.DataFrame, tolerance: pd.DataFrame) -> pd.Series:
    """For each method, on how many sets our score is as printed, lower, or higher."""
    gaps = (ours - in_print).reindex(columns=in_print.columns)
    tolerance = tolerance.reindex_like(gaps)
    kinds = gaps.abs() <= tolerance, gaps < -tolerance, gaps > tolerance
    counts = pd.concat([kind.sum() for kind in kinds], axis="columns")
    return counts.astype(str).agg("/".join, axis="columns")


def notes_section(study: Study) -> list[Section]:
    folds = study.folds.assign(model=lambda rows: rows["model"] + ", " + rows["setting"])
    parts: list[str | Table] = [*notes_on_reductions(folds), *notes_table(folds)]
    return [Section("Notes", parts)] if parts else []
