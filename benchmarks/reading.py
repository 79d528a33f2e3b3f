"""Reading tables: what the checks for rows that are not data add, and how that grows."""

import tempfile
import time
from contextlib import ExitStack
from functools import wraps
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from harness import Table, sections

from ldlkit.tables.formats import ReadOptions, delimited, read_table, reading
from ldlkit.tables.tidying import header, margins

LABELS = ["a", "b", "c"]
CHECKS = [
    (header, "count_subheaders"),
    (delimited, "_has_row_names"),
    (margins, "drop_repeated_header"),
    (reading, "drop_totals"),
]


def counts(n_rows, n_numbers=5):
    random = np.random.default_rng(2027)
    table = pd.DataFrame(random.lognormal(3, 1, (n_rows, n_numbers)).round(2)).add_prefix("x")
    table.insert(0, "region", random.choice(["North", "South", "East", "West"], n_rows))
    table[LABELS] = random.multinomial(random.integers(20, 2000, n_rows), [0.5, 0.3, 0.2])
    return table


def answers(n_rows):
    """All text, so that any row might repeat the header."""
    words = np.random.default_rng(2027).choice(["agree", "neutral", "disagree"], (n_rows, 6))
    return pd.DataFrame(words, columns=[*LABELS, "d", "e", "f"])


def with_total(table):
    return pd.concat([table, table[LABELS].sum().to_frame().T.assign(region="All")])


def with_subtotals(table):
    block = np.arange(len(table)) // 50
    sums = table[LABELS].groupby(block).sum().assign(region="All")
    return pd.concat([table.set_axis(block), sums]).sort_index(kind="stable")


def seconds_to_read(frame):
    """Seconds without the checks and in them, of the quickest of three runs; and rows skipped."""
    spent, runs = [], []

    def timed(check):
        @wraps(check)
        def run(*arguments, **keywords):
            started = time.perf_counter()
            result = check(*arguments, **keywords)
            spent.append(time.perf_counter() - started)
            return result

        return run

    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        frame.to_csv(path := Path(folder, "t.csv"), index=False)
        for module, name in CHECKS:
            stack.enter_context(patch.object(module, name, timed(getattr(module, name))))
        for _ in range(3):
            spent.clear()
            table = timed(read_table)(path, ReadOptions(), LABELS)
            runs.append((spent[-1], sum(spent[:-1])))
    whole, checks = min(runs)
    return whole - checks, checks, len(frame) - len(table.frame)


def report(title, cases):
    table = Table(title, "table", "rows", "columns", "reading, ms", "checks, ms", "add", "skipped")
    for name, frame in cases:
        plain, checks, skipped = seconds_to_read(frame)
        cells = 1000 * plain, 1000 * checks, f"{checks / plain:.0%}", f"{skipped:,}"
        table.row(name, f"{len(frame):,}", f"{frame.shape[1]:,}", *cells)


def million():
    table = counts(1_000_000)
    cases = {
        "counts": table,
        "answers": answers(1_000_000),
        "counts and a total": with_total(table),
        "counts and subtotals": with_subtotals(table),
    }
    report("A CSV of a million rows", cases.items())


def growth():
    sizes = 10_000, 40_000, 160_000, 640_000
    report("By rows", (("counts and subtotals", with_subtotals(counts(n))) for n in sizes))
    report("By columns", (("counts", counts(2000, n)) for n in (10, 100, 1000, 4000)))


if __name__ == "__main__":
    sections(million=million, growth=growth)
