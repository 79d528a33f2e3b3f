"""Telling the user that a method's own terms were left out, so that it equals a simpler one."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from ldlkit.estimators.scoring import final_step


def reduction_of(model: Any) -> str:
    """The name of the simpler method that a fitted model equals, or "" if it is itself."""
    return getattr(final_step(model), "reduces_to_", None) or ""


def reduction_notes(name: str, reductions: Sequence[str]) -> list[str]:
    """What to say of a method, given the `reduction_of` each of its fits."""
    return [
        f"Tuning found no use for the terms that {name} adds"
        + f" in {count} of {len(reductions)} fits" * (len(reductions) > 1)
        + f", so {'there ' * (len(reductions) > 1)}it equals {simpler}."
        for simpler, count in Counter(filter(None, reductions)).items()
    ]
