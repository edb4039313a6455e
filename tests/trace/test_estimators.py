"""The NumPy estimators give the values of arviz-stats and SciPy."""

import numpy as np
import pytest
from arviz_stats.base import array_stats
from hypothesis import given, seed, settings
from hypothesis import strategies as st
from scipy import stats

from mcmc_widgets.trace.statistics import estimators
from mcmc_widgets.trace.statistics.ranks import normal_scores
from tests.diagnostics.shapes import Noise


@seed(1)
@settings(deadline=None, max_examples=60)
@given(
    st.integers(0, 1000),
    st.integers(1, 4),
    st.integers(8, 1000),
    st.floats(-0.9, 0.99),
    st.sampled_from([0, 1, 12]),
)
def test_the_estimators_are_those_of_arviz_stats(key, chains, length, rho, digits):
    draws = np.round(3 * Noise(key)(3, rho=rho)[:chains, :length], digits)
    values = np.moveaxis(draws, 2, 0)
    with np.errstate(all="ignore"):
        expected = {
            estimators.ess_bulk: array_stats.ess(values, method="bulk"),
            estimators.ess_tail: array_stats.ess(values, method="tail", prob=(0.05, 0.95)),
            estimators.ess_mean: array_stats.ess(values, method="mean"),
            estimators.mcse_mean: array_stats.mcse(values, method="mean"),
            estimators.autocorrelation: array_stats.autocorr(values),
            estimators.bfmi: np.array([array_stats.bfmi(each) for each in values]),
        }
        if chains > 1:
            expected[estimators.r_hat] = array_stats.rhat(values)
    for estimator, theirs in expected.items():
        # Normal scores are interpolated to 1e-7, and a sum over lags magnifies that.
        np.testing.assert_allclose(estimator(values), theirs, rtol=1e-5, atol=1e-12)


def test_one_column_gives_one_number():
    values = Noise()(2, rho=0.5)
    for estimator in (estimators.ess_bulk, estimators.ess_tail, estimators.r_hat):
        assert estimator(values[..., 1]) == pytest.approx(estimator(np.moveaxis(values, 2, 0))[1])


@pytest.mark.parametrize("size", [1, 2, 7, 100_000])
def test_normal_scores_are_normal_quantiles_of_mean_ranks(size):
    values = np.round(np.random.default_rng(1).normal(size=(1, size)), 3)
    expected = stats.norm.ppf((stats.rankdata(values) - 3 / 8) / (size + 1 / 4))
    np.testing.assert_allclose(normal_scores(values)[0], expected, atol=1e-7)


@pytest.mark.parametrize("size", [100, 226, 5000])
@pytest.mark.parametrize("shape", [0.2, 0.9])
def test_pareto_k_is_that_of_arviz_stats(size, shape):
    weights = stats.genpareto(shape).rvs(size, random_state=1)
    expected = array_stats.pareto_khat(weights[None], r_eff=1, tail="right")
    assert estimators.pareto_k(np.log(weights)) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("freedom", [1, 3, 7, 100])
@pytest.mark.parametrize("chance", [1e-3, 1e-6])
def test_the_chi_squared_limit_errs_towards_fewer_alarms(freedom, chance):
    limit = estimators.chi_squared_limit(freedom, chance)
    assert chance / 10 < stats.chi2.sf(limit, freedom) <= chance
