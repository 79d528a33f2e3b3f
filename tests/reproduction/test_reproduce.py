"""Small generated files stand in for the benchmarks: these tests are of the machinery."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.io import savemat
from sklearn.svm import SVC

from ldlkit import LDLSF, SVM, Comparison, fit_dataset
from ldlkit.datasets import Dataset, make_distributions
from ldlkit.reports.score_tables import is_best
from ldlkit.reproduction import printed, reproduce
from ldlkit.reproduction.findings import agreement
from ldlkit.reproduction.ldlm.support import support_of
from ldlkit.reproduction.ldlsf.convergence import iterations_to_settle
from ldlkit.reproduction.ldlsf.settings import ablations, entries
from ldlkit.reproduction.study import DEFAULTS, PAPER

SMALL = Dataset("small", *make_distributions(70, 3, 3, random_state=0))


@pytest.fixture
def provide(tmp_path, monkeypatch):
    monkeypatch.setenv("LDLKIT_DATA", str(tmp_path))
    monkeypatch.setenv("LDLKIT_CACHE", str(tmp_path))

    def provide(*names):
        for seed, name in enumerate(names):
            X, D = make_distributions(70, 3, 3, random_state=seed)
            savemat(tmp_path / f"{name}.mat", {"features": X, "labels": D})

    return provide


def table_of(document, title):
    table = next(table for table in document.tables if table.title == title)
    return pd.DataFrame(table.rows, columns=table.header).map(str).set_index(table.header[0])


def test_ldlm_has_every_table_and_figure(provide, tmp_path, monkeypatch):
    provide("M2B")
    # Two points draw a curve.
    monkeypatch.setattr("ldlkit.reproduction.ldlm.figures._SHARES", [0.1, 0.9])
    monkeypatch.setattr("ldlkit.reproduction.ldlm.figures._RHOS", [0.01, 0.1])
    document = reproduce("ldlm", tmp_path / "out", quick=True, repeats=1, max_rows=60)
    sections = {section.title for section in document.sections}
    assert {f"Table {n}" for n in range(1, 5)} | {f"Figure {n}" for n in range(3, 7)} < sections
    assert len(document.figures) == 3 + 2 + 2 + 4
    assert set(pd.read_csv(tmp_path / "out" / "folds.csv")["status"]) == {"ok"}
    used = table_of(document, "Rows x features x labels")["used"]
    assert used[used != "absent"].to_dict() == {"M2B": "60 x 3 x 3"}
    assert len(used) == 17

    table = table_of(document, "LDLM: error_probability")
    assert table.loc["Movie"].tolist() == ["0.6758 ± 0.0033 *"] + ["absent"] * 5
    for setting, folder in (PAPER, "tables-paper"), (DEFAULTS, "tables-defaults"):
        result = Comparison.load(tmp_path / "out" / folder)
        assert ("standardize=False" in result.models["LDLM"]) == (setting == PAPER)
        mean = result.mean("error_probability").loc["M2B", "LDLM"]
        assert table.loc["M2B", setting].startswith(f"{mean:.4f}")


def test_ldlsf_has_every_table_and_figure(provide, run, tmp_path):
    provide("SJAFFE", "Emotion6")
    options = ["--quick", "--repeats", 1, "--jobs", 1]
    status, out, _ = run("reproduce", "ldlsf", "-o", "out", *options)
    assert status == 0
    assert "Absent, and so left out: SBU_3DFE, Flickr_LDL, Twitter_LDL." in out
    assert "This run: 2-fold cross-validation" in out
    assert [line for line in out.splitlines() if "cannot be recovered" in line] == [
        "The printed statistic for kl cannot be recovered from the printed means."
    ]
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    for title in "Table 1", "Table 2", "Table 3", "Figure 2", "Figure 3", "Ablation":
        assert f">{title}</h2>" in page
    assert page.count("<img") == 3 * 5 + 1
    assert set(pd.read_csv(tmp_path / "out" / "folds.csv")["status"]) == {"ok"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ldlsf"], "Put 'SJAFFE.mat', 'SBU_3DFE.mat'"),
        (["ldl"], "Did you mean 'ldlm'"),
        (["ldlm", "--max-rows", 3], "max_rows must be"),
    ],
)
def test_a_mistake_gets_one_message(provide, run, tmp_path, arguments, message):
    status, _, err = run("reproduce", *arguments, "-o", "out")
    assert (status, err.count("\n")) == (1, 1)
    assert message in err
    assert not (tmp_path / "out").exists()


def test_the_printed_means_give_the_printed_first_places():
    for measure, places in printed.LDLM_FIRST_PLACES.items():
        assert is_best(printed.scores("ldlm", measure)[0], measure)["LDLM"].sum() == places


def test_the_short_grid_of_ldlsf_holds_every_problem_of_the_papers():
    def coefficients(specific, common):
        return LDLSF(specific, common, tol=1e-12).fit(SMALL.X / 30, SMALL.D).coef_

    grid, powers = entries(PAPER)["LDLSF"].grid, [1e-3, 1e-2, 1e-1]
    ours = [
        coefficients(specific, common)
        for part in grid
        for specific in part["alpha_specific"]
        for common in part["alpha_common"]
    ]
    for specific in powers:
        for common in powers:
            gaps = np.abs(ours - coefficients(specific, common)).max(axis=(1, 2))
            assert gaps.min() < 1e-4 < np.sort(gaps)[1]


@pytest.mark.parametrize(("variant", "gone"), [("specific", "common"), ("common", "specific")])
def test_an_ablation_removes_its_term(variant, gone):
    entry = ablations(DEFAULTS)[f"no {gone} features"]
    settings = {name: values[0] for name, values in entry.grid[3].items()}
    fitted = fit_dataset(entry.model.set_params(**settings), SMALL)
    assert getattr(fitted, f"{variant}_coef_").any()
    assert_allclose(getattr(fitted, f"{gone}_coef_"), 0)


def test_support_vectors_are_those_of_libsvm():
    ours = set(support_of(fit_dataset(SVM(C=1.0, standardize=False, tol=1e-5), SMALL), SMALL))
    theirs = set(SVC(kernel="linear").fit(SMALL.X, SMALL.D.argmax(axis=1)).support_)
    assert len(ours ^ theirs) <= 1 < len(theirs) < 50


def test_agreement_with_the_printed_scores():
    in_print = pd.DataFrame({"a": [1.0, 1, 1, 1, 1]})
    ours = pd.DataFrame({"a": [1.05, 0.5, 2, 3], "b": 0})
    assert agreement(ours, in_print, 0.1 * in_print).to_dict() == {"a": "1/1/2"}


def test_iterations_to_settle():
    assert iterations_to_settle(np.array([9, 1, 2, 1.0001, 1])) == 3
    assert iterations_to_settle(np.array([1.0])) == 0
