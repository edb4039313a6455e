"""`check_sampler`, as a marker of homework would use it."""

import itertools
import math
import re
from functools import partial

import numpy as np
import pytest
from scipy import stats

import mcmc_widgets as mw
from mcmc_widgets import samplers
from mcmc_widgets.engine.bound_sampler import BUILT_IN
from mcmc_widgets.model.coerce import as_model
from tests import students
from tests.models import EXACT, coin, normal
from tests.students import metropolis


@pytest.mark.slow
@pytest.mark.parametrize("name", EXACT)
def test_an_exact_built_in_passes(name):
    assert mw.check_sampler(BUILT_IN[name])


@pytest.mark.slow
def test_rejection_passes_on_its_own_model():
    assert mw.check_sampler(samplers.rejection, target=coin())


@pytest.mark.slow
@pytest.mark.parametrize(
    "sampler",
    [
        students.walk,
        partial(students.walk, step_size=0.002),
        students.langevin,
        students.hamiltonian,
        students.slicing,
        metropolis(students.reflected),
    ],
)
def test_a_right_generator_passes(sampler):
    assert mw.check_sampler(sampler)


@pytest.mark.slow
@pytest.mark.parametrize(
    "target",
    [
        stats.halfnorm(),
        stats.beta(0.7, 2),
        mw.Target(normal, [1], grad=lambda x: -x, bounds={"x": (0, None)}),
    ],
)
def test_a_right_sampler_passes_on_a_target_of_the_users(target):
    assert mw.check_sampler(students.walk, target=target)


def test_a_right_sampler_may_keep_to_one_mode():
    def draw(rng, n):
        right = rng.integers(2, size=(n, 1))
        return rng.normal(40 * right - 20, 1 + right)

    two = as_model(lambda x: np.logaddexp(normal(x + 20), normal((x - 20) / 2) - np.log(2)), [20])
    two.exact = mw.targets.gaussian(1).exact._replace(draw=draw)
    assert mw.check_sampler(students.walk, target=two, step_size=3)


ONE_NUMBER = metropolis(lambda target, x, rng, t: x + rng.normal())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sampler", "words"),
    [
        (ONE_NUMBER, "off one line.*own random number"),
        (partial(students.hamiltonian, size=1), "in 2 dimensions"),
        (students.direction_once, "drawn once"),
        (metropolis(lambda target, x, rng, t: x + np.resize(rng.normal(size=2), x.size)), "2 of 5"),
        (metropolis(students.redrawn), "(?s)Exponential.*shifted.*do not draw again"),
        (metropolis(students.clipped), "(?s)Exponential.*do not clip"),
        (partial(students.hamiltonian, refresh=False), "drawn once.*momentum"),
        (partial(students.hamiltonian, refresh=False, step_size=0.05, n_steps=12), "drawn once"),
        (partial(students.slicing, fresh_level=False), "drawn once.*level"),
        (students.threshold_once, "drawn once"),
        (metropolis(students.jump, lambda t: 0.999**t), "(?s)too narrow.*temperature"),
        (metropolis(students.jump, lambda t: 1 if t < 500 else 0.5), "too narrow"),
        (metropolis(lambda target, x, rng, t: x + 0.99**t * rng.normal(size=x.size)), "stopped"),
    ],
)
def test_a_fault_that_a_few_steps_on_a_normal_do_not_show(sampler, words):
    report = mw.check_sampler(sampler)
    assert not report
    assert re.search(words, str(report))


@pytest.mark.slow
@pytest.mark.parametrize(
    "sampler", [metropolis(students.redrawn), metropolis(students.clipped), students.threshold_once]
)
def test_such_a_fault_on_a_target_of_the_users(sampler):
    assert not mw.check_sampler(sampler, target=stats.expon())


def with_its_start(target, x, rng, n_samples=1000):
    return [x, *students.walk_loop(target, x, rng, n_samples - 1)]


@pytest.mark.slow
@pytest.mark.parametrize("loop", [students.walk_loop, with_its_start])
def test_a_right_loop_passes(loop):
    assert mw.check_sampler(loop, like=samplers.random_walk)


def looped(sampler):
    return lambda target, x, rng, n: list(itertools.islice(sampler(target, x, rng), n))


@pytest.mark.parametrize(
    ("loop", "words"),
    [
        (looped(students.dividing), "too wide"),
        (lambda *args, **_: 0.0, "instead of yielding"),
        (lambda target, x, rng, n: None, "returned None"),
        (lambda target, x, rng, n: (students.walk_loop(target, x, rng, n), 0.3), "nothing else"),
        (lambda target, x, rng, n: np.unique(students.walk_loop(target, x, rng, n)), "rejection"),
        (lambda target, x, rng, n: [students.walk_loop(target, x, rng, n)[-1]] * n, "in place"),
        (lambda target, x, rng, n: x[7], "IndexError"),
    ],
)
def test_a_wrong_loop_is_told_what_is_off(loop, words):
    assert words in str(mw.check_sampler(loop, target=mw.targets.gaussian(1)))


def renamed(target, x, rng, h=0.3):
    return students.langevin(target, x, rng, h)


def box_walk(target, x, rng, step_size=1.0):
    box = metropolis(lambda target, x, rng, t: x + 3**0.5 * step_size * rng.uniform(-1, 1, x.size))
    return box(target, x, rng)


@pytest.mark.parametrize(
    ("sampler", "like", "alike"),
    [
        (students.langevin, samplers.mala, True),
        (renamed, samplers.mala, True),
        (students.walk, samplers.mala, False),
        (lambda target, x, rng, step_size=0.5: renamed(target, x, rng, 0.25), samplers.mala, False),
        (box_walk, samplers.random_walk, False),
    ],
)
@pytest.mark.slow
def test_like_requires_the_same_moves(sampler, like, alike):
    report = mw.check_sampler(sampler, like=like, target=mw.targets.gaussian())
    assert bool(report) == alike, report
    assert alike or f"not those of {like.__name__}(step_size=" in str(report)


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
@pytest.mark.slow
def test_a_broken_sampler_fails_and_is_told_what_is_off(sampler, words):
    report = mw.check_sampler(sampler)
    assert not report
    assert re.search(words, str(report))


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
