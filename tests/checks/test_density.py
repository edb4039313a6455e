"""`check_density`."""

import math

import numpy as np
import pytest
from scipy import stats

import mcmc_widgets as mw

DATA = np.array([1.2, -0.4, 2.3, 0.8, 1.9, 0.1])


def right(mu, sigma):
    if sigma <= 0:
        return -np.inf
    return -DATA.size * math.log(sigma) - np.sum((DATA - mu) ** 2) / (2 * sigma**2) - sigma


MODEL = mw.Target(lambda x: right(*x), [30, 9], names=["mu", "sigma"], bounds={"sigma": (0, None)})


@pytest.mark.parametrize(
    ("fn", "target"),
    [
        (right, MODEL),
        (lambda x: right(*x) - 1e9, MODEL),
        (lambda x: np.float32(right(*x) - 1600), MODEL),
        (lambda x: stats.norm(*x).logpdf(DATA).sum() - x[1], MODEL),
        (lambda x: np.log(stats.norm.pdf(x)), stats.norm()),
        (lambda x: 2 * math.log(x[0]) - x[0], stats.gamma(3)),
        (lambda x: 0 if 0 < x[0] < 1 else -1e30, stats.uniform()),
    ],
)
def test_a_right_density_passes(fn, target):
    assert mw.check_density(fn, target)


@pytest.mark.parametrize(
    ("fn", "target", "words"),
    [
        (lambda x: math.exp(right(*x)), MODEL, "its logarithm"),
        (lambda x: -right(*x), MODEL, "Change its sign"),
        (lambda x: right(*x) / 6, MODEL, "0.1667 times"),
        (lambda x: right(*x) + x[1], MODEL, "terms with sigma."),
        (lambda x: right(*x) - x[0] ** 2 / 200, MODEL, "terms with mu."),
        (lambda x: stats.norm(*x).logpdf(DATA), MODEL, "shape (6,)"),
        (lambda x: None, MODEL, "None"),
        (lambda x: x[2], MODEL, "IndexError at mu="),
        (lambda x: -x[0], stats.expon(), "outside the support"),
        (lambda x: -x[0] if 0 < x[0] < 6 else -np.inf, stats.expon(), "is not zero"),
        (lambda x: max(-(x[0] ** 2) / 2, -8), stats.norm(), "terms with x."),
    ],
)
def test_a_wrong_density_is_told_what_is_off(fn, target, words):
    report = mw.check_density(fn, target)
    assert not report
    assert words in str(report)


def test_what_a_target_declares_is_left_to_the_kit():
    def unguarded(mu, sigma):
        return right(mu, abs(sigma))

    assert mw.check_density(unguarded, MODEL)
    counts = mw.Target(lambda x: -x[0], [1], names="k", integers={"k": (0, 5)})
    assert mw.check_density(lambda x: -x[0], counts)
    undeclared = mw.Target(lambda x: right(*x), [1, 1], names=["mu", "sigma"])
    assert "outside the support" in str(mw.check_density(unguarded, undeclared))


def bowl(x):
    return -x @ x / 2


def half_bowl(x):
    return bowl(x) if x[14] > 0 else -np.inf


@pytest.mark.parametrize(
    ("fn", "truth", "words"),
    [
        (bowl, half_bowl, "at x[14]=-"),
        (half_bowl, bowl, "at x[14]=-"),
        (lambda x: bowl(x) + 0 * math.sqrt(x[14] + 3), bowl, "ValueError at x[14]=-"),
        (lambda x: bowl(x) + x[14], bowl, "From x[14]="),
    ],
)
def test_a_long_point_begins_with_the_coordinate_at_fault(fn, truth, words):
    start = np.where(np.arange(16) == 14, 0.1, 0)
    assert words in str(mw.check_density(fn, mw.Target(truth, start)))


def test_a_distributions_variable_is_called_what_the_function_calls_it():
    report = str(mw.check_density(lambda u: 2 * u - np.exp(u), stats.loggamma(3)))
    assert "From u=" in report
    assert "terms with u." in report
