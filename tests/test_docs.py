"""Runs each page's Python blocks and the `ldlkit` lines of its sh blocks, in order.

A text block is an excerpt of what they printed.
"""

import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"^```(python|sh|text)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def pattern_of(line):
    """Its words in their order. Numbers differ a little between versions of the libraries."""
    return ".*".join(re.escape(word) for word in line.split() if not re.search(r"\d", word))


@pytest.mark.parametrize(
    "page", [p for p in PAGES if BLOCK.search(p.read_text("utf-8"))], ids=lambda page: page.stem
)
@pytest.mark.usefixtures("fresh_registry")
def test_examples_run(page, run, capsys):
    names, printed = {"__name__": "example"}, ""
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
            printed = capsys.readouterr().out
        elif language == "sh":
            printed = "".join(output_of(run, x) for x in code.replace("\\\n", " ").splitlines())
        else:
            assert [x for x in code.splitlines() if not re.search(pattern_of(x), printed)] == []


def output_of(run, line):
    program, *arguments = shlex.split(line, comments=True)
    assert program == "ldlkit", "commands that cannot run here belong in a console block"
    status, out, errors = run(*arguments)
    assert status == 0, f"{line}\n{errors}"
    return out + errors


def test_the_pytorch_example_learns(capsys):
    pytest.importorskip("torch")
    page = (ROOT / "docs" / "reference" / "python.md").read_text("utf-8")
    [code] = re.findall(r"^```py\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    exec(code, {})
    assert float(re.findall(r"[\d.]+", capsys.readouterr().out)[0]) > 0.7
