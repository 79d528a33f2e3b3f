"""Label sets and intervals for any fitted model."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import is_regressor

from ldlkit._support.arrays import RowError, as_floats, by_position, check_row_order
from ldlkit._support.names import option
from ldlkit._support.types import Array, Data
from ldlkit.estimators.base import Learner
from ldlkit.estimators.scoring import final_step
from ldlkit.training.dispersion import COUNTLESS
from ldlkit.training.inputs import is_class_labels, over_labels
from ldlkit.training.target import Target
from ldlkit.workflow.table_model import checks_of, update_checks
from ldlkit.workflow.uncertainty.errors import Errors
from ldlkit.workflow.uncertainty.predicting import labels_of, predicted_rows, sketch_of
from ldlkit.workflow.uncertainty.rows import Rows, Trial
from ldlkit.workflow.uncertainty.uncertainty import Uncertainty


def calibrate(
    model: Any,
    X: Data,
    D: Data,
    sample_weight: Data = None,
    groups: Data = None,
    *,
    votes: Data = None,
) -> Any:
    """Measure a fitted model's errors on rows that it was not trained on, and return the model.

    Any scikit-learn model will do. The errors stay with it, also in its file, until it is fitted
    again. `groups` mark rows that may share an error, and `votes` are each row's number of votes.

    A regressor's outputs are raised to zero and scaled to sum to one. To notice a new fit, another
    library's model keeps the features of five of these rows, also in its pickle. If ldlkit's model
    knows a time, rows that all come after training calibrate its forecasts.
    """
    check_row_order(X=X, D=D, sample_weight=sample_weight, groups=groups, votes=votes)
    rows = predicted_rows(model, X, sketch := sketch_of(model, X))
    truth = Target.of(_true_shares(final_step(model), D, rows.P), sample_weight, groups)
    trial = Trial.of(rows, truth.with_votes(votes), len(rows))
    known = checks_of(model).uncertainty or Uncertainty(None)
    if (origin := _origin(final_step(model), known, trial.rows.times)) is not None:
        trial = replace(trial, origins=np.full(len(trial.rows), origin))
        found = replace(known, later=Errors.of(trial, origin), sketch=sketch)
    else:
        found = replace(known, usual=Errors.of(trial), sketch=sketch)
    if isinstance(final_step(model), Learner):
        update_checks(model, uncertainty=found)
    else:  # its `fit` will not clear this, so a few predictions must tell if it is still the same
        final_step(model)._ldlkit_calibration = found, by_position(X)[:5], rows.P[:5]
    return model


def predict_sets(
    model: Any, X: Data, coverage: float = 0.9, vote_share: float | None = None
) -> Array:
    """An n x m mask of labels that, for that share of rows, holds the true top label.

    With `vote_share`, it holds at least that share of the row's votes instead.

    Sets are split conformal. `vote_share` is rounded up to a twentieth. A coverage c needs at least
    c / (1 - c) held-out rows; with fewer, a set has every label.
    """
    return uncertainty_of(model).label_sets(predicted_rows(model, X), coverage, vote_share)


def predict_intervals(
    model: Any, X: Data, coverage: float = 0.9, votes: Data = None
) -> tuple[Array, Array]:
    """The n x m lower and upper ends between which, for that share of rows, a true share lies.

    That is the share among so many `votes`: one number, or one for each row. The default is the
    usual number in the held-out rows. With `math.inf`, and by default if those rows had one
    answer each, it is the probability behind the votes.

    Notes
    -----
    An interval contains the prediction, and is [0, 0] for a label that is not on offer. Its width
    follows these:

    - The predicted share p. Errors are scaled by the root of p (1 - p), and their quantiles are
      taken for each label near that p.
    - The n votes. The variance is p (1 - p) (rho + (1 - rho) / n), with rho measured for each
      label. If the held-out rows had shares and no counts, the chance of `votes` comes on top.
    - The training weights, so that the coverage is that of the population.
    - Any groups. Errors are those on unseen groups, widened by Student's t where groups are few.
    - The time ahead, for rows after the last training date. The variance is fitted as a quadratic
      in it, and a series that training never saw adds the variance between the known ones.

    Single answers cannot show how far a probability is off. Its interval is the error of a linear
    model with as many features and rows, or the model's own variance between folds if that is
    larger, plus whatever misfit similar rows reveal.
    """
    check_row_order(X=X, votes=votes)
    uncertainty = uncertainty_of(model)
    if votes is not None:
        uncertainty.refuse_if_old(option("votes"))
    rows = with_votes(predicted_rows(model, X, uncertainty.sketch), votes)
    low, high = uncertainty.intervals(rows, coverage)
    return low, high


def uncertainty_of(model: Any) -> Uncertainty:
    found = checks_of(model).uncertainty
    if calibration := getattr(final_step(model), "_ldlkit_calibration", None):
        found, X, P = calibration
        now = predicted_rows(model, X).P
        found = found if now.shape == P.shape and np.allclose(now, P) else None
    if found is None:
        raise ValueError(
            "The model has no held-out errors to measure coverage by. Call ldlkit.calibrate or "
            "check_on_held_out, or let `ldlkit fit` check it on ten or more rows or groups."
        )
    return found


def with_votes(rows: Rows, votes: Data) -> Rows:
    if votes is None:
        return rows
    numbers = as_floats(votes, "votes")
    if numbers.shape not in {(), (len(rows),)}:
        raise ValueError(f"votes has shape {numbers.shape}, but there are {len(rows)} rows.")
    if not (is_fine := numbers >= 1).all():
        problem = f"{option('votes')} must be at least 1, but is {numbers[~is_fine][0]:g}"
        raise RowError(problem, is_fine.argmin()) if numbers.ndim else ValueError(f"{problem}.")
    return replace(rows, votes=np.minimum(numbers, np.full(len(rows), COUNTLESS)))


def _origin(estimator: Any, known: Uncertainty, times: Array | None) -> float | None:
    """The end of training, if all these times lie after it."""
    if times is None:
        return None
    if known.later and (last := known.later.last_time) is not None:
        return last if times.min() > last else None
    # An unchecked model knows only its mean time, but rows held out at random lie on both sides.
    return (
        float(times.min()) if times.min() > estimator.spread_.mean[estimator.roles_.time] else None
    )


def _true_shares(estimator: Any, D: Data, P: Array) -> Array:
    if is_class_labels(D) and is_regressor(estimator) and not isinstance(estimator, Learner):
        D = np.c_[share := as_floats(D, "D"), 1 - share]
    true = over_labels(D, labels_of(estimator, P.shape[1]))
    if true.shape != P.shape:
        raise ValueError(f"D has shape {true.shape}, but the predictions have shape {P.shape}.")
    return true
