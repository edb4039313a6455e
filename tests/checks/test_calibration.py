"""`check_calibration`."""

from functools import partial

import numpy as np
import pytest
from scipy import stats

import mcmc_widgets as mw
from mcmc_widgets import samplers
from mcmc_widgets.checks.calibration import DRAWS, FALSE_ALARMS, check_calibration
from tests.students import never_moving


def normal_mean(sd=1.0):
    """The data have the sd 1, whatever the likelihood says."""
    return mw.Target.from_data(
        lambda x: -(x[0] ** 2) / 2,
        lambda x, y: -(((y - x[0]) / sd) ** 2) / 2,
        np.zeros(5),
        start={"mu": 0},
        sample_prior=lambda rng: rng.normal(size=1),
        simulate=lambda x, rng: rng.normal(x[0], 1, 5),
    )


def poisson_rate():
    return mw.Target.from_data(
        lambda x: np.log(x[0]) - x[0],
        lambda x, y: y * np.log(x[0]) - x[0],
        [2],
        start={"rate": 1},
        bounds={"rate": (0, None)},
        sample_prior=lambda rng: rng.gamma(2, 1, 1),
        simulate=lambda x, rng: rng.poisson(x[0], 1),
    )


def on_log_scale(target, x, rng, jacobian=1.0):
    while True:
        z = 1.5 * rng.standard_normal()
        if np.log(rng.random()) < target(x * np.exp(z)) - target(x) + jacobian * z:
            x = x * np.exp(z)
        yield x


def titles(report):
    return [ax.get_title() for ax in report.figure().axes]


@pytest.mark.slow
def test_a_right_model_passes_under_nuts_with_uniform_ranks():
    report = check_calibration(normal_mean(), runs=100)
    assert report, report
    assert report.ranks.shape == (100, 1)
    assert stats.chisquare(np.bincount(report.ranks[:, 0] // 4)).pvalue > 1e-4
    assert titles(report) == ["mu", "log-likelihood"]


@pytest.mark.slow
def test_a_right_sampler_seldom_fails():
    reports = [check_calibration(poisson_rate(), on_log_scale, runs=20, seed=k) for k in range(20)]
    assert sum(not report for report in reports) <= stats.binom.isf(0.001, 20, FALSE_ALARMS)
    ranks = np.concatenate([report.ranks[:, 0] for report in reports])
    assert stats.chisquare(np.bincount(ranks, minlength=DRAWS + 1)).pvalue > 1e-4


@pytest.mark.slow
@pytest.mark.parametrize(
    ("target", "sampler", "title"),
    [
        (normal_mean(0.5), samplers.slice_sampling, "mu: too narrow"),
        (normal_mean(1.5), samplers.slice_sampling, "mu: too wide"),
        (normal_mean(1e3), samplers.slice_sampling, "log-likelihood: too low"),
        (poisson_rate(), partial(on_log_scale, jacobian=0.0), "rate: too low"),
    ],
)
def test_a_fault_fails_and_the_figure_shows_which_way(target, sampler, title):
    report = check_calibration(target, sampler)
    assert not report
    assert title in titles(report), report
    assert title.replace(":", " is") in str(report)


def test_a_sampler_that_never_moves_fails():
    assert not check_calibration(normal_mean(), never_moving, runs=30)


def test_an_integers_ties_are_broken_at_random():
    target = mw.Target.from_data(
        lambda x: 0.0,
        lambda x, y: -((y - x[0]) ** 2) / 2,
        [0.0],
        start={"k": 0},
        integers={"k": (0, 1)},
        sample_prior=lambda rng: rng.integers(2, size=1),
        simulate=lambda x, rng: rng.normal(x[0], 1, 1),
    )
    assert (report := check_calibration(target, runs=40)), report


def test_the_seed_decides_the_ranks():
    one, again, other = (
        check_calibration(poisson_rate(), on_log_scale, runs=10, seed=k).ranks for k in (1, 1, 2)
    )
    assert one.tolist() == again.tolist() != other.tolist()


@pytest.mark.parametrize("target", [mw.targets.banana(), mw.targets.line()])
def test_a_target_that_cannot_simulate_is_refused(target):
    with pytest.raises(mw.TargetError, match="sample_prior= and simulate="):
        check_calibration(target)
