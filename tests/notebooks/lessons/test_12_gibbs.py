"""Lesson 12: its exercises, and what its text promises."""

from types import SimpleNamespace

import pytest

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from tests.notebooks.course import lesson
from tests.notebooks.exercises import graded, setup
from tests.notebooks.lessons.tolerance import assert_mean, assert_sd, one_chain

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::mcmc_widgets.SamplingWarning")]
each_seed = pytest.mark.parametrize("seed", [1, 2, 3])


@pytest.fixture(scope="module")
def cells():
    return SimpleNamespace(**setup(12))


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
