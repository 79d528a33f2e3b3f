"""`Rows` from any fitted model: ours or another library's, alone or in a Pipeline or a search."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import is_classifier

from ldlkit._support.arrays import as_floats, row_blocks
from ldlkit._support.types import Array, Data, Matrix
from ldlkit.estimators.base import Learner
from ldlkit.estimators.scoring import final_step, last_input, predict_distribution, predicted_sets
from ldlkit.tables.preparation import MAX_DENSE_FLAGS
from ldlkit.training.inputs import check_features
from ldlkit.training.roles import Roles
from ldlkit.training.scaling import RunningSpread
from ldlkit.workflow.model_inputs import encoders_of
from ldlkit.workflow.uncertainty.rows import Rows
from ldlkit.workflow.uncertainty.sketch import Sketch

_BLOCK_CELLS = 2**22


def predicted_rows(model: Any, X: Data, sketch: Sketch | None = None) -> Rows:
    """A table's rows are prepared a block at a time, since their flags take far more memory."""
    width = sum(len(encoder.features()) for encoder in encoders_of(model))
    if not width or not hasattr(X, "iloc"):
        return _predicted(model, X, sketch)
    blocks = row_blocks(len(X), min(width, X.shape[1] + MAX_DENSE_FLAGS), _BLOCK_CELLS)
    return Rows.joined(*(_predicted(model, X.iloc[rows], sketch) for rows in blocks))


def rows_of(estimator: Any, features: Matrix, P: Array, sketch: Sketch | None) -> Rows:
    """From the features that the estimator itself sees."""
    roles = getattr(estimator, "roles_", Roles())
    on_offer = roles.on_offer(features)
    series = roles.series_numbers(features) if roles.series else None
    return Rows(
        P,
        np.ones(P.shape, bool) if on_offer is None else on_offer,
        sketch.position(features) if sketch else np.empty((len(P), 0)),
        roles.times(features),
        series,
        None if series is None else series == 0,
    )


def labels_of(estimator: Any, n_labels: int) -> Array:
    return getattr(estimator, "label_names_", getattr(estimator, "classes_", np.arange(n_labels)))


def sketch_of(model: Any, X: Data) -> Sketch:
    """Of the training rows. Another library's model does not know them, so X stands in."""
    if isinstance(estimator := final_step(model), Learner):
        return Sketch.of(estimator.spread_)
    features = _numbers(last_input(model, X))
    return Sketch.of(RunningSpread.of(features, np.ones(features.shape[0])))


def _predicted(model: Any, X: Data, sketch: Sketch | None) -> Rows:
    estimator, given = final_step(model), last_input(model, X)
    if not isinstance(estimator, Learner):
        return rows_of(estimator, _numbers(given), _foreign_shares(estimator, given), sketch)
    P = np.asarray(predict_distribution(estimator, given))
    rows = rows_of(estimator, check_features(estimator, given, reset=False), P, sketch)
    return replace(rows, relevant=predicted_sets(estimator, given))


def _numbers(X: Data) -> Matrix:
    """Other libraries may take text and gaps as they are."""
    if sparse.issparse(X):
        return sparse.csr_array(X, dtype=float)
    numbers = pd.DataFrame(X).infer_objects().select_dtypes(["number", "bool"]).astype(float)
    return numbers.fillna(numbers.median()).fillna(0).to_numpy()


def _foreign_shares(estimator: Any, X: Data) -> Array:
    """A regressor's outputs may be negative, or counts, or one share without its rest."""
    outputs = predict_distribution(estimator, X)
    if is_classifier(estimator) and not hasattr(estimator, "predict_proba"):
        outputs = np.asarray(outputs)[:, None] == estimator.classes_
    shares = as_floats(outputs, "The prediction").reshape(len(outputs), -1)
    shares = np.maximum(np.c_[shares, 1 - shares] if shares.shape[1] == 1 else shares, 1e-300)
    return shares / shares.sum(axis=1, keepdims=True)
