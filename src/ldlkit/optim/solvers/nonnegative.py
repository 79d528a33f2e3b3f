"""Sparse least squares whose outputs on the training rows may not fall below zero."""

from dataclasses import replace

import numpy as np

from ldlkit._support.types import Array
from ldlkit.optim.features.design import Design
from ldlkit.optim.losses.quadratic import Quadratic
from ldlkit.optim.losses.sparsity import SplitPenalty
from ldlkit.optim.solvers.sparse_least_squares import SparseLeastSquares, SparseSolution
from ldlkit.simplex import project

_RHO = 4.0
_RELAXATION = 1.7


def solve_nonnegative(
    quadratic: Quadratic,
    penalty: SplitPenalty,
    design: Design,
    weights: Array,
    *,
    tol: float,
    max_iter: int,
) -> tuple[SparseSolution, Array]:
    """ADMM between the outputs F and a copy on the simplex; gives the solution and the bias.

    Each round pulls F towards the copy, which is again sparse least squares, with a stiffer
    quadratic. `design` must hold the unrotated rows that `quadratic` was made from.
    """
    coupling, total = quadratic.coupling, weights.sum()
    stiffer = replace(coupling, on_outputs=coupling.on_outputs + _RHO)
    solver = SparseLeastSquares(replace(quadratic, coupling=stiffer), many_penalties=True)
    found = SparseLeastSquares(quadratic).solve(penalty, tol=tol, max_iter=max_iter)
    point = design.scores(np.vstack([found.x, quadratic.bias]))
    if found.broke_down or point.min() >= 0:
        return found, quadratic.bias

    history, bias = found.history[:1], quadratic.bias
    for _ in range(max_iter):
        copy = project(point)
        pull = design.pull_back(_RHO * weights[:, None] * (2 * copy - point - quadratic.bias))
        solver.quadratic = replace(solver.quadratic, cross=quadratic.cross + pull[:-1])
        # An error e in the objective is one of sqrt(e) in the outputs, hence the square.
        found = solver.solve(penalty, tol=tol**2, max_iter=max_iter)
        shift = pull[-1] @ coupling.basis / (total * stiffer.on_outputs)
        bias = quadratic.bias + coupling.basis @ shift
        outputs = design.scores(np.vstack([found.x, bias]))

        moved_bias = total * (coupling.on_outputs * shift) @ shift / 2
        history.append(quadratic.at(found.x) + moved_bias + penalty.at(found.x, found.specific))
        mismatch = outputs - copy
        # What the mismatch is worth: its price in the multipliers, and its own square.
        worth = _RHO * weights @ (np.abs(mismatch * (point - copy)) + mismatch**2).sum(axis=1)
        if found.broke_down or (worth <= tol * abs(history[-1]) and outputs.min() >= -10 * tol):
            return replace(found, history=history), bias
        point += _RELAXATION * mismatch
    return replace(found, history=history, converged=False), bias
