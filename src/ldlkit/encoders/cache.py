"""Results kept on disk under a digest of what they were computed from.

It holds no text and no image, but an embedding tells much about either, so only its owner can open
the folder. A damaged entry is computed again. If the folder cannot be written, a run warns and
keeps its results in memory.
"""

import hashlib
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cache
from pathlib import Path
from warnings import warn

from ldlkit._support.environment import cache_folder

_SECONDS_TO_WAIT = 60
_DAMAGE = "SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR"
_FAILURES = OSError, sqlite3.Error, UnicodeError  # SQLite's message may quote damaged bytes

_unsaved: dict[Path, dict[bytes, bytes]] = {}
"""What could not be written, so that the folds of this run still share it."""


def file_digest(path: Path) -> bytes:
    """Of the file's content, which is read again only once it has changed."""
    status = path.stat()
    return _file_digest(path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@cache
def _file_digest(path: Path, *version: int) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


class Cache:
    """Safe to share among processes. What is damaged counts as absent, and is computed again."""

    def __init__(self, name: str) -> None:
        self.path = cache_folder() / "embeddings" / f"{name}.sqlite"

    def get(self, keys: Iterable[bytes]) -> dict[bytes, bytes]:
        keys, unsaved = list(keys), _unsaved.get(self.path, {})
        found = {key: unsaved[key] for key in keys if key in unsaved}
        with suppress(*_FAILURES), self._database() as database:
            query = "SELECT CAST(value AS BLOB), checksum FROM results WHERE key = ?"
            for key in keys:
                for value, checksum in database.execute(query, [key]):
                    if value is not None and checksum == zlib.crc32(key + value):
                        found[key] = value
        return found

    def put(self, values: Mapping[bytes, bytes]) -> None:
        rows = [(key, value, zlib.crc32(key + value)) for key, value in values.items()]
        for _ in range(2):  # the first try may find the file damaged, and remove it
            with suppress(*_FAILURES), self._database() as database:
                database.executemany("REPLACE INTO results VALUES (?, ?, ?)", rows)
                return
        if not _unsaved:
            warn(
                f"Cannot write to {self.path.parent}, so the next run will encode again. "
                "LDLKIT_CACHE can name another folder.",
                stacklevel=2,
            )
        _unsaved.setdefault(self.path, {}).update(values)

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Wait for any other worker that is filling this cache, as it may have the same rows."""
        from filelock import FileLock

        with ExitStack() as held:
            with suppress(OSError):
                self._make_folder()
                held.enter_context(FileLock(self.path.with_suffix(".lock")))
            yield

    def _make_folder(self) -> None:
        """For its owner alone, as a vector tells much of its text or image."""
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        self._make_folder()
        try:
            with closing(sqlite3.connect(self.path, _SECONDS_TO_WAIT)) as database, database:
                database.execute("PRAGMA synchronous = OFF")  # the checksums catch a torn write
                database.execute(
                    "CREATE TABLE IF NOT EXISTS results (key BLOB PRIMARY KEY, value, checksum)"
                )
                database.execute("BEGIN")
                yield database
        except (sqlite3.Error, UnicodeError) as error:
            if getattr(error, "sqlite_errorname", "SQLITE_CORRUPT").startswith(_DAMAGE):
                self.path.unlink(missing_ok=True)
            raise
