"""The field's file format: a MATLAB file with the matrices `features` and `labels`."""

import math
from pathlib import Path
from typing import Any

from scipy import sparse
from scipy.io import loadmat, whosmat
from scipy.io.matlab import varmats_from_mat

from ldlkit._support.arrays import MAX_CELLS
from ldlkit._support.files import PathLike
from ldlkit._support.names import canonical, listing
from ldlkit.datasets.dataset import Dataset
from ldlkit.simplex import as_distributions


def load_mat(path: PathLike) -> Dataset:
    """Read a benchmark file. Rows of its labels are rescaled to sum to one."""
    X, D = read_matrices(path, "features", "labels")
    if X.shape[0] != D.shape[0]:
        raise ValueError(
            f"{path}: features has shape {X.shape} and labels has shape {D.shape}, "
            "but both need the same number of rows."
        )
    return Dataset(Path(path).stem, X, as_distributions(D, f"{path}: labels"))


def describe(path: PathLike) -> str:
    """The shapes in a file, without reading its data."""
    with Path(path).open("rb") as file:
        try:
            shapes = {canonical(name): shape for name, shape, _ in _parse(_variables, file)}
            return f"{shapes['features'][0]} x {shapes['features'][1]}, {shapes['labels'][1]}"
        except (ValueError, KeyError):
            return "unreadable"


def read_matrices(path: PathLike, *wanted: str) -> list[Any]:
    """The named numeric matrices, whatever their letter case."""
    with Path(path).open("rb") as file:
        contents = {canonical(entry[0]): entry for entry in _parse(_variables, file)}
        for name in wanted:
            if name not in contents:
                raise ValueError(f"{path} has no matrix {name!r}. It has: {listing(contents)}.")
            _, shape, kind = contents[name]
            if len(shape) != 2 or kind in {"cell", "struct", "char", "object", "function"}:
                raise ValueError(f"{path}: {name} must be a numeric matrix, not {kind} {shape}.")
            if kind != "sparse" and math.prod(shape) > MAX_CELLS:
                raise ValueError(f"{path}: {name} is {shape}; the limit is {MAX_CELLS:,} cells.")
        keys = [contents[name][0] for name in wanted]
        found = _parse(loadmat, file, variable_names=keys, spmatrix=False)
    return [found[key].tocsr() if sparse.issparse(found[key]) else found[key] for key in keys]


def _variables(file: Any) -> list[tuple[str, tuple[int, ...], str]]:
    """Each variable's name, shape and class, without unpacking it."""
    try:
        return whosmat(file)
    except TypeError:  # SciPy trips over a string, table or datetime, which has no name or shape
        return [whosmat(part)[0] for name, part in varmats_from_mat(file) if name != "None"]


def _parse(reader: Any, file: Any, **options: Any) -> Any:
    try:
        return reader(file, **options)
    except NotImplementedError:
        raise ValueError(f"{file.name} is in MATLAB's v7.3 format. Save it with -v7.") from None
    except Exception as error:  # SciPy fails on damaged files in many different ways
        raise ValueError(f"{file.name} is cut off, or is not a MATLAB file ({error}).") from None
