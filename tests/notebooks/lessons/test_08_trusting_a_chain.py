"""What lesson 8 promises."""

import numpy as np
import pytest

from mcmc_widgets import targets
from tests.notebooks.exercises import TOO_FEW, graded, variables

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::mcmc_widgets.SamplingWarning")]
each_seed = pytest.mark.parametrize("seed", [1, 2, 3])


def test_exercises():
    apart = "run = walk(targets.multimodal(spread=3), {}, {}, draws=2000)"
    graded(
        8,
        [
            [
                ("kept = far.discard(100)", "cut the burn-in"),
                ("kept = far.discard(450)", "first draws are far out"),
                ("kept = far.discard(2950)", TOO_FEW),
            ],
            [
                (apart.format(1, "corners"), "different modes|tune the step"),
                (apart.format(1, "[4, 4]"), "too narrow"),
            ],
        ],
        other_style=[
            "kept = far.draws[:, 1100:]",
            "run = walk(apart, 10, corners, draws=20_000, seed=2).to_dataframe()",
        ],
        lazy=[
            ("kept = far.discard(2600)", TOO_FEW),
            ("run = walk(apart, 8, corners, draws=2000)", TOO_FEW),
        ],
    )


@each_seed
def test_burn_in_does_not_cure_a_small_step_but_a_long_step_does(seed):
    names = variables(8)
    slow, good = (
        names["walk"](names["three_modes"], step, names["corners"], draws, seed)
        for step, draws in [(0.1, 2000), (2.5, 5000)]
    )
    assert r_hat(slow) > 1.1
    assert r_hat(slow.discard(1000)) > 1.1
    assert r_hat(good) < 1.01


@each_seed
def test_r_hat_sees_a_mode_only_if_a_chain_starts_there(seed):
    names = variables(8)
    one_side, both = (
        names["walk"](names["two_modes"], 2, np.reshape(starts, (4, 1)), 2000, seed)
        for starts in ([-12, -9, -7, -4], [-10, -5, 5, 10])
    )
    assert r_hat(one_side) < 1.01
    assert [finding.code for finding in one_side.diagnose()] == ["multimodal"]
    assert round(r_hat(both), 1) == 1.7
    assert (both["x"] < 0).mean() == 0.5


@each_seed
def test_the_far_chains_arrive_by_about_step_800(seed):
    starts = 100 * np.array(variables(8)["corners"])
    far = variables(8)["walk"](targets.gaussian(2), 1, starts, 1000, seed)
    arrivals = (np.linalg.norm(far.draws, axis=2) < 3).argmax(axis=1)
    assert 600 < arrivals.max() < 900


def r_hat(run):
    return run.summary()["r_hat"].max()
