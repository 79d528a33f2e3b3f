import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

from ldlkit.optim.features.neighbours import nearest_rows


@pytest.mark.parametrize("n_features", [0, 2, 9])
@pytest.mark.parametrize("stored", [np.asarray, np.float32, sparse.csr_array])
def test_ties_fall_the_same_way_whatever_else_is_asked(n_features, stored):
    random = np.random.default_rng(0)
    rows, queries = (random.integers(0, 3, (n, n_features)) * 1.0 for n in (700, 1200))
    squares = cdist(queries, rows, "sqeuclidean")
    if stored is not np.float32:  # tenths are not exact, so that rounding could part the ties
        rows, queries = rows / 10, queries / 10
    near = nearest_rows(stored(queries), stored(rows), 12)
    assert np.take_along_axis(squares, near, 1).tolist() == np.sort(squares)[:, :12].tolist()
    for asked in slice(5, 6), slice(None, None, -7):
        found = nearest_rows(stored(queries[asked]), stored(rows), 12)
        assert found.tolist() == near[asked].tolist()


def test_ties_do_not_favour_one_end_of_a_sorted_table():
    assert 400 < nearest_rows(np.ones((1, 2)), np.ones((1000, 2)), 100).mean() < 600


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_nearest_rows_are_exact_in_any_unit_and_beside_an_outlier(unit):
    rows = np.random.default_rng(0).normal(size=(500, 6)) * unit
    rows[0] *= 1e8
    expected = cdist(rows[1:], rows).argsort(axis=1)[:, :7]
    assert nearest_rows(rows[1:], rows, 7).tolist() == expected.tolist()
