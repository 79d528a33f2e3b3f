import base64
import html
import re

import pandas as pd
import pytest
from browser import rendered_dom
from experiments.results import with_scores
from markdown_it import MarkdownIt
from samples import towns

from ldlkit import Comparison, write_comparison
from ldlkit._support.digits import score_text

NAMES = ["<b>", "=1+1", "$x$", "[red]", "a_b&c|d"]
TABLE = ["towns.csv", "--labels", "yes,no,maybe", "--folds", 3, "--jobs", 1, "--measures", "kl"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    scores = [
        [0.3, 0.31, 0.32],
        [0.1, 0.1, 0.13],
        [0.6, 0.6, 0.63],
        [0.32, 0.3, 0.31],
        [1, None, 1],
    ]
    sets = {name: dict(zip(NAMES, scores, strict=True)) for name in ["[first]", "**second**"]}
    folder = tmp_path_factory.mktemp("report")
    write_comparison(folder, with_scores(sets))
    return folder


def cells_of(page):
    return [cell.strip() for cell in re.findall(r"<t[dh]\b[^>]*>(.*?)</t[dh]>", page, re.DOTALL)]


def check_table(page):
    cells = cells_of(page)
    start = cells.index("mean rank") - 5 * 6
    assert cells[start : start + 12] == [
        *["data", *map(html.escape, NAMES)],
        *["[first]", "0.3100 ± 0.0082", "<strong>0.1100 ± 0.0141</strong> ◦", "0.6100 ± 0.0141 •"],
        *["0.3100 ± 0.0082", "failed (1 of 3)"],
    ]
    assert cells[start + 12] == "**second**"
    assert cells[start + 18 : start + 24] == [
        "win/tie/loss",
        "",
        "0/0/2",
        "2/0/0",
        "0/2/0",
        "n/a",
    ]
    assert not re.search("<b>|<i>", page)


def test_the_page_in_chromium(folder, tmp_path):
    page = rendered_dom(folder / "report.html", tmp_path)
    check_table(re.sub(r'alt="[^"]*"', "", page))
    assert page.count("<img") == 2


def test_names_stay_text_in_figures(folder):
    images = re.findall(r'base64,([^"]+)', (folder / "report.html").read_text(encoding="utf-8"))
    diagram = base64.b64decode(images[0]).decode()
    assert all(f">{html.escape(name)} (" in diagram for name in NAMES[:4])
    assert b"/Count 2" in (folder / "figures.pdf").read_bytes()


def test_markdown(folder):
    text = (folder / "tables.md").read_text(encoding="utf-8")
    check_table(MarkdownIt().enable("table").render(text))
    assert r"\$x\$" in text


def test_latex(folder):
    text = (folder / "tables.tex").read_text(encoding="ascii")
    assert (
        r"data & \textless{}b\textgreater{} & =1+1 & \$x\$ & {[}red{]} & a\_b\&c\textbar{}d" in text
    )
    assert r"{[}first{]} & 0.3100 $\pm$ 0.0082 & \textbf{0.1100 $\pm$ 0.0141}$\circ$ & " in text


def test_csv(folder):
    folds = pd.read_csv(folder / "folds.csv")
    assert folds["model"].unique().tolist() == ["<b>", "'=1+1", *NAMES[2:]]
    assert folds["kl"][:4].tolist() == [0.3, 0.31, 0.32, 0.1]
    assert folds["kl"].isna().tolist() == (folds["status"] == "failed").tolist()


def test_infinite_scores_and_a_failed_control_can_be_reported(tmp_path):
    scores = {"a": [None, 1], "b": [float("inf"), 1], "c": [1, 2]}
    result = with_scores({"x": scores, "y": scores})
    result.save(tmp_path)
    table = write_comparison(tmp_path, Comparison.load(tmp_path)).tables[-1]
    assert list(map(str, table.rows[0])) == ["x", "failed (1 of 2)", "inf", "1.5000 ± 0.5000 *"]


def test_the_command(run, tmp_path):
    towns().to_csv("[red]<b>.csv", index=False)
    models = "ldlsf:alpha_specific=0.1,aa-knn"
    status, out, _ = run("compare", "[red]<b>.csv", *TABLE[1:], "--models", models, "-o", "a/b")
    assert status == 0
    result = Comparison.load(tmp_path / "a" / "b")
    assert result.models["ldlsf:alpha_specific=0.1"] == "LDLSF(alpha_specific=0.1)"
    assert re.search(rf"\[red]<b> +{score_text(result.mean('kl').iloc[0, 0])} ± \S+ \*", out)
    assert (tmp_path / "a" / "b" / "report.html").is_file()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--models", "ldlsff", "-o", "out"], "Did you mean 'ldlsf'"),
        (["--models", "ldlm:roh=1", "-o", "out"], "Did you mean 'rho'?"),
        (["--models", "ldlm:rho", "-o", "out"], "name=value"),
        (["--models", "ldlsf", "--control", "svm", "-o", "out"], "no compared model 'svm'"),
        (["--models", "ldlsf", "-o", "towns.csv"], "it is a file, not a folder"),
        (["folds.csv", "--models", "ldlsf", "-o", "."], "folds.csv is an input"),
    ],
)
def test_a_mistake_gets_one_message_and_writes_nothing(run, tmp_path, arguments, message):
    for name in "towns.csv", "folds.csv":
        towns().to_csv(name, index=False)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    status, out, err = run("compare", *TABLE, *arguments)
    assert (status, out) == (1, "")
    assert message in err.splitlines()[-1]
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
