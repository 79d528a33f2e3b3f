import base64
import html
import re
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from browser import rendered_dom
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from PIL import Image
from samples import LABELS, towns

import ldlkit
from ldlkit import explain, fit_dataset, plots, read_dataset
from ldlkit.datasets import Dataset
from ldlkit.experiments import Evaluation
from ldlkit.reports import findings
from ldlkit.reports.gallery import galleries

DATA = read_dataset(towns(200), LABELS)


def test_plots_draw_on_the_given_axes():
    explanation = explain(fit_dataset("ldlsf", DATA), DATA)
    review, axes = explanation.review, Figure().subplots(5)
    assert plots.predicted_vs_true(review, "no", ax=axes[0]).get_title() == "no"
    assert review.counts[1].sum() == len(DATA)
    assert_allclose(*plots.calibration(review, ax=axes[1]).lines[0].get_data(), atol=0.01)
    assert len(plots.worst_rows(review, ax=axes[2]).patches) == 2 * 10 * 3
    assert "income" in plots.feature_map(explanation, ax=axes[3]).get_yticklabels()[0].get_text()
    assert plots.importance(explanation, ax=axes[4]) is axes[4]


def test_the_report_is_self_contained_and_names_stay_text(tmp_path):
    names = {"yes": "<b>", "no": "=1+1", "maybe": "$x$", "income": "<script>alert(1)</script>$^$"}
    data = read_dataset(towns().rename(columns=names), ["<b>", "=1+1", "$x$"])
    model = fit_dataset("ldlsf", data)
    ldlkit.write_report(tmp_path / "report.html", explain(model), ldlkit.evaluate("ldlsf", data))

    page = rendered_dom(tmp_path / "report.html", tmp_path)
    assert "the shares of &lt;b&gt;, =1+1 and $x$" in page
    assert not re.search("<(b|script)>", re.sub('alt="[^"]*"', "", page))
    for heading in "Constant predictor", "Predicted against true", "Calibration", "The worst rows":
        assert heading in page
    sources = re.findall('(?:src|href)="([^"]*)"', page)
    assert len(sources) > 6
    assert all(source.startswith("data:image/svg+xml;base64,") for source in sources)
    drawn = ElementTree.fromstring(base64.b64decode(sources[0].split(",")[1]))
    assert {"<b>", "=1+1", "$x$"} <= set(drawn.itertext())


def test_a_model_without_features_still_gets_a_report(tmp_path):
    model = ldlkit.MeanDistribution().fit(pd.DataFrame({"x": np.arange(3)}), np.eye(3))
    ldlkit.write_report(tmp_path / "report.html", explain(model))
    assert "gives every row the same shares" in (tmp_path / "report.html").read_text()


def text_of_report(tmp_path, *parts):
    ldlkit.write_report(tmp_path / "report.html", *parts)
    return html.unescape((tmp_path / "report.html").read_text())


@pytest.fixture
def no_pictures(monkeypatch):
    monkeypatch.setattr("ldlkit.reports.model_report.picture", lambda *_: "")


def test_a_survey_is_reported_in_words_with_error_bars(tmp_path, no_pictures):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"sex": ["f", "m"] * 200, "noise": random.normal(size=400)})
    table["Q1"] = np.where(random.random(400) < 0.3 + 0.4 * (table["sex"] == "m"), "agree", "no")
    table.loc[:9, "Q1"] = None
    data, model = read_dataset(table, "Q1"), ldlkit.SABFGS(alpha=1e-4)
    explanation = explain(fit_dataset(model, data))
    evaluation = ldlkit.evaluate(model, data, folds=5, keep_models=True)
    page = text_of_report(tmp_path, explanation, evaluation)

    assert "what goes with the answers to Q1?" in page
    gain = 100 * explanation.effects.loc["sex = m", "agree"]
    assert f"When sex is “m” instead of “f”, “agree” gains {gain:.1f} ± " in page
    assert "When noise" not in page
    assert "Used 390 rows" in page
    assert "Skipped 10 rows" in page
    assert "The worst rows" not in page
    assert page.index("Findings") < page.index("Wrong guess") < page.index("<h2>The model")


def test_scores_on_training_rows_do_not_lead(tmp_path, no_pictures):
    model = fit_dataset(ldlkit.SABFGS(alpha=1e-4), DATA)
    assert "may have been trained on, the" in text_of_report(tmp_path, explain(model, DATA))
    scores = ldlkit.check_on_held_out(model, DATA).scores
    saved = 1 - scores["sa-bfgs"]["kl"]["mean"] / scores["mean"]["kl"]["mean"]
    page = text_of_report(tmp_path, explain(model, DATA))
    assert f"had not seen, the model's error is {saved:.0%} lower" in page
    assert "On the data given" in page


def test_findings_name_each_baseline_the_later_dates_and_the_noise():
    def scores(**kl):
        return {name.replace("_", " "): {"kl": {"mean": value}} for name, value in kl.items()}

    review = SimpleNamespace(
        scores=scores(auto=0.02, mean=0.1, previous=0.02, noise_floor=0.005), is_one_answer=False
    )
    now, later, noise = findings.on_scores(
        review, scores(auto=0.06, mean=0.1, last=0.04), may_be_seen=False
    )
    assert re.search("80% lower than .* average shares and no lower than .* previous result", now)
    assert re.search("later dates.* 40% lower than .* 50% higher than .* last known", later)
    assert "25%" in noise


def test_the_gallery_has_the_best_and_the_worst_images(tmp_path):
    paths = [str(tmp_path / f"{grey}.png") for grey in range(4)]
    for grey, path in enumerate(paths):
        Image.new("L", (8, 8), grey).save(path)
    D = pd.DataFrame({"cat": [0.5, 0.9, 0.1, 0.6, 1], "dog": [0.5, 0.1, 0.9, 0.4, 0]})
    data = Dataset("pets", pd.DataFrame({"photo": [*paths, ""]}), D)
    found = galleries(Evaluation(data, pd.DataFrame(), np.tile([0.6, 0.4], (5, 1)), ""), "photo")
    assert [each.name for each in found["best"] + found["worst"]] == [
        "3.png",
        "0.png",
        "2.png",
        "1.png",
    ]
    assert found["worst"][0][2:] == ("dog 90.0%, cat 10.0%", "cat 60.0%, dog 40.0%")


def test_a_text_is_explained_as_a_whole_and_by_its_words(run, tmp_path, no_pictures):
    random = np.random.default_rng(0)
    filler = [
        "the",
        "a",
        "film",
        "plot",
        "was",
        "quite",
        "very",
        "with",
        "and",
        "<b>",
        "of",
        "this",
    ]
    is_good = random.random(150) < 0.5
    words = [[*random.choice(filler, 6), "superb" if good else "dreary"] for good in is_good]
    table = pd.DataFrame({"<i>": [" ".join(random.permutation(each)) for each in words]})
    table.assign(up=np.where(is_good, 9, 2), down=np.where(is_good, 1, 8)).to_csv(
        "t.csv", index=False
    )
    run(
        "fit",
        "t.csv",
        "--labels",
        "up,down",
        "--model",
        "sa-bfgs",
        "--param",
        "alpha=1e-3",
        "-o",
        "m.ldl",
    )

    explanation = explain(ldlkit.load("m.ldl"), read_dataset("t.csv", "up,down"))
    assert explanation.effects.empty
    assert list(explanation.importance.index) == ["<i>"]
    out = run("explain", "m.ldl", "-o", "report.html").out
    assert re.search(r"<i> +up +superb \+\d.* dreary -\d", out)
    assert "uses no feature" not in out
    page = (tmp_path / "report.html").read_text()
    assert "“up” gains most from “superb”" in page
    assert "<i>" not in page
    by_word = run("explain", "m.ldl", "t.csv", "--row", 2).out.split("each word adds")[1]
    assert by_word.splitlines()[3].split()[1] == words[0][-1]
