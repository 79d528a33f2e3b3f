from pathlib import Path

import pytest

from ldlkit.enhancement import ENHANCERS
from ldlkit.estimators.base import Learner
from ldlkit.estimators.registry import registered
from ldlkit.reports import catalogue

MODELS = registered(Learner)
PAGE = Path(__file__).parents[1] / "docs" / "reference" / "models.md"


def test_the_page_is_current(run):
    expected = run("models", "--markdown").out
    assert PAGE.read_text(encoding="utf-8") == expected, f"Run: {catalogue.REGENERATE}"


def test_every_method_is_listed_once(run):
    listed = [line.split()[0] for line in run("models").out.splitlines()[3:-2]]
    assert sorted(listed) == sorted([*MODELS, *ENHANCERS])
    assert len(set(listed)) == len(listed)


@pytest.mark.parametrize(
    ("name", "phrases"),
    [
        ("LDL-LRR", ["--model ldl-lrr", "TKDE 2023", "unverified", "steepness='auto'", "softplus"]),
        ("glle", ["enhance --method glle", "ldlkit.enhancement.GLLE", "Departures"]),
    ],
)
def test_one_method_in_full(run, name, phrases):
    out = run("models", name).out
    assert [phrase for phrase in phrases if phrase not in out] == []


def test_a_misspelt_name(run):
    status, _, err = run("models", "ldl-lrrr")
    assert status == 1
    assert "Did you mean 'ldl-lrr'" in err
