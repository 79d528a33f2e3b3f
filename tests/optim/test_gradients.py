"""Every term against central differences, and against its formula written out plainly."""

from dataclasses import replace

import numpy as np
import pytest
from gradients import assert_gradient
from numpy.testing import assert_allclose
from scipy import special

from ldlkit.optim.features.design import Design
from ldlkit.optim.losses.base import through_softmax
from ldlkit.optim.losses.distribution import forest_kl, kl_of_scores, squared_error, total
from ldlkit.optim.losses.heads import ConditionalHead, DenseHead, ForestHead
from ldlkit.optim.losses.hinges import entropy_weighted_margin, pairwise_hinge, tube
from ldlkit.optim.losses.local import local_nuclear_norm
from ldlkit.optim.solvers.layered import Layered, Network
from ldlkit.optim.solvers.ridge_penalised import RidgePenalised
from ldlkit.optim.solvers.sample_codes import SampleCodes
from ldlkit.training.scaling import RunningSpread

random = np.random.default_rng(0)
N, M, UNITS = 30, 4, 8
X, WEIGHTS = random.normal(size=(N, 3)), random.uniform(0.5, 2, N)
D = random.dirichlet(np.ones(M), N) * (random.random((N, M)) > 0.1)
D /= D.sum(axis=1, keepdims=True)
SCORES, PAIR_SCORES = random.normal(size=(N, M)), random.normal(size=(N, 6))
P, CLUSTERS = special.softmax(SCORES, axis=1), np.arange(N) % 3
DESIGN = Design.build(X, WEIGHTS, RunningSpread.of(X, WEIGHTS).scaling(), tol=0)
LAYER = random.normal(size=(4, UNITS))
FOREST = ForestHead(
    np.empty(0),
    np.array([random.permutation(UNITS)[:7] for _ in range(2)]),
    random.dirichlet(np.ones(M), (2, 8)),
)
DENSE = DenseHead(random.normal(size=(UNITS + 1, M)), random.normal(size=M))
CONDITIONAL = ConditionalHead(
    random.normal(size=(3, UNITS)), random.normal(size=(M, 2)), random.normal(size=M)
)

KL, SQUARED = kl_of_scores(D, WEIGHTS), squared_error(D, WEIGHTS)
NUCLEAR = local_nuclear_norm(CLUSTERS, WEIGHTS, 0.7)
MARGIN = entropy_weighted_margin(D, WEIGHTS, 0.7, 0.1)


TERMS = {
    "kl": (KL, SCORES),
    "kl with terms": (kl_of_scores(D, WEIGHTS, [SQUARED, NUCLEAR]), SCORES),
    "squared error": (through_softmax(SQUARED), SCORES),
    "nuclear norm": (NUCLEAR, P),
    "sum": (total([SQUARED, NUCLEAR]), P),
    "tube": (tube(D, WEIGHTS, 1.8), SCORES),
    "forest": (forest_kl(D, WEIGHTS, 2), np.hstack([P, P[::-1]])),
    **{f"margin {width}": (MARGIN(width), P) for width in (0, 0.02, 0.5)},
    **{f"pairs {width}": (pairwise_hinge(D)(width), PAIR_SCORES) for width in (0, 0.5)},
}


@pytest.mark.parametrize("name", TERMS)
def test_terms(name):
    assert_gradient(*TERMS[name])


@pytest.mark.parametrize(
    ("head", "loss"), [(DENSE, KL), (CONDITIONAL, KL), (FOREST, forest_kl(D, WEIGHTS, 2))]
)
def test_networks(head, loss):
    network, problem = Network(LAYER, head), Layered(DESIGN, loss, alpha=0.3)
    assert_gradient(lambda flat: problem.evaluate(network.at(flat)), network.flat())


def test_sample_codes():
    problem = SampleCodes(RidgePenalised(DESIGN, 0.3, 1), D, WEIGHTS, D[:2], 0.5, 0.7)
    flat = np.random.default_rng(1).normal(size=4 * M + 2 * M + 2 * N)
    assert_gradient(problem.evaluate, flat)

    layer, effects, roots = problem.split(flat)
    shares = special.softmax(DESIGN.scores(layer) + roots**2 @ effects, axis=1)
    distances = ((shares[:, None] - D[:2]) ** 2).sum(axis=2)
    rows = special.rel_entr(D, shares).sum(axis=1) + 0.7 * (roots**2 * distances).sum(axis=1)
    ridges = 0.15 * (layer[:-1] ** 2).sum() + 0.25 * (effects**2).sum()
    assert_allclose(problem.evaluate(flat)[0], WEIGHTS @ rows + ridges)


def test_kl_is_exact_even_where_shares_underflow():
    assert_allclose(KL(SCORES)[0], WEIGHTS @ special.rel_entr(D, P).sum(axis=1))
    assert_allclose(kl_of_scores(np.eye(2)[:1], np.ones(1))(np.array([[0.0, 5000]]))[0], 5000)


def test_nuclear_norm_sums_singular_values():
    rows = P * np.sqrt(WEIGHTS)[:, None]
    exact = sum(np.linalg.norm(rows[cluster == CLUSTERS], "nuc") for cluster in range(3))
    assert_allclose(NUCLEAR(P)[0], 0.7 * exact, rtol=2e-3)


def test_margin_loss_is_the_papers():
    on_top = np.eye(M, dtype=bool)[D.argmax(axis=1)]
    lead = P[on_top] - np.where(on_top, 0, P).max(axis=1)
    errors = special.entr(D).sum(axis=1) * np.abs(P - D).sum(axis=1)
    assert_allclose(MARGIN(0)(P)[0], WEIGHTS @ (errors + 0.7 * np.maximum(1 - lead / 0.1, 0)))


def test_pairwise_hinge_is_the_hinge_less_its_minimum():
    first, second = (D[:, side] for side in np.triu_indices(M, 1))
    hinges = first * np.maximum(1 - PAIR_SCORES, 0) + second * np.maximum(1 + PAIR_SCORES, 0)
    expected = (hinges - 2 * np.minimum(first, second)).sum()
    assert_allclose(pairwise_hinge(D)(0)(PAIR_SCORES)[0], expected)


def test_a_tree_mixes_its_leaves_by_the_chance_of_each_path():
    inputs = DESIGN.scores(LAYER)
    left, expected = special.expit(inputs), np.zeros((N, 2, M))
    for tree, leaf in np.ndindex(2, 8):
        chance = np.ones(N)
        for level in range(3):
            share = left[:, FOREST.splits[tree, 2**level - 1 + leaf % 2**level]]
            chance *= 1 - share if leaf >> level & 1 else share
        expected[:, tree] += np.outer(chance, FOREST.leaves[tree, leaf])
    assert_allclose(FOREST.forward(inputs)[0], expected.reshape(N, -1))


def test_each_leaf_step_lowers_the_loss():
    inputs, loss = DESIGN.scores(LAYER), forest_kl(D, WEIGHTS, 2)
    forest = replace(FOREST, leaves=np.full((2, 8, M), 1 / M))
    forests = [forest.with_better_leaves(inputs, D * WEIGHTS[:, None], n) for n in range(12)]
    assert (np.diff([loss(each.forward(inputs)[0])[0] for each in forests]) < 0).all()
