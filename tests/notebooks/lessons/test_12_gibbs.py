"""Lesson 12: its exercises, and what its text promises."""

from types import SimpleNamespace

import pytest

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from tests.notebooks.course import lesson
from tests.notebooks.exercises import TOO_FEW, graded, variables
from tests.notebooks.lessons.tolerance import assert_mean, assert_sd, one_chain

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::mcmc_widgets.SamplingWarning")]
each_seed = pytest.mark.parametrize("seed", [1, 2, 3])
IN_PLACE = """
chain = np.zeros((5001, 2))
for i in range(1, 5001):
    chain[i, 1] = 0.8 * chain[i - 1, 0] + 0.6 * rng.normal()
    chain[i, 0] = 0.8 * chain[i, 1] + 0.6 * rng.normal()
"""
SIGMA_FIRST = """
def regression_gibbs(target, x, rng):
    while True:
        x[2] = rng.gamma(y.size / 2, 2 / np.sum((y - X @ x[:2]) ** 2)) ** -0.5
        x[:2] = coefficients(rng, x[2])
        yield x
"""
WALK = """
def regression_gibbs(target, x, rng):
    while True:
        proposal = x + np.append(root @ rng.normal(size=2), 0.3 * rng.normal())
        if np.log(rng.random()) < target(proposal) - target(x):
            x = proposal
        yield x
"""


@pytest.fixture(scope="module")
def cells():
    return SimpleNamespace(**variables(12))


def test_exercises():
    normal, line = (each.solution for each in lesson(12).exercises)
    graded(
        12,
        [
            [
                (normal.replace("0.8 * first", "0.8 * x[0]"), "wrong correlation"),
                (normal.replace("0.6", "0.36"), "too narrow"),
            ],
            [
                (line.replace("y.size", "y.size - 2"), "sigma is shifted"),
                (line.replace("X @ beta", "X @ best"), "sigma is shifted"),
                (line.replace("np.sqrt", ""), "square root|sigma is shifted"),
            ],
        ],
        other_style=[IN_PLACE, SIGMA_FIRST],
        lazy=[(normal.replace("5000", "600"), TOO_FEW), (WALK, "never rejects")],
    )


def ess_share(run):
    return run.summary()["ess_bulk"].min() / run.draws.shape[1]


@each_seed
def test_the_autocorrelation_is_the_square_of_the_correlation(cells, seed):
    run = one_chain(cells.normal, samplers.gibbs, 5000, seed, conditionals=cells.conditionals)
    x = run["x[0]"][0]
    # This is the lag-one regression's residual, times its regressor.
    assert_mean(x[:-1] * (x[1:] - 0.64 * x[:-1]), 0)
    assert run.acceptance_rate == 1
    assert 1 / 7 < ess_share(run) < 1 / 3


@each_seed
@pytest.mark.parametrize("rho", [0, 0.99])
def test_slice_updates_have_the_same_autocorrelation(seed, rho):
    run = one_chain(targets.gaussian(2, rho), samplers.gibbs, 1000, seed, step_size=1.0)
    x = run["x[0]"][0]
    assert_mean(x[:-1] * (x[1:] - rho**2 * x[:-1]), 0)
    assert ess_share(run) < 0.04 if rho else ess_share(run) > 0.7


@each_seed
def test_a_block_mixes_many_times_faster(cells, seed):
    single, block = (one_chain(cells.line, each, 1500, seed) for each in cells.both.values())
    assert_sd(block["b"], 0.13369)
    assert 4 < ess_share(block) / ess_share(single) < 25


def test_there_is_no_step_size_where_the_text_says_so(cells):
    explorer = mw.explore(cells.normal, samplers.gibbs, conditionals=cells.conditionals, seed=1)
    assert "step_size" not in explorer.controls
    explorer.close()
