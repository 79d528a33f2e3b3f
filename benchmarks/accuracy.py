"""Ten-fold scores of the default models on every real set at hand."""

from harness import Table, sections

from ldlkit import LDLM, compare, datasets

SETS = [name for name in datasets.BENCHMARKS if datasets.locate(name)]


def report(title, models, sets, columns):
    result = compare(models, [datasets.load(name) for name in sets], ties="first", n_jobs=-1)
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
    report("auto", ["auto"], SETS, [("auto", "kl")])


def kernel():
    report(
        "kernel", [LDLM(kernel="rbf")], ["SBU_3DFE", "Natural_Scene"], [("ldlm", "zero_one_loss")]
    )


if __name__ == "__main__":
    sections(core=core, auto=auto, kernel=kernel)
