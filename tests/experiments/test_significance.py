import numpy as np
import pandas as pd
import pytest
from experiments.results import with_scores
from scipy import stats

from ldlkit.experiments.significance import Friedman, friedman, paired_t_test, wilcoxon
from ldlkit.plots.comparison import undivided_ranges
from ldlkit.reproduction import printed

GAPS = np.array([0.02, 0.01, 0.03, -0.01, 0.02, 0, 0.01, 0.04, 0.02, 0.01])


def ldlsf_ranking(measure):
    return friedman(printed.scores("ldlsf", measure)[0], measure in {"intersection", "cosine"})


def test_plain_and_corrected_t_tests():
    assert paired_t_test(GAPS, 0 * GAPS) == pytest.approx((3.3085, 0.0091), abs=5e-5)
    assert paired_t_test(GAPS, 0 * GAPS, 1 / 9) == pytest.approx((2.2770, 0.0488), abs=5e-5)
    first, second = np.random.default_rng(0).random((2, 7))
    assert paired_t_test(first, second) == pytest.approx(tuple(stats.ttest_rel(first, second)))


def test_differences_without_spread():
    assert paired_t_test([0.1 + 0.2, 1], [0.3, 1]) == (0, 1)
    assert paired_t_test([0.1, 0.7], [0.2, 0.8]) == (-np.inf, 0)
    assert wilcoxon([1, 2], [1, 2]).p_value == 1


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [([1], [2], "at least 2"), ([1, 2], [1], "in pairs"), ([1, np.nan], [1, 2], "pair 1")],
)
def test_unusable_scores(first, second, message):
    with pytest.raises(ValueError, match=message):
        paired_t_test(first, second)


@pytest.mark.parametrize(
    ("measure", "zeros", "expected"),
    [
        ("zero_one_loss", "zsplit", (6.5, 0.00092)),
        ("error_probability", "wilcox", (35.5, 0.285)),
        ("error_probability", "zsplit", (50.5, 0.217)),
    ],
)
def test_wilcoxon_on_the_printed_means(measure, zeros, expected):
    mean, _ = printed.scores("ldlm", measure)
    assert wilcoxon(mean["LDLM"], mean["LDL4C"], zeros) == pytest.approx(expected, rel=5e-3)


@pytest.mark.parametrize(
    ("measure", "chi2", "statistic", "behind"),
    [
        ("sorensen", 27.6667, 15.0909, "SA-IIS PT-Bayes CPNN"),
        ("kl", 25.4, 10.5833, "AA-kNN PT-Bayes CPNN LLSF-LDL"),
        ("chebyshev", 26.8667, 13.2131, "SA-IIS PT-Bayes CPNN"),
        ("intersection", 28, 16, "SA-IIS PT-Bayes CPNN"),
        ("cosine", 27.9333, 15.8113, "SA-IIS AA-kNN PT-Bayes CPNN"),
    ],
)
def test_friedman_on_the_printed_means(measure, chi2, statistic, behind):
    test = ldlsf_ranking(measure)
    assert (test.chi2, test.statistic) == pytest.approx((chi2, statistic), abs=5e-5)
    assert test.chi2 == pytest.approx(
        stats.friedmanchisquare(*printed.scores("ldlsf", measure)[0].T.values)[0]
    )
    assert test.critical_value == pytest.approx(2.3593, abs=5e-5)
    assert (test.bonferroni_dunn, test.nemenyi) == pytest.approx((4.1675, 4.6954), abs=5e-5)
    assert test.behind("LDLSF") == behind.split()


def test_one_misprint_explains_the_printed_statistic_for_kl():
    mean, _ = printed.scores("ldlsf", "kl")
    mean.loc["Flickr_LDL", "AA-kNN"] -= 9
    assert friedman(mean).statistic == pytest.approx(printed.LDLSF_FRIEDMAN["kl"], abs=5e-5)


@pytest.mark.parametrize(("k", "dunn", "nemenyi"), [(2, 1.96, 1.96), (5, 2.498, 2.728)])
def test_critical_differences_match_the_tabled_quantiles(k, dunn, nemenyi):
    test = Friedman(pd.Series(np.arange(1.0, k + 1)), n_sets=6)
    quantiles = np.array([test.bonferroni_dunn, test.nemenyi]) / np.sqrt(k * (k + 1) / 36)
    assert quantiles == pytest.approx([dunn, nemenyi], abs=5e-4)


def test_friedman_on_agreement_ties_and_gaps():
    agreeing = friedman([[1, 2], [1, 2]])
    assert (agreeing.statistic, agreeing.p_value, agreeing.rejects) == (np.inf, 0.5, False)
    tied = friedman([[0.1 + 0.2, 0.3, np.nan], [1, 1, 0]])
    assert (tied.mean_ranks.to_dict(), tied.p_value) == ({0: 1.5, 1: 1.5}, 1)
    with pytest.raises(ValueError, match="at least 2 data sets"):
        friedman([[1, 2, 3]])


def test_the_bars_of_a_diagram():
    test = ldlsf_ranking("sorensen")  # ranks 1.4 2.4 3.4 4.0 4.2 6.4 6.6 7.6
    assert undivided_ranges(test) == [(1.4, 4.2), (2.4, 6.6), (3.4, 7.6)]
    assert undivided_ranges(test, "LDLSF") == [(1.4, 4.2)]
    assert undivided_ranges(friedman([[1, 2, 3], [2, 3, 1]])) == [(1.5, 2.5)]


@pytest.mark.parametrize(("measure", "verdict"), [("kl", "win"), ("cosine", "loss")])
def test_verdicts_follow_the_direction_and_the_correction(measure, verdict):
    scores = {"a": 0 * GAPS, "far": GAPS + 0.1, "near": GAPS - 0.003, "broken": [None] + [1] * 9}
    result = with_scores({"data": scores}, measure)
    assert result.sets["data"].test_ratio == pytest.approx(1 / 9)
    assert result.verdicts(measure).loc["data"].tolist() == [verdict, "tie", ""]
    assert result.verdicts(measure, corrected=False).loc["data", "near"] == verdict
    assert result.win_tie_loss(measure)[verdict].tolist() == [1, 0, 0]
    assert result.verdicts(measure, "far").loc["data", "a"] not in {verdict, "tie"}


def test_wilcoxon_tests_of_a_comparison_are_adjusted_together():
    sets = {str(n): {"a": [0, 0], "b": [n, n], "c": [n, n or None]} for n in range(7)}
    sets["0"]["b"] = [9, 9]
    table = with_scores(sets).wilcoxon("kl")
    assert table.to_numpy() == pytest.approx(
        np.array([[7, 0, 2 / 128, 4 / 128], [6, 0, 2 / 64, 2 / 64]])
    )
