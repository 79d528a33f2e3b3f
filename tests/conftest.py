import os
from collections import namedtuple
from pathlib import Path

import pytest
from hypothesis import settings

from ldlkit import datasets, workflow  # noqa: F401 (it enters parts in KINDS)
from ldlkit._support.state import KINDS
from ldlkit.cli import main
from ldlkit.estimators.base.method import METHODS
from ldlkit.tables.columns import base

Outcome = namedtuple("Outcome", "status out err")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture
def benchmark_set():
    """Load a real set, or skip where LDLKIT_DATA does not hold it."""

    def load(name):
        if datasets.locate(name) is None:
            pytest.skip(f"{name}.mat is not in the folder that LDLKIT_DATA names")
        return datasets.load(name, return_X_y=True)

    return load


@pytest.fixture
def real_tables():
    folder = Path(os.environ.get("LDLKIT_TABLES", "absent")).resolve()
    if not folder.is_dir():
        pytest.skip("LDLKIT_TABLES does not name the folder of real tables")
    return folder


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """Run the command line in this process, inside tmp_path; gives (status, stdout, stderr)."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["ldlkit", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return Outcome(stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def fresh_registry():
    """Forget afterwards whatever a test registers."""
    tables = [(table, dict(table)) for table in (METHODS, KINDS, base._kinds)]
    yield
    for table, before in tables:
        table.clear()
        table.update(before)
