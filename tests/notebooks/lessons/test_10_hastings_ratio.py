"""Lesson 10: its exercises, and what its text promises."""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest

from tests.notebooks.course import lesson
from tests.notebooks.exercises import graded, setup
from tests.notebooks.lessons.tolerance import assert_mean, one_chain

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::mcmc_widgets.SamplingWarning")]
each_seed = pytest.mark.parametrize("seed", [1, 2, 3])


@pytest.fixture(scope="module")
def cells():
    return SimpleNamespace(**setup(10))


def test_exercises():
    independence, uniform = (each.solution for each in lesson(10).exercises)
    ratio = "np.where(to < 2 * frm, -np.log(2 * frm), -np.inf)"
    graded(
        10,
        [
            [
                (independence.replace(" + log_hastings", ""), r"shifted: its mean is 2\.[23]"),
                (independence.replace("+ log_hastings", "- log_hastings"), "shifted"),
            ],
            [
                (uniform.replace(ratio, "0.0"), "shifted"),
                (uniform.replace(ratio, "-np.log(2 * frm)"), "shifted"),
            ],
        ],
    )


@each_seed
def test_the_ratio_is_the_factor_by_which_the_proposal_multiplies(cells, seed):
    x, rng = np.array([3.0]), np.random.default_rng(seed)
    for step in itertools.islice(cells.both["with the ratio"](cells.gamma, x, rng), 20):
        assert np.exp(step.notes["log_hastings"]) == pytest.approx(step.proposal[0] / x[0])
        x = step.position


@each_seed
def test_both_chains_look_healthy_and_one_is_wrong(cells, seed):
    for sampler, mean in zip(cells.both.values(), (3, 2), strict=True):
        run = one_chain(cells.gamma, sampler, 6000, seed)
        assert_mean(run["x"], mean)
        assert run.acceptance_rate > 0.5
        assert run.diagnose() == []
