"""Finding a benchmark set: in the user's folder, in the cache, or by a verified download."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from ldlkit._support.environment import cache_folder, is_offline
from ldlkit._support.files import replacing
from ldlkit._support.names import resolve
from ldlkit._support.progress import progress
from ldlkit.datasets.matlab import load_mat
from ldlkit.datasets.sources import BENCHMARKS, Benchmark

_SOURCE = (
    "https://raw.githubusercontent.com/SpriteMisaka/PyLDL/"
    "082937638e075b35d349a2e69e36219d52512dc8/datasets"
)
_MAX_DOWNLOAD = 2**28


def load(name: str, *, return_X_y: bool = False) -> Any:
    """A benchmark set as a `Dataset`, or as (X, D).

    It comes from the folder in the environment variable LDLKIT_DATA if it is there, and is
    otherwise downloaded once. FileNotFoundError says which file to put where.

    Downloads come from a fixed commit of the repository of PyLDL, another library for this field,
    and are checked against their hashes. A busy server is asked up to three more times.
    """
    benchmark = BENCHMARKS[resolve(name, BENCHMARKS, "data set")]
    data = replace(load_mat(locate(name) or _download(benchmark)), name=benchmark.name)
    return (data.X, data.D) if return_X_y else data


def locate(name: str) -> Path | None:
    """The set's file on this machine, if there is one. The user's own copy is trusted."""
    benchmark = BENCHMARKS[resolve(name, BENCHMARKS, "data set")]
    if folder := os.environ.get("LDLKIT_DATA"):
        for file_name in (f"{benchmark.name}.mat", benchmark.remote_file):
            if (path := Path(folder).expanduser() / file_name).is_file():
                return path
    cached = cache_folder() / benchmark.remote_file
    return cached if cached.is_file() and _git_blob_id(cached) == benchmark.git_blob_id else None


def _git_blob_id(path: Path) -> str:
    content = path.read_bytes()
    return hashlib.sha1(b"blob %d\0" % len(content) + content, usedforsecurity=False).hexdigest()


@contextmanager
def _answer(url: str) -> Iterator[Any]:
    """The server's answer, as a stream. A busy server is asked again."""
    from requests import Session
    from requests.adapters import HTTPAdapter
    from urllib3 import Retry

    retry = Retry(
        total=3,
        connect=0,
        read=0,
        status_forcelist=[429, 502, 503, 504],
        backoff_factor=1,
        retry_after_max=30,
        raise_on_status=False,
    )
    with Session() as session:
        for scheme in "http://", "https://":
            session.mount(scheme, HTTPAdapter(max_retries=retry))
        with session.get(url, stream=True, timeout=30) as response:
            yield response


def _download(benchmark: Benchmark) -> Path:
    import requests

    url = f"{os.environ.get('LDLKIT_MIRROR', _SOURCE).rstrip('/')}/{benchmark.remote_file}"
    target = cache_folder() / benchmark.remote_file
    try:
        if is_offline():
            raise OSError("LDLKIT_OFFLINE is set")
        target.parent.mkdir(parents=True, exist_ok=True)
        with _answer(url) as response, replacing(target) as scratch:
            if not response.ok:
                raise OSError(f"the server answered {response.status_code}")
            size = int(response.headers.get("content-length", 0)) or None
            with (
                scratch.open("wb") as file,
                progress(f"Downloading {benchmark.name}", size) as done,
            ):
                for chunk in response.iter_content(2**16):
                    done(file.write(chunk))
                    if file.tell() > _MAX_DOWNLOAD:
                        raise OSError("the download is far larger than the set")
            if _git_blob_id(scratch) != benchmark.git_blob_id:
                raise OSError("the download does not match its checksum")
    except OSError as error:
        cause = str(error)
        if isinstance(error, requests.RequestException):
            cause = f"the connection failed or was cut off: {type(error).__name__}"
        folder = os.environ.get("LDLKIT_DATA") or "a folder, and set LDLKIT_DATA to that folder"
        raise FileNotFoundError(
            f"{benchmark.name} is not on this machine and could not be downloaded ({cause}). "
            f"Fetch {url} and save it as {benchmark.name}.mat in {folder}."
        ) from None
    return target
