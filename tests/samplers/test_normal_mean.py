"""The classic experiments on the mean of Normal data, at their full length."""

import math

import numpy as np
import pytest

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from mcmc_widgets.run import analysis_of
from tests import students
from tests.agreement import findings, miss, moments_miss, one_chain, sampled
from tests.models import coin

TARGET = targets.normal_mean()
MEAN, SD = -0.110301, 0.222222


def rate_miss(run, expected):
    """In standard errors, for a share that was counted until so many draws were kept."""
    kept = run.draws.shape[0] * run.draws.shape[1]
    return abs(run.acceptance_rate / expected - 1) / math.sqrt((1 - expected) / kept)


def test_posterior():
    exact = TARGET.exact
    assert (*exact.mean, *exact.sd) == pytest.approx((MEAN, SD), abs=1e-6)
    assert exact.log_evidence == pytest.approx(-29.10776, abs=1e-5)


@pytest.mark.slow
def test_random_walk():
    run = one_chain(TARGET, samplers.random_walk, 100_000, 5000, step_size=1)
    assert moments_miss(run.draws, MEAN, SD) < 4
    assert miss(analysis_of(run).column("accepted"), 0.2662) < 4
    assert run.acceptance_rate == analysis_of(run).column("accepted").mean()


@pytest.mark.slow
def test_nuts():
    run = one_chain(TARGET, samplers.nuts, 10_000, 500)
    assert moments_miss(run.draws, MEAN, SD) < 4
    assert findings(run) == {}


@pytest.mark.slow
def test_continuous_data_never_match_exactly():
    with pytest.raises(mw.SamplerError, match="Raise tolerance") as caught:
        sampled(TARGET, samplers.rejection)
    assert caught.value.run is None


@pytest.mark.slow
@pytest.mark.parametrize(
    ("tolerance", "share", "draws"),
    [(0.5, 0.0241, 2000), (0.1, 0.00468, 500), (0.01, 0.000467, 150)],
)
def test_rejection_within_a_tolerance(tolerance, share, draws):
    run = one_chain(TARGET, samplers.rejection, draws, tolerance=tolerance)
    assert rate_miss(run, share) < 4
    assert "biased" in findings(run)
    assert (moments_miss(run.draws, MEAN, SD) < 4) == (tolerance < 0.5)


def test_rejection_on_discrete_data():
    run = sampled(coin(), samplers.rejection)
    assert rate_miss(run, 1 / 11) < 4
    assert moments_miss(run.draws, 0.66667, 0.13074) < 4
    assert len(np.unique(run.draws)) == 4000
    assert findings(run) == {}


@pytest.mark.slow
def test_averaging_the_likelihood_is_sampled_rightly_but_is_the_wrong_posterior():
    data = TARGET.fit.x
    run = sampled(lambda x: -((x[0] - 4) ** 2) / 8 - np.mean((data - x[0]) ** 2) / 2, start=0)
    assert moments_miss(run.draws, 0.670656, 0.894427) < 4 < miss(run.draws, MEAN)


def test_dividing_log_densities_accepts_what_is_all_but_impossible():
    assert TARGET([2.5]) / TARGET([2]) == pytest.approx(1.32, abs=0.005)
    leap = {"propose": lambda x, rng: x + 0.5, "log_q": lambda to, frm: 0}
    step = next(samplers.metropolis_hastings(TARGET, [2], np.random.default_rng(0), **leap))
    assert step.accept_prob == pytest.approx(4.2e-11, abs=0.05e-11)


@pytest.mark.slow
def test_keeping_only_accepted_points_is_too_wide():
    run = one_chain(targets.gaussian(1), students.only_accepted, 50_000, step_size=2.4)
    assert miss(run.draws**2, 1.13, known_to=0.003) < 4 < miss(run.draws**2, 1)
