"""`check_sampler` and `check_gradient`, as a marker of homework would use them."""

import math

import numpy as np
import pytest

import mcmc_widgets as mw
from mcmc_widgets import samplers
from mcmc_widgets.engine.bound_sampler import BUILT_IN
from tests import students
from tests.models import EXACT, coin, normal


@pytest.mark.slow
@pytest.mark.parametrize("name", EXACT)
def test_an_exact_built_in_passes(name):
    assert mw.check_sampler(BUILT_IN[name])


@pytest.mark.slow
def test_rejection_passes_on_its_own_model():
    assert mw.check_sampler(samplers.rejection, target=coin())


@pytest.mark.slow
def test_a_right_generator_passes_in_19_of_20_seeds():
    assert sum(bool(mw.check_sampler(students.walk, seed=seed)) for seed in range(20)) >= 19


@pytest.mark.parametrize(
    ("sampler", "words"),
    [
        (students.dividing, "too wide"),
        (students.stale_density, "too (wide|narrow)"),
        (students.only_accepted, "too (wide|narrow)"),
        (students.mala_uncorrected, "too narrow"),
        (students.mala_reversed, "too narrow"),
        (students.no_hastings, "shifted"),
        (students.never_moving, "never moves"),
        (students.noise_without_root, "too narrow"),
        (samplers.ula, "too wide"),
    ],
)
def test_a_broken_sampler_fails_and_is_told_what_is_off(sampler, words):
    with pytest.raises(AssertionError, match=words):
        assert mw.check_sampler(sampler)


DATA = np.array([1.2, -0.4, 2.3, 0.8, 1.9, 0.1])


def normal_data(x):
    """A flat prior on the mean, and Gamma(2, 1) on the precision."""
    mu, tau = x
    return (1 + DATA.size / 2) * math.log(tau) - tau * (1 + np.sum((DATA - mu) ** 2) / 2)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("shape", "right"), [(2 + DATA.size / 2, True), (1 + DATA.size / 2, False)]
)
def test_gibbs_for_one_bounded_model(shape, right):
    def gibbs(target, x, rng):
        while True:
            x[0] = rng.normal(DATA.mean(), (DATA.size * x[1]) ** -0.5)
            x[1] = rng.gamma(shape, 1 / (1 + np.sum((DATA - x[0]) ** 2) / 2))
            yield x

    target = mw.Target(normal_data, [0, 1], names=["mu", "tau"], bounds={"tau": (0, None)})
    report = mw.check_sampler(gibbs, target=target)
    assert bool(report) == right, report
    assert right or "tau is shifted" in str(report)


@pytest.mark.parametrize(
    ("log_density", "grad", "start"),
    [
        (normal, lambda x: -x, [0, 0]),
        (lambda x: normal(x) - 1e12, lambda x: -x, [0, 0]),
        (lambda x: np.float32(normal(x) - 1600), lambda x: np.float32(-x), [0, 0]),
        (lambda x: normal((x - 2458000) / 1e-3), lambda x: (2458000 - x) / 1e-6, [2458000]),
        (lambda x: -abs(x).sum(), lambda x: -np.sign(x), [0, 0]),
        (lambda x: np.log(x[0]) - x[0], lambda x: 1 / x - 1, [1e-3]),
    ],
    ids=["plain", "offset", "float32", "julian", "kink", "edge"],
)
def test_a_right_gradient_passes(log_density, grad, start):
    assert mw.check_gradient(mw.Target(log_density, start, grad=grad))


@pytest.mark.parametrize("slip", [[1, -1], [1, 2], [1, 0], [1, 1.05]])
def test_a_wrong_component_is_named_though_it_is_right_at_the_mode(slip):
    report = mw.check_gradient(
        mw.Target(normal, [0, 0], names=["a", "b"], grad=lambda x: -x * slip)
    )
    assert not report
    assert "(b) is wrong" in str(report)
    assert "(a)" not in str(report)
