"""Lesson 15: its exercises, and what its text promises."""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest

from mcmc_widgets import samplers, targets
from tests.notebooks.course import lesson
from tests.notebooks.exercises import BORROWED, TOO_FEW, graded, variables
from tests.notebooks.lessons.tolerance import assert_mean, assert_sd, moved

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::mcmc_widgets.SamplingWarning")]
each_seed = pytest.mark.parametrize("seed", [1, 2, 3])
AS_A_LOOP = """
def my_mala(target, x, rng, n, h=0.4):
    chain = []
    for _ in range(n):
        z = rng.normal(size=x.size)
        new = x + h * target.grad(x) + (2 * h) ** 0.5 * z
        back = (x - new - h * target.grad(new)) / (2 * h) ** 0.5
        if rng.exponential() > target(x) - target(new) + (back @ back - z @ z) / 2:
            x = new
        chain.append(x)
    return chain
"""


@pytest.fixture(scope="module")
def cells():
    return SimpleNamespace(**variables(15))


def test_exercises():
    ula, mala = (each.solution for each in lesson(15).exercises)
    halved = mala.replace("step_size * target.grad", "step_size / 2 * target.grad")
    graded(
        15,
        [
            [
                (ula.replace("0.32, 0.8", "0.32, 1.0"), "too wide"),
                (ula.replace("np.sqrt(2 * h)", "np.sqrt(h)"), "too narrow"),
            ],
            [
                (mala.replace(" + log_hastings", ""), "too narrow"),
                (halved, "not those of mala"),
            ],
        ],
        other_style=[ula.replace("0.32, 0.8", "0.32, 0.2"), AS_A_LOOP],
        lazy=[(ula.replace("50_000", "600"), TOO_FEW), ("my_mala = samplers.mala", BORROWED)],
    )


@each_seed
def test_the_drift_leads_far_out_and_the_noise_on_the_ridge(cells, seed):
    x, rng, leads = np.array([1.5, 1.5]), np.random.default_rng(seed), []
    for step in itertools.islice(samplers.ula(cells.mixture, x, rng, step_size=0.005), 200):
        leads.append(np.linalg.norm(step.drift) > np.linalg.norm(step.position - x - step.drift))
        x = step.position
    assert leads[0]
    assert np.mean(leads[20:]) < 0.25


@each_seed
def test_only_ula_spills_over_the_ridge(cells, seed):
    for sampler, step_size, expected in [
        (samplers.ula, 0.01, 0.179),
        (samplers.ula, 0.025, 0.272),
        (samplers.mala, 0.025, 0.15231),
    ]:
        run = cells.one_chain(sampler, step_size, 2000, seed, warmup=100)
        width, mcse = cells.ridge_width(run)
        assert abs(width - expected) < 4 * mcse
    assert_mean(moved(run), 2 / 3, rounding=0.03)


@each_seed
def test_at_a_small_step_mala_hardly_rejects(cells, seed):
    assert cells.one_chain(samplers.mala, 0.001, 2000, seed, warmup=0).acceptance_rate > 0.99


@each_seed
@pytest.mark.parametrize(("step_size", "steps", "sd"), [(0.05, 60, 1.01), (0.8, 3, 1.29)])
def test_the_cloud_settles_at_its_biased_width(seed, step_size, steps, sd):
    last = cloud(step_size, steps, seed)
    # Of the start's distance of 3, 0.14 is left after 60 short steps.
    assert_mean(last, 0, rounding=0.15)
    assert_sd(last, sd)


@each_seed
def test_the_cloud_explodes(seed):
    assert cloud(2.5, 20, seed).std() > 1000


def cloud(step_size, steps, seed):
    """Both coordinates of each chain, which are independent."""
    rng, target = np.random.default_rng(seed), targets.gaussian()
    chains = (samplers.ula(target, [3, 3], rng, step_size=step_size) for _ in range(300))
    return np.ravel([next(itertools.islice(each, steps - 1, None)).position for each in chains])
