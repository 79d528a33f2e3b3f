import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose

from ldlkit import margins
from ldlkit.simplex import as_distributions, project, spread


def test_projection_against_cvxpy():
    scores = np.random.default_rng(0).normal(size=(6, 5))
    nearest = cp.Variable(scores.shape, nonneg=True)
    cp.Problem(
        cp.Minimize(cp.sum_squares(nearest - scores)), [cp.sum(nearest, axis=1) == 1]
    ).solve()
    assert_allclose(project(scores), nearest.value, atol=1e-5)


def test_spread_at_the_edge_of_the_grid():
    ages = spread(0, grid=range(70), width=3)
    assert ages.sum() == pytest.approx(1)
    assert ages.argmax() == 0
    assert ages[3] / ages[0] == pytest.approx(np.exp(-0.5))
    assert_allclose(spread([0.5, 2], [0, 1, 2], width=1e-4), [[0.5, 0.5, 0], [0, 0, 1]])
    with pytest.raises(ValueError, match="99 in row 1"):
        spread([1, 99], range(70), 3)


def test_margins():
    D = [[0.1, 0.5, 0.25, 0.15], [0.4, 0.4, 0.2, 0]]
    assert_allclose(margins.label_margin(D), [0.25, 0])
    assert_allclose(margins.second_margin(D), [0.1, 0.2])
    assert_allclose(margins.second_margin([[0.7, 0.3]]), [0.3])


@settings(max_examples=300)
@given(st.data(), st.integers(2, 5))
def test_no_certified_row_is_wrong(data, m):
    # Sixteenths put many rows exactly on the boundary, where ties would break the theorems.
    D = as_distributions(
        data.draw(arrays(int, (20, m), elements=st.integers(0, 4))) + np.eye(m)[-1]
    )
    scores = D + data.draw(arrays(int, (20, m), elements=st.integers(-4, 4))) / 16
    chosen, ranked = D[np.arange(20), scores.argmax(axis=1)], np.sort(D, axis=1)
    assert (chosen == ranked[:, -1])[margins.certify_top(D, scores)].all()
    assert (chosen >= ranked[:, -2])[margins.certify_top_two(D, scores)].all()


def test_certificates_are_strict_but_not_empty():
    D = [[0.75, 0.25, 0]] * 2
    assert margins.certify_top(D, [[0.6, 0.4, 0], [0.5, 0.5, 0]]).tolist() == [True, False]
    assert margins.certify_top_two(D, [[9, 0.2, 0.1], [0, 0.125, 0.125]]).tolist() == [True, False]
