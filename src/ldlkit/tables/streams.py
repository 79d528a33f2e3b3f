"""Training on a table that does not fit in memory."""

from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ldlkit._support.files import PathLike
from ldlkit._support.names import option
from ldlkit.datasets import Dataset
from ldlkit.tables.arguments import Names, column_names
from ldlkit.tables.formats.parts import Part, parts_of
from ldlkit.tables.layouts import NoVotesError
from ldlkit.tables.probing import probe
from ldlkit.tables.table_options import TableOptions
from ldlkit.tables.training_table import TrainingTable
from ldlkit.training.blocks import Blocks, DaskBlocks, LocalBlocks
from ldlkit.training.sampling import even_sample
from ldlkit.training.streaming import sample_size

_ON_COLUMNS = "Left out", "Read "  # how notes begin that hold for all parts alike
_NEEDS_COLUMNS = "needs a column for each label"


@dataclass(frozen=True)
class StreamedDataset:
    """Blocks of `Dataset`s, with a sample from which the columns' preparation is learned."""

    blocks: Blocks
    sample: Dataset
    n_rows: int

    @property
    def size(self) -> str:
        return f"{self.n_rows:,} rows, {self.sample.size.partition(', ')[2]}"


def stream_dataset(
    source: PathLike, labels: Names, *, on_dask: bool = False, **options: Any
) -> StreamedDataset:
    """Read a large CSV or Parquet file, or a folder of Parquet files, for `fit_dataset`.

    Parsed blocks wait in a temporary file. With `on_dask` they stay on the workers of the current
    Dask client, which read the files themselves. The `options` are those of `read_dataset`, but
    each row must hold its own shares: there is no `vote`, `join`, `group`, `split` or `test`.

    A CSV must be in UTF-8 or Windows-1252, and not packed. Six blocks, spread from the start to the
    end, decide which columns are features. Subfolders named key=value add a column.
    """
    if obstacle := obstacle_to_streaming(labels, options):
        raise ValueError(f"A table that is read in blocks {obstacle}.")
    given = TableOptions(labels=labels, **options)
    parts = parts_of(source, given.expected_columns, given)
    first, settled = _settle_columns(parts, given)
    read = partial(_read_part, options=settled, are_counts=first.votes is not None)
    if on_dask:
        from dask.delayed import delayed

        blocks: Blocks = DaskBlocks([delayed(partial(read, part))() for part in parts])
    else:
        blocks = LocalBlocks([partial(read, part) for part in parts], spill=True)
    blocks = blocks.stored()

    sizes = list(blocks.map(lambda data: data and (len(data), data.notes)).results())
    blocks = blocks.only(map(bool, sizes))
    counts, notes = zip(*filter(None, sizes), strict=True)
    picks = even_sample(blocks, counts, sample_size(first.X.shape[1]))
    categories = first.X.select_dtypes("category").columns
    X = pd.concat([pick.X for pick in picks]).astype(dict.fromkeys(categories, "category"))
    per_row: dict[str, Any] = {
        name: np.concatenate([getattr(pick, name) for pick in picks])
        for name in ("weights", "votes", "times")
        if getattr(first, name) is not None
    }
    distinct = dict.fromkeys(note for of_part in notes for note in of_part)
    later = [note for note in distinct if not note.startswith(_ON_COLUMNS)]
    later[5:] = [f"There are {len(later) - 5:,} more such notes."] * (len(later) > 5)
    sample = replace(
        first,
        name=Path(source).stem,
        X=X,
        D=pd.concat([pick.D for pick in picks]),
        notes=[note for note in first.notes if note.startswith(_ON_COLUMNS)] + later,
        **per_row,
    )
    return StreamedDataset(blocks, sample, sum(counts))


def obstacle_to_streaming(labels: Names, options: dict[str, Any]) -> str | None:
    whole_table = "vote", "join", "group", "split", "test"
    if refused := [option(name) for name in whole_table if options.get(name) is not None]:
        return f"cannot use {' or '.join(refused)}"
    names = column_names(labels)
    return None if len(names) > 1 or any(".." in name for name in names) else _NEEDS_COLUMNS


def _settle_columns(parts: list[Part], options: TableOptions) -> tuple[Dataset, TableOptions]:
    """Which columns are features, and how they are spelt, judged on parts from start to end."""
    table = probe(parts, options, options.expected_columns, options.text_columns)
    options = replace(options, **asdict(table.spelling))
    first = TrainingTable.of(table, options)
    if len(first.votes.layout.columns) < 2:
        raise ValueError(f"A table that is read in blocks {_NEEDS_COLUMNS}.")
    return first.dataset(table.name), first.options_for_more_rows()


def _read_part(part: Part, options: TableOptions, are_counts: bool) -> Dataset | None:
    try:
        data = TrainingTable.of(options.read(part), options).dataset("part")
    except NoVotesError:
        return None
    # One part may look like percentages, or not, by chance.
    return replace(data, votes=data.D.sum(axis=1).clip(lower=1) if are_counts else None)
