"""Lesson 13: its exercises, and what its text promises."""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest

from mcmc_widgets import samplers
from tests.notebooks.course import lesson
from tests.notebooks.exercises import BORROWED, graded, variables
from tests.notebooks.lessons.tolerance import assert_mean, one_chain

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::mcmc_widgets.SamplingWarning")]
each_seed = pytest.mark.parametrize("seed", [1, 2, 3])
RATES_FIRST = """
def coal_gibbs(target, x, rng):
    k = int(x[0])
    while True:
        early, late = draw_early(rng, k), draw_late(rng, k)
        gains = np.cumsum(np.r_[0, counts[:-1] * np.log(early / late) - early + late])
        k = np.argmax(gains + rng.gumbel(size=111))
        yield [k, early, late]
"""
DENSITIES = """
def summed_out(x):
    one, other = (np.exp(-((data - mean) ** 2) / 4) for mean in (x[0], x.sum()))
    return np.log(one / 2 + other / 2).sum() - x[0] ** 2 / 20 - x[1] ** 2 / 2
"""


@pytest.fixture(scope="module")
def cells():
    return SimpleNamespace(**variables(13))


def test_exercises():
    coal, mixture = (each.solution for each in lesson(13).exercises)
    graded(
        13,
        [
            [
                (coal.replace("(counts) - counts", "(counts)"), "k is shifted"),
                (coal.replace("rng.choice(years, p=mass / mass.sum())", "mass.argmax()"), "k is"),
            ],
            [
                (
                    mixture.replace("np.logaddexp(one, other)", "((one + other) / 2)"),
                    "is off that by",
                ),
                (mixture.replace("/ 4", "/ 8"), "is off that by"),
            ],
        ],
        other_style=[RATES_FIRST, DENSITIES],
        lazy=[
            ("coal_gibbs = samplers.gibbs", BORROWED),
            ("summed_out = targets.gaussian_mixture()", BORROWED),
        ],
    )


def test_the_change_point_has_a_second_hump(cells):
    masses = cells.coal.exact.marginal(0, np.arange(111.0))
    assert masses.argmax() == 41
    assert masses[44:].argmax() == 46 - 44


@each_seed
def test_the_rate_fell_to_about_a_third_near_1890(cells, seed):
    run = one_chain(cells.coal, samplers.gibbs, 600, seed, warmup=20, conditionals=cells.rates)
    assert_mean(run["k"] == 41, 0.24015)
    assert_mean(run["early"], 3.06623)
    assert_mean(run["late"], 0.93606)
    assert round(np.mean(run["late"] / run["early"]), 1) == 0.3


@each_seed
def test_the_labels_sort_themselves_and_never_switch(cells, seed):
    rng = np.random.default_rng(seed)
    steps = samplers.gibbs(cells.geyser, cells.geyser.start, rng, conditionals=cells.blocks)
    draws = np.array([step.position for step in itertools.islice(steps, 2000)])[9:]
    gap, shares = draws[:, 1] - draws[:, 0], draws[:, 2:].mean(axis=0)
    assert (gap * np.sign(gap[0]) > 12).all()
    assert_mean(draws[:, :2].min(axis=1), 54, rounding=0.5)
    assert_mean(draws[:, :2].max(axis=1), 80, rounding=0.5)
    assert set(cells.wait[abs(shares - 0.5) < 0.465]) == {62, 66, 69}


@each_seed
def test_chains_disagree_only_about_the_names(cells, seed):
    r_hat = cells.from_both_sides(seed).summary(["mu", "short", "long"])["r_hat"]
    assert r_hat["mu[0]"] > 1.5
    assert max(r_hat["short"], r_hat["long"]) < 1.05
