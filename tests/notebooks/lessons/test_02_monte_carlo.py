"""What lesson 2 promises."""

import itertools

import numpy as np
import pytest
from scipy import stats

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from tests.notebooks.exercises import TOO_FEW, graded

pytestmark = pytest.mark.slow
each_seed = pytest.mark.parametrize("seed", [1, 2, 3])


def test_exercises():
    graded(
        2,
        [
            [
                ("def inverse_cdf(u): return 1 - np.exp(-u**2 / 2)", "shifted"),
                ("def inverse_cdf(u): return np.sqrt(-np.log(1 - u))", "should be about 1.2[456]"),
            ],
            [
                ("heads = rng.binomial(10, 2 / 3, size=10_000)", "too narrow"),
                ("heads = rng.binomial(10, rng.random(10_000))", "shifted"),
            ],
        ],
        other_style=[
            "inverse_cdf = lambda u: [(-2 * np.log(each)) ** 0.5 for each in u]",
            "heads = (rng.random((10, 10_000)) < rng.beta(8, 4, 10_000)).sum(axis=0)",
        ],
        lazy=[
            ("def inverse_cdf(u): return np.sqrt(-2 * np.log(u[:150]))", TOO_FEW),
            ("heads = rng.binomial(10, 2 / 3, 150)", TOO_FEW),
        ],
    )


@each_seed
def test_a_draw_above_two_comes_of_a_high_u(seed):
    steps = samplers.direct(stats.expon(), 1, np.random.default_rng(seed))
    for step in itertools.islice(steps, 100):
        assert (step.position[0] > 2) == (step.u > 0.8647)


@each_seed
def test_the_band_holds_the_answer_19_times_in_20_and_shrinks_as_the_root(seed):
    run = mw.sample(targets.normal_mean(), samplers.direct, draws=5000, seed=seed, progress=False)
    above = run["mu"].reshape(200, 100) > 0
    errors = above.std(axis=1) / 10
    assert round(errors.mean(), 2) == 0.05
    inside = abs(above.mean(axis=1) - 0.3098) < 2 * errors
    assert abs(inside.mean() - 0.95) < 4 * np.sqrt(0.95 * 0.05 / 200)
    assert round(2 * above.std() / np.sqrt(10_000), 2) == 0.01


def test_the_predictive_sds():
    assert round(stats.binom(10, 2 / 3).std(), 1) == 1.5
    assert round(stats.betabinom(10, 8, 4).std(), 1) == 1.9
