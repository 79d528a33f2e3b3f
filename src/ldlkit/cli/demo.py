import ldlkit
from ldlkit.cli.output import note, show_scores, show_table


def demo() -> None:
    """Fit LDLM and LDLSF to generated votes whose causes are known."""
    data = ldlkit.datasets.make_votes(random_state=0)
    note(f"Generated votes: {data.size}. The first run compiles the solvers.")
    measures = ["kl", "chebyshev", "zero_one_loss"]
    ldlsf, ldlm = (
        ldlkit.evaluate(name, data, folds=5, measures=measures) for name in ("ldlsf", "ldlm")
    )
    scores = {"ldlsf": ldlsf.scores["ldlsf"], **ldlm.scores}
    show_scores(ldlsf.basis, scores)

    explanation = ldlkit.explain(ldlkit.fit_dataset("ldlsf", data))
    found = explanation.summary(len(explanation.effects)).set_index("feature")
    planted = {f"x{feature}": "common: all labels" for feature in data.common}
    planted |= {
        f"x{k}": f"specific: labels {a}, {b}" for k, (a, b) in sorted(data.specific.items())
    }
    rows = [
        [name, truth, *(found.loc[name].iloc[1:] if name in found.index else ["not found"])]
        for name, truth in planted.items()
    ]
    header = [
        "feature",
        "planted as",
        "LDLSF finds it matters to",
        "sure",
        "gains most",
        "loses most",
    ]
    show_table("Planted features, with effects in percentage points", header, rows)
    noise = explanation.features["is_named"].drop(index=planted, errors="ignore")
    print(
        f"Of {data.X.shape[1] - len(planted)} noise features, LDLSF names {noise.sum() or 'none'}."
    )
