"""Training on a table that does not fit in memory."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ldlkit._support.arrays import scattered_rows
from ldlkit._support.blocks import Blocks, DaskBlocks, LocalBlocks
from ldlkit._support.files import PathLike
from ldlkit._support.names import listing
from ldlkit.datasets import Dataset
from ldlkit.tables.cells.kinds import kind_of
from ldlkit.tables.formats.parts import parts_of
from ldlkit.tables.training_table import as_names, read_dataset

_SAMPLE_ROWS = 30_000
_SAMPLE_CELLS = 4_000_000


@dataclass(frozen=True)
class StreamedDataset:
    """Blocks of `Dataset`s, with a sample from which the columns' preparation is learned."""

    blocks: Blocks
    sample: Dataset
    n_rows: int

    @property
    def size(self) -> str:
        return f"{self.n_rows:,} rows, {self.sample.size.split(' rows, ')[1]}"


def stream_dataset(
    source: PathLike, labels: Any, *, on_dask: bool = False, **options: Any
) -> StreamedDataset:
    """Read a large CSV or Parquet file, or a folder of Parquet files, for `fit_dataset`.

    Parsed blocks wait in a temporary file. With `on_dask` they stay on the workers of the current
    Dask client, which read the files themselves. The `options` are those of `read_dataset`, but
    each row must hold its own shares: there is no `vote`, `join` or `group`.
    """
    labels = as_names(labels)
    if refused := [name for name in ("vote", "join", "group") if options.get(name) is not None]:
        raise ValueError(f"A table that is read in blocks cannot use {listing(refused)}.")
    if len(labels) < 2 and ".." not in "".join(labels):
        raise ValueError(
            "A table that is read in blocks needs a column for each label, in --labels."
        )
    parts = parts_of(source, [end for name in labels for end in [name, *name.split("..")]])

    # The first part settles which columns are features, and of which kind, for all parts.
    first = read_dataset(parts[0], labels, **options)
    categories = [name for name in first.X if kind_of(first.X[name]) == "category"]
    options |= {"features": list(first.X), "categorical": categories, "drop": ()}
    read = partial(read_dataset, labels=labels, **options)
    if on_dask:
        from dask.delayed import delayed

        blocks: Blocks = DaskBlocks([delayed(partial(read, part))() for part in parts])
    else:
        blocks = LocalBlocks([partial(read, part) for part in parts], spill=True)
    blocks = blocks.stored()

    counts, notes = zip(*blocks.map(lambda data: (len(data), data.notes)).results(), strict=True)
    share = min(_SAMPLE_ROWS, max(_SAMPLE_CELLS // first.X.shape[1], 1000)) / sum(counts)
    picks = list(blocks.map(partial(_pick, share), (np.cumsum(counts) - counts).tolist()).results())
    X = pd.concat([pick.X for pick in picks]).astype(dict.fromkeys(categories, "category"))
    weights = None if first.weights is None else np.concatenate([pick.weights for pick in picks])
    later = [note for of_part in notes[1:] for note in of_part]
    later[5:] = [f"There are {len(later) - 5:,} more such notes."] * (len(later) > 5)
    sample = Dataset(
        Path(source).stem,
        X,
        pd.concat([pick.D for pick in picks]),
        weights,
        None,
        first.notes + later,
    )
    return StreamedDataset(blocks, sample, sum(counts))


def _pick(share: float, data: Dataset, start: int) -> Dataset:
    return data.take(scattered_rows(len(data), start, share))
