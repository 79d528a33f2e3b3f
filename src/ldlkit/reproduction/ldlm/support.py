"""Figure 3: the support vectors of SVM, SVR and SVRM."""

import warnings
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from sklearn.exceptions import ConvergenceWarning

from ldlkit._support.types import Array
from ldlkit.datasets import Dataset
from ldlkit.estimators import SVM, SVR, SVRM
from ldlkit.plots.canvas import ACCENT, MUTED, axes
from ldlkit.reports.document import Figure, Section, Table
from ldlkit.reports.score_tables import as_table
from ldlkit.reproduction.findings import Claims, count
from ldlkit.reproduction.ldlm import settings
from ldlkit.reproduction.study import DEFAULTS, PAPER, Study
from ldlkit.simplex import one_hot
from ldlkit.workflow.fitting import fit_copy

# The solver smooths the hinge, so a row on the margin ends slightly off it.
_ON_THE_MARGIN = 1.01


def support_vectors(study: Study, claims: Claims) -> Section:
    sketch = _two_clouds()
    machines = {"SVM": SVM(C=1.0), "SVR": SVR(C=1.0), "SVRM": SVRM(alpha=1.0, rho=0.3)}
    parts: list[str | Figure | Table] = [
        "The paper's figure is a sketch. These fits to two generated clouds redraw it, with the "
        "support vectors ringed; the claim is tested on the real sets, in the table.",
        *(Figure(name, partial(_draw, model, sketch), 4, 3.2) for name, model in machines.items()),
    ]
    if names := study.present(settings.CURVE_SETS):
        shares = {setting: _shares(study, names, setting) for setting in (PAPER, DEFAULTS)}
        claims.add(
            "Figure 3: SVRM has fewer support vectors than SVM and SVR",
            "fewer",
            shares,
            lambda share: (
                "fewest on " + count(share["SVRM"] < share[["SVM", "SVR"]].min(axis="columns"))
            ),
        )
        table = pd.concat(shares, axis="columns").map("{:.1%}".format)
        table.columns = [f"{method}, {setting}" for setting, method in table.columns]
        parts.append(as_table("Rows that are support vectors, with no grid tuned", table))
    return Section("Figure 3", parts)


def support_of(model: Any, data: Dataset) -> Array:
    """The training rows that are support vectors of a fitted linear SVM, SVR or SVRM."""
    if isinstance(model, SVRM):
        return model.support_
    top = one_hot(data.shares.argmax(axis=1), data.shares.shape[1])
    outputs = data.X @ model.coef_.T + model.intercept_
    if isinstance(model, SVR):
        return np.flatnonzero(np.linalg.norm(outputs - top, axis=1) > model.epsilon)
    first, second = np.triu_indices(top.shape[1], 1)
    sides = top[:, first] - top[:, second]
    return np.flatnonzero(((sides != 0) & (sides * outputs < _ON_THE_MARGIN)).any(axis=1))


def _shares(study: Study, names: list[str], setting: str) -> pd.DataFrame:
    def share(model: Any, data: Dataset) -> float:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return len(support_of(fit_copy(model, data), data)) / len(data)

    return pd.DataFrame(
        {
            method: {name: share(entry.model, study.sets[name]) for name in names}
            for method, entry in settings.machines(setting).items()
        }
    )


def _two_clouds() -> Dataset:
    labels = np.arange(80) % 2
    X = np.random.RandomState(0).normal(size=(80, 2)) + 2.2 * labels[:, None]
    return Dataset("two clouds", X, one_hot(labels, 2))


def _draw(model: Any, data: Dataset, ax: Axes) -> None:
    ax, fitted = axes(ax), fit_copy(model, data)
    support = data.X[support_of(fitted, data)]
    ax.scatter(data.X[:, 0], data.X[:, 1], 12, np.where(data.D[:, 0], ACCENT, "#e07b18"))
    ax.scatter(support[:, 0], support[:, 1], 60, "none", edgecolors=MUTED)
    grid = np.meshgrid(np.linspace(*ax.get_xlim(), 200), np.linspace(*ax.get_ylim(), 200))
    sides = fitted.decision_function(np.reshape(grid, (2, -1)).T).reshape(grid[0].shape)
    ax.contour(*grid, sides, [0], colors="black", linewidths=1)
    ax.set(xticks=[], yticks=[], xlabel=f"{len(support)} of {len(data)} are support vectors")
