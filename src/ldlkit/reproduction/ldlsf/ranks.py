"""Table 3 and Figure 2: Friedman's test and the critical-difference diagrams."""

import pandas as pd

from ldlkit import metrics
from ldlkit.experiments import Comparison
from ldlkit.experiments.significance import Friedman, friedman
from ldlkit.reports.comparison_report import rank_figure
from ldlkit.reports.document import Section
from ldlkit.reports.score_tables import as_table
from ldlkit.reproduction import printed
from ldlkit.reproduction.findings import Claims, count
from ldlkit.reproduction.study import PAPER, PRINTED

_RECOMPUTED, _PRESENT = "from the printed means", "from those of the sets present"
_MEASURES = list(printed.LDLSF_FRIEDMAN)

_Tests = dict[str, Friedman]


def friedman_and_diagrams(results: dict[str, Comparison], claims: Claims) -> list[Section]:
    in_print = {measure: printed.scores("ldlsf", measure)[0] for measure in _MEASURES}
    methods, present = in_print["kl"].columns, list(results[PAPER].sets)
    tests = {_RECOMPUTED: _tests(in_print)}
    notes = [
        f"The printed statistic for {measure} cannot be recovered from the printed means."
        for measure, test in tests[_RECOMPUTED].items()
        if abs(test.statistic - printed.LDLSF_FRIEDMAN[measure]) > 1e-4
    ]
    means = {
        setting: {measure: result.mean(measure)[methods] for measure in _MEASURES}
        for setting, result in results.items()
    }
    if len(present) < 2 or any(m["kl"]["LDLSF"].hasnans for m in means.values()):
        notes.append("Our own ranks need at least 2 data sets, and LDLSF's scores on all of them.")
    else:
        tests[_PRESENT] = _tests({name: mean.loc[present] for name, mean in in_print.items()})
        tests |= {setting: _tests(of_setting) for setting, of_setting in means.items()}
        _add_claims(tests, claims)

    table = {PRINTED: [*printed.LDLSF_FRIEDMAN.values(), printed.LDLSF_CRITICAL_VALUE]}
    for source, of_source in tests.items():
        table[source] = [*(t.statistic for t in of_source.values()), of_source["kl"].critical_value]
    cells = pd.DataFrame(table, [*_MEASURES, "critical value"]).map("{:.4f}".format)
    diagrams = [
        rank_figure(f"{measure}, {source}", of_source[measure], "LDLSF")
        for source, of_source in tests.items()
        if source != _PRESENT
        for measure in _MEASURES
    ]
    return [
        Section("Table 3", [as_table("Iman and Davenport's F", cells, "measure"), *notes]),
        Section("Figure 2", diagrams),
    ]


def _tests(means: dict[str, pd.DataFrame]) -> _Tests:
    return {
        measure: friedman(mean, metrics.get(measure).larger_is_better)
        for measure, mean in means.items()
    }


def _add_claims(tests: dict[str, _Tests], claims: Claims) -> None:
    def differ(of_source: _Tests) -> str:
        return count(pd.Series([test.rejects for test in of_source.values()]), "measures")

    def leads(of_source: _Tests) -> str:
        ranks = pd.DataFrame({measure: test.mean_ranks for measure, test in of_source.items()})
        return count(ranks.loc["LDLSF"] == ranks.min(), "measures")

    def beaten(of_source: _Tests) -> str:
        behind = [test.behind("LDLSF") for test in of_source.values()]
        always = [name for name in behind[0] if all(name in names for names in behind)]
        return ", ".join(always) or "none"

    for claim, measured in {
        "Table 3: the methods differ": differ,
        "Figure 2: LDLSF has the best mean rank": leads,
        "Figure 2: significantly behind LDLSF on every measure": beaten,
    }.items():
        in_print = (
            f"{measured(tests[_RECOMPUTED])}; on the sets present, {measured(tests[_PRESENT])}"
        )
        claims.add(claim, in_print, tests, measured)
