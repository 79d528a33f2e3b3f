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
        try:
            present = self._present()
            paths = [p for p in present if any(fnmatch(p.name, name) for name in _NEEDED)]
            is_safe = _has_only_safetensors(paths, present)
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise ValueError(f"The encoder {self.name} is damaged ({gist(error)}).") from None
        if not is_safe:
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
        settings = b"".join(p.read_bytes() for p in self.paths if p.name.endswith("config.json"))
        return "image" if b'"image_mean"' in settings or b'"pretrained_cfg"' in settings else "text"

    def _present(self) -> set[Path]:
        """The folder's own files, and those of a sentence model's parts."""
        modules = self.folder / "modules.json"
        listed = json.loads(modules.read_bytes()) if modules.is_file() else []
        parts = [self.folder / module["path"] for module in listed if module["path"]]
        if not all(part.resolve().is_relative_to(self.folder.resolve()) for part in parts):
            raise ValueError("a part lies outside its folder")
        below = (path for part in parts for path in part.rglob("*"))
        return set(filter(Path.is_file, [*self.folder.iterdir(), *below]))

    def _within(self, path: Path) -> str:
        return path.relative_to(self.folder).as_posix()


def _has_only_safetensors(paths: list[Path], present: set[Path]) -> bool:
    """The libraries fall back on a pickle, and read whatever file an index or a setting names."""
    weights = {path for path in paths if path.suffix == ".safetensors"}
    wanted = set()
    for path in present:
        if path.name == "model.safetensors.index.json":
            shards = json.loads(path.read_bytes())["weight_map"].values()
            wanted |= {path.parent / shard for shard in shards}
        elif path.name == "config.json":
            if other := json.loads(path.read_bytes()).get("transformers_weights"):
                wanted.add(path.parent / other)
        elif path.name == "adapter_config.json" or (
            path.name == "pytorch_model.bin" and path.with_name("model.safetensors") not in weights
        ):
            return False
    return bool(weights) and wanted <= weights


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
