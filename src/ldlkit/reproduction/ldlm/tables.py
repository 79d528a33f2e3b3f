"""Tables 2 to 4."""

import pandas as pd

from ldlkit.experiments import Comparison
from ldlkit.experiments.comparison import VERDICTS, WIN
from ldlkit.experiments.significance import wilcoxon
from ldlkit.reports.document import Section
from ldlkit.reports.score_tables import as_table, is_best, score_cells, tally, tested_cells
from ldlkit.reproduction import findings, printed
from ldlkit.reproduction.findings import Claims, count
from ldlkit.reproduction.ldlm.settings import NO_MARGIN, SOFTMAX
from ldlkit.reproduction.study import PRINTED

_TALLY = "/".join(VERDICTS)


def scores(title: str, measure: str, results: dict[str, Comparison], claims: Claims) -> Section:
    mean, std = printed.scores("ldlm", measure)
    methods, tallies = list(mean.columns), printed.LDLM_WIN_TIE_LOSS.loc[measure]
    verdicts = {
        setting: result.verdicts(measure, "LDLM", corrected=False)
        for setting, result in results.items()
    }
    first = {name: is_best(r.mean(measure)[methods], measure) for name, r in results.items()}

    cells = findings.printed_table("ldlm", measure)
    cells.loc[_TALLY] = tallies.reindex(methods, fill_value="")
    parts = [
        findings.side_by_side("ldlm", "LDLM", measure, results, SOFTMAX),
        as_table(f"{measure}: {PRINTED}", cells),
    ]
    for setting, result in results.items():
        cells = tested_cells(result, measure, verdicts[setting], methods)
        cells.loc[_TALLY] = verdicts[setting].apply(tally).reindex(methods, fill_value="")
        cells.loc["first places"] = first[setting].sum().astype(str)
        cells.loc["as printed/lower/higher"] = findings.agreement(result.mean(measure), mean, std)
        parts.append(as_table(f"{measure}: {setting}", cells))

    def wins(tested: pd.DataFrame) -> str:
        against_baselines = tested[tallies.index]
        return f"{_TALLY} {tally(against_baselines.stack())}"

    totals = tallies.str.split("/", expand=True).astype(int).sum()
    places = f"{printed.LDLM_FIRST_PLACES[measure]} of {len(mean)} sets"
    claims.add(f"{title}: LDLM ranks first", places, first, lambda best: count(best["LDLM"]))
    claims.add(
        f"{title}: LDLM beats the seven baselines",
        f"{_TALLY} {'/'.join(totals.astype(str))}",
        verdicts,
        wins,
    )
    trivial = "majority" if measure == "zero_one_loss" else "mean"
    claims.add(
        f"{title}: LDLM significantly beats the trivial predictor '{trivial}'",
        "not tested",
        verdicts,
        lambda tested: count(tested[trivial] == WIN),
    )
    note = (
        "A score is 'as printed' within one printed deviation. The printed wins, ties and losses "
        "cannot be recomputed from means and deviations, as the pairing of the splits is lost."
    )
    return Section(title, [*parts, note])


def ablation(results: dict[str, Comparison], claims: Claims) -> Section:
    measure, pair = "error_probability", ["SVR-rho", NO_MARGIN]
    mean, std = printed.mean_and_std(printed.LDLM_ABLATION)
    cells = {PRINTED: score_cells(mean, std, measure)}
    for setting, result in results.items():
        cells[setting] = score_cells(result.mean(measure)[pair], result.std(measure)[pair], measure)
    table = pd.concat(cells, axis="columns").fillna("")
    table.columns = [f"{method}, {source}" for source, method in table.columns]

    def finding(means: pd.DataFrame) -> str:
        without, with_term = (column for _, column in means[pair].dropna().items())
        p_value = wilcoxon(with_term, without).p_value
        return f"lower on {count(with_term < without)}, Wilcoxon p = {p_value:.2g}"

    claims.add(
        "Table 4: the adaptive margin loss lowers error probability",
        f"Wilcoxon p = {printed.LDLM_ABLATION_P:g}",
        {setting: result.mean(measure) for setting, result in results.items()},
        finding,
    )
    note = (
        f"The printed p of {printed.LDLM_ABLATION_P:g} cannot be recovered, as the paper shows "
        f"only some of its sets. From those: {finding(mean)}."
    )
    return Section(
        "Table 4", [as_table(f"{measure} with and without the adaptive loss", table), note]
    )
