"""A kernel for the linear engine, with its width chosen by leave-one-out error."""

from typing import Any

import numpy as np

from ldlkit._support.rules import Rule
from ldlkit.estimators.base import Choice, Number, TrainingSet
from ldlkit.estimators.tuning.held_out import HeldOut, fewer_folds_for_words
from ldlkit.estimators.tuning.widths import choose_width
from ldlkit.optim.features.kernels import Kernel, choose_landmarks
from ldlkit.optim.features.spaces import Space

KERNEL_RULES: dict[str, Rule] = {
    "kernel": Choice("linear", "rbf", "exponential"),
    "gamma": Number(positive=True, also=("auto",)),
    "n_landmarks": Number(least=1, below=30_001, whole=True),
}
_ENOUGH_HELD_OUT = 800


def tuned_kernel(model: Any, data: TrainingSet) -> Kernel | None:
    """For a model with the parameters in `KERNEL_RULES`; None if it is linear.

    It is exact up to `n_landmarks` distinct rows, and Nystroem's approximation beyond.
    """
    if model.kernel == "linear":
        return None
    space = Space.of(data.X, data.spread, model.standardize)
    rows, gamma = space.place(data.X), model.gamma
    if gamma == "auto":
        leaving = HeldOut(data).leaving
        gamma, _ = choose_width(rows, np.sqrt(data.D), data.weights, leaving, model.kernel)
    return Kernel(space, choose_landmarks(rows, model.n_landmarks), gamma, model.kernel)


def folds_for(kernel: Kernel | None, data: TrainingSet) -> HeldOut:
    """Fits on a kernel or on words are slow, so fewer rows are held out."""
    if kernel:
        return HeldOut(data, enough=_ENOUGH_HELD_OUT)
    return fewer_folds_for_words(data)
