"""A bare generator gets what a built-in gets."""

import itertools

import numpy as np
import pytest

import mcmc_widgets as mw
from mcmc_widgets import targets
from mcmc_widgets.engine.bound_sampler import BoundSampler
from mcmc_widgets.model.coerce import as_model
from mcmc_widgets.run import analysis_of
from mcmc_widgets.samplers import declare
from tests import students
from tests.agreement import findings, moments_miss, sampled
from tests.models import gamma, nan_outside

TARGET = as_model(targets.banana())


def watched(sampler, count):
    method = BoundSampler(sampler, {})
    steps = method.start(TARGET, method.settings, TARGET.start, np.random.default_rng(0), None)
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
            yield target.exact.mean + target.start + 0 * target.dim

    assert watched(curious, 1)[0].position == pytest.approx([0, 0.4])


def test_bounds_are_walls_and_nan_is_never_accepted():
    run = sampled(gamma(), students.walk, step_size=4, draws=2000)
    assert moments_miss(run.draws, 3, 3**0.5) < 4
    assert findings(run) == {}
    run = sampled(nan_outside, students.walk, start=0.5, step_size=0.4)
    assert moments_miss(run.draws, 0.625, 0.02604**0.5) < 4
    assert "nan" in findings(run)


@declare(target_accept=0.3)
def verdict_only(target, x, rng, step_size=1.0):
    while True:
        proposal = x + step_size * rng.standard_normal(x.size)
        accepted = np.log(rng.random()) < target(proposal) - target(x)
        x = proposal if accepted else x
        yield mw.Step(x, proposal=proposal, accepted=accepted)


@declare(target_accept=0.3)
def position_only(target, x, rng, step_size=1.0):
    for position in students.walk(target, x, rng, step_size):
        yield mw.Step(position)


@pytest.mark.parametrize("sampler", [verdict_only, position_only])
def test_a_step_with_no_accept_prob_is_tuned_on_whether_it_moved(sampler):
    run = sampled(targets.gaussian(), sampler, chains=2, warmup=1000, draws=1000)
    # In one or two dimensions, a step three times too long or short falls outside these.
    assert 0.15 < run.acceptance_rate < 0.5
    assert moments_miss(run.draws, 0, 1) < 4


def counter(seen):
    @declare(target_accept=0.3)
    def counting(target, x, rng, step_size=1.0, state=0):
        for position in students.walk(target, x, rng, step_size):
            state += 1
            seen.append(state)
            yield mw.Step(position, state=state)

    return counting


def test_state_survives_warm_up():
    seen = []
    sampled(targets.gaussian(), counter(seen), chains=1, warmup=100, draws=20)
    assert seen[-120:] == list(range(1, 121))


def test_state_survives_tune():
    seen = []
    explorer = mw.explore(targets.gaussian(), counter(seen), seed=1)
    explorer.tune()
    explorer.advance(20)
    assert max(seen) >= analysis_of(explorer.run).trace.steps > 100
