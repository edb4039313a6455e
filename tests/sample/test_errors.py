"""What must stop with an error that names the cause, and keep the draws so far."""

import math

import numpy as np
import pytest
from scipy import stats

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from tests.agreement import one_chain, sampled
from tests.models import failing_after, gamma, normal, wall


def unpacks(x):
    mu, sigma = x
    return -(mu**2) - sigma**2


@pytest.mark.parametrize(
    ("log_density", "start", "words"),
    [
        (unpacks, [0, 1, 2], "one value for each parameter"),
        (np.errstate(all="ignore")(lambda mu, sigma: 0.0), [0, 1], "one array.*args="),
        (lambda x: unpacks(), 0, r"^(?!.*one array).*TypeError"),
        (lambda x: float("too many values to unpack"), 0, "outside the support"),
        (wall, -1, r"-inf at the start, x\[0\]=-1.*underflowed"),
        (lambda x: np.log(np.prod(np.full(2000, 0.4))), 0, "underflowed"),
        (lambda x: -np.sum((np.array([1, np.nan]) - x) ** 2), 0, "NaN at the start.*the data"),
        (lambda x: stats.beta.logpdf(x[0], 0.5, 0.5), 0, "infinite there"),
        (lambda x: None, 2, r"None at x\[0\]=2"),
        (lambda x: -(x**2) / 2, [0, 0], r"shape \(2,\).*Sum it"),
        (lambda x: (0.0, x), 0, "a tuple"),
        (lambda x: 1j, 0, "real number"),
        (lambda x: math.log(x[0]), -1, r"ValueError at x\[0\]=-1.*declare bounds"),
        (lambda mu, sigma: 0.0, [0, 1], "one array.*args="),
        (lambda x: x[2], [0, 1], "one value for each parameter"),
        (wall, [[1], [2], [-3], [4]], r"start, x\[0\]=-3"),
        (gamma(), -1, "t=-1, is outside the bounds"),
        (gamma(), [1, 2], "2 values"),
        (normal, None, "needs start="),
        (normal, [0, np.nan], "start has 1 NaN"),
        (targets.banana, None, r"targets.banana\(\)"),
        (stats.multinomial(3, [0.5, 0.5]), None, "fixed sum"),
        (stats.dirichlet([1, 2, 3]), None, "simplex"),
    ],
)
def test_a_fault_at_the_start(log_density, start, words):
    with pytest.raises(mw.TargetError, match=words) as caught:
        sampled(log_density, start=start)
    assert caught.value.run is None


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (lambda: None, r"None at x\[0\]="),
        (lambda: math.log(-1), r"at x\[0\]=.*declare bounds"),
        (lambda: math.inf, "infinite there"),
        (lambda: np.zeros(3), r"shape \(3,\)"),
    ],
)
def test_a_fault_mid_run_keeps_every_draw_so_far(fault, words):
    options = {"start": 0, "step_size": 1}
    with pytest.raises(mw.TargetError, match=words) as caught:
        one_chain(failing_after(300, fault), samplers.random_walk, 1000, **options)
    kept, whole = caught.value.run.draws, one_chain(normal, samplers.random_walk, 1000, **options)
    assert kept.shape[1] >= 297
    assert np.array_equal(kept, whole.draws[:, : kept.shape[1]])
    assert isinstance(caught.value.__cause__, ValueError) == ("bounds" in words)


@pytest.mark.parametrize(
    ("grad", "words"),
    [
        (lambda x: x * [-1, 1], r"Component 1 \(x\[1\]\).*sign flipped"),
        (lambda x: -x / np.linalg.norm(x), r"NaN or infinite at x\[0\]=0, x\[1\]=0"),
        (lambda x: -x[:1], r"shape \(1,\) at x\[0\]=0"),
        (lambda x: None, "grad returned None"),
    ],
)
def test_a_bad_gradient(grad, words):
    with pytest.raises(mw.TargetError, match=words):
        sampled(mw.Target(normal, [0, 0], grad=grad))


@pytest.mark.parametrize(
    ("log_density", "step_size", "words"),
    [(normal, 2.5, "blew up"), (wall, 0.5, "left the support")],
)
def test_an_unadjusted_sampler_that_is_lost(log_density, step_size, words):
    advice = rf"ula {words} at step \d+.*Lower step_size.*declare bounds.*MALA"
    with pytest.raises(mw.SamplerError, match=advice) as caught:
        one_chain(log_density, samplers.ula, 500, start=5, step_size=step_size)
    assert np.isfinite([log_density(x) for x in caught.value.run.draws[0]]).all()


def returns(target, x, rng):
    return x


def ends(target, x, rng):
    yield x + 1


def wrong_shape(target, x, rng):
    while True:
        yield x[0]


def yields_a_pair(target, x, rng):
    while True:
        yield x, True


def never_yields(target, x, rng):
    while target(x) < 1:
        pass
    yield x


def raises(target, x, rng):
    yield x + 1
    yield x.nonsense


@pytest.mark.parametrize(
    ("sampler", "words"),
    [
        (returns, "instead of yielding"),
        (ends, "ended.*while True"),
        (wrong_shape, r"should yield one position.*\(2,\)"),
        (yields_a_pair, "should yield one position"),
        (never_yields, "without yielding"),
        (raises, "AttributeError at step 2"),
        (lambda x: x, r"must take \(target, x, rng\)"),
    ],
)
def test_a_sampler_that_breaks_the_protocol(sampler, words):
    with pytest.raises(mw.SamplerError, match=words):
        sampled(normal, sampler, start=[0, 0])


@pytest.mark.parametrize(
    "options",
    [
        {"step_size": 0}, {"step_size": -1}, {"step_size": math.nan}, {"step_size": "1"},
        {"draws": -1}, {"draws": 2.5}, {"warmup": -1}, {"chains": 0}, {"thin": 0}, {"seed": -1},
        {"n_jobs": 0}, {"max_depth": 0}, {"reparameterize": "no"},
    ],
    ids=str,
)  # fmt: skip
def test_a_senseless_value(options):
    with pytest.raises(ValueError, match=f"^{next(iter(options))} must"):
        sampled(normal, start=0, **options)


@pytest.mark.parametrize(("typo", "meant"), [("stepsize", "step_size"), ("chain", "chains")])
def test_a_misspelt_keyword(typo, meant):
    with pytest.raises(TypeError, match=f"Did you mean '{meant}'"):
        sampled(normal, start=0, **{typo: 1})


def test_draws_past_the_memory_limit_are_refused_at_once():
    with pytest.raises(ValueError, match=r"limit of 2 GB.*thin="):
        sampled(normal, start=[0, 0], draws=10**8)
