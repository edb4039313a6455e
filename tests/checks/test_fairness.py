"""A right answer passes however it is written. A wrong one fails, with a hint that fits."""

import math
from functools import partial

import numpy as np
import pytest
from scipy import stats

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from tests import students
from tests.agreement import sampled

MEAN = targets.normal_mean()
Y = MEAN.fit.x


@pytest.mark.parametrize(
    ("target", "trail"),
    [(stats.norm(), np.linspace(100, 3, 100)), (stats.gamma(3), np.linspace(90, 9, 20))],
)
def test_a_trail_from_a_far_start_fails_though_its_ranks_are_few(target, trail):
    right = target.rvs(9900, random_state=1)
    assert mw.check_draws(right, target)
    assert "first draws are far out" in str(mw.check_draws(np.r_[trail, right], target))


def test_a_start_that_is_too_brief_to_matter_is_excused():
    draws = np.r_[8, 7, 5, np.random.default_rng(1).standard_normal(10_000)]
    assert mw.check_draws(draws, stats.norm())


def test_one_wild_draw_in_the_middle_is_named_and_not_called_burn_in():
    draws = np.random.default_rng(1).standard_normal(10_000)
    draws[7001] = 40
    report = str(mw.check_draws(draws, stats.norm()))
    assert "Draw 7,001, x=40" in report
    assert "burn-in" not in report


@pytest.mark.parametrize(
    "target",
    [
        stats.beta(0.05, 0.05),
        stats.beta(2, 0.1),
        stats.vonmises(2, loc=1),
        stats.vonmises(0.5, loc=-2.5),
        stats.cauchy(),
        stats.t(0.5),
        stats.lognorm(3),
        stats.uniform(),
        stats.zipf(2.5),
    ],
    ids=lambda each: f"{each.dist.name}{each.args}",
)
def test_scipys_own_draws_pass(target):
    assert (report := mw.check_draws(target.rvs(20_000, random_state=1), target)), report


def test_angles_about_the_wrong_centre_fail():
    draws = stats.vonmises(2, loc=1.3).rvs(4000, random_state=1)
    assert not mw.check_draws(draws, stats.vonmises(2, loc=1))


def test_min_ess_fails_draws_that_are_too_few_to_show_a_slip():
    target = stats.betabinom(10, 8, 4)
    few = target.rvs(150, random_state=1)
    assert mw.check_draws(few, target, min_ess=50)
    assert "it takes 2,000" in str(mw.check_draws(few, target, min_ess=2000))
    with pytest.raises(ValueError, match="min_ess"):
        mw.check_draws(few, target, min_ess=0)


@pytest.mark.filterwarnings("ignore::mcmc_widgets.SamplingWarning")
def test_resampled_draws_are_worth_no_more_than_their_weights_say():
    target = targets.gaussian(1)
    run = sampled(target, samplers.importance, proposal=stats.norm(0, 20), draws=2000)
    worth = 1 / np.sum(np.exp(run.weighted[1]) ** 2)
    assert mw.check_draws(run, target, min_ess=int(worth / 2))
    assert not mw.check_draws(run, target, min_ess=int(1.1 * worth))


@pytest.mark.parametrize(
    ("fn", "target"),
    [
        (lambda rate: 24 * math.log(rate) - 6.5 * rate, stats.gamma(25, scale=1 / 6.5)),
        (lambda k: k * math.log(3) - math.lgamma(k + 1), stats.poisson(3)),
    ],
)
def test_a_function_of_one_float_passes(fn, target):
    assert (report := mw.check_density(fn, target)), report


def prior(x):
    return -(((x[0] - 4) / 2) ** 2) / 2


def terms(x):
    return -((Y - x[0]) ** 2) / 2


@pytest.mark.parametrize(
    ("fn", "target", "hint"),
    [
        (lambda x: terms(x).sum(), MEAN, "Add the log-prior"),
        (prior, MEAN, "Add the log-likelihood"),
        (lambda x: prior(x) + terms(x).mean(), MEAN, "Take their sum"),
        (lambda x: np.sum(prior(x) + terms(x)), MEAN, "only once"),
        (stats.gamma(25, scale=6.5).logpdf, stats.gamma(25, scale=1 / 6.5), "a rate"),
        (stats.expon(scale=1 / 3).logpdf, stats.expon(scale=3), "a rate|times"),
        (lambda alpha, beta, s: 0.0, targets.line(), "after the parameters, a, b, sigma"),
    ],
)
def test_a_common_slip_gets_its_own_hint(fn, target, hint):
    report = str(mw.check_density(fn, target))
    assert any(words in report for words in hint.split("|")), report


NORMAL = stats.norm()


@pytest.mark.parametrize(
    ("fn", "target"),
    [(MEAN, MEAN), (lambda x: targets.normal_mean()(x) + 1, MEAN), (NORMAL.logpdf, NORMAL)],
)
def test_a_borrowed_density_fails_only_in_an_exercise(fn, target):
    assert mw.check_density(fn, target)
    assert "write it yourself" in str(mw.check_density(fn, target, own_work=True))


def test_a_density_may_use_scipy_in_an_exercise():
    assert mw.check_density(lambda x: stats.norm.logpdf(x), NORMAL, own_work=True)


def wrapped(target, x, rng):
    for step in samplers.hmc(target, x, rng):
        yield step.position


@pytest.mark.parametrize("sampler", [samplers.hmc, wrapped, partial(samplers.mala), students.walk])
def test_a_borrowed_sampler_fails_in_an_exercise(sampler):
    report = mw.check_sampler(sampler, target=NORMAL, like=students.walk, own_work=True)
    assert "write it yourself" in str(report)


def seeded_inside(target, x, rng, n):
    rng = np.random.default_rng(42)
    return students.walk_loop(target, x, rng, n)


@pytest.mark.parametrize(
    "sampler",
    [seeded_inside, lambda target, x, rng: students.langevin(target, x, np.random.default_rng(0))],
)
def test_a_sampler_with_its_own_seed_is_told_to_use_the_rng(sampler):
    assert "rng that is passed in" in str(mw.check_sampler(sampler))


@pytest.mark.slow
@pytest.mark.parametrize(("like", "passes"), [(samplers.hmc, True), (samplers.random_walk, False)])
def test_hmc_of_a_fixed_length_is_like_the_kits(like, passes):
    options = {"target": targets.gaussian(2, 0.5), "step_size": 0.5, "n_steps": 4}
    report = mw.check_sampler(students.hamiltonian, like=like, own_work=True, **options)
    assert bool(report) == passes, report


def random_scan(target, x, rng):
    while True:
        x, i = x.copy(), rng.integers(2)
        x[i] = rng.normal(0.8 * x[1 - i], 0.6)
        yield x


@pytest.mark.slow
@pytest.mark.parametrize(("sampler", "passes"), [(random_scan, True), (students.walk, False)])
def test_any_gibbs_sampler_is_like_gibbs_and_a_walk_is_not(sampler, passes):
    report = mw.check_sampler(sampler, target=targets.gaussian(2, 0.8), like=samplers.gibbs)
    assert bool(report) == passes, report
    assert passes or "never rejects" in str(report)
