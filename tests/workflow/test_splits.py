from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from experiments.results import numbered_rows
from numpy.testing import assert_equal
from samples import LABELS, towns
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    PredefinedSplit,
    ShuffleSplit,
    StratifiedGroupKFold,
    StratifiedKFold,
    TimeSeriesSplit,
)

from ldlkit import read_dataset
from ldlkit.datasets import Dataset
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
    for train, test in Splitting(None if test_size else 4, 3, test_size).of(
        numbered_rows(groups=groups).target
    ):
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


@pytest.mark.parametrize(
    "splitter",
    [
        StratifiedKFold(3),
        TimeSeriesSplit(3),
        ShuffleSplit(4, random_state=0),
        PredefinedSplit(np.arange(60) % 3 - 1),
        GroupKFold(3),
        StratifiedGroupKFold(2),
    ],
)
def test_a_splitter_gets_top_labels_and_groups(splitter):
    groups = np.arange(60) % 12 if "Group" in repr(splitter) else None
    data = numbered_rows(groups=groups)
    expected = list(splitter.split(data.X, data.D.argmax(axis=1), groups))
    assert_equal(Splitting(splitter).of(data.target), expected)
    assert_equal(Splitting(iter(expected)).of(data.target), expected)


def test_rows_of_weight_0_are_in_no_split_and_shift_none():
    target = numbered_rows(weights=np.arange(60) % 5).target
    assert_equal(Splitting([([0, 1, 2], [5, 6, 59])]).of(target), [([1, 2], [6, 59])])
    assert_equal(Splitting(KFold(2)).of(target)[1][1], [n for n in range(30, 60) if n % 5])
    rows = np.flatnonzero(target.weights)
    expected = KFold(3, shuffle=True, random_state=0).split(rows)
    assert_equal(Splitting(3).of(target), [(rows[train], rows[test]) for train, test in expected])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": [([0, 1], [1, 2])]}, "Split 0 both trains and tests on row 1"),
        ({"folds": [([1], [2]), ([1, 1], [2])]}, "Split 1 repeats row 1"),
        ({"folds": [([1], [])]}, "no test rows"),
        ({"folds": [([0], [1])]}, "only training rows of weight 0"),
        ({"folds": [([1], [60])]}, "row 60, but the rows are 0 to 59"),
        ({"folds": [([1], [-1])]}, "row -1"),
        ({"folds": [([0.5], [1])]}, "as positions"),
        ({"folds": [0, 1, 0]}, "not a pair"),
        ({"folds": []}, "holds no split"),
        ({"folds": "5"}, "folds must be"),
        ({"folds": KFold}, "folds must be"),
        ({"folds": 60}, "59 rows, so it cannot be split into 60 folds. Pass folds=59"),
        ({"folds": GroupKFold()}, "GroupKFold needs groups"),
        ({"folds": KFold(99)}, "KFold cannot split"),
        ({"folds": KFold(5), "test_size": 0.2}, "test_size= does not apply"),
        ({"folds": KFold(), "repeats": 2}, "repeats= cannot draw"),
    ],
)
def test_bad_splits_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        Splitting(**options).of(numbered_rows(weights=np.arange(60)).target)


@pytest.mark.parametrize("options", [{"folds": 5}, {"test_size": 0.2}, {"repeats": 2}])
def test_given_test_rows_take_no_other_split(options):
    with pytest.raises(ValueError, match=f"are given, so {next(iter(options))}="):
        Splitting(**options).of(numbered_rows(is_test=np.arange(60) < 9).target)


@pytest.mark.parametrize("test_size", [None, 0.3])
def test_copies_of_a_tables_row_stay_together(test_size):
    once = read_dataset(towns(), LABELS)
    twice = once.take(np.tile(np.arange(60), 2))
    for train, test in Splitting(test_size=test_size).of(twice.target, twice.copies):
        assert not set(train % 60) & set(test % 60)
    assert once.copies is None
    assert replace(twice, X=twice.X.assign(tags=[["a", "b"]] * 120)).copies.max() == 59
    assert numbered_rows().take(np.tile(np.arange(60), 2)).copies is None  # not a table


@pytest.mark.parametrize("levels", [[2], [3, 4], [70], [70, 2], [3] * 9])
@pytest.mark.parametrize("n_rows", [300, 3000])
def test_survey_answers_that_recur_are_no_copies(levels, n_rows):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.integers(levels, size=(n_rows, len(levels))))
    assert X.duplicated().any()
    assert Dataset("survey", X, random.multinomial(1, [0.8, 0.2], n_rows)).copies is None
