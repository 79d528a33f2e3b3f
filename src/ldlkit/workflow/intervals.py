"""Conformal label sets and intervals for a fitted model of ours."""

from typing import Any

import numpy as np

from ldlkit._support.arrays import check_row_order
from ldlkit._support.types import Array, Data
from ldlkit.estimators.scoring import predict_distribution
from ldlkit.training.inputs import over_labels
from ldlkit.workflow.conformal import Conformal
from ldlkit.workflow.table_model import checks_of, learner_of, update_checks


def calibrate(model: Any, X: Data, D: Data) -> Any:
    """Measure a fitted model's errors on rows that it was not trained on, and return the model.

    The errors stay with the model, also in its file, until it is fitted again.
    """
    check_row_order(X=X, D=D)
    estimator, P = learner_of(model, "calibrated"), _shares(model, X)
    true = over_labels(D, estimator.label_names_)
    if true.shape != P.shape:
        raise ValueError(f"D has shape {true.shape}, but the predictions have shape {P.shape}.")
    update_checks(model, conformal=Conformal.of(true, P))
    return model


def predict_sets(
    model: Any, X: Data, coverage: float = 0.9, vote_share: float | None = None
) -> Array:
    """An n x m mask of labels that, for that share of rows, holds the true top label.

    With `vote_share`, it holds at least that share of the row's votes instead.
    """
    return conformal_of(model).label_sets(_shares(model, X), coverage, vote_share)


def predict_intervals(model: Any, X: Data, coverage: float = 0.9) -> tuple[Array, Array]:
    """The n x m lower and upper ends between which, for that share of rows, a true share lies."""
    return conformal_of(model).intervals(_shares(model, X), coverage)


def conformal_of(model: Any) -> Conformal:
    if (conformal := checks_of(model).conformal) is None:
        raise ValueError(
            "The model has no held-out errors to measure coverage by. Call ldlkit.calibrate or "
            "check_on_held_out, or let `ldlkit fit` check it on ten or more rows or groups."
        )
    return conformal


def _shares(model: Any, X: Data) -> Array:
    return np.asarray(predict_distribution(model, X))
