"""A comparison's folder. It holds only JSON and npy, so opening one never runs code.

``cells/KEY.json`` is one finished cell, named by the fingerprint of all that decided it.
``splits/KEY.npy`` has a row for each split: 1 marks a training row, 2 a test row, 0 neither.
``comparison.json`` is the whole result, and refers to the splits.
"""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from ldlkit._support.files import PathLike, replacing
from ldlkit._support.types import Array
from ldlkit.experiments.cells import Outcome
from ldlkit.experiments.fingerprint import fingerprint
from ldlkit.training.splits import Split

FORMAT = 2
RESULT_FILE = "comparison.json"

_TRAIN, _TEST = 1, 2


def make_folder(path: PathLike) -> Path:
    folder = Path(path)
    if folder.exists() and not folder.is_dir():
        raise NotADirectoryError(f"Cannot write to {folder}: it is a file, not a folder.")
    folder.mkdir(parents=True, exist_ok=True)
    return folder


class Store:
    def __init__(self, folder: PathLike) -> None:
        self.folder = Path(folder)

    def read_cell(self, key: str) -> Outcome | None:
        """None if the cell is absent or unreadable, in which case it is computed again."""
        try:
            return Outcome(**_read(self.folder / "cells" / f"{key}.json")[1])
        except (OSError, ValueError, TypeError):
            return None

    def write_cell(self, key: str, outcome: Outcome) -> None:
        _write(make_folder(self.folder / "cells") / f"{key}.json", asdict(outcome))

    def read_splits(self, key: str) -> list[Split]:
        roles: Array = np.load(self.folder / "splits" / f"{Path(key).name}.npy", allow_pickle=False)
        return [(np.flatnonzero(row == _TRAIN), np.flatnonzero(row == _TEST)) for row in roles]

    def write_splits(self, splits: list[Split], n_rows: int) -> str:
        roles = np.zeros((len(splits), n_rows), dtype=np.int8)
        for row, (train, test) in zip(roles, splits, strict=True):
            row[train], row[test] = _TRAIN, _TEST
        key = fingerprint(roles)
        with replacing(make_folder(make_folder(self.folder) / "splits") / f"{key}.npy") as scratch:
            np.save(scratch, roles, allow_pickle=False)
        return key

    def read_result(self) -> dict[str, Any]:
        if not (path := self.folder / RESULT_FILE).is_file():
            raise FileNotFoundError(f"{self.folder} holds no finished comparison ({RESULT_FILE}).")
        number, content = _read(path)
        try:
            return _from_format_1(content) if number == 1 else content
        except (KeyError, TypeError):
            raise ValueError(f"{path} is damaged.") from None

    def write_result(self, content: dict[str, Any]) -> None:
        _write(self.folder / RESULT_FILE, content)


def _from_format_1(result: dict[str, Any]) -> dict[str, Any]:
    """It held the options of random splits, where there now is a description of any."""
    old = result["splitting"]
    text = f"{old['repeats']} x " * (old["repeats"] > 1) + f"{old['folds']}-fold cross-validation"
    if old["test_size"]:
        text = f"{old['repeats']} x random hold-out of {100 * old['test_size']:g}%"
    if old["train_share"]:
        text += f", training on {100 * old['train_share']:g}% of the rest"
    return result | {"splitting": f"{text}, seed {old['seed']}"}


def _read(path: Path) -> tuple[int, dict[str, Any]]:
    """The number of the format, and the content."""
    try:
        content = json.loads(path.read_text(encoding="utf-8"))
        number = int(content.pop("format"))
    except (ValueError, KeyError, TypeError, AttributeError):
        raise ValueError(f"{path} is damaged, or was not written by ldlkit.") from None
    if number > FORMAT:
        raise ValueError(f"{path} has format {number}, which needs a newer ldlkit.")
    return number, content


def _write(path: Path, content: dict[str, Any]) -> None:
    # NumPy's numbers are the only values that JSON does not know.
    text = json.dumps({"format": FORMAT, **content}, indent=1, default=lambda value: value.item())
    with replacing(path) as scratch:
        scratch.write_text(text + "\n", encoding="utf-8")
