import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import mcmc_widgets as mw


def fitted(curve, *data, **options):
    return mw.Target(lambda x: -x @ x, {"a": 1, "b": 2}, fit=mw.Fit(curve, *data, **options)).fit


@given(st.lists(st.floats(-1e6, 1e6).map(lambda x: round(x, 3)), min_size=1, max_size=40))
def test_a_samples_histogram_is_a_density_within_the_limits(sample):
    fit = fitted(lambda x: x, sample)
    edges, density = fit.histogram
    assert density @ np.diff(edges) == pytest.approx(1)
    assert fit.limits[0, 0] <= edges[0] < edges[-1] <= fit.limits[0, 1]
    assert density.max() < fit.limits[1, 1]


def test_counts_have_their_mass_function_drawn_at_whole_numbers():
    fit = fitted(lambda x, b: stats.poisson.pmf(x, b), [0, 1, 1, 4])
    assert fit.grid.tolist() == [0, 1, 2, 3, 4]
    assert fit.histogram[1].tolist() == [0.25, 0.5, 0, 0, 0.25]


def test_a_density_is_not_followed_out_of_the_datas_range_of_definition():
    assert fitted(lambda x: x, [0.01, 3.5, 40.0]).grid.min() > 0
    assert fitted(lambda x: x, [0.1, 0.5, 0.99]).grid.max() < 1


@pytest.mark.parametrize(
    ("curve", "words"),
    [
        (lambda x, a: 1 / 0, "curve raised ZeroDivisionError at a=1, b=2"),
        (lambda x, a: x[:2], r"returned shape \(2,\) for 121 values"),
        (lambda x, a: None, "returned None"),
    ],
)
def test_a_bad_curve_is_named(curve, words):
    fit = fitted(curve, [1, 2, 3], [1, 2, 3])
    with pytest.raises(mw.TargetError, match=words):
        fit.at(fit.grid, np.array([1.0, 2.0]))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"parts": [lambda x, c: x]}, "'c', which is not a parameter"),
        ({"parts": lambda x: x}, "list of functions"),
        ({"labels": "time"}, "one for each axis"),
        ({"seen": [0, 2]}, "True or False for each of 3"),
        ({"yerr": [1, 2]}, "one a row"),
    ],
)
def test_bad_options(options, words):
    with pytest.raises(mw.TargetError, match=words):
        fitted(lambda x: x, [1, 2, 3], [1, 2, 3], **options)


DATES = pd.date_range("2020-01-01", periods=3)


@pytest.mark.parametrize("dates", [DATES, pd.Series(DATES), DATES.to_numpy("M8[D]"), DATES.date])
def test_dates_become_days_and_reach_the_curve_as_dates(dates):
    def curve(x, b):
        return b * ((x - np.datetime64("2020-01-01")) / np.timedelta64(1, "h"))

    fit = fitted(curve, dates, [1, 2, 3])
    assert fit.has_dates
    assert fit.x[0] == (datetime.date(2020, 1, 1) - datetime.date(1970, 1, 1)).days
    assert fit.at(fit.x + 0.5, np.array([1.0, 2.0])).tolist() == [24, 72, 120]


@pytest.mark.parametrize(
    ("seen", "flags"), [(None, [1, 1, 1]), (2, [1, 1, 0]), ([False, True, False], [0, 1, 0])]
)
def test_the_rows_that_have_been_seen(seen, flags):
    assert fitted(lambda x: x, [1, 2, 3], [1, 2, 3], seen=seen).seen.tolist() == flags
