"""Training on a table that does not fit in memory."""

from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ldlkit._support.files import PathLike
from ldlkit._support.names import listing
from ldlkit.datasets import Dataset
from ldlkit.tables.arguments import as_names, with_range_ends
from ldlkit.tables.formats import ReadOptions
from ldlkit.tables.formats.parts import Part, parts_of
from ldlkit.tables.labels import NoVotesError
from ldlkit.tables.probing import probe
from ldlkit.tables.training_table import read_dataset
from ldlkit.training.blocks import Blocks, DaskBlocks, LocalBlocks
from ldlkit.training.sampling import even_sample
from ldlkit.training.streaming import sample_size

_ON_COLUMNS = "Left out", "Read "  # how notes begin that hold for all parts alike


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
    source: PathLike, labels: Any, *, on_dask: bool = False, **options: Any
) -> StreamedDataset:
    """Read a large CSV or Parquet file, or a folder of Parquet files, for `fit_dataset`.

    Parsed blocks wait in a temporary file. With `on_dask` they stay on the workers of the current
    Dask client, which read the files themselves. The `options` are those of `read_dataset`, but
    each row must hold its own shares: there is no `vote`, `join` or `group`.
    """
    labels = as_names(labels)
    if obstacle := obstacle_to_streaming(labels, options):
        raise ValueError(f"A table that is read in blocks {obstacle}.")
    parts = parts_of(source, with_range_ends(labels))
    first, options = _settle_columns(parts, labels, options)
    read = partial(_read_part, labels=labels, **options)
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
    weights = None if first.weights is None else np.concatenate([pick.weights for pick in picks])
    later = [note for of_part in notes for note in of_part if not note.startswith(_ON_COLUMNS)]
    later[5:] = [f"There are {len(later) - 5:,} more such notes."] * (len(later) > 5)
    sample = Dataset(
        Path(source).stem,
        X,
        pd.concat([pick.D for pick in picks]),
        weights,
        None,
        [note for note in first.notes if note.startswith(_ON_COLUMNS)] + later,
        preparation=first.preparation,
    )
    return StreamedDataset(blocks, sample, sum(counts))


def obstacle_to_streaming(labels: list[str], options: dict[str, Any]) -> str | None:
    if refused := [name for name in ("vote", "join", "group") if options.get(name) is not None]:
        return f"cannot use {listing(refused)}"
    return (
        "needs a column for each label, in --labels" if len(with_range_ends(labels)) < 3 else None
    )


def _settle_columns(
    parts: list[Part], labels: list[str], options: dict[str, Any]
) -> tuple[Dataset, dict[str, Any]]:
    """Which columns are features, and how they are spelt, judged on parts from start to end."""
    reading = ReadOptions(None, options.get("decimal"), options.get("day_first"))
    text = as_names(options.get("categorical", ()))
    table = probe(parts, reading, with_range_ends(labels), text)
    options = options | asdict(table.spelling)
    try:
        first = read_dataset(table.frame, labels, **options)
    except ValueError as error:
        raise ValueError(str(error).replace("The table", table.name, 1)) from None
    kinds = first.preparation.kinds
    settled = {"features": list(kinds), "categorical": (), "kinds": kinds, "drop": ()}
    return first, options | settled


def _read_part(part: Part, **options: Any) -> Dataset | None:
    try:
        return read_dataset(part, **options)
    except NoVotesError:
        return None
