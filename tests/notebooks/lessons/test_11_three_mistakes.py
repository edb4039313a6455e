"""Lesson 11: its exercises, and what its text promises."""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest

from tests.notebooks.course import lesson
from tests.notebooks.exercises import BORROWED, TOO_FEW, graded, variables
from tests.notebooks.lessons.tolerance import assert_mean, assert_sd, one_chain

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::mcmc_widgets.SamplingWarning")]
each_seed = pytest.mark.parametrize("seed", [1, 2, 3])
JUMP = "x + step_size * rng.standard_normal(x.size)"


@pytest.fixture(scope="module")
def cells():
    return SimpleNamespace(**variables(11))


def test_exercises():
    repaired, summed = (each.solution for each in lesson(11).exercises)
    graded(
        11,
        [
            [
                ("draws = mw.sample(exponential, thrifty, draws=5000, seed=1)", "shifted"),
                (repaired.replace(JUMP, f"np.maximum({JUMP}, 1e-9)"), "shifted"),
            ],
            [
                (summed.replace(".sum()", ".mean()"), "Take their sum"),
                (summed.replace("+ stats", "* y.size + stats"), "only once"),
            ],
        ],
        other_style=[
            repaired.replace(JUMP, f"abs({JUMP})"),
            "def summed(mu): return -((mu - 4) ** 2) / 8 - sum((each - mu) ** 2 for each in y) / 2",
        ],
        lazy=[
            (repaired.replace("5000", "400"), TOO_FEW),
            ("def summed(x): return model(x)", BORROWED),
        ],
    )


@each_seed
def test_dividing_accepts_nearly_everything_and_leaves(cells, seed):
    right, wrong = (
        one_chain(cells.model, sampler, 1000, seed, start=0.5)
        for sampler in (cells.right, cells.dividing)
    )
    assert_mean(right["mu"], -0.110301)
    assert wrong.acceptance_rate > 0.9
    assert np.mean(abs(wrong["mu"][0, 500:]) > 1.2) > 0.9


@each_seed
def test_averaging_counts_twenty_observations_as_one(cells, seed):
    mu = one_chain(cells.averaged, cells.right, 3000, seed, start={"mu": 0}, step_size=2)["mu"]
    assert_mean(mu, 0.670656)
    assert_sd(mu, 0.894427)


@each_seed
@pytest.mark.parametrize(("step_size", "variance"), [(0.5, 0.93), (1.3, 1.0), (2.4, 1.13)])
def test_the_error_of_dropping_repeats_changes_sign(cells, seed, step_size, variance):
    # So long a run is needed to tell 0.93 from 1, and the bare generator is quick enough.
    rng = np.random.default_rng(seed)
    steps = cells.accepted_only(lambda x: -x[0] * x[0] / 2, np.zeros(1), rng, step_size)
    draws = np.concatenate(list(itertools.islice(steps, 100_000 if step_size < 1 else 15_000)))
    assert_mean(draws**2, variance, rounding=0.005)
