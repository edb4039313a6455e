"""What lesson 6 promises."""

import numpy as np
import pytest

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from tests.notebooks.exercises import BORROWED, graded

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::mcmc_widgets.SamplingWarning")]
each_seed = pytest.mark.parametrize("seed", [1, 2, 3])

LOOP = """
def my_metropolis(target, x, rng, n, step_size=1.5):
    positions = []
    for _ in range(n):
        proposal = x + step_size * rng.standard_normal({size})
        if np.log(rng.random()) < target(proposal) - target(x):
            x = proposal
        {indent}positions.append(x)
    return positions
"""
PREALLOCATED = """
def my_metropolis(target, x, rng, n, step_size=1.5):
    chain = np.tile(x, (n + 1, 1))
    for i in range(n):
        new = rng.normal(chain[i], step_size)
        chance = min(1, np.exp(target(new) - target(chain[i])))
        chain[i + 1] = new if rng.uniform() < chance else chain[i]
    return chain
"""


def test_exercises():
    graded(
        6,
        [
            [
                (LOOP.format(size="", indent=""), "line|direction|same"),
                (
                    LOOP.format(size="x.size", indent="    "),
                    "after a rejection, the same one again",
                ),
            ]
        ],
        other_style=[PREALLOCATED],
        lazy=[("my_metropolis = samplers.random_walk", BORROWED)],
    )


def walk(seed, **options):
    return mw.sample(
        targets.normal_mean(), samplers.random_walk, seed=seed, progress=False, **options
    )


@each_seed
def test_the_share_accepted(seed):
    run = walk(seed, step_size=0.4, draws=2500)
    assert abs(run.acceptance_rate - 0.53) < 4 * np.sqrt(0.25 / run.draws.size)


@each_seed
def test_the_mcse_is_over_twice_that_of_independent_draws(seed):
    run = walk(seed, step_size=1, draws=5000)
    assert run.summary().loc["mu", "mcse_mean"] > 2 * 0.2222 / np.sqrt(run.draws.size)


@each_seed
def test_the_cloud_fits_after_about_thirty_steps(seed):
    cloud = mw.explore(targets.normal_mean(), step_size=0.4, start=1.5, chains=1000, seed=seed)
    cloud.advance(30)
    off = abs(cloud.run["mu"].mean(axis=0) - -0.1103) / (0.2222 / np.sqrt(1000))
    assert off[14] > 4 > off[29]
