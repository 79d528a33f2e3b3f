"""A solver says that it converged only at a minimum, and otherwise names the cause."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import rosen, rosen_der
from scipy.special import log_softmax, softmax
from sklearn.exceptions import ConvergenceWarning

from ldlkit.estimators import LDLHR, LDLLC, SABFGS, KernelSoftmax
from ldlkit.optim.features.design import Design
from ldlkit.optim.features.moments import StoredGram
from ldlkit.optim.losses.quadratic import Coupling, Quadratic
from ldlkit.optim.losses.sparsity import SplitPenalty
from ldlkit.optim.solvers import Solution
from ldlkit.optim.solvers.alternating import alternate
from ldlkit.optim.solvers.iterative_scaling import iterative_scaling
from ldlkit.optim.solvers.lbfgs import minimize
from ldlkit.optim.solvers.multipliers import solve_on_simplex
from ldlkit.optim.solvers.ridge_penalised import RidgePenalised
from ldlkit.optim.solvers.solution import Cause
from ldlkit.optim.solvers.sparse_least_squares import SparseLeastSquares
from ldlkit.training.scaling import Scaling

LIMITS = {"tol": 1e-6, "max_iter": 500}


def least_squares(seed, dtype=float, noise=1.0):
    random = np.random.default_rng(seed)
    A = random.normal(size=(40, 6)) * random.uniform(0.3, 3, 6)
    b = A @ random.normal(size=6) + noise * random.normal(size=40)

    def objective(x):
        errors = A.astype(dtype) @ x.astype(dtype) - b
        return errors @ errors / 2, (A.T.astype(dtype) @ errors.astype(dtype)).astype(float)

    return objective, np.linalg.lstsq(A, b)[0]


def spoilt(objective, spoil):
    return lambda x: spoil(x, *objective(x))


WRONG_GRADIENTS = {
    "sign": lambda x, value, gradient: (value, -gradient),
    "order": lambda x, value, gradient: (value, gradient[::-1]),
    "offset": lambda x, value, gradient: (value, gradient + 10),
    "term left out": lambda x, value, gradient: (value + 10 * np.vdot(x, x), gradient),
    "term too many": lambda x, value, gradient: (value, gradient + 20 * x),
}
NOT_FINITE = {
    "value": lambda x, value, gradient: (np.nan, gradient),
    "infinite": lambda x, value, gradient: (np.inf, gradient),
    "gradient": lambda x, value, gradient: (value, gradient * np.nan),
    "after the start": lambda x, value, gradient: (np.nan if x.any() else value, gradient),
    "on the way": lambda x, value, gradient: (np.nan if abs(x).max() > 0.1 else value, gradient),
}


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("name", WRONG_GRADIENTS)
def test_a_wrong_gradient_is_named(name, dtype):
    for seed in range(20):
        objective = spoilt(least_squares(seed, dtype)[0], WRONG_GRADIENTS[name])
        found = minimize(objective, np.zeros(6), **LIMITS)
        assert (found.converged, found.cause) == (False, Cause.WRONG_GRADIENT), seed
    with pytest.warns(ConvergenceWarning, match="Mine .* gradient does not match its objective"):
        found.warn_unless_converged("Mine")


@pytest.mark.parametrize("name", NOT_FINITE)
def test_an_objective_that_is_not_finite_is_named(name):
    for seed in range(20):
        found = minimize(spoilt(least_squares(seed)[0], NOT_FINITE[name]), np.zeros(6), **LIMITS)
        assert (found.converged, found.cause) == (False, Cause.NOT_FINITE), seed
    with pytest.warns(ConvergenceWarning, match="NaN or infinite"):
        found.warn_unless_converged("Mine")


@pytest.mark.parametrize("scales", [1e-25, 1e60])
def test_a_line_search_that_never_reaches_the_right_length_is_named(scales):
    found = minimize(least_squares(0)[0], np.zeros(6), scales=scales, **LIMITS)
    assert (found.converged, found.cause) == (False, Cause.LINE_SEARCH)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("noise", [0, 1e-5, 1])
def test_a_search_that_fails_at_the_minimum_has_converged(dtype, noise):
    for seed in range(30):
        objective, best = least_squares(seed, dtype, noise)
        for start in np.zeros(6), best:
            found = minimize(objective, start, tol=0, max_iter=500)
            assert found.converged, seed
            np.testing.assert_allclose(found.x, best, atol=1e-3)


def test_bends_and_overflows_on_the_way_do_no_harm():
    def bounded(x):
        return (rosen(x) if abs(x).max() < 5 else np.inf), rosen_der(x)

    def wavy(x):
        return 9 + x @ x / 20 + np.sin(3 * x).sum(), x / 10 + 3 * np.cos(3 * x)

    for start in np.random.default_rng(0).uniform(-2, 2, (50, 3)):
        for objective in bounded, wavy:
            assert minimize(objective, start, scales=10, **LIMITS).converged


def solve_with(solver, spoil):
    random = np.random.default_rng(0)
    X, weights = random.normal(size=(50, 4)), np.ones(50)
    D = softmax(X @ random.normal(size=(4, 3)), axis=1)
    design = Design.build(X, weights, Scaling(np.zeros(4), np.ones(4)))
    problem, start = RidgePenalised(design, 1.0, 50.0), design.zeros(3)
    loss = spoilt(lambda Z: (-np.vdot(D, log_softmax(Z, axis=1)), softmax(Z, axis=1) - D), spoil)
    match solver:
        case "kinked":
            return problem.solve_kinked(lambda width: loss, start, width=0.1, **LIMITS)
        case "alternating":
            return alternate(lambda x: problem.solve(loss, x, **LIMITS), start, tol=1e-6)
        case "multipliers":
            return solve_on_simplex(problem, loss, weights, start, tol=1e-3, max_iter=500)
    return iterative_scaling(problem, loss, D, start, accelerate=True, **LIMITS)


@pytest.mark.parametrize("solver", ["kinked", "alternating", "multipliers", "scaling"])
def test_other_solvers_pass_the_cause_on(solver):
    assert solve_with(solver, lambda x, value, gradient: (value, gradient)).converged
    for spoil, cause in (
        (lambda x, value, gradient: (-value, gradient), Cause.WRONG_GRADIENT),
        (NOT_FINITE["value"], Cause.NOT_FINITE),
        (NOT_FINITE["after the start"], Cause.NOT_FINITE),
    ):
        found = solve_with(solver, spoil)
        assert (found.converged, found.cause) == (False, cause)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("weight", [1, 1e9])
@pytest.mark.parametrize("kind", [SABFGS, LDLHR, LDLLC, KernelSoftmax])
def test_a_perfect_fit_whose_loss_is_all_rounding_has_converged(kind, weight):
    X = np.random.default_rng(0).normal(size=(5, 5))
    kind().fit(X, np.tile([1, 0, 0, 0], (5, 1)), sample_weight=np.full(5, weight))


def test_rounds_that_never_settle_have_not_converged():
    found = alternate(lambda x: Solution(x / 2, [x[0], x[0] / 2], True), np.full(1, 1e6), tol=1e-3)
    assert (found.converged, found.cause) == (False, Cause.MAX_ROUNDS)


@pytest.mark.parametrize("coupling", [Coupling.none(3), Coupling.of_outputs(np.eye(3), 1.0)])
@pytest.mark.parametrize("part", ["cross", "at_zero"])
def test_sparse_least_squares_does_not_converge_on_nan(coupling, part):
    cross = np.array([[1.0, -1, 0], [2, 0, -2]])
    sound = Quadratic(StoredGram(np.eye(2)), cross, coupling, 9.0, np.zeros(3))
    assert SparseLeastSquares(sound).solve(SplitPenalty(0.1, 0.1), **LIMITS).converged
    broken = replace(sound, **{part: getattr(sound, part) * np.nan})
    for strength in 0.1, 100:
        found = SparseLeastSquares(broken).solve(SplitPenalty(strength, strength), **LIMITS)
        assert (found.converged, found.cause) == (False, Cause.NOT_FINITE)
