"""SciPy's less usual distributions: the right draws, or a clear refusal."""

import numpy as np
import pytest
from scipy import stats

import mcmc_widgets as mw
from mcmc_widgets import samplers
from tests.agreement import moments_miss, sampled

POINTS = np.random.default_rng(0).normal(size=(2, 30)) + np.array([[0], [5]])


def assert_moments(distribution, mean, sd):
    run = sampled(distribution, samplers.random_walk, draws=700, warmup=200, chains=2)
    assert moments_miss(run.draws, mean, sd) < 4


@pytest.mark.skipif(not hasattr(stats, "truncate"), reason="needs SciPy's random variables")
@pytest.mark.parametrize(("low", "high"), [(0, 1), (1, np.inf)])
def test_a_truncated_random_variable(low, high):
    known = stats.truncnorm(low, high)
    assert_moments(stats.truncate(stats.Normal(), low, high), known.mean(), known.std())


@pytest.mark.parametrize(("kappa", "loc"), [(1, 0), (4, 3)])
def test_an_angle_is_sampled_over_one_turn(kappa, loc):
    assert_moments(stats.vonmises(kappa, loc=loc), loc, stats.vonmises_line(kappa).std())


@pytest.mark.parametrize("points", [POINTS[:1], POINTS])
def test_a_kernel_density_estimate(points):
    kde = stats.gaussian_kde(points)
    assert_moments(
        kde, points.mean(axis=1), np.sqrt(points.var(axis=1) + kde.covariance.diagonal())
    )


def test_a_distribution_of_matrices():
    assert_moments(stats.matrix_normal([[0, 1], [2, 3]]), np.arange(4), 1)


@pytest.mark.parametrize(
    "distribution", [stats.vonmises_fisher([0, 0, 1], 2), stats.wishart(3, np.eye(2))]
)
def test_components_that_are_tied_together(distribution):
    with pytest.raises(mw.TargetError, match="tied together"):
        sampled(distribution)


@pytest.mark.skipif(not hasattr(stats, "Binomial"), reason="needs SciPy's discrete variables")
def test_a_discrete_random_variable():
    run = sampled(stats.Binomial(n=5, p=0.5), warmup=5)
    assert set(run["k"].ravel()) == set(range(6))
