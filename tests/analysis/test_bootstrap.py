import math

import numpy as np
import pytest
from scipy import stats

from gsd_engine import InputError
from gsd_engine.analysis.bootstrap import Bootstrap, Estimate, holm


def meetings(random, count, systems=1):
    """Errors and words per document in meetings of unequal size and difficulty; the rate is 0.2."""
    units = np.repeat(np.arange(count), random.integers(5, 60, count))
    words = random.integers(1, 40, len(units))
    rates = random.beta(2, 8, (systems, count))
    return list(random.binomial(words, rates[:, units])), [words] * systems, units


@pytest.mark.parametrize(("count", "least"), [(4, 0.87), (10, 0.92), (40, 0.93)])
def test_intervals_cover_the_truth_about_as_often_as_they_claim(count, least):
    random = np.random.default_rng(count)
    found = [Bootstrap().rates(*meetings(random, count)).estimates()[0] for _ in range(600)]
    assert least <= np.mean([each.low <= 0.2 <= each.high for each in found]) <= 0.98


def test_resampling_documents_in_place_of_groups_covers_far_less():
    random = np.random.default_rng(0)
    found = [Bootstrap().rates(*meetings(random, 20)[:2]).estimates()[0] for _ in range(100)]
    assert np.mean([each.low <= 0.2 <= each.high for each in found]) < 0.6


def test_equal_systems_are_seldom_called_different_once_adjusted():
    random = np.random.default_rng(1)
    runs = [Bootstrap().rates(*meetings(random, 15, 5)).differences() for _ in range(200)]
    assert np.mean([min(d.p_adjusted for d in run) < 0.05 for run in runs]) <= 0.07
    assert np.mean([min(d.p for d in run) < 0.05 for run in runs]) > 0.15


@pytest.mark.parametrize("size", [2, 3, 5, 5000])
@pytest.mark.parametrize("confidence", [0.8, 0.95])
def test_means_of_normal_values_get_about_students_answer(size, confidence):
    first, second = np.random.default_rng(size).normal(1000, 1, (2, size))
    rates = Bootstrap(confidence).rates([first, second], [np.ones(size)] * 2)
    tolerance = 0.06 if size > 5 else 1e-3  # resampling noise, and the table of t
    low, high = stats.ttest_1samp(first, 0).confidence_interval(confidence)
    estimate = rates.estimates()[0]
    assert estimate.high - estimate.low == pytest.approx(high - low, rel=tolerance)
    expected = stats.ttest_rel(first, second).pvalue
    assert rates.differences()[0].p == pytest.approx(expected, abs=tolerance / 2)


def test_degenerate_data():
    ones = np.ones(8)
    assert Bootstrap().rates([0 * ones], [ones]).estimates() == [Estimate(0, 0, 0)]
    same = Bootstrap().rates([np.arange(8)] * 2, [ones] * 2).differences()[0]
    assert (same.estimate, same.p) == (Estimate(0, 0, 0), 1)
    assert f"{Bootstrap().rates([ones], [2 * ones], np.zeros(8, int)).estimates()[0]:.1f}" == "0.5"
    assert f"{Bootstrap().rates([ones], [0 * ones]).estimates()[0]:.1f}" == "-"
    bounded = Bootstrap().rates([np.array([0, 1])], [ones[:2]], ceiling=1).estimates()
    assert bounded == [Estimate(0.5, 0, 1)]


def test_holm():
    # As R's p.adjust(c(.01, .04, .03, .005, NA), "holm") gives.
    adjusted = holm([0.01, 0.04, 0.03, 0.005, math.nan])
    np.testing.assert_allclose(adjusted, [0.03, 0.06, 0.06, 0.02, math.nan])


@pytest.mark.parametrize("settings", [{"confidence": 95}, {"confidence": math.nan}, {"seed": -1}])
def test_bad_settings(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        Bootstrap(**settings)
