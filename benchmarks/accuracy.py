"""Ten-fold scores of the default models on every real set at hand. A stopped run resumes."""

import tempfile
from pathlib import Path

from harness import Table, sections

from ldlkit import LDLM, AutoLDL, compare, datasets

SETS = [name for name in datasets.BENCHMARKS if datasets.locate(name)]


def report(title, models, sets, columns):
    folder = Path(tempfile.gettempdir(), "ldlkit-accuracy", title)
    result = compare(
        models, [datasets.load(name) for name in sets], ties="first", n_jobs=-1, output=folder
    )
    table = Table(title, "set", *(f"{model}: {measure}" for model, measure in columns), "mean: kl")
    for name in sets:
        scores = (
            result.mean(measure).loc[name, model] for model, measure in [*columns, ("mean", "kl")]
        )
        table.row(name, *(f"{score:.5f}" for score in scores))


def core():
    columns = [("ldlm", "zero_one_loss"), ("ldlm", "kl"), ("ldlsf", "kl"), ("ldlsf", "chebyshev")]
    report("core", ["ldlm", "ldlsf"], SETS, columns)


def auto():
    models = {"auto": AutoLDL(), "top": AutoLDL("zero_one_loss")}
    sets = [name for name in SETS if name != "FG-Net"]  # it has no reference figure
    report("auto", models, sets, [("auto", "kl"), ("top", "zero_one_loss")])


def kernel():
    report(
        "kernel", [LDLM(kernel="rbf")], ["SBU_3DFE", "Natural_Scene"], [("ldlm", "zero_one_loss")]
    )


if __name__ == "__main__":
    sections(core=core, auto=auto, kernel=kernel)
