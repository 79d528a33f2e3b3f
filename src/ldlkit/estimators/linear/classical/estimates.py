"""What a classical model knows of its parameters, in the user's units."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from ldlkit._support.names import option, printable, resolve
from ldlkit._support.state import storable
from ldlkit._support.types import Array, Matrix
from ldlkit.estimators.linear.classical.families import Family, Term
from ldlkit.estimators.linear.classical.problem import per_label
from ldlkit.estimators.linear.engine import LinearModel

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Summary:
    """A fitted model's coefficients. Print it, or take its parts."""

    title: str
    facts: dict[str, str]
    table: "pd.DataFrame"
    """By label and term: estimate, std_error, z, p, and the 95% interval from low to high."""
    notes: list[str]
    statistic: str = "z"
    """What z is to be read as: "t" for clustered errors."""

    def __repr__(self) -> str:
        heads = "estimate", "std. error", self.statistic, "p", "95% from", "to"
        terms = [printable(term) for _, term in self.table.index]
        width, last = max(map(len, terms), default=0) + 2, None
        lines = [self.title, *(f"{name}: {printable(fact)}" for name, fact in self.facts.items())]
        lines += ["", " " * width + _line(heads)]
        for (label, _), term, row in zip(
            self.table.index, terms, self.table.to_numpy(), strict=True
        ):
            lines += [printable(label)] * (label != last)
            lines.append(f"  {term}".ljust(width) + _line(_cells(*row)))
            last = label
        return "\n".join([*lines, *[""] * bool(self.notes), *self.notes])


def _line(cells: Sequence[str]) -> str:
    return " ".join(map(str.rjust, cells, (10, 11, 7, 7, 11, 11)))


def _cells(estimate: float, error: float, z: float, p: float, low: float, high: float) -> list[str]:
    if np.isnan(error):
        return [f"{estimate:#.4g}", "see below"]
    chance = "<0.001" if p < 0.001 else f"{p:.3f}"
    return [f"{estimate:#.4g}", f"{error:#.4g}", f"{z:.2f}", chance, f"{low:#.4g}", f"{high:#.4g}"]


@storable(
    "estimates",
    family="family",
    columns="columns",
    places="places",
    terms="terms",
    values="values",
    errors="errors",
    covariance="covariance",
    n_groups="n_groups",
    log_likelihood="log_likelihood",
    facts="facts",
    notes="notes",
)
@dataclass(frozen=True)
class Estimates:
    family: Family
    columns: Array
    """The ordinary features."""
    places: Array
    """Of the terms, among the parameters of `Regressors`."""
    terms: list[Term]
    values: Array
    errors: dict[str, Array]
    """The standard errors of each kind, NaN where a term has none."""
    covariance: Array
    """Of the `usual` kind."""
    n_groups: int
    log_likelihood: float
    facts: dict[str, str]
    notes: list[str]

    @property
    def usual(self) -> str:
        return "clustered" if "clustered" in self.errors else "robust"

    @property
    def attributes(self) -> dict[str, Any]:
        return {
            "covariance_": self.covariance,
            "critical_value_": self._critical_value(self.usual),
            "log_likelihood_": self.log_likelihood,
        }

    def summary(self, title: str, kind: str | None) -> Summary:
        import pandas as pd

        if kind == "clustered" != self.usual:
            raise ValueError(f"Clustered errors need a fit with two or more {option('groups')}")
        kind = resolve(kind or self.usual, self.errors, "kind of standard error")
        errors, is_clustered = self.errors[kind], kind == "clustered"
        z, margin = self.values / errors, self._critical_value(kind) * errors
        p = 2 * (stdtr(self.n_groups - 1, -abs(z)) if is_clustered else ndtr(-abs(z)))
        table = pd.DataFrame(
            np.column_stack(
                [self.values, errors, z, p, self.values - margin, self.values + margin]
            ),
            pd.MultiIndex.from_tuples(self.terms, names=["label", "term"]),
            ["estimate", "std_error", "z", "p", "low", "high"],
        )
        facts = self.facts | {
            "Log-likelihood": f"{self.log_likelihood:,.2f}",
            "Standard errors": f"{kind}, in {self.n_groups:,} groups" if is_clustered else kind,
        }
        return Summary(title, facts, table, list(self.notes), "t" if is_clustered else "z")

    def mean_gradient(self, model: LinearModel, X: Matrix, shown: Array, weights: Array) -> Array:
        """Of the weighted sum of the `shown` shares, which are among the labels on offer."""
        P, values = model.shares(X), per_label(X, self.family, model.choices)
        gradients = []
        for label, unit in enumerate(np.eye(P.shape[1])):
            in_logs = (weights * shown[:, label])[:, None] * (unit - shown)
            sloped, intercepts = self.family.pull_back(in_logs, P)
            of_weights = (X.T @ sloped)[self.columns].ravel()
            shared, precision = np.einsum("qjn,nj->q", values, sloped), [0]
            gradients.append(
                np.concatenate([of_weights, shared, intercepts.sum(axis=0), precision])
            )
        return np.array(gradients)[:, self.places]

    def _critical_value(self, kind: str) -> float:
        return float(stdtrit(self.n_groups - 1, 0.975) if kind == "clustered" else ndtri(0.975))
