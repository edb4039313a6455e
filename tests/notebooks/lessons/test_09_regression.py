"""Lesson 9: its exercises, and what its text promises."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

import mcmc_widgets as mw
from mcmc_widgets import samplers
from tests.notebooks.course import lesson
from tests.notebooks.exercises import BORROWED, TOO_FEW, graded, variables
from tests.notebooks.lessons.tolerance import assert_mean, one_chain

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::mcmc_widgets.SamplingWarning")]
each_seed = pytest.mark.parametrize("seed", [1, 2, 3])
WITH_SCIPY = """
def log_posterior(v):
    return stats.norm.logpdf(y, v[0] + v[1] * x, v[2]).sum() - np.log(v[2])
"""


@pytest.fixture(scope="module")
def cells():
    return SimpleNamespace(**variables(9))


def test_exercises():
    density, predicted = lesson(9).solutions
    graded(
        9,
        [
            [
                (density.replace("(y.size + 1)", "y.size"), "terms with sigma|Add the log-prior"),
                (density.replace("sigma", "s"), "after the parameters, a, b, sigma"),
                (density.replace("np.sum", "np.mean"), "terms with a, b, sigma"),
            ],
            [
                (predicted.replace('few["sigma"]', "0"), "too narrow"),
                ("new_y = rng.normal(8.08, 1.1, 4000)", "too narrow"),
                (predicted.replace('few["sigma"]', 'few["sigma"].mean()'), "too wide|wrong shape"),
            ],
        ],
        other_style=[
            WITH_SCIPY,
            "new_y = [a + 15 * b + s * rng.normal() for a, b, s in few.draws.reshape(-1, 3)]",
        ],
        lazy=[
            ("log_posterior = targets.line(x, y)", BORROWED),
            (predicted + "new_y = new_y[:300]", TOO_FEW),
        ],
    )


def test_the_check_holds_the_exact_predictive_distribution(cells):
    fit, x = stats.linregress(cells.x[:5], cells.y[:5]), cells.x[:5]
    noise = fit.stderr * np.sqrt(x.size) * x.std()
    scale = noise * np.sqrt(1 + (1 + (15 - x.mean()) ** 2 / x.var()) / x.size)
    mean = fit.intercept + 15 * fit.slope
    assert f"stats.t(3, loc={mean:.4f}, scale={scale:.4f})" in lesson(9).exercises[1].check


@each_seed
def test_only_the_vague_prior_often_expects_a_negative_wait(cells, seed):
    rng = np.random.default_rng(seed)
    vague, weak = (cells.prior_predictive(prior, rng)[1] < 0 for prior in cells.priors.values())
    assert_mean(vague.mean(axis=1), 0.5)
    assert weak.mean() < 0.02


def test_the_model_has_the_prior_that_was_kept(cells):
    prior = cells.priors["weakly informative"]
    assert mw.check_density(
        lambda x: sum(each.logpdf(value) for each, value in zip(prior, x, strict=True)),
        cells.geyser(seen=0),
    )


@each_seed
def test_the_fan_is_narrowest_in_the_middle_and_misses_most_points(cells, seed):
    run = one_chain(cells.geyser(), samplers.random_walk, 5000, seed, warmup=200, step_size=1.0)
    assert_mean(run["b"], 11, rounding=0.5)
    assert_mean(run["sigma"], 6, rounding=0.5)
    lines = cells.mean_wait(cells.length, run["a"].T, run["b"].T)
    assert 2.8 < cells.length[lines.std(axis=0).argmin()] < 3.9
    low, high = np.quantile(lines, [1 / 25, 24 / 25], axis=0)  # The reach of a fan of 24.
    assert np.mean((cells.wait < low) | (cells.wait > high)) > 0.5


@each_seed
def test_with_few_data_the_fan_opens(cells, seed):
    three, none = (
        one_chain(cells.geyser(seen), samplers.random_walk, 5000, seed, step_size=4.0)["b"]
        for seen in (3, 0)
    )
    assert three.std() > 2
    assert np.mean(three > 0) > 0.8
    assert_mean(none > 0, 0.5)


@each_seed
def test_the_bend_exposes_the_second_set_and_the_mean_does_not(cells, seed):
    rng = np.random.default_rng(seed)
    for run, data, share in [(cells.first, cells.y, 0.24), (cells.second, cells.y_second, 0.0075)]:
        replicates = cells.replicate(run, rng)
        assert_mean(cells.bend(replicates) < cells.bend(data), share)
        assert_mean(replicates.mean(axis=1) < data.mean(), 0.5)
