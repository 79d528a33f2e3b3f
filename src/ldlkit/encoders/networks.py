"""Running a pretrained model in PyTorch. No row's vector depends on the others in its batch."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import Any, TypeAlias
from warnings import warn

import numpy as np
import torch
import transformers
from PIL import Image

from ldlkit._support.parallel import in_parallel
from ldlkit._support.types import Array
from ldlkit.encoders.files import ModelFiles, gist
from ldlkit.encoders.images import read_image

_SAFELY: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
_WEIGHTS: dict[str, Any] = {"use_safetensors": True, "dtype": torch.float32}
_MOST_CHARACTERS_A_TOKEN = 50


def choose_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


class TextNetwork:
    """A sentence model with its own pooling, length limit and prompt. Any other is averaged."""

    def __init__(self, files: ModelFiles, device: torch.device) -> None:
        from sentence_transformers import SentenceTransformer

        self.name, self.device, self._tokenizing = files.name, device, threading.Lock()
        self.model = SentenceTransformer(
            str(files.folder), device=str(device), model_kwargs=_WEIGHTS, **_SAFELY
        ).eval()
        if {"image", "audio", "video"} & set(self.model.modalities):
            raise ValueError("it reads other media too, and would fetch the addresses in a text")
        self.prompt = self.model.prompts.get(self.model.default_prompt_name)
        self.most_tokens = min(self.model.max_seq_length, 8192)
        self.width = self.vectors(["A text."]).shape[1]

    def batches(self, texts: Sequence[str]) -> Iterator[Array]:
        """Texts of nearly the same number of tokens, so that little work goes on padding."""
        parts = (texts[start : start + 200] for start in range(0, len(texts), 200))
        lengths = np.concatenate([self._lengths(part) for part in parts])
        if lengths.max() >= self.most_tokens:
            warn(
                f"{self.name} reads only the first {self.most_tokens} tokens of a text.",
                stacklevel=2,
            )
        order, budget = np.argsort(-lengths), 512 if self.device.type == "cpu" else 16_384
        while len(order):
            batch, order = np.split(order, [max(1, budget // max(1, lengths[order[0]]))])
            yield batch

    def vectors(self, texts: Sequence[str]) -> torch.Tensor:
        from sentence_transformers.util import batch_to_device

        features = batch_to_device(self._tokens(texts), self.device)
        return self.model(features)["sentence_embedding"][:, : self.model.truncate_dim]

    def _tokens(self, texts: Sequence[str]) -> dict[str, Any]:
        starts = [text[: _MOST_CHARACTERS_A_TOKEN * self.most_tokens] for text in texts]
        with self._tokenizing:
            return self.model.preprocess(starts, prompt=self.prompt)

    def _lengths(self, texts: Sequence[str]) -> Array:
        mask = self._tokens(texts).get("attention_mask")  # a static model has none
        return np.ones(len(texts), int) if mask is None else mask.sum(dim=1).numpy()


class ImageNetwork:
    """The model sees the whole picture, stretched to its size, as the votes are on all of it."""

    def __init__(self, files: ModelFiles, device: torch.device) -> None:
        model, report = transformers.AutoModel.from_pretrained(
            files.folder, output_loading_info=True, **_WEIGHTS, **_SAFELY
        )
        # A classifier's file has no pooler, and the library would make up a random one.
        self.has_pooler = not any("pooler" in key for key in report["missing_keys"])
        if lacking := [key for key in report["missing_keys"] if "pooler" not in key]:
            raise ValueError(f"it lacks weights such as {min(lacking)}")
        self.model, self.device = getattr(model, "vision_model", model).to(device).eval(), device
        self.processor = transformers.AutoImageProcessor.from_pretrained(
            files.folder, backend="pil", **_SAFELY
        )
        blank = Image.new("RGB", (256, 256))
        height, width = self.processor(blank, return_tensors="pt")["pixel_values"].shape[-2:]
        self.size = width, height
        self.width = self._of_images([blank]).shape[1]

    def batches(self, paths: Sequence[str]) -> Iterator[Array]:
        size = 2 if self.device.type == "cpu" else 64
        yield from np.split(np.arange(len(paths)), range(size, len(paths), size))

    def vectors(self, paths: Sequence[str]) -> torch.Tensor:
        return self._of_images(read_image(path, max(self.size)) for path in paths)

    def _of_images(self, images: Iterable[Image.Image]) -> torch.Tensor:
        fitted = [image.resize(self.size, Image.Resampling.BICUBIC) for image in images]
        inputs = self.processor(fitted, do_resize=False, do_center_crop=False, return_tensors="pt")
        output = self.model(pixel_values=inputs["pixel_values"].to(self.device))
        pooled = output.get("pooler_output") if self.has_pooler else None
        return (output.last_hidden_state[:, 0] if pooled is None else pooled).flatten(1)


Network: TypeAlias = TextNetwork | ImageNetwork


def load(files: ModelFiles) -> Network:
    return _load(files, files.digest)


@lru_cache(maxsize=2)
def _load(files: ModelFiles, digest: str) -> Network:
    kind, device = ImageNetwork if files.medium == "image" else TextNetwork, choose_device()
    try:
        with _quietly(), torch.no_grad():
            network = kind(files, device)
    except Exception as error:  # the libraries raise all kinds for a model they cannot use
        raise ValueError(f"The encoder {files.name} cannot be used: {gist(error)}.") from error
    for layer in network.model.modules() if device.type == "cpu" else ():
        if type(layer) is torch.nn.Linear:
            layer.forward = partial(_linear_by_numpy, layer)
    return network


def run(network: Network, inputs: Sequence[str], keep: Callable[[Array, Array], None]) -> None:
    """Hand each batch's places and unit vectors to `keep`, one call at a time."""
    keeping = threading.Lock()

    @torch.inference_mode()
    def encode(places: Array) -> None:
        vectors = torch.nn.functional.normalize(network.vectors([inputs[i] for i in places]))
        with keeping:
            keep(places, vectors.cpu().numpy())

    if network.device.type != "cpu":
        for places in network.batches(inputs):
            encode(places)
        return
    # A batch for each core keeps them busier than all cores on each batch.
    n_threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        in_parallel(encode, network.batches(inputs))
    finally:
        torch.set_num_threads(n_threads)


def _linear_by_numpy(layer: torch.nn.Linear, inputs: torch.Tensor) -> torch.Tensor:
    """Most of the work is here, and on AMD processors NumPy's BLAS is a quarter faster."""
    rows = inputs.reshape(-1, layer.in_features).numpy()
    outputs = torch.from_numpy(rows @ layer.weight.detach().numpy().T)
    return (outputs if layer.bias is None else outputs.add_(layer.bias)).view(
        *inputs.shape[:-1], -1
    )


@contextmanager
def _quietly() -> Iterator[None]:
    """Without the library's bar and its table of unused weights."""
    logs = transformers.logging
    verbosity, has_bars = logs.get_verbosity(), logs.is_progress_bar_enabled()
    logs.set_verbosity_error()
    logs.disable_progress_bar()
    try:
        yield
    finally:
        logs.set_verbosity(verbosity)
        if has_bars:
            logs.enable_progress_bar()
