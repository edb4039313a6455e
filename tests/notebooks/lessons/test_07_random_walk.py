"""What lesson 7 promises."""

import numpy as np
import pytest

import mcmc_widgets as mw
from mcmc_widgets import targets
from tests.notebooks.exercises import TOO_FEW, graded, variables

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::mcmc_widgets.SamplingWarning")]
each_seed = pytest.mark.parametrize("seed", [1, 2, 3])


def test_exercises():
    run = "run = walk(targets.gaussian(20), {}, 15_000)"
    graded(
        7,
        [[(run.format(0.1), "tune the step"), (run.format(1.5), "tune the step")]],
        other_style=["run = walk(many, 0.5, 15_000, seed=2).draws[0]"],
        lazy=[("run = walk(many, 0.54, 2000)", TOO_FEW)],
    )


@each_seed
def test_the_step_sizes(seed):
    names = variables(7)
    tiny, usual, long, huge = (
        names["walk"](names["mixture"], step, 10_000, seed) for step in (0.03, 0.59, 1.5, 10)
    )
    for run, rate in [(tiny, 0.925), (usual, 0.24), (long, 0.08)]:
        assert abs(run.acceptance_rate - rate) < 4 * np.sqrt(0.25 / 10_000)
    assert huge.acceptance_rate < 0.01
    assert ess(tiny) < 30
    assert max(ess(tiny), ess(huge)) < ess(usual) < ess(long)
    assert ess(usual) < 150


@each_seed
def test_tuning_gives_many_times_the_ess(seed):
    explorer = mw.explore(targets.gaussian_mixture(), step_size=0.59, seed=seed)
    explorer.advance(10_000)
    before = ess(explorer.run)
    explorer.tune()
    explorer.advance(10_000)
    assert 5 < ess(explorer.run) / before < 25


def ess(run):
    return run.summary()["ess_bulk"].min()
