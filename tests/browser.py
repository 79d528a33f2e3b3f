import os
import shutil
import subprocess

import pytest


def rendered_dom(path, tmp_path):
    """The page's DOM once Chromium has loaded it; skips the test where there is no Chromium."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("chromium is not on PATH (on Debian: apt-get install chromium)")
    flags = [
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        f"--user-data-dir={tmp_path / 'chromium'}",
        *["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0),
    ]
    command = [chromium, *flags, "--dump-dom", path.resolve().as_uri()]
    return subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode()
