"""Figure 3: the objective after each iteration."""

from functools import partial

import numpy as np
import pandas as pd

from ldlkit import plots
from ldlkit._support.types import Array
from ldlkit.reports.document import Figure, Section
from ldlkit.reproduction import printed
from ldlkit.reproduction.findings import Claims, absent_section
from ldlkit.reproduction.ldlsf.settings import for_convergence
from ldlkit.reproduction.study import DEFAULTS, PAPER, Study
from ldlkit.workflow.fitting import fit_copy

_SETTLED = 1e-3


def convergence(study: Study, claims: Claims) -> Section:
    if not (names := study.present(printed.LDLSF_ITERATIONS)):
        return absent_section("Figure 3", list(printed.LDLSF_ITERATIONS))
    figures = []
    for name in names:
        histories = {
            setting: fit_copy(for_convergence(setting), study.sets[name]).objective_history_
            for setting in (PAPER, DEFAULTS)
        }
        claims.add(
            f"Figure 3: iterations until the objective settles on {name}",
            f"about {printed.LDLSF_ITERATIONS[name]}",
            histories,
            lambda history: str(iterations_to_settle(history)),
        )
        table = pd.DataFrame({setting: pd.Series(each) for setting, each in histories.items()})
        draw = partial(plots.curves, table.rename_axis("iteration"), "objective")
        figures.append(Figure(f"Convergence on {name}", draw, 6.4, 3))
    note = (
        "The paper gives no weights for this figure; under its settings, all are 0.001 here. The "
        "solver is ldlkit's, not the paper's, and its first ADMM step can raise the objective. "
        f"That counts as settled once it stays within {_SETTLED:.1%} of its last value."
    )
    return Section("Figure 3", [note, *figures])


def iterations_to_settle(history: Array) -> int:
    unsettled = np.flatnonzero(np.abs(history - history[-1]) > _SETTLED * abs(history[-1]))
    return int(unsettled.max(initial=-1)) + 1
