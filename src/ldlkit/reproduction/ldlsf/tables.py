"""Table 2, and an ablation that the paper lacks."""

import pandas as pd

from ldlkit.experiments import Comparison
from ldlkit.experiments.comparison import VERDICTS
from ldlkit.reports.document import Section, Table
from ldlkit.reports.score_tables import as_table, is_best, tally, tested_cells
from ldlkit.reproduction import findings, printed
from ldlkit.reproduction.findings import Claims, count
from ldlkit.reproduction.ldlsf.settings import MEASURES, WHOLE, ablations
from ldlkit.reproduction.study import DEFAULTS, PAPER, PRINTED, Study

_TOLERANCE = 0.05


def scores(results: dict[str, Comparison], claims: Claims) -> Section:
    parts: list[str | Table] = [
        f"A score is 'as printed' within {_TOLERANCE:.0%}. The printed deviations cannot serve: "
        "some are over folds, and some over repetitions."
    ]
    for measure in MEASURES:
        mean, _ = printed.scores("ldlsf", measure)
        parts += [
            findings.side_by_side("ldlsf", "LDLSF", measure, results),
            as_table(f"{measure}: {PRINTED}", findings.printed_table("ldlsf", measure)),
        ]
        for setting, result in results.items():
            cells = tested_cells(result, measure, result.verdicts(measure, "LDLSF"), mean.columns)
            cells.loc["as printed/lower/higher"] = findings.agreement(
                result.mean(measure), mean, _TOLERANCE * mean
            )
            parts.append(as_table(f"{measure}: {setting}", cells))

    def first_places(means: dict[str, pd.DataFrame]) -> str:
        best = [is_best(table[mean.columns], name)["LDLSF"] for name, table in means.items()]
        return count(pd.concat(best), "cases")

    present = list(results[PAPER].sets)
    claims.add(
        "Table 2: LDLSF is the best, over the measures and the sets present",
        first_places({name: printed.scores("ldlsf", name)[0].loc[present] for name in MEASURES}),
        results,
        lambda result: first_places({name: result.mean(name) for name in MEASURES}),
    )
    return Section("Table 2", parts)


def ablation(study: Study, claims: Claims) -> Section:
    results = {name: study.run("ablation", name, ablations(name)) for name in (PAPER, DEFAULTS)}
    variants = list(ablations(PAPER))
    parts: list[str | Table] = [
        "The paper has no ablation. Each variant is tuned for one overall strength, with "
        "alpha_common = 2 alpha_specific and alpha_correlation = 0.01 where those terms are kept. "
        "The features are raw under the paper's settings, and standardised under our defaults. "
        f"Marks are from tests against '{WHOLE}'."
    ]
    for measure in MEASURES[:2]:
        for setting, result in results.items():
            cells = tested_cells(result, measure, result.verdicts(measure, WHOLE), variants)
            parts.append(as_table(f"Ablation, {measure}: {setting}", cells))
    verdicts = {setting: result.verdicts("kl", WHOLE) for setting, result in results.items()}
    for variant in variants[1:]:
        claims.add(
            f"Ablation: all terms beat '{variant}' in KL",
            "not tested",
            {setting: tested[variant] for setting, tested in verdicts.items()},
            lambda tested: f"{'/'.join(VERDICTS)} {tally(tested)}",
        )
    return Section("Ablation", parts)
