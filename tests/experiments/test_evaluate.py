from dataclasses import replace

import pytest
from experiments.odd_models import Average
from experiments.results import numbered_rows
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from sklearn.linear_model import LogisticRegression

from ldlkit import evaluate
from ldlkit.incomplete import hide_degrees

DATA = numbered_rows()


def test_jobs_change_no_result():
    serial, parallel = (evaluate("ldlm", DATA, folds=3, n_jobs=n) for n in (None, 2))
    assert_frame_equal(serial.folds, parallel.folds, rtol=1e-10)
    assert_allclose(serial.predictions, parallel.predictions, rtol=1e-10)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_folds_warnings_and_errors_reach_the_caller(n_jobs):
    with pytest.warns(UserWarning, match="each row's top label"):
        evaluate(LogisticRegression(max_iter=999), DATA, folds=2, n_jobs=n_jobs)
    with pytest.raises(ValueError, match="not these settings"):
        evaluate(Average("refuse"), DATA, folds=2, n_jobs=n_jobs)


def test_a_classifier_is_not_given_a_gap_as_the_top_label():
    holed = replace(DATA, D=hide_degrees(DATA.D, 0.3, random_state=0))
    with pytest.raises(ValueError, match="needs top labels"):
        evaluate(LogisticRegression(), holed)
