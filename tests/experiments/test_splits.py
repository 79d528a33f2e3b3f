import numpy as np
import pytest
from experiments.results import numbered_rows
from numpy.testing import assert_equal
from sklearn.model_selection import KFold

from ldlkit.training.splits import Splitting


def test_repeats_add_scikit_learns_folds():
    data = numbered_rows()
    expected = [
        s for seed in (5, 6) for s in KFold(3, shuffle=True, random_state=seed).split(data.X)
    ]
    assert_equal(Splitting(3, repeats=2, seed=5).of(data.target), expected)


@pytest.mark.parametrize("test_size", [None, 0.25])
def test_groups_stay_together(test_size):
    groups = np.arange(60) % 12
    for train, test in Splitting(4, 3, test_size).of(numbered_rows(groups=groups).target):
        assert (len(train), len(test)) == (45, 15)
        assert not set(groups[train]) & set(groups[test])


def test_a_learning_curve_nests_its_training_rows_and_keeps_its_test_rows():
    (small, test), (large, same_test) = (
        Splitting(test_size=1 / 6, train_share=share).of(numbered_rows().target)[0]
        for share in (0.2, 0.6)
    )
    assert (len(small), len(large), len(test)) == (10, 30, 10)
    assert set(small) < set(large) - set(test)
    assert_equal(test, same_test)
