"""Multi-label models and measures on tables."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import ldlkit
from ldlkit import MultiLabelLDLM, metrics

LABELS = ["sport", "music", "travel"]
MODEL = MultiLabelLDLM(100.0)


@pytest.fixture(scope="module")
def table():
    X = np.random.default_rng(0).normal(size=(120, 3)).round(2)
    tags = np.where(X + X[:, [1, 2, 0]] > 0.5, "yes", "no")
    return pd.DataFrame(X, columns=list("xyz")).assign(**dict(zip(LABELS, tags.T, strict=True)))


@pytest.fixture(scope="module")
def data(table):
    return ldlkit.read_dataset(table, LABELS, allow_empty=True)


def test_a_table_of_ticks_keeps_and_predicts_its_empty_rows(table, data):
    truth = (table[LABELS] == "yes").to_numpy()
    assert len(ldlkit.read_dataset(table, LABELS)) < len(data) == len(table)
    model = ldlkit.fit_dataset(MODEL, data)
    written = ldlkit.predict_table(model, table)
    sets = written[[f"{label}_relevant" for label in LABELS]].to_numpy()
    assert_array_equal(sets, model.predict(data.X))
    assert (written["relevant_labels"][~truth.any(axis=1)] == "").mean() > 0.8
    totals = ldlkit.predict_table(model, table, by="all")
    assert totals["music_relevant"].item() == pytest.approx(sets[:, 1].mean())


def test_evaluate_scores_the_models_own_sets(data):
    train, test = np.arange(80), np.arange(80, 120)
    scores = ldlkit.evaluate(MODEL, data, folds=[(train, test)]).scores
    predicted = ldlkit.fit_dataset(MODEL, data.take(train)).predict(data.X[80:])
    wrong = np.mean(predicted != data.D[80:].to_numpy())
    assert scores["multilabel-ldlm"]["hamming_loss"]["mean"] == pytest.approx(wrong)
    all_no = data.D[80:].to_numpy().mean()
    assert scores["majority"]["hamming_loss"]["mean"] == pytest.approx(all_no)
    assert wrong < all_no / 2


def test_evaluate_follows_the_models_rule():
    X, D = ldlkit.datasets.make_distributions(90, 3, 6, random_state=0)
    result = ldlkit.evaluate(MultiLabelLDLM(100.0, top_k=1), (X, D), folds=2)
    found = result.scores["multilabel-ldlm"]["subset_accuracy"]["mean"]
    assert found == pytest.approx(1 - metrics.zero_one_loss(D, result.predictions))


def test_what_cannot_be_compared(data):
    first_empty = data.D.any(axis=1).argmin()
    with pytest.raises(ValueError, match=f"only zeros in row {first_empty}"):
        ldlkit.compare([MODEL, "sa-bfgs"], data)
    with pytest.raises(ValueError, match="only zeros"):
        ldlkit.fit_dataset("sa-bfgs", data)
    with pytest.raises(ValueError, match="differ in top_k or share"):
        ldlkit.compare([MODEL, MultiLabelLDLM(top_k=1)], data)


TRUE = [[1, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 0]]
SETS = [[1, 0, 0, 0], [1, 0, 1, 0], [0, 0, 0, 0]]
SCORES = [[4, 1, 3, 2], [0, -1, 5, 2], [1, 2, 3, 4]]
EXPECTED = {
    "micro_f1": 2 / 3,
    "macro_f1": (2 / 3 + 0 + 1) / 3,
    "row_f1": (2 / 3 + 2 / 3 + 1) / 3,
    "hamming_loss": 2 / 12,
    "subset_accuracy": 1 / 3,
    "ranking_loss": (2 / 4) / 3,
    "coverage_error": (4 + 1) / 3,
    "average_precision": ((1 + 2 / 4) / 2 + 1 + 1) / 3,
}


@pytest.mark.parametrize("name", metrics.SET_MEASURES)
def test_worked_example(name):
    measure = metrics.get(name)
    P = SCORES if measure.of_ranks else SETS
    assert measure(TRUE, P) == pytest.approx(EXPECTED[name])
    assert measure(TRUE, P, sample_weight=[1, 0, 0]) == pytest.approx(measure(TRUE[:1], P[:1]))
    sign = 1 if measure.larger_is_better else -1
    assert sign * measure(TRUE, TRUE) > sign * EXPECTED[name]
