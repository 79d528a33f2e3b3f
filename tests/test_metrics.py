import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose
from scipy import stats
from scipy.spatial import distance

from ldlkit import metrics
from ldlkit.simplex import as_distributions

TRUE, PREDICTED = [[0.5, 0.3, 0.2, 0]], [[0.3, 0.4, 0.2, 0.1]]
# name: the value for the rows above, and whether the measure is symmetric
EXPECTED = {
    "chebyshev": (0.2, True),
    "clark": (1.040629, True),
    "canberra": (1.392857, True),
    "kl": (0.169108, False),
    "cross_entropy": (1.198761, False),
    "manhattan": (0.4, True),
    "cosine": (0.918141, True),
    "intersection": (0.8, True),
    "euclidean": (0.244949, True),
    "sorensen": (0.2, True),
    "squared_chi2": (0.164286, True),
    "fidelity": (0.933708, True),
    "jensen_shannon": (0.050875, True),
    "wasserstein": (0.4, True),
    "spearman": (0.8, True),
    "kendall": (0.666667, True),
    "dpa": (0.775, False),
    "mu": (0.525831, False),
    "zero_one_loss": (1, False),
    "error_probability": (0.7, False),
}
every_measure = pytest.mark.parametrize("name", metrics.MEASURES)
votes = arrays(int, (5, 4), elements=st.integers(0, 5)).map(
    lambda v: v + np.eye(5, 4) * 7 + np.eye(5, 4, -4)
)


@every_measure
def test_worked_example(name):
    assert getattr(metrics, name)(TRUE, PREDICTED) == pytest.approx(EXPECTED[name][0], abs=1e-6)
    assert pickle.loads(pickle.dumps(metrics.get(name))) is metrics.get(name)


@every_measure
@given(votes, votes)
def test_properties(name, true_votes, other_votes):
    measure, D, P = metrics.get(name), as_distributions(true_votes), as_distributions(other_votes)
    value, sign = measure(D, P), -1 if measure.larger_is_better else 1
    assert np.isfinite(value)
    assert measure(true_votes[::-1], P[::-1]) == pytest.approx(value)
    assert measure(D, P, sample_weight=[1, 0, 0, 0, 3]) == pytest.approx(
        measure.per_row(D, P) @ [0.25, 0, 0, 0, 0.75]
    )
    assert sign * measure(D, D) <= sign * value + 1e-12
    if EXPECTED[name][1]:
        assert measure(P, D) == pytest.approx(value)


def test_against_scipy():
    D, P = (as_distributions(rows) for rows in np.random.default_rng(0).integers(1, 6, (2, 30, 7)))
    places = np.array([0, 1, 3, 4, 8, 9, 15])
    oracles = {
        "kl": stats.entropy,
        "jensen_shannon": lambda d, p: distance.jensenshannon(d, p) ** 2,
        "cross_entropy": lambda d, p: -d @ np.log(p),
        "manhattan": distance.cityblock,
        "canberra": distance.canberra,
        "spearman": lambda d, p: stats.spearmanr(d, p)[0],
        "kendall": lambda d, p: stats.kendalltau(d, p)[0],
    }
    for name, oracle in oracles.items():
        assert_allclose(metrics.get(name).per_row(D, P), list(map(oracle, D, P)), atol=1e-12)
    moved = [stats.wasserstein_distance(places, places, d, p) for d, p in zip(D, P, strict=True)]
    assert_allclose(metrics.wasserstein.per_row(D, P, positions=places), moved)


def test_kl_with_zeros():
    assert metrics.kl([[1, 0, 0]], [[0.5, 0.25, 0.25]]) == pytest.approx(np.log(2))
    assert metrics.kl(TRUE, TRUE) == pytest.approx(0, abs=1e-15)
    assert metrics.kl([[1, 0]], [[0, 1]], floor=1e-6) == pytest.approx(np.log(1e6))
    assert metrics.kl([[1, 0]], [[0, 1]], floor=0) == np.inf


@every_measure
@pytest.mark.parametrize(
    ("D", "P", "message"),
    [
        ([[1, 0], [1.2, -0.2]], [[1, 0], [1, 0]], "D has a negative.*row 1"),
        ([[1, 0]], [[1, 1]], "P sums to 2 in row 0"),
        ([[1, 0]], [[np.nan, np.nan]], "P has a missing.*row 0"),
        ([[1, 0]], [[1, 0, 0]], "shape"),
        ([1, 0], [1, 0], "one column per label"),
    ],
)
def test_bad_input(name, D, P, message):
    with pytest.raises(ValueError, match=message):
        metrics.get(name)(D, P)


@pytest.mark.parametrize("name", sorted(set(metrics.MEASURES) - {"wasserstein"}))
def test_tied_targets_score_the_same_in_any_column_order(name):
    D, P = np.array([[0.4, 0.4, 0.2]]), np.array([[0.3, 0.6, 0.1]])
    assert metrics.get(name)(D[:, ::-1], P[:, ::-1]) == pytest.approx(metrics.get(name)(D, P))


def test_ties_first_is_the_papers_rule():
    D, P = [[0.4, 0.4, 0.2]], [[0.3, 0.6, 0.1]]
    assert (metrics.zero_one_loss(D, P), metrics.zero_one_loss(D, P, ties="first")) == (0, 1)


def test_a_uniform_row_has_rank_correlation_zero():
    D, P = [[1, 1, 1], [1, 2, 3]], [[0.1, 0.3, 0.6]] * 2
    assert metrics.spearman(D, P) == metrics.kendall(D, P) == 0.5
    assert metrics.unranked_rows(D, P) == 1


def test_frames_are_matched_by_label():
    D = pd.DataFrame(TRUE, columns=list("abcd"))
    assert metrics.chebyshev(D, D[list("dcba")]) == pytest.approx(0)


def test_long_input_is_scored_and_its_faults_are_placed_like_short_input():
    D, P = np.random.default_rng(0).dirichlet([1, 2, 3], size=(2, 40_000))
    D[::7, 0] = 0
    assert_allclose(metrics.kl.per_row(9 * D, P), stats.entropy(D, P, axis=1), atol=1e-12)
    P[39_000] *= 2
    with pytest.raises(ValueError, match="P sums to 2 in row 39000"):
        metrics.kl(D, P)
