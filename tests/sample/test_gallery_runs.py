"""NUTS at its defaults on the built-in targets: right, or saying why not."""

import re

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


def test_the_banana_says_that_its_tips_are_out_of_reach():
    """Both tips are where y is low, and a run that is caught in one of them names it by x."""
    message = findings(sampled(targets.banana()))["divergences"]
    assert re.search("gathered where (y is low|x is low|x is high)", message)


@pytest.mark.parametrize("seed", range(3))
def test_the_funnel_diverges_in_its_neck(seed):
    assert (
        "gathered where v is low" in findings(sampled(targets.funnel(), seed=seed))["divergences"]
    )


@pytest.mark.parametrize("seed", [2, 3])
def test_centred_eight_schools_diverges_on_other_seeds(seed):
    assert "divergences" in findings(sampled(targets.eight_schools(), seed=seed))


def test_eight_schools_diverges_until_it_is_non_centred():
    centred = sampled(targets.eight_schools())
    assert centred.divergences > 10
    assert "gathered where tau is low" in findings(centred)["divergences"]
    target = targets.eight_schools(centered=False)
    run = sampled(target)
    assert moments_miss(run.draws, target.exact.mean, target.exact.sd) < 4
    assert moments_miss(np.log(run["tau"]), 0.8021, 1.1712) < 4
    assert run.divergences <= 10


def test_a_normal_is_healthy_in_19_of_20_seeds():
    runs = (sampled(targets.gaussian(1 + seed % 2), seed=seed) for seed in range(20))
    assert sum(not run.diagnose() for run in runs) >= 19
