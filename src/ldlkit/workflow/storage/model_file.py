import json
import os
import warnings
import zipfile
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ldlkit import __version__
from ldlkit._support.files import PathLike, replacing
from ldlkit._support.types import Array
from ldlkit.estimators.scoring import final_step
from ldlkit.workflow.storage.encoding import UnknownKindError, decode, encode
from ldlkit.workflow.storage.older_formats import upgraded

FORMAT = 3
MAX_BYTES = 2**32
_MAX_COMPRESSION = 100
_MANIFEST = "model.json"


def save(model: Any, path: PathLike) -> None:
    """Write a fitted model, or a Pipeline of `TablePreparation` and one, atomically."""
    if isinstance(model, str | os.PathLike):
        raise TypeError("save takes the model first, and then the path.")
    check_is_fitted(model)
    arrays: list[Array] = []
    content = encode(model, arrays)
    manifest = json.dumps({"ldlkit": __version__, "format": FORMAT, "model": content})
    if (size := len(manifest) + sum(array.nbytes + 256 for array in arrays)) > MAX_BYTES:
        raise ValueError(f"The model takes {size:,} bytes; a file's limit is {MAX_BYTES:,}.")
    with replacing(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_MANIFEST), manifest)
        for index, array in enumerate(arrays):
            with archive.open(zipfile.ZipInfo(f"{index}.npy"), "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
    if getattr(final_step(model), "holds_rows", False):
        warnings.warn(
            f"{path} holds training rows: their features and shares can be read out of it.",
            stacklevel=2,
        )


def load(path: PathLike) -> Any:
    """Read a model that `save` or `ldlkit fit` wrote. No code in the file is run."""
    with Path(path).open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                return _read(archive, Path(path).stat().st_size)
        except _RefusalError as refusal:
            raise ValueError(f"{path} {refusal}.") from None
        except UnknownKindError as kind:
            raise ValueError(f"{path} holds a {kind}, which needs a newer ldlkit.") from None
        except zipfile.BadZipFile:
            raise ValueError(f"{path} is cut off, damaged, or not an ldlkit model file.") from None
        except Exception as error:  # contents can be wrong in any way at all
            raise ValueError(f"{path} is damaged ({type(error).__name__}: {error}).") from None


class _RefusalError(Exception):
    pass


def _read(archive: zipfile.ZipFile, file_size: int) -> Any:
    size = sum(member.file_size for member in archive.infolist())
    if size > (limit := min(MAX_BYTES, _MAX_COMPRESSION * file_size + 2**24)):
        raise _RefusalError(f"is too large: it unpacks to {size:,} bytes, over the limit {limit:,}")
    manifest = json.loads(archive.read(_MANIFEST)) if _MANIFEST in archive.namelist() else {}
    if "ldlkit" not in manifest:
        raise _RefusalError("is not an ldlkit model file")
    if manifest["format"] > FORMAT:
        raise _RefusalError(
            f"has format {manifest['format']}, from the newer ldlkit {manifest['ldlkit']}; "
            f"this release reads up to format {FORMAT}. Upgrade ldlkit"
        )

    @cache
    def read_array(index: int) -> Array:
        with archive.open(f"{index}.npy") as member:
            return np.lib.format.read_array(member, allow_pickle=False)

    model = decode(upgraded(manifest["model"], manifest["format"], read_array), read_array)
    final_step(model)._check_state()
    return model
