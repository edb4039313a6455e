"""What a sampler can do is declared, and does not depend on where it lives."""

import functools

import numpy as np
import pytest

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from tests.agreement import findings, mutant, sampled


def copy_of(sampler):
    return mutant(sampler, "@declare(", "@declare(")


@pytest.mark.parametrize("sampler", [samplers.random_walk, samplers.nuts, samplers.accept_reject])
def test_a_copy_outside_the_package_behaves_as_the_original(sampler):
    seen = []
    for each in (sampler, copy_of(sampler)):
        run = sampled(targets.banana(), each, draws=100, warmup=100)
        explorer = mw.explore(targets.banana(), each, seed=1)
        explorer.advance(3000 if sampler is samplers.random_walk else 50)
        explorer.seek(17)
        seen.append(
            (run.draws.tolist(), run.diagnose(), explorer.caption, explorer.run.draws.tolist())
        )
    assert seen[0] == seen[1]


def test_a_copy_that_runs_off_blames_the_target_as_the_original_does():
    found = [
        findings(sampled(lambda x: x @ x, each, start=[1, 1], draws=100))
        for each in (samplers.random_walk, copy_of(samplers.random_walk))
    ]
    assert found[0] == found[1]
    assert "drift" in found[0]


def test_a_copy_that_edits_its_position_is_stopped():
    edited = mutant(samplers.random_walk, "x, log_p = proposal,", "x[:], log_p = proposal,")
    with pytest.raises(mw.SamplerError, match="edits a position"):
        sampled(targets.banana(), edited, step_size=1)


def test_a_decorator_around_a_built_in_still_runs():
    @functools.wraps(samplers.random_walk)
    def doubled(target, x, rng, **settings):
        for step in samplers.random_walk(target, x, rng, **settings):
            yield 2 * step.position

    runs = [
        sampled(targets.gaussian(), each, step_size=1, draws=20, warmup=0, chains=1)
        for each in (samplers.random_walk, doubled)
    ]
    assert np.array_equal(2 * runs[0].draws, runs[1].draws)
