"""The integrators, and the faults that NUTS has had in other libraries."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from mcmc_widgets.samplers.hamiltonian.leapfrog import Particle, leapfrog
from mcmc_widgets.samplers.hamiltonian.microcanonical import glide
from tests.agreement import miss, mutant, one_chain
from tests.models import nan_outside

BANANA = targets.banana()
phases = st.lists(st.floats(-2, 2), min_size=4, max_size=4).map(np.array)
step_sizes = st.floats(0.01, 0.2)


def particle(phase):
    return Particle(phase[:2], phase[2:], *BANANA.value_and_grad(phase[:2]))


def flow(phase, step_size, steps=5):
    end = particle(phase)
    for _ in range(steps):
        end = leapfrog(BANANA, end, step_size)
    return np.concatenate(end[:2])


@given(phases, step_sizes)
def test_leapfrog_is_reversible_and_leaves_its_input_alone(phase, step_size):
    before, flip = phase.copy(), np.array([1, 1, -1, -1])
    end = flow(phase, step_size)
    assert flow(end, -step_size) == pytest.approx(before, abs=1e-9)
    assert flip * flow(flip * end, step_size) == pytest.approx(before, abs=1e-9)
    assert np.array_equal(phase, before)


@given(phases, step_sizes)
def test_leapfrog_preserves_volume(phase, step_size):
    nudges = 1e-6 * np.eye(4)
    jacobian = [(flow(phase + d, step_size) - flow(phase - d, step_size)) / 2e-6 for d in nudges]
    assert np.linalg.det(jacobian) == pytest.approx(1, abs=1e-5)


def test_energy_error_falls_with_the_square_of_the_step():
    phase = np.array([1.0, 0.5, -0.3, 0.8])
    coarse, fine = (
        particle(flow(phase, 1 / n, n)).energy - particle(phase).energy for n in (50, 100)
    )
    assert coarse / fine == pytest.approx(4, rel=0.01)


@given(phases, step_sizes)
def test_microcanonical_step_is_reversible_at_unit_speed(phase, step_size):
    start = particle(phase)._replace(momentum=np.array([math.cos(phase[2]), math.sin(phase[2])]))
    end, error = glide(BANANA, start, step_size)
    back, error_back = glide(BANANA, end._replace(momentum=-end.momentum), step_size)
    assert np.linalg.norm(end.momentum) == pytest.approx(1)
    assert [*back.position, *-back.momentum] == pytest.approx(
        [*phase[:2], *start.momentum], abs=1e-7
    )
    assert error_back == pytest.approx(-error, abs=1e-7)


@pytest.mark.slow
def test_nuts_keeps_the_right_end_of_a_subtree():
    """With the wrong one the sd is a few percent off, and R-hat shows nothing."""
    wrong_end = mutant(samplers.nuts, "Tree(old.first, new.last,", "Tree(old.first, new.first,")
    right, wrong = (
        one_chain(targets.gaussian(1), sampler, 20_000, step_size=0.4).draws
        for sampler in (samplers.nuts, wrong_end)
    )
    assert miss(right**2, 1) < 4 < miss(wrong**2, 1)


def longest_trajectory(sampler):
    """In units of time, on a Normal, where every orbit has turned back after pi."""
    target, rng = targets.gaussian(100), np.random.default_rng(0)
    return max(
        (len(step.path) - 1) * step_size
        for step_size in np.linspace(0.08, 0.45, 38)
        for step in itertools.islice(
            sampler(target, rng.standard_normal(100), rng, step_size=step_size, max_depth=8), 4
        )
    )


def test_nuts_sees_a_u_turn_between_subtrees():
    blind = mutant(samplers.nuts, "if not turned and old.first is not old.last:", "if False:")
    # One doubling takes it past pi, and at most one more is built before that shows.
    assert longest_trajectory(samplers.nuts) < 4 * math.pi < longest_trajectory(blind)


@pytest.mark.parametrize("sampler", [samplers.hmc, samplers.nuts, samplers.microcanonical])
def test_an_unstable_step_is_a_divergence(sampler):
    step = next(sampler(targets.gaussian(), [1, 1], np.random.default_rng(0), step_size=1e4))
    assert (step.divergent, step.blocked, step.accepted) == (True, False, False)


@pytest.mark.parametrize("sampler", [samplers.hmc, samplers.nuts])
def test_being_thrown_back_from_an_edge_is_not(sampler):
    """Gamma(5) has room on its far side for a particle that the edge throws back."""
    gamma = mw.Target(lambda x: 4 * np.log(x[0]) - x[0], 1e-3)
    with np.errstate(all="ignore"):
        step = next(sampler(gamma, [1e-3], np.random.default_rng(0), step_size=0.1))
    assert (step.divergent, step.blocked) == (False, True)
    assert one_chain(nan_outside, sampler, 1000, start=0.5, step_size=0.2).divergences == 0
