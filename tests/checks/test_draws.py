"""`check_draws`."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import signal, stats

import mcmc_widgets as mw
from tests.agreement import sampled

RNG = np.random.default_rng(0)
PLANE = mw.targets.gaussian(correlation=0.8)
RIGHT = PLANE.exact.draw(RNG, 4000)


def autoregressive(rho, size, seed=0):
    noise = np.random.default_rng(seed).standard_normal(size)
    return signal.lfilter([np.sqrt(1 - rho**2)], [1, -rho], noise)


@pytest.mark.parametrize(
    ("draws", "target"),
    [
        (RIGHT, PLANE),
        (RIGHT.reshape(4, -1, 2), PLANE),
        (RIGHT[:, 0].reshape(4, -1), stats.norm()),
        (RNG.standard_cauchy(500).tolist(), stats.cauchy()),
        (np.abs(autoregressive(0.9, 10_000)), stats.halfnorm()),
    ],
)
def test_right_draws_pass(draws, target):
    assert mw.check_draws(draws, target)


def test_a_run_or_a_table_is_read_by_name():
    target = mw.targets.banana()
    exact = target.exact.draw(np.random.default_rng(1), 2000)
    assert mw.check_draws(pd.DataFrame(exact, columns=target.names).iloc[:, ::-1], target)
    assert mw.check_draws(sampled(PLANE, draws=500), PLANE)


def test_autocorrelation_raises_no_false_alarm():
    target = mw.targets.gaussian(1)
    assert all(mw.check_draws(autoregressive(0.9, 5000, seed), target) for seed in range(30))


@pytest.mark.parametrize(
    ("draws", "target", "words"),
    [
        (RIGHT + np.array([0, 0.15]), PLANE, f"{PLANE.names[1]} is shifted"),
        (RIGHT * 0.85, PLANE, "too narrow"),
        (RNG.standard_normal((4000, 2)), PLANE, "wrong correlation"),
        (RNG.laplace(0, 0.5**0.5, 20_000), stats.norm(), "wrong shape"),
        (RIGHT[:, 0], stats.halfnorm(), "support"),
        (np.maximum(RNG.exponential(size=1000) - 0.05, 0), stats.expon(), "support"),
        (np.vstack([RIGHT, [0, np.nan]]), PLANE, "Draw 4,000"),
        (RIGHT[:, 0], PLANE, "1 column, but the target has 2"),
        (autoregressive(0.999, 2000), stats.norm(), "Make more draws"),
        (np.zeros(1000), stats.norm(), "same as the first"),
        ([RIGHT[0]] * 500, PLANE, "x.copy()"),
        (np.full(500, np.nan), stats.norm(), "500 of 500. Look at the formula"),
        (np.vstack([RIGHT, [np.inf, 0]]), PLANE, "Look at the formula"),
        (np.c_[RIGHT, RIGHT], mw.targets.banana(), "np.asarray(draws)[..., -2:]"),
        (np.tile(np.r_[np.zeros(14), np.nan], (200, 1)), mw.targets.gaussian(15), "x[14]=nan"),
        (RIGHT[:5], PLANE, "it takes 100"),
    ],
)
def test_wrong_draws_are_told_what_is_off(draws, target, words):
    report = mw.check_draws(draws, target)
    assert not report
    assert words in str(report)


def test_a_skew_that_leaves_the_mean_alone_is_told_by_the_median():
    skewed = (np.random.default_rng(1).gamma(4, size=50_000) - 4) / 2
    assert "its median is -0.1" in str(mw.check_draws(skewed, stats.norm()))


def test_chains_that_lie_apart_are_not_told_to_run_longer():
    draws = np.random.default_rng(1).normal(size=(2, 500, 1)) + np.array([[[0]], [[10]]])
    report = str(mw.check_draws(draws, stats.norm()))
    assert "The chains disagree about x" in report
    assert "Make more draws" not in report


def test_draws_that_are_all_far_off_are_called_shifted():
    report = str(mw.check_draws(np.random.default_rng(1).normal(40, 1, 500), stats.norm()))
    assert "x is shifted" in report
    assert "Make more draws" not in report


@pytest.mark.parametrize("target", [stats.beta(11, 23), stats.binom(5, 0.5)])
@pytest.mark.parametrize("way", [1, -1])
def test_sorted_draws_are_told_so(target, way):
    report = str(mw.check_draws(np.sort(target.rvs(4000, random_state=1))[::way], target))
    assert "in order of size" in report
    assert "Make more draws" not in report


@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize(
    ("drawn", "target"),
    [
        (stats.binom(10, 8 / 12), stats.betabinom(10, 8, 4)),
        (stats.poisson(3), stats.nbinom(3, 0.5)),
    ],
)
def test_a_right_mean_is_not_called_wrong(drawn, target, seed):
    report = str(mw.check_draws(drawn.rvs(10_000, random_state=seed), target))
    assert "too narrow" in report
    assert "its mean" not in report


@pytest.mark.parametrize(
    ("target", "mean"), [(mw.targets.normal_mean(), -0.1103), (stats.norm(2.5), 2.5)]
)
def test_the_right_mean_is_quoted(target, mean):
    draws = np.random.default_rng(1).normal(1, 0.2, 1000)
    quoted = re.search(r"should be about (\S+) ", str(mw.check_draws(draws, target)))[1]
    # The reference has 40,000 draws with an sd of 1 or less, and is quoted to two decimals or more.
    assert float(quoted) == pytest.approx(mean, abs=4 / 200 + 0.005)
