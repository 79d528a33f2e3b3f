import base64
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
from browser import rendered_dom
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from samples import LABELS, towns

import ldlkit
from ldlkit import explain, fit_dataset, plots, read_dataset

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
