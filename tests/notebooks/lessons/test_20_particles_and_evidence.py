"""What lesson 20 promises."""

import numpy as np
import pytest

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from tests.notebooks.course import lesson
from tests.notebooks.exercises import TOO_FEW, graded, variables

pytestmark = pytest.mark.slow
each_seed = pytest.mark.parametrize("seed", [1, 2, 3])
BY_COUNTS = """
w = np.sqrt(np.exp(log_likelihood))
draws = rng.permutation(particles.repeat(rng.multinomial(3000, w / w.sum())))
"""


def test_exercises():
    (solution,) = lesson(20).solutions
    whole_likelihood = solution.replace("(1 - 0.5) *", "")
    no_weights = solution.replace(", p=weights / weights.sum()", "")
    graded(
        20,
        [[(whole_likelihood, "too narrow"), (no_weights, "too wide")]],
        other_style=[BY_COUNTS],
        lazy=[(solution.replace("3000", "150"), TOO_FEW)],
    )


def test_the_particles_of_the_exercise_are_halfway():
    halfway = targets.normal_mean(sigma=np.sqrt(2)).exact
    assert [halfway.mean[0], halfway.sd[0]] == pytest.approx([-0.0602, 0.3123], abs=5e-5)


def steps(sampler, seed):
    target = targets.gaussian_mixture()
    return list(sampler(target, target.start, np.random.default_rng(seed)))


def has_the_evidence(step):
    error = step.notes["log_evidence_error"]
    return error < 0.15 and abs(step.notes["log_evidence"] + 192.2184) < 4 * error


@each_seed
def test_smc_halves_the_ess_in_each_of_about_four_rounds(seed):
    history = steps(samplers.smc, seed)
    weighed = [np.exp(step.population.log_weights) for step in history[1::3]]
    assert len(weighed) in (3, 4, 5)
    for weights in weighed[:-1]:
        assert weights.sum() ** 2 / (weights**2).sum() == pytest.approx(500, abs=1)
    assert has_the_evidence(history[-1])
    assert abs(np.mean(history[-1].population.points[:, 1] > 0) - 0.5107) < 4 * 0.5 / np.sqrt(500)


@each_seed
def test_nested_keeps_the_same_share_at_each_step(seed):
    history = steps(samplers.nested, seed)
    volumes = [step.notes["log_volume"] for step in history]
    assert np.exp(np.diff(volumes)) == pytest.approx(0.85, abs=0.01)
    assert has_the_evidence(history[-1])


@each_seed
def test_a_prior_ten_times_as_wide_has_a_tenth_of_the_evidence(seed):
    free_mean = variables(20)["free_mean"]
    narrow, wide = (
        mw.sample(free_mean(sd), samplers.smc, seed=seed, progress=False) for sd in (10, 100)
    )
    error = np.hypot(narrow.log_evidence_error, wide.log_evidence_error)
    assert abs(narrow.log_evidence - wide.log_evidence - np.log(10)) < 4 * error
