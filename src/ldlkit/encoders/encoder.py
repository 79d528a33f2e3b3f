"""A pretrained model as a fitted one refers to it: by name and revision, without its weights."""

import hashlib
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self, TypeAlias

import numpy as np

from ldlkit._support.files import PathLike
from ldlkit._support.names import counted, listing, option
from ldlkit._support.progress import progress
from ldlkit._support.state import storable
from ldlkit._support.types import Array
from ldlkit.encoders.cache import Cache, file_digest
from ldlkit.encoders.files import Medium, ModelFiles

EncoderNames: TypeAlias = PathLike | Sequence[PathLike] | None

DEFAULT_IMAGE_ENCODER = "facebook/dinov2-base"

_RECIPE = 1
"""Raise it when `networks` would give other vectors. Saved models depend on them too."""


@storable("encoder", name="name", revision="revision", digest="digest", width="width")
@dataclass(frozen=True)
class Encoder:
    """Gives float32 rows of unit length, each computed once. A blank gives zeros."""

    name: str
    revision: str | None
    """The hub's commit; None if the name is a folder's."""
    digest: str
    width: int

    @classmethod
    def of(cls, files: ModelFiles) -> Self:
        cache = _cache_of(files)
        with cache.turn():
            if not (width := cache.get([b"width"]).get(b"width")):
                from ldlkit.encoders.networks import load

                cache.put({b"width": (width := b"%d" % load(files).width)})
        return cls(files.name, files.revision, files.digest, int(width))

    def encode_texts(self, texts: Iterable[str]) -> Array:
        # A lone surrogate cannot be encoded.
        texts = [text.strip().encode(errors="replace").decode() for text in texts]
        keys = [hashlib.sha256(text.encode()).digest() if text else None for text in texts]
        return self._encode(keys, texts)

    def encode_images(self, paths: Iterable[str]) -> Array:
        """Of files that `images.first_fault` has passed."""
        paths = list(paths)
        return self._encode([file_digest(Path(path)) if path else None for path in paths], paths)

    def _encode(self, keys: list[bytes | None], inputs: list[str]) -> Array:
        files = self._files()
        cache = _cache_of(files)
        wanted = {key: each for key, each in zip(keys, inputs, strict=True) if key}
        found = cache.get(wanted)
        if len(found) < len(wanted):
            with cache.turn():
                found |= cache.get(wanted.keys() - found.keys())
                if missing := {key: wanted[key] for key in wanted if key not in found}:
                    found |= _computed(files, missing, cache)
        rows = np.zeros((len(keys), self.width), np.float32)
        for row, key in zip(rows, keys, strict=True):
            if key:
                row[:] = np.frombuffer(found[key], "<f4")
        return rows

    def _files(self) -> ModelFiles:
        if self.revision:
            files = ModelFiles.on_hub(self.name, self.revision)
        else:
            places = Path(self.name), Path(self.name.replace("\\", "/").rpartition("/")[2])
            if not (folder := next(filter(Path.is_dir, places), None)):
                raise FileNotFoundError(
                    f"The model needs the encoder that was in {self.name}. Put that folder back, "
                    "or into the working folder."
                )
            files = ModelFiles.in_folder(folder)
        if files.digest != self.digest:
            raise ValueError(
                f"The encoder in {files.folder} has other weights or settings than the one that "
                "the model was fitted with. Restore that one, or fit again."
            )
        return files


def choose_encoder(names: EncoderNames, medium: Medium) -> Encoder | None:
    """The named `Encoder` for this medium. Failing that, images have a default, and text None."""
    if files := _by_medium(names).get(medium):
        return Encoder.of(files)
    return Encoder.of(ModelFiles.on_hub(DEFAULT_IMAGE_ENCODER)) if medium == "image" else None


def encoder_notes(names: EncoderNames, kinds: Iterable[str]) -> list[str]:
    """For a table whose features are of these kinds. An encoder that suits none is an error."""
    named, kinds = _by_medium(names), set(kinds)
    for medium, files in named.items():
        if medium not in kinds:
            raise ValueError(
                f"The encoder {files.name} is for {medium} columns, and no feature is one. "
                f"{option(medium)} can name them."
            )
    if "image" in kinds and "image" not in named:
        return [f"Images are encoded by {DEFAULT_IMAGE_ENCODER}; {option('encoder')} changes that."]
    return []


def as_encoder_names(names: EncoderNames) -> list[str]:
    """As text, which a model file can hold."""
    listed = [names] if isinstance(names, str | os.PathLike) else names or []
    return [os.fspath(name) for name in listed]


def _by_medium(names: EncoderNames) -> dict[Medium, ModelFiles]:
    models = list(map(ModelFiles.named, names := as_encoder_names(names)))
    if len(by_medium := {files.medium: files for files in models}) < len(models):
        raise ValueError(f"Name one encoder for text and one for images, not {listing(names)}.")
    return by_medium


def _cache_of(files: ModelFiles) -> Cache:
    return Cache(f"{files.digest[:32]}-{_RECIPE}")


def _computed(files: ModelFiles, inputs: Mapping[bytes, str], cache: Cache) -> dict[bytes, bytes]:
    """Each batch is kept at once, so that an interrupted run loses little."""
    from ldlkit.encoders.networks import load, run

    network, keys, found = load(files), list(inputs), {}
    with progress(f"Encoding {counted(len(keys), files.medium)}", len(keys)) as advance:

        def keep(places: Array, vectors: Array) -> None:
            batch = {
                keys[i]: v.astype("<f4").tobytes() for i, v in zip(places, vectors, strict=True)
            }
            cache.put(batch)
            found.update(batch)
            advance(len(batch))

        run(network, list(inputs.values()), keep)
    return found
