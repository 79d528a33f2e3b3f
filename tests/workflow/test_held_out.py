"""`evaluate`, `compare` and the check of a fitted model split in one way."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from experiments.results import numbered_rows
from numpy.testing import assert_allclose, assert_equal
from samples import LABELS, towns
from sklearn.model_selection import TimeSeriesSplit

import ldlkit
from ldlkit import LDLSF, check_on_held_out, compare, evaluate, fit_dataset, metrics, read_dataset
from ldlkit.datasets import Dataset

DATA, MODEL = numbered_rows(), LDLSF(0.1, 0.15)
MARKS = np.where(np.arange(60) % 3, "train", "test")
TRAIN, TEST = (DATA.take(np.flatnonzero(mark == MARKS)) for mark in ("train", "test"))
TOWNS = read_dataset(towns(), LABELS)


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (DATA, {"folds": TimeSeriesSplit(2)}),
        (DATA, {"test_size": 0.3, "repeats": 2, "train_share": 0.5, "seed": 4}),
        (DATA, {"split": MARKS}),
        (TRAIN, {"test": (TEST.X, TEST.D)}),
        (replace(DATA, weights=np.arange(60) % 4), {"folds": 2}),
        (TOWNS.take(np.tile(np.arange(60), 2)), {"folds": 2}),
    ],
)
def test_all_three_give_the_same_score(data, options, tmp_path):
    expected = evaluate(MODEL, data, **options).scores["ldlsf"]["kl"]["mean"]
    review = check_on_held_out(fit_dataset(MODEL, data), data, **options)
    assert review.scores["ldlsf"]["kl"]["mean"] == pytest.approx(expected)
    compare(MODEL, data, **options, output=tmp_path)
    assert ldlkit.Comparison.load(tmp_path).mean("kl")["ldlsf"].item() == pytest.approx(expected)


def test_given_test_rows_are_scored_and_never_trained_on():
    P = LDLSF(0.1, 0.15).fit(TRAIN.X, TRAIN.D).predict(TEST.X)
    result = evaluate(MODEL, DATA, split=MARKS)
    assert result.scores["ldlsf"]["kl"] == {"mean": pytest.approx(metrics.kl(TEST.D, P)), "std": 0}
    assert_allclose(result.predictions[::3], P)
    assert np.isnan(result.predictions[MARKS == "train"]).all()
    assert result.review.counts[0].sum() == 20
    assert result.review.worst_rows[0] == str(3 * metrics.kl.per_row(TEST.D, P).argmax())

    marked = DATA.with_split(MARKS)
    check_on_held_out(model := fit_dataset(MODEL, marked), marked)
    assert_allclose(model.predict(TEST.X), P)
    by_hand = ldlkit.calibrate(fit_dataset(MODEL, TRAIN), TEST.X, TEST.D)
    assert_allclose(*(ldlkit.predict_intervals(each, DATA.X) for each in (model, by_hand)))
    assert_equal(ldlkit.explain(model, marked).review.scores, result.scores)


def test_a_row_that_is_tested_twice_counts_once_in_the_review():
    once, twice = (evaluate(MODEL, DATA, folds=2, repeats=repeats) for repeats in (1, 2))
    assert len(twice.folds.loc["ldlsf"]) == 4
    assert_equal(twice.predictions, once.predictions)
    assert twice.review.counts[0].sum() == 60


def test_copies_do_not_flatter_a_model_that_remembers():
    random = np.random.default_rng(0)
    noise = Dataset("noise", pd.DataFrame(random.random((80, 2))), random.dirichlet([2] * 3, 80))
    twice, model = noise.take(np.tile(np.arange(80), 2)), ldlkit.AAKNN(n_neighbors=1)
    checked = check_on_held_out(fit_dataset(model, twice), twice)
    for scores in evaluate(model, twice, folds=5).scores, checked.scores:
        assert scores["aa-knn"]["kl"]["mean"] > scores["mean"]["kl"]["mean"]


def test_a_check_matches_labels_to_the_models_by_name():
    model, intervals = fit_dataset(MODEL, TOWNS), []
    for labels in LABELS, LABELS[::-1]:
        check_on_held_out(model, replace(TOWNS, D=TOWNS.D[labels]))
        intervals.append(ldlkit.predict_intervals(model, TOWNS.X))
    assert_allclose(*intervals)
    with pytest.raises(ValueError, match="not 'never'"):
        check_on_held_out(model, TOWNS, test=(TOWNS.X, TOWNS.D.assign(never=1)))


def test_one_column_of_shares_is_scored_with_its_rest():
    yes = (TOWNS.D["yes"] / TOWNS.D.sum(axis=1)).to_frame("yes")
    one, two = (evaluate(MODEL, (TOWNS.X, D), folds=2) for D in (yes, yes.assign(no=1 - yes)))
    assert one.review.labels == ["yes", "not yes"]
    assert_allclose(one.predictions, two.predictions)
    assert one.review.worst_rows == two.review.worst_rows


def test_rows_in_another_order_are_refused():
    for call in (
        lambda: evaluate(MODEL, (TOWNS.X, TOWNS.D[::-1])),
        lambda: evaluate(MODEL, TOWNS, split=pd.Series(MARKS, TOWNS.X.index[::-1])),
        lambda: ldlkit.calibrate(fit_dataset(MODEL, TOWNS), TOWNS.X, TOWNS.D[::-1]),
    ):
        with pytest.raises(ValueError, match="same row names in another order"):
            call()


def test_evaluate_takes_a_floor_under_kl():
    low, high = (evaluate("majority", DATA, folds=2, kl_floor=f).scores for f in (1e-12, 0.3))
    assert high["majority"]["kl"]["mean"] < low["majority"]["kl"]["mean"]


def test_a_split_column_and_a_test_file_agree_on_the_command_line(run):
    table = towns().assign(part=MARKS)
    table.to_csv("all.csv", index=False)
    for mark, rows in table.groupby("part"):
        rows.drop(columns="part").to_csv(f"{mark}.csv", index=False)
    labels, scores = ["--labels", ",".join(LABELS)], []
    for source in ["all.csv", "--split", "part"], ["train.csv", "--test", "test.csv"]:
        printed = json.loads(run("evaluate", *source, *labels, "--model", "ldlsf", "--json").out)
        scores.append(printed["scores"]["ldlsf"]["kl"]["mean"])
        fitted = run("fit", *source, *labels, "--model", "ldlsf", "-o", "m.ldl")
        assert f"KL on the test rows: {scores[0]:.4f}" in fitted.err
    assert scores[0] == pytest.approx(scores[1])
    assert "--folds does not apply" in run("evaluate", *source, *labels, "--folds", 3).err

    shown = run("compare", *source, *labels, "--models", "ldlsf", "--jobs", 1, "-o", "out").out
    assert f"{scores[0]:.4f}" in shown
    assert "no t-test" in shown
    assert "±" not in Path("out/tables.md").read_text(encoding="utf-8")


@pytest.fixture
def fits(monkeypatch):
    """The number of rows in each fit of a forest that checks itself."""
    sizes, fit = [], ldlkit.DistributionForest.fit
    monkeypatch.setattr(ldlkit.DistributionForest, "checks_itself", True)

    def counting(self, X, *arguments, **options):
        sizes.append(len(X))
        return fit(self, X, *arguments, **options)

    monkeypatch.setattr(ldlkit.DistributionForest, "fit", counting)
    return sizes


def test_out_of_fold_predictions_check_a_model_in_one_fit(fits):
    X, D = ldlkit.datasets.make_distributions(2400, 4, 3, random_state=0)
    X = np.column_stack([X, np.random.default_rng(0).normal(size=2400)])
    model, review = ldlkit.fit_and_check("forest", (X[:400], D[:400]))
    assert fits == [400]
    on_new_rows = metrics.kl(D[400:], model.predict(X[400:]))
    assert review.scores["forest"]["kl"]["mean"] == pytest.approx(on_new_rows, rel=0.2)
    low, high = ldlkit.predict_intervals(model, X[400:], coverage=0.9)
    assert 0.87 < ((low <= D[400:]) & (D[400:] <= high)).mean() < 0.94
    importance = ldlkit.explain(model).importance
    assert importance["x4"] < 0.05 * importance.max()


def test_given_test_rows_check_a_model_in_one_fit(fits):
    X, D = ldlkit.datasets.make_distributions(100, 4, 3, random_state=0)
    data = ldlkit.datasets.Dataset("given", X, D, is_test=np.arange(100) >= 70)
    model, review = ldlkit.fit_and_check("forest", data)
    assert fits == [70]
    expected = metrics.kl(D[70:], model.predict(X[70:]))
    assert review.scores["forest"]["kl"]["mean"] == pytest.approx(expected)
