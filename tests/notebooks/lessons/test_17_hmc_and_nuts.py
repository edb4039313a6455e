"""Lesson 17: its exercises, and what its text promises."""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest

from mcmc_widgets import samplers, targets
from tests.notebooks.course import lesson
from tests.notebooks.exercises import BORROWED, graded, variables
from tests.notebooks.lessons.tolerance import assert_mean, one_chain

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::mcmc_widgets.SamplingWarning")]
each_seed = pytest.mark.parametrize("seed", [1, 2, 3])


@pytest.fixture(scope="module")
def cells():
    return SimpleNamespace(**variables(17))


def test_exercises():
    hmc = lesson(17).exercises[0].solution
    kick = "            p = p + step_size / 2 * target.grad(end)\n"
    graded(
        17,
        [
            [
                (
                    hmc.replace(kick, kick.replace(" / 2", ""), 1).replace(kick, ""),
                    "too (wide|narrow)",
                ),
                (hmc.replace("p @ p / 2 ", ""), "too narrow"),
                (hmc.replace("end = end + ", "end += "), "too wide"),
                (
                    hmc.replace("rng.standard_normal(x.size)", "np.full(x.size, rng.normal())"),
                    "wrong correlation|too (wide|narrow)|line",
                ),
                (hmc.replace("target.grad(end)", "-end"), "not those of hmc"),
            ],
        ],
        other_style=[hmc.replace("range(n_steps)", "range(rng.integers(2, 5))")],
        lazy=[("my_hmc = samplers.hmc", BORROWED)],
    )


def steps_of(sampler, target, seed, count, start=None, **settings):
    x = target.start if start is None else np.array(start, float)
    steps = sampler(target, x, np.random.default_rng(seed), **settings)
    return list(itertools.islice(steps, count))


@each_seed
def test_twenty_leapfrog_steps_are_about_right(cells, seed):
    def ess_share(n_steps, draws):
        run = one_chain(cells.ridge, samplers.hmc, draws, seed, step_size=0.1, n_steps=n_steps)
        assert run.acceptance_rate > 0.96
        return run.summary()["ess_bulk"].min() / draws

    twenty = ess_share(20, 1000)
    assert twenty > 0.5
    assert ess_share(1, 1000) < 0.02
    assert ess_share(90, 300) < 2 * twenty


@each_seed
def test_acceptance_falls_gently_and_then_collapses(cells, seed):
    for step_size, share in [(0.3, 0.9), (0.4, 0.7)]:
        steps = steps_of(samplers.hmc, cells.ridge, seed, 300, step_size=step_size, n_steps=20)
        assert_mean([step.accept_prob for step in steps], share, rounding=0.05)
    steps = steps_of(samplers.hmc, cells.ridge, seed, 100, step_size=0.5, n_steps=20)
    assert np.mean([step.divergent for step in steps]) > 0.9


@each_seed
def test_the_energy_error_is_bounded_until_the_step_passes_two(seed):
    def orbits(step_size, n_steps):
        settings = {"step_size": step_size, "n_steps": n_steps}
        return steps_of(samplers.hmc, targets.gaussian(1), seed, 50, [1], **settings)

    assert max(abs(step.notes["energy_error"]) for step in orbits(1.5, 100)) < 10
    assert np.mean([step.accept_prob for step in orbits(2.1, 16)]) < 0.05


@each_seed
def test_nuts_chooses_its_length_and_a_small_step_only_costs_time(seed):
    usual, small = (
        np.array(
            [
                len(s.path) - 1
                for s in steps_of(samplers.nuts, targets.banana(), seed, 80, step_size=size)
            ]
        )
        for size in (0.1, 0.02)
    )
    assert usual.min() < 10 < 30 < usual.max()
    assert 3 < small.mean() / usual.mean() < 8


@each_seed
def test_nuts_diverges_in_the_arms(seed):
    run = one_chain(targets.banana(), samplers.nuts, 2000, seed, step_size=0.6)
    assert np.mean([abs(position[0]) > 2 for position in run.diverged.position]) > 0.5
