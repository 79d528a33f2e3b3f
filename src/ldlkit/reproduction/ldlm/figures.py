"""Figures 4 to 6. The paper draws them without numbers, so only their claims can be compared."""

from collections.abc import Callable
from functools import partial

import pandas as pd
from matplotlib.axes import Axes

from ldlkit import plots
from ldlkit._support.digits import score_text
from ldlkit.experiments import Comparison
from ldlkit.reports.document import Figure, Section, Table
from ldlkit.reports.score_tables import as_table, is_best
from ldlkit.reproduction.findings import Claims, absent_section, count
from ldlkit.reproduction.ldlm import settings
from ldlkit.reproduction.study import DEFAULTS, PAPER, Study

_LOSS = "zero_one_loss"
_SHARES = [0.1, 0.3, 0.5, 0.7, 0.9]
_RHOS = [1e-4, 1e-3, 1e-2, 1e-1]


def insensitive_loss(results: dict[str, Comparison], claims: Claims) -> Section:
    means = {name: result.mean(_LOSS)[["SVR", "SVR-rho"]] for name, result in results.items()}
    claims.add(
        "Figure 4: SVR-rho has a lower 0/1 loss than SVR",
        "much lower",
        means,
        lambda mean: (
            f"lower on {count(mean['SVR-rho'] < mean['SVR'])}; the mean difference is "
            f"{score_text((mean['SVR-rho'] - mean['SVR']).mean())}"
        ),
    )
    figures = [
        Figure(f"SVR and SVR-rho, {setting}", partial(plots.bars, mean, _LOSS), 6.4, 3.4)
        for setting, mean in means.items()
    ]
    return Section("Figure 4", [*figures, _numbers(_LOSS, pd.concat(means, axis="columns"))])


def learning_curves(study: Study, claims: Claims) -> Section:
    if not (names := study.present(settings.CURVE_SETS)):
        return absent_section("Figure 5", settings.CURVE_SETS)

    def losses(setting: str, share: float) -> pd.DataFrame:
        entries = settings.machines(setting)
        result = study.run(f"share-{share}", setting, entries, names, train_share=share)
        return result.mean(_LOSS)[list(entries)]

    means = {
        setting: pd.concat(
            {share: losses(setting, share) for share in _SHARES}, names=["share of training rows"]
        )
        .swaplevel()
        .loc[names]
        for setting in (PAPER, DEFAULTS)
    }
    claims.add(
        "Figure 5: SVRM has a lower 0/1 loss than SVM and SVR",
        "lower",
        means,
        lambda mean: f"lowest at {count(_alone_best(mean, 'SVRM'), 'points')}",
    )
    figures = [
        Figure(f"{name}, {setting}", partial(plots.curves, mean.loc[name], _LOSS), 6.4, 2.6)
        for name in names
        for setting, mean in means.items()
    ]
    return Section("Figure 5", [*figures, _numbers(_LOSS, pd.concat(means, axis="columns"))])


def sensitivity(study: Study, claims: Claims) -> Section:
    if not (names := study.present(settings.SENSITIVITY_SETS)):
        return absent_section("Figure 6", settings.SENSITIVITY_SETS)
    labels = [f"rho = {rho:g}" for rho in _RHOS]
    results = {
        setting: study.run(
            "rho",
            setting,
            {
                label: settings.at_rho(setting, rho)
                for label, rho in zip(labels, _RHOS, strict=True)
            },
            names,
        )
        for setting in (PAPER, DEFAULTS)
    }
    parts: list[str | Figure | Table] = [
        "The paper gives no weights for this figure. Under its settings, both are 0.1 here."
    ]
    for measure in settings.MEASURES:
        means = {setting: result.mean(measure)[labels] for setting, result in results.items()}
        claims.add(
            f"Figure 6: rho = 0.01 has the lowest {measure}",
            "lowest",
            means,
            lambda mean: (
                f"on {count(_alone_best(mean, 'rho = 0.01'))}; rho moves it by at most "
                f"{score_text((mean.max(axis='columns') - mean.min(axis='columns')).max())}"
            ),
        )
        parts += [
            Figure(f"{measure}, {setting}", _against_rho(mean, measure), 6.4, 2.8)
            for setting, mean in means.items()
        ]
        parts.append(_numbers(measure, pd.concat(means, axis="columns")))
    return Section("Figure 6", parts)


def _against_rho(mean: pd.DataFrame, measure: str) -> Callable[[Axes], object]:
    table = mean.T.set_axis(pd.Index(_RHOS, name="rho"))
    return lambda ax: plots.curves(table, measure, ax).set_xscale("log")


def _alone_best(losses: pd.DataFrame, column: str) -> pd.Series:
    best = is_best(losses, _LOSS)
    return best[column] & (best.sum(axis="columns") == 1)


def _numbers(measure: str, means: pd.DataFrame) -> Table:
    def joined(key: object) -> str:
        return ", ".join(map(str, key)) if isinstance(key, tuple) else str(key)

    cells = means.map(score_text)
    cells.index, cells.columns = means.index.map(joined), means.columns.swaplevel().map(joined)
    return as_table(f"Mean {measure}", cells)
