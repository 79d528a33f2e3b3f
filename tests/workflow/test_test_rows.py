"""Giving a data set its test rows: from a second one, or by marks."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_equal
from scipy import sparse

from ldlkit.datasets import Dataset

TRAIN = Dataset(
    "train",
    pd.DataFrame({"zip": pd.Categorical([20, 10]), "age": [30.0, 40.0]}),
    pd.DataFrame({"yes": [1, 2], "no": [3, 4], "maybe": [5, 6]}),
    groups=np.array([0, 1]),
    preparation="kept",
)
TEST = Dataset(
    "test",
    pd.DataFrame({"extra": [0], "Age": [50.0], "zip": [5]}),
    pd.DataFrame({"NO": [7], "yes": [8]}),
    weights=[3],
    groups=np.array([0]),
)


def test_tables_are_matched_by_name():
    both = TRAIN.with_test(TEST)
    assert both.X.to_dict("list") == {"zip": [20, 10, 5], "age": [30, 40, 50]}
    assert both.X["zip"].cat.categories.tolist() == [10, 20, 5]
    assert both.D.to_dict("list") == {"yes": [1, 2, 8], "no": [3, 4, 7], "maybe": [5, 6, 0]}
    assert_equal([both.weights, both.groups, both.is_test], [[1, 1, 3], [0, 1, 2], [0, 0, 1]])
    assert both.take([2]).preparation == "kept"


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_matrices_are_matched_by_position_and_gaps_keep_their_units(form):
    first = Dataset("a", form(np.eye(2)), np.array([[40, 60], [np.nan, 30]]))
    both = first.with_test(Dataset("b", np.ones((1, 2)), np.array([[1, 3]])))
    assert sparse.issparse(both.X) == (form is sparse.csr_array)
    assert_equal(sparse.csr_array(both.X).toarray(), [[1, 0], [0, 1], [1, 1]])
    assert_allclose(both.shares, [[0.4, 0.6], [np.nan, 0.3], [0.25, 0.75]])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": TEST.X[["zip"]]}, "lack the features 'age'"),
        ({"X": np.ones((1, 3))}, r"features have shape \(1, 3\), but there are 2"),
        ({"D": TEST.D.assign(perhaps=1)}, "'perhaps' in place of 'maybe'"),
    ],
)
def test_other_columns_are_refused(change, message):
    with pytest.raises(ValueError, match=message):
        TRAIN.with_test(replace(TEST, **change))


def test_marks_come_from_a_column_or_an_array():
    marked = replace(TRAIN, X=TRAIN.X.assign(part=[None, " Test"])).with_split("part")
    assert list(marked.X) == ["zip", "age"]
    assert_equal([marked.is_test, TRAIN.with_split([False, True]).is_test], [[0, 1]] * 2)
    with pytest.raises(ValueError, match="It has 'a', 'b'"):
        TRAIN.with_split(["a", "b"])
    with pytest.raises(ValueError, match="already has test rows"):
        marked.with_test(TEST)
