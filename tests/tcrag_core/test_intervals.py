import numpy as np
import pytest
from scipy import stats

from tcrag_core.intervals import (
    binomial_cdf,
    bootstrap,
    difference_interval,
    score_interval,
    wilson,
)


@pytest.mark.parametrize(
    ("events", "trials", "rate"), [(0, 8, 0.3), (3, 20, 0.3), (20, 20, 0.1), (2900, 10_000, 0.3)]
)
def test_the_binomial_functions_equal_scipys(events, trials, rate):
    assert binomial_cdf(events, trials, rate) == pytest.approx(
        stats.binom.cdf(events, trials, rate)
    )
    expected = stats.binomtest(events, trials).proportion_ci(method="wilson")
    assert wilson(events, trials) == pytest.approx(tuple(expected), abs=1e-6)


def test_the_bootstrap_agrees_with_scipys():
    values = np.random.default_rng(1).choice([0, 0, 0.4, 1], 200)
    expected = stats.bootstrap([values], np.mean, method="percentile", rng=0).confidence_interval
    assert bootstrap(values) == pytest.approx(tuple(expected), abs=0.005)


@pytest.mark.parametrize("scores", [[1] * 9 + [0], [1] * 98 + [0] * 2, [0.5, 1] * 4, [0.75] * 64])
def test_scores_that_are_few_equal_or_right_or_wrong_get_wilsons_interval(scores):
    expected = stats.binomtest(int(sum(scores)), len(scores)).proportion_ci(method="wilson")
    assert score_interval(scores) == pytest.approx(expected)


def test_many_graded_scores_get_the_narrower_interval_that_their_spread_allows():
    # The standard error of 100 values that lie 0.1 from their mean is 0.01.
    assert score_interval([0.4, 0.6] * 50) == pytest.approx((0.48, 0.52), abs=0.002)
    assert difference_interval([0.0, 0.2] * 50) == pytest.approx((0.08, 0.12), abs=0.002)


def test_four_wins_in_ten_questions_do_not_look_more_certain_than_they_are():
    # With b = 4.5, c = 0.5 and n = 12: (b - c) / n ± 1.96 √(b + c - (b - c)² / n) / n.
    assert difference_interval([1] * 4 + [0] * 6) == pytest.approx((0.021, 0.646), abs=0.001)
