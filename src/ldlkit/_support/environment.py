"""What the user's environment variables settle."""

import os
from pathlib import Path

from platformdirs import user_cache_dir


def cache_folder() -> Path:
    return Path(os.environ.get("LDLKIT_CACHE") or user_cache_dir("ldlkit")).expanduser()


def is_offline() -> bool:
    return os.environ.get("LDLKIT_OFFLINE", "0") not in {"", "0"}
