from dataclasses import KW_ONLY

import numpy as np

from ldlkit import metrics
from ldlkit._support.arrays import dense, row_blocks
from ldlkit._support.state import stores
from ldlkit._support.types import Array, Matrix
from ldlkit.estimators.base import (
    Choice,
    DistributionLearner,
    Method,
    Number,
    TrainingSet,
    register,
)
from ldlkit.estimators.kernel.scales import LINKS, from_targets, to_targets
from ldlkit.estimators.tuning.held_out import HeldOut
from ldlkit.estimators.tuning.sharpening import Sharpening
from ldlkit.estimators.tuning.widths import choose_width, pairwise_squares
from ldlkit.optim.features.kernels import Kernel, choose_landmarks, likeness
from ldlkit.optim.features.spaces import AnySpace, RankSpace, Space, StretchedSpace
from ldlkit.optim.solvers import kernel_ridge
from ldlkit.training.units import Leaving

MAX_LEARNED = 3000
_AUTO_OR_POSITIVE = Number(positive=True, also=("auto",))


@register
@stores(
    kernel="kernel_",
    landmark_coefficients="dual_coef_",
    intercept="intercept_",
    mean="mean_",
    link="link_",
    sharpening="sharpening_",
    alpha="alpha_",
    gamma="gamma_",
)
class KernelRidgeLDL(DistributionLearner):
    """Kernel ridge regression on the shares, or on their roots or logarithms.

    It minimises ||T - f(X) - b||^2 + alpha ||f||^2 in the kernel's norm. Up to `max_exact` rows
    that is solved exactly, and everything is tuned by exact leave-one-out (or leave-one-group-out)
    error. Beyond, `n_landmarks` rows span the solution.

    Parameters
    ----------
    alpha, gamma : float or "auto"
    kernel : "rbf" or "exponential"
        exp(-gamma r^2) or exp(-gamma r), for rows a distance r apart.
    space : "standard", "ranks" or "learned"
        Distances between standardised features, between their ranks, or between ranks stretched
        along the directions in which a first fit varies. "learned" takes 3000 rows and features.
    link : "auto", "identity", "sqrt" or "log"
        What T is made of D. With "auto", held-out rows also set how far predictions depart from
        the mean.
    max_exact, n_landmarks : int

    Attributes
    ----------
    alpha_, gamma_, link_
        The values used.
    kernel_, dual_coef_, intercept_
        The landmarks, which are training rows, and their coefficients.
    """

    method = Method(
        "kernel-ridge",
        "",
        "Smooth, nonlinear effects of numeric features; strongest on small data.",
    )
    rules = {
        "alpha": _AUTO_OR_POSITIVE,
        "gamma": _AUTO_OR_POSITIVE,
        "kernel": Choice("rbf", "exponential"),
        "space": Choice("standard", "ranks", "learned"),
        "link": Choice("auto", *LINKS),
        "max_exact": Number(least=1, below=30_001, whole=True),
        "n_landmarks": Number(least=1, below=30_001, whole=True),
    }
    search_space = {"kernel": ["rbf", "exponential"], "space": ["standard", "ranks"]}

    alpha: float | str = "auto"
    _: KW_ONLY
    gamma: float | str = "auto"
    kernel: str = "rbf"
    space: str = "standard"
    link: str = "auto"
    max_exact: int = 8000
    n_landmarks: int = 2000

    def _fit(self, data: TrainingSet) -> None:
        held_out = HeldOut(data)
        P = self._fit_with(data, held_out)
        if self.sharpening_:
            self.sharpening_: Sharpening | None = self.sharpening_.unless_luck(
                P, held_out, metrics.kl.loss
            )

    def _fit_held_out(self, data: TrainingSet) -> Array:
        P = self._fit_with(data, held_out := HeldOut(data))
        return self.sharpening_.for_rows(held_out).apply(P) if self.sharpening_ else P

    def _fit_with(self, data: TrainingSet, held_out: HeldOut) -> Array:
        links = LINKS if self.link == "auto" else [self.link]
        targets = np.hstack([to_targets(link, data.D, data.mean) for link in links])
        space = (
            Space.of(data.X, data.spread, True)
            if self.space == "standard"
            else RankSpace.of(data.X)
        )
        rows = space.place(data.X)
        self._choose_width(rows, data, held_out)
        if self.space == "learned":
            solution = self._solve_learned(space, rows, targets, data, held_out)
        elif len(data) <= self.max_exact:
            self.kernel_ = Kernel(space, rows, self.gamma_, self.kernel)
            solution = self._solve_exact(rows, targets, data.weights, held_out.leaving)
            solution = solution._replace(held_out=solution.held_out[held_out.rows])
        else:
            solution = self._solve_landmarks(space, rows, targets, data, held_out)

        self.mean_, trials = data.mean, []
        for index, link in enumerate(links):
            part = slice(index * data.n_labels, (index + 1) * data.n_labels)
            P = from_targets(link, solution.held_out[:, part], data.mean)
            sharpening = Sharpening.fit(P, held_out, data.mean, metrics.kl.loss)
            loss = held_out.weights @ metrics.kl.loss(
                held_out.D, sharpening.for_rows(held_out).apply(P)
            )
            trials.append((loss, link, part, P, sharpening))
        _, self.link_, part, P, sharpening = min(trials, key=lambda trial: trial[0])
        self.sharpening_ = sharpening if self.link == "auto" else None
        self.dual_coef_, self.intercept_ = solution.coefficients[:, part], solution.intercept[part]
        return P

    def _choose_width(self, rows: Matrix, data: TrainingSet, held_out: HeldOut) -> None:
        roots = to_targets("sqrt" if self.link == "auto" else self.link, data.D, data.mean)
        self.gamma_, self.alpha_ = choose_width(
            rows, roots, data.weights, held_out.leaving, self.kernel, self.gamma, self.alpha
        )

    def _solve_exact(
        self, rows: Matrix, targets: Array, weights: Array, leaving: Leaving
    ) -> kernel_ridge.RidgeSolution:
        kernel = likeness(pairwise_squares(rows), self.kernel, self.gamma_)
        return kernel_ridge.solve_exact(kernel, targets, weights, self.alpha_, leaving)

    def _solve_landmarks(
        self, space: AnySpace, rows: Matrix, targets: Array, data: TrainingSet, held_out: HeldOut
    ) -> kernel_ridge.RidgeSolution:
        landmarks = choose_landmarks(rows, self.n_landmarks)
        self.kernel_ = kernel = Kernel(space, landmarks, self.gamma_, self.kernel)
        inner = kernel.of_placed(landmarks)

        def equations(part: Array) -> Array:
            blocks = (part[block] for block in row_blocks(len(part), len(inner), 2**22))
            return kernel_ridge.normal_equations(
                (kernel.of_placed(rows[block]), targets[block], data.weights[block])
                for block in blocks
            )

        by_fold = [equations(test) for _, test in held_out.splits]
        whole = sum(by_fold, equations(np.delete(np.arange(len(data)), held_out.rows)))
        predictions = []
        for (train, test), own in zip(held_out.splits, by_fold, strict=True):
            seen = equations(train) if held_out.is_forward else whole - own
            coefficients, intercept = kernel_ridge.solve_landmarks(seen, inner, self.alpha_)
            predictions.append(kernel.times(data.X[test], coefficients) + intercept)
        solution = kernel_ridge.solve_landmarks(whole, inner, self.alpha_)
        return kernel_ridge.RidgeSolution(*solution, np.concatenate(predictions))

    def _solve_learned(
        self, space: AnySpace, rows: Matrix, targets: Array, data: TrainingSet, held_out: HeldOut
    ) -> kernel_ridge.RidgeSolution:
        """The stretch has seen the labels, so a row's own fold is kept out of learning it."""
        if max(rows.shape) > MAX_LEARNED:
            raise ValueError(
                f"space='learned' takes at most {MAX_LEARNED} rows and features; use 'ranks'."
            )
        rows, weights, leaving = dense(rows), data.weights, held_out.leaving

        def stretch(seen: Array | slice) -> Array:
            first = self._solve_exact(
                rows[seen], np.sqrt(data.D[seen]), weights[seen], leaving.take(seen)
            )
            return _stretch(rows[seen], first.coefficients, self.kernel, self.gamma_)

        predictions = [
            self._solve_exact(rows @ stretch(train), targets, weights, leaving).held_out[test]
            for train, test in held_out.splits
        ]
        space = StretchedSpace(space, stretch(slice(None)))
        self.kernel_ = Kernel(space, rows @ space.stretch, self.gamma_, self.kernel)
        solution = self._solve_exact(self.kernel_.landmarks, targets, weights, leaving)
        return solution._replace(held_out=np.concatenate(predictions))

    def _distribution(self, X: Matrix) -> Array:
        P = from_targets(
            self.link_, self.kernel_.times(X, self.dual_coef_) + self.intercept_, self.mean_
        )
        return self.sharpening_.apply(P) if self.sharpening_ else P


def _stretch(rows: Array, coefficients: Array, family: str, gamma: float) -> Array:
    """The fourth root of the fit's mean gradient outer product (Radhakrishnan et al. 2024),
    scaled to keep the rows' spread.
    """
    squares = pairwise_squares(rows).astype(np.float64)
    slopes = likeness(squares, family, gamma)
    if family == "exponential":
        slopes /= np.sqrt(np.where(squares > 0, squares, np.inf))
    outer = np.zeros((rows.shape[1],) * 2)
    for column in coefficients.T:
        gradients = (slopes @ column)[:, None] * rows - slopes @ (column[:, None] * rows)
        outer += gradients.T @ gradients
    strengths, axes = np.linalg.eigh(outer)
    stretch = axes * np.maximum(strengths, 1e-10 * strengths[-1] + 1e-100) ** 0.25
    return stretch * np.sqrt(
        (rows.var(axis=0).sum() or 1) / ((rows @ stretch).var(axis=0).sum() or 1)
    )
