"""One cell of a comparison: one model, tuned, fitted and scored on one split of one data set."""

import random
import time
import warnings
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone

from ldlkit import metrics
from ldlkit.datasets import Dataset
from ldlkit.experiments.entrants import Entrant
from ldlkit.experiments.isolation import run_isolated
from ldlkit.training.splits import Split, Splitting
from ldlkit.workflow.held_out.adapting import is_top_label_model
from ldlkit.workflow.held_out.folds import Fold
from ldlkit.workflow.held_out.measuring import Measuring
from ldlkit.workflow.reductions import reduction_of

OK, FAILED, TIMED_OUT = "ok", "failed", "timed out"

_MAX_NOTES, _MAX_NOTE_LENGTH = 5, 500


@dataclass(frozen=True)
class Scoring(Measuring):
    """All that decides a cell's scores, besides its data, split and model."""

    inner_folds: int = 3
    seed: int = 0


@dataclass(frozen=True)
class Outcome:
    """How a cell ended. Its fields are part of the stored format."""

    status: str
    seconds: float = 0.0
    scores: dict[str, float] = field(default_factory=dict)
    chosen: str = ""
    """The tuned settings."""
    notes: list[str] = field(default_factory=list)
    """Warnings, or the reason for a failure."""
    reduces_to: str = ""
    """The simpler method that the fit equals, if tuning left out the model's own terms."""

    def stands(self, time_limit: float | None) -> bool:
        """Whether a later run may keep this. A failure's cause may have passed, so it is rerun."""
        if self.status == TIMED_OUT:
            return time_limit is not None and time_limit <= self.seconds
        return self.status == OK


def run_cell(
    entrant: Entrant, data: Dataset, split: Split, scoring: Scoring, time_limit: float | None
) -> Outcome:
    """Compute a cell in a worker process. Whatever the model does, there is an outcome."""
    try:
        return run_isolated(partial(_compute, entrant, data, split, scoring), time_limit)
    except TimeoutError as error:
        return Outcome(TIMED_OUT, float(time_limit or 0), notes=[str(error)])
    except ChildProcessError as error:
        return Outcome(FAILED, notes=[_one_line(error)])


def _compute(entrant: Entrant, data: Dataset, split: Split, scoring: Scoring) -> Outcome:
    # For models that draw from the global generators.
    random.seed(scoring.seed)
    np.random.seed(scoring.seed)  # noqa: NPY002
    started = time.perf_counter()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        settings = _tuned_settings(entrant, data, split, scoring)
        fold = Fold.of(_configured(entrant, settings), data, split)
        scores = fold.scores(scoring)
    notes = list(dict.fromkeys(_one_line(warning.message) for warning in caught))
    chosen = ", ".join(f"{name}={value}" for name, value in settings.items())
    seconds = time.perf_counter() - started
    return Outcome(OK, seconds, scores, chosen, notes[:_MAX_NOTES], reduction_of(fold.fitted))


def _tuned_settings(
    entrant: Entrant, data: Dataset, split: Split, scoring: Scoring
) -> dict[str, Any]:
    """The candidate that does best in cross-validation on the training rows alone."""
    if len(entrant.candidates) < 2:
        return entrant.candidates[0] if entrant.candidates else {}
    by_top_label = is_top_label_model(entrant.estimator) and "zero_one_loss" in scoring.measures
    measure = "zero_one_loss" if by_top_label else scoring.measures[0]
    sign = -1 if metrics.get(measure).larger_is_better else 1
    seen = data.take(split[0])
    splits = Splitting(scoring.inner_folds, seed=scoring.seed).of(seen.target, seen.copies)
    losses, refusals = {}, []
    for index, candidate in enumerate(entrant.candidates):
        model = _configured(entrant, candidate)
        try:
            with warnings.catch_warnings(action="ignore"):
                losses[index] = sum(
                    sign * Fold.of(model, seen, s).scores(scoring)[measure] for s in splits
                )
        except (ValueError, ArithmeticError) as error:
            refusals.append(error)
    if not losses:
        raise refusals[0]
    if refusals:
        count = f"{len(refusals)} of {len(entrant.candidates)}"
        warnings.warn(f"{count} candidates could not be fitted, and were skipped.", stacklevel=1)
    return entrant.candidates[min(losses, key=losses.__getitem__)]


def _configured(entrant: Entrant, settings: dict[str, Any]) -> Any:
    return clone(entrant.estimator).set_params(**settings) if settings else entrant.estimator


def _one_line(message: object) -> str:
    return " ".join(str(message).split())[:_MAX_NOTE_LENGTH]
