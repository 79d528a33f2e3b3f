"""The LDLM paper's guarantees, evaluated for a model's outputs."""

from dataclasses import dataclass

import numpy as np

from ldlkit import margins
from ldlkit._support.types import Array
from ldlkit.optim.losses.margin import MarginLoss
from ldlkit.relevance import largest
from ldlkit.simplex import one_hot


@dataclass(frozen=True)
class Certificates:
    """Rows whose prediction is proved right. A row that is not certified can still be right."""

    theorem_1: Array
    """The outputs are within the label margin of D, so the top label is found."""
    corollary_1: Array
    """The outputs are within 1 of the one-hot row, so the top label is found."""
    theorem_2: Array
    """The other outputs are within the second margin, so one of the top two labels is found."""


@dataclass(frozen=True)
class SetCertificates:
    """Rows whose whole set is proved right. A row that is not certified can still be right."""

    theorem_1: Array
    """The scores are nearer to D than its last relevant share is to its first other one."""
    corollary_1: Array
    """The scores are within 1 of the 0/1 row."""


@dataclass(frozen=True)
class Bound:
    """An upper bound on an error rate: the sum of three terms."""

    empirical: float
    complexity: float
    confidence: float

    @property
    def value(self) -> float:
        return self.empirical + self.complexity + self.confidence

    @property
    def vacuous(self) -> bool:
        """No error rate exceeds 1, so a bound of 1 or more says nothing."""
        return self.value >= 1

    def __repr__(self) -> str:
        terms = f"{self.empirical:.3g} + {self.complexity:.3g} + {self.confidence:.3g}"
        return f"Bound({terms} = {self.value:.3g}{', vacuous' if self.vacuous else ''})"


def certify(D: Array, outputs: Array) -> Certificates:
    return Certificates(
        margins.certify_top(D, outputs),
        margins.certify_top(one_hot(D.argmax(axis=1), D.shape[1]), outputs),
        margins.certify_top_two(D, outputs),
    )


def certify_sets(D: Array, relevant: Array, scores: Array, predicted: Array) -> SetCertificates:
    takes_highest = (predicted == largest(scores, relevant.sum(axis=1))).all(axis=1)
    return SetCertificates(
        takes_highest & margins.certify_ranking(D, relevant, scores),
        takes_highest & margins.certify_ranking(relevant.astype(float), relevant, scores),
    )


def support_vectors(D: Array, outputs: Array, rho: float, *, has_margin: bool) -> Array:
    """Rows outside the rho-tube and, where the margin loss counts, also inside the margin."""
    top = one_hot(D.argmax(axis=1), D.shape[1])
    outside_tube = np.abs(outputs - top).sum(axis=1) > rho
    lead = (outputs * top).sum(axis=1) - np.where(top, -np.inf, outputs).max(axis=1)
    return np.flatnonzero(outside_tube & ((lead < rho) | (not has_margin)))


def generalization_bounds(
    D: Array, outputs: Array, rho: float, capacity: float, delta: float
) -> dict[str, Bound]:
    """Theorems 3 and 6. `capacity` is r * Lambda: the largest row norm times column norm."""
    if not 0 < delta < 1:
        raise ValueError(f"delta must lie between 0 and 1, not {delta!r}.")
    n, m = D.shape
    shares, beta = np.full(n, 1 / n), float(margins.second_margin(D).min())

    def mean_loss(*strengths: float) -> float:
        loss = MarginLoss(D, D.argmax(axis=1), np.full(n, beta), shares, rho, *strengths)
        return loss(0)(outputs)[0]

    insensitive, margin = mean_loss(1 / (1 - rho), 0, 0), mean_loss(0, 1 / rho, 0)
    adaptive = mean_loss(0, 0, 1) + beta
    scale = float(capacity * m / np.sqrt(n))
    single, paired = (float(np.sqrt(np.log(k / delta) / (2 * n))) for k in (1, 2))
    bayes = 1 - float(D.max(axis=1).mean())
    second_best = bayes + float(margins.label_margin(D).mean())

    def tighter(*pairs: tuple[float, float]) -> Bound:
        return Bound(*min(pairs, key=sum), paired)

    tube = 8**0.5 * scale / (1 - rho)
    return {
        "svr_rho": Bound(insensitive, tube, single),
        "svrm": tighter((insensitive, tube), (margin, 4 * scale / rho)),
        "ldlm": tighter((bayes + insensitive, tube), (second_best + adaptive, 8**0.5 * scale)),
    }
