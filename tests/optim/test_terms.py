"""The later methods' terms against central differences, and against their plain formulas."""

from itertools import combinations, permutations

import numpy as np
import pytest
from gradients import assert_gradient
from numpy.testing import assert_allclose
from scipy import integrate, special, stats

from ldlkit.optim.features.design import Design
from ldlkit.optim.features.graphs import averaging_graph, nearest_others
from ldlkit.optim.losses import correlations, differences, masked, ranking
from ldlkit.optim.losses.distribution import kl_of_scores
from ldlkit.optim.losses.mixture import NeighbourMixture
from ldlkit.optim.losses.tolerant import tolerant_kl
from ldlkit.optim.solvers.ridge_penalised import RidgePenalised
from ldlkit.optim.solvers.weight_penalised import WeightPenalised
from ldlkit.training.scaling import RunningSpread

random = np.random.default_rng(0)
N, M = 20, 4
X, WEIGHTS = random.normal(size=(N, 3)), random.uniform(0.5, 2, N)
D = random.dirichlet(np.ones(M), N)
D[:2] = [0.5, 0.25, 0.25, 0], [0, 1, 0, 0]
HOLED = np.where(random.random((N, M)) < 0.4, np.nan, D)
SCORES, PAIR_SCORES = random.normal(size=(N, M)), random.normal(size=(N, 6))
P, CLUSTERS = special.softmax(SCORES, axis=1), np.arange(N) % 3
W, MIXING = random.normal(size=(6, M)), random.normal(size=(M, M))
FORMS = np.array([root @ root.T for root in random.normal(size=(4, M, M))])
SIGNS = np.sign(np.corrcoef(W.T))
GRAPH = averaging_graph(nearest_others(X, 3), WEIGHTS)
PAIRS = list(combinations(range(M), 2))


def ranking_as_printed():
    """Over all ordered pairs, with a cross-entropy; each unordered pair counts twice."""
    total = 0
    for j, k in permutations(range(M), 2):
        gap, target = 7 * (P[:, j] - P[:, k]), (np.sign(D[:, j] - D[:, k]) + 1) / 2
        entropy = -target * special.log_expit(gap) - (1 - target) * special.log_expit(-gap)
        total += WEIGHTS @ ((D[:, j] - D[:, k]) ** 2 * entropy)
    return total / 2


def highest_and_rest_as_printed():
    top = np.eye(M)[D.argmax(axis=1)]
    hinges = np.maximum(1 - ((P * top).sum(axis=1, keepdims=True) - P) / 0.1, 0)
    return WEIGHTS @ (abs(P - top) + (1 - top) * (0.7 * hinges + 0.3 * abs(P - D))).sum(axis=1)


def tolerance_by_quadrature():
    def area(kl):
        return integrate.quad(lambda t: special.expit(kl - t), 0, 0.8)[0]

    areas = np.array([area(kl) - area(0) for kl in special.rel_entr(D, P).sum(axis=1)])
    return WEIGHTS @ areas / (0.5 - special.expit(-0.8))


def mixture_by_search():
    means, grid = GRAPH @ D, np.linspace(0, 1, 20_001)[:, None, None]
    costs = ((grid * means + (1 - grid) * P - D) ** 2).sum(axis=2) + 0.02 * (grid[:, 0] - 0.4) ** 2
    best = grid[costs.argmin(axis=0), 0]
    assert 0 < np.isin(best, [0, 1]).sum() < N
    mixed = best * means + (1 - best) * P
    return WEIGHTS @ (costs.min(axis=0) + 0.6 * ((mixed - GRAPH @ mixed) ** 2).sum(axis=1)) / 2


HIGHEST = ranking.highest_and_rest(D, WEIGHTS, 0.7, 0.3, 0.1)
TERMS = {
    "pairwise ranking": (ranking.pairwise_ranking(D, WEIGHTS, 7), P, ranking_as_printed),
    "rank reward": (
        ranking.rank_reward(D, WEIGHTS),
        P,
        lambda: WEIGHTS @ (1 - (stats.rankdata(D, axis=1) * P).sum(axis=1) / M),
    ),
    "variance gap": (
        ranking.variance_gap(D, 9 * WEIGHTS),
        P,
        lambda: 9 * WEIGHTS @ (D.var(axis=1) - P.var(axis=1)) ** 2,
    ),
    "highest and rest": (HIGHEST(0), P, highest_and_rest_as_printed),
    "signed distances": (
        correlations.signed_distances(SIGNS),
        W,
        lambda: sum(SIGNS[j, k] * np.linalg.norm(W[:, j] - W[:, k]) for j, k in PAIRS),
    ),
    "mixed residuals": (
        correlations.mixed_residuals(D, WEIGHTS, MIXING, 0.7),
        P,
        lambda: 0.7 * np.sqrt(WEIGHTS @ (D - P @ MIXING) ** 2).sum(),
    ),
    "local quadratic": (
        correlations.local_quadratic(CLUSTERS, WEIGHTS, FORMS),
        P,
        lambda: np.einsum("i,ij,ijk,ik", WEIGHTS, P, FORMS[CLUSTERS], P),
    ),
    "tolerant kl": (tolerant_kl(D, WEIGHTS, 0.8), SCORES, tolerance_by_quadrature),
    "differences": (
        differences.difference_error(D, WEIGHTS, 0.7),
        PAIR_SCORES,
        lambda: sum(
            WEIGHTS @ (np.tanh(0.7 * output) - D[:, j] + D[:, k]) ** 2 / (2 * M)
            for output, (j, k) in zip(PAIR_SCORES.T, PAIRS, strict=True)
        ),
    ),
    "mixture": (NeighbourMixture(D, WEIGHTS, GRAPH, 0.4, 0.02, 0.6), P, mixture_by_search),
    "masked": (
        masked.through_unit_sum(masked.masked_squared_error(HOLED, WEIGHTS, 1 + HOLED)),
        SCORES,
        lambda: (
            WEIGHTS
            @ np.nansum(
                (1 + HOLED) * (SCORES - SCORES.mean(1)[:, None] + 1 / M - HOLED) ** 2 / 2, 1
            )
        ),
    ),
}


@pytest.mark.parametrize("name", TERMS)
def test_gradient_and_value(name):
    term, point, formula = TERMS[name]
    assert_gradient(term, point)
    assert_allclose(term(point)[0], formula(), rtol=2e-4)  # some lengths are rounded


@pytest.mark.parametrize("width", [0.02, 0.5])
def test_rounded_kinks(width):
    assert_gradient(HIGHEST(width), P)


def test_a_penalty_on_the_weights():
    design = Design.build(X, WEIGHTS, RunningSpread.of(X, WEIGHTS).scaling(), tol=0)
    problem = WeightPenalised(RidgePenalised(design, 0.3, 1), correlations.signed_distances(SIGNS))
    assert_gradient(lambda point: problem.evaluate(kl_of_scores(D, WEIGHTS), point), W[:4])


def test_the_steepest_ranking_does_not_overflow():
    value, slopes = ranking.pairwise_ranking(np.eye(3), np.ones(3), 999)(np.eye(3)[[1, 2, 0]])
    assert_allclose(value, 3 * (999 + np.log(2)))
    assert np.isfinite(slopes).all()


def test_correlation_signs():
    assert_allclose(correlations.correlation_signs(W), SIGNS)
    assert not correlations.correlation_signs(np.zeros((3, M))).any()


def test_the_label_manifold_is_one_regression_for_each_label():
    found = correlations.label_manifold(D, WEIGHTS)
    for label in range(M):
        offsets = np.delete(D, label, axis=1) - D[:, [label]]
        gram = offsets.T * WEIGHTS @ offsets
        blend = np.linalg.solve(gram + 1e-3 * gram.trace() * np.eye(M - 1), np.ones(M - 1))
        assert_allclose(found[:, label], np.insert(-blend / blend.sum(), label, 1))


def test_exact_differences_give_the_distribution_back():
    assert_allclose(differences.from_differences(differences.differences(D), M), D, atol=1e-15)
