"""A pretrained model's files: finding or downloading them, and telling exactly which they are."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import cache, cached_property, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Literal, Self, TypeAlias

from ldlkit._support.environment import is_offline
from ldlkit.encoders.cache import file_digest

Medium: TypeAlias = Literal["text", "image"]

_PACKAGES = "filelock", "huggingface_hub", "sentence_transformers", "torch", "transformers"
# All that decides a model's vectors, and neither code nor pickles.
_NEEDED = [
    "*config.json",
    "config_sentence_transformers.json",
    "modules.json",
    "tokenizer.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "vocab.*",
    "merges.txt",
    "*.model",
    "*.codes",
    "*.jinja",
    "model.safetensors",
    "model-*.safetensors",
    "model.safetensors.index.json",
]


@dataclass(frozen=True)
class ModelFiles:
    name: str
    """On the hub, or the folder's absolute path."""
    revision: str | None
    """The hub's commit."""
    folder: Path

    @classmethod
    def named(cls, name: str) -> Self:
        """A folder if there is one of this name, and else a model on the hub."""
        path = Path(name).expanduser()
        if name and path.is_dir():
            return cls.in_folder(path)
        if path.is_absolute() or name.startswith(".") or path.exists():
            raise FileNotFoundError(f"The encoder {name} is no folder.")
        return cls.on_hub(name)

    @classmethod
    def in_folder(cls, folder: Path) -> Self:
        _require_extra()
        return cls(str(folder.resolve()), None, folder.resolve())

    @classmethod
    def on_hub(cls, name: str, revision: str | None = None) -> Self:
        _require_extra()
        folder = _snapshot(name, revision)
        return cls(name, folder.name, folder)

    @cached_property
    def paths(self) -> list[Path]:
        """Refused where a library might fall back on weights that are a pickle."""
        modules = self.folder / "modules.json"
        try:
            listed = json.loads(modules.read_bytes()) if modules.is_file() else []
            parts = [self.folder / module["path"] for module in listed if module["path"]]
        except (ValueError, TypeError, KeyError):
            raise ValueError(f"The encoder {self.name} has a damaged modules.json.") from None
        if any(not part.resolve().is_relative_to(self.folder.resolve()) for part in parts):
            raise ValueError(f"The encoder {self.name} has a part outside its folder.")
        present = {*self.folder.iterdir(), *(path for part in parts for path in part.rglob("*"))}
        paths = [p for p in present if p.is_file() and any(fnmatch(p.name, n) for n in _NEEDED)]
        safe = {path.parent for path in paths if path.suffix == ".safetensors"}
        pickled = {path.parent for path in present if path.name == "pytorch_model.bin"}
        if not safe or pickled - safe or any(path.name.startswith("adapter_") for path in present):
            raise ValueError(
                f"The encoder {self.name} must have all its weights in model.safetensors. Adapters "
                "are not read, nor are pickles such as pytorch_model.bin, which could run code."
            )
        return sorted(paths, key=self._within)

    @property
    def digest(self) -> str:
        """Of the weights and of all settings, wherever they lie."""
        lines = [self._within(path).encode() + file_digest(path) for path in self.paths]
        return hashlib.sha256(b"\n".join(lines)).hexdigest()

    @property
    def medium(self) -> Medium:
        settings = [path for path in self.paths if path.name.endswith("processor_config.json")]
        return "image" if any(b"image_mean" in path.read_bytes() for path in settings) else "text"

    def _within(self, path: Path) -> str:
        return path.relative_to(self.folder).as_posix()


def _require_extra() -> None:
    if not all(map(find_spec, _PACKAGES)):
        raise ValueError(
            'Pretrained encoders need an extra: run pip install ".[encoders]" in your clone of '
            "ldlkit."
        )


@cache
def _snapshot(name: str, revision: str | None) -> Path:
    """The hub is asked only for what is not on this machine."""
    from huggingface_hub import snapshot_download

    patterns = [*_NEEDED, *(f"*/{pattern}" for pattern in _NEEDED)]
    fetch = partial(snapshot_download, name, revision=revision, allow_patterns=patterns)
    with suppress(OSError, ValueError):
        folder = Path(fetch(local_files_only=True))
        # The client knows a copy to be whole only if it has listed the repository.
        if is_offline() or (folder.parents[1] / "trees" / f"{folder.name}.json").exists():
            return folder
    try:
        if is_offline():
            raise OSError("LDLKIT_OFFLINE is set")
        return Path(fetch())
    except Exception as error:  # the client passes on those of its HTTP library
        at = f" at revision {revision}" if revision else ""
        raise FileNotFoundError(
            f"The encoder {name}{at} is not on this machine, and could not be downloaded from "
            f"Hugging Face ({gist(error)})."
        ) from None


def gist(error: Exception) -> str:
    """The first line of another library's message."""
    return (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".:")
