import io

import numpy as np
import pandas as pd
import pytest
from samples import LABELS, towns

from ldlkit import LDLM, LDLSF, calibrate, load, predict_intervals, predict_sets, save
from ldlkit.datasets import make_distributions
from ldlkit.workflow.conformal import Conformal

X, D = make_distributions(1200, 5, 6, noise=0.7, random_state=0)


@pytest.mark.parametrize("model", [LDLSF(), LDLM(1.0)])
@pytest.mark.parametrize("coverage", [0.8, 0.95])
def test_coverage_holds_over_many_splits(model, coverage):
    model.fit(X[:300], D[:300])
    hits = []
    for seed in range(150):
        rows = 300 + np.random.default_rng(seed).permutation(900)
        calibrate(model, X[rows[:99]], D[rows[:99]])
        new, true = X[rows[99:]], D[rows[99:]]
        low, high = predict_intervals(model, new, coverage)
        top = predict_sets(model, new, coverage)[np.arange(len(new)), true.argmax(axis=1)]
        votes = (predict_sets(model, new, coverage, vote_share=0.7) * true).sum(axis=1) >= 0.7
        hits.append([top.mean(), votes.mean(), *((low <= true) & (true <= high)).mean(axis=0)])
    # With 99 rows the expected coverage is exact; 0.012 is about four standard errors.
    assert np.mean(hits, axis=0) == pytest.approx(coverage, abs=0.012)


def test_too_few_rows_promise_nothing_and_a_new_fit_forgets(tmp_path):
    save(calibrate(LDLSF().fit(X, D), X[:5], D[:5]), tmp_path / "model.ldl")
    model = load(tmp_path / "model.ldl")
    assert predict_sets(model, X).all()
    assert [set(end.ravel()) for end in predict_intervals(model, X)] == [{0}, {1}]
    with pytest.raises(ValueError, match=r"such as 0.9, not 90"):
        predict_sets(model, X, 90)
    with pytest.raises(ValueError, match="calibrate"):
        predict_sets(model.fit(X, D), X)


def test_the_default_model_and_coverage_on_the_command_line(run):
    table = towns(900)
    table[:300].to_csv("old.csv")
    table[300:].to_csv("new.csv")
    assert "network" in run("fit", "old.csv", "--labels", "yes,no,maybe", "-o", "m.ldl").out
    assert "Permutation importance" in run("explain", "m.ldl", "-o", "report.html").out
    output = pd.read_csv(io.StringIO(run("predict", "m.ldl", "new.csv", "--coverage", 0.9).out))
    true = table[LABELS][300:].reset_index(drop=True) / 3000
    assert 0.82 < true["yes"].between(output["yes_low"], output["yes_high"]).mean() < 0.97
    sets = output["label_set"].str.split("|")
    assert (
        np.mean([top in found for top, found in zip(true.idxmax(axis=1), sets, strict=True)]) > 0.85
    )


def test_class_labels_get_intervals_that_hold_0_or_1():
    classes = np.where(X[:, 0] > 0, "yes", "no")
    model = calibrate(LDLM().fit(X[:300], classes[:300]), X[300:500], classes[300:500])
    low, high = predict_intervals(model, X[500:])
    true = classes[500:, None] == model.classes_
    assert ((low <= true) & (true <= high)).mean() > 0.9 > (high - low).mean()


def test_the_errors_of_a_constant_do_not_give_the_shares_away():
    D = np.random.default_rng(0).dirichlet([2, 2, 2], 50)
    P = np.full_like(D, 1 / 3)
    exact = np.sort(np.abs(D - P) / np.sqrt(2 / 9 + 0.05 / 3), axis=0)
    kept = Conformal.of(D, P).share_errors
    assert (exact + 1e-9 < kept).all()
    assert (kept < 1.01 * exact).all()
