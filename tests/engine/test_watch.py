"""A bare generator gets what a built-in gets."""

import itertools

import numpy as np
import pytest

import mcmc_widgets as mw
from mcmc_widgets import targets
from mcmc_widgets.engine.bound_sampler import BoundSampler
from tests import students
from tests.agreement import findings, moments_miss, sampled
from tests.models import gamma, nan_outside

TARGET = targets.banana()


def watched(sampler, count):
    method = BoundSampler(sampler, {})
    steps = method.start(TARGET, TARGET.start, np.random.default_rng(0), method.settings, None)
    return list(itertools.islice(steps, count))


@pytest.mark.parametrize("sampler", [students.walk, students.langevin])
def test_proposals_are_read_off_its_calls(sampler):
    before, steps = TARGET.start, watched(sampler, 100)
    for step in steps:
        assert np.array_equal(step.position, step.proposal if step.accepted else before)
        assert step.log_density == TARGET(step.position)
        assert step.log_ratio == pytest.approx(TARGET(step.proposal) - TARGET(before))
        assert step.path is None
        before = step.position
    assert {step.accepted for step in steps} == {True, False}


def test_a_trajectory_is_read_off_its_gradients():
    def glide(target, x, rng):
        while True:
            for _ in range(3):
                x = x + 0.1
                target.grad(x)
            yield x

    assert watched(glide, 1)[0].path[:, 0] == pytest.approx([0, 0.1, 0.2, 0.3])


def test_a_step_of_its_own_may_be_partial():
    def terse(target, x, rng):
        while True:
            yield mw.Step([1, 2])

    assert [step.accepted for step in watched(terse, 2)] == [True, False]


def test_it_sees_the_whole_target():
    def curious(target, x, rng):
        while True:
            yield target.exact.mean + target.start + target.dim * target.widths * 0

    assert watched(curious, 1)[0].position == pytest.approx([0, 0.4])


def test_bounds_are_walls_and_nan_is_never_accepted():
    run = sampled(gamma(), students.walk, step_size=4, draws=2000)
    assert moments_miss(run.draws, 3, 3**0.5) < 4
    assert findings(run) == {}
    run = sampled(nan_outside, students.walk, start=0.5, step_size=0.4)
    assert moments_miss(run.draws, 0.625, 0.02604**0.5) < 4
    assert "nan" in findings(run)
