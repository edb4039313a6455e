"""NUTS on the built-in targets: right, or saying why not."""

import numpy as np
import pytest

from mcmc_widgets import targets
from tests.agreement import findings, moments_miss, sampled

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("name", ["donut", "gaussian_mixture", "multimodal", "squiggle"])
def test_moments(name):
    target = getattr(targets, name)()
    assert moments_miss(sampled(target).draws, target.exact.mean, target.exact.sd) < 4


def test_a_hundred_correlated_dimensions():
    run = sampled(targets.gaussian(100, 0.9))
    # The worst of 200 comparisons passes 5 standard errors as seldom as one passes 4.
    assert moments_miss(run.draws, 0, 1) < 5
    assert findings(run) == {}


def divergences(run):
    return next(each for each in run.diagnose() if each.code == "divergences")


def assert_diverges_in_the_neck(run, scale):
    finding = divergences(run)
    assert (finding.cause, finding.parameters[0]) == ("funnel", scale)
    where = run.diverged.position[:, run.names.index(scale)]
    assert np.median(where) < np.quantile(run[scale], 0.25)


def test_the_banana_says_that_its_tips_are_out_of_reach():
    """Both tips are where y is low, and a run that is caught in one of them names it by x."""
    run = sampled(targets.banana(), reparameterize=False)
    assert divergences(run).parameters[0] in ("x", "y")
    assert np.median(run.diverged.position[:, 1]) < np.quantile(run["y"], 0.25)


@pytest.mark.parametrize("seed", range(3))
def test_the_funnel_diverges_in_its_neck(seed):
    assert_diverges_in_the_neck(sampled(targets.funnel(), seed=seed, reparameterize=False), "v")


@pytest.mark.parametrize("seed", [2, 3])
def test_centred_eight_schools_diverges_on_other_seeds(seed):
    assert "divergences" in findings(
        sampled(targets.eight_schools(), seed=seed, reparameterize=False)
    )


def test_eight_schools_diverges_until_it_is_non_centred():
    centred = sampled(targets.eight_schools(), reparameterize=False)
    assert centred.divergences > 10
    assert_diverges_in_the_neck(centred, "tau")
    target = targets.eight_schools(centered=False)
    run = sampled(target, reparameterize=False)
    assert moments_miss(run.draws, target.exact.mean, target.exact.sd) < 4
    assert moments_miss(np.log(run["tau"]), 0.8021, 1.1712) < 4
    assert run.divergences <= 10


def test_a_normal_is_healthy_in_19_of_20_seeds():
    runs = (sampled(targets.gaussian(1 + seed % 2), seed=seed) for seed in range(20))
    assert sum(not run.diagnose() for run in runs) >= 19
