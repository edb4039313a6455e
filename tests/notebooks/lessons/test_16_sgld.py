"""Lesson 16: its exercises, and what its text promises."""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest

import mcmc_widgets as mw
from mcmc_widgets import samplers
from tests.notebooks.course import lesson
from tests.notebooks.exercises import TOO_FEW, graded, variables
from tests.notebooks.lessons.tolerance import assert_mean, assert_sd

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::mcmc_widgets.SamplingWarning")]
each_seed = pytest.mark.parametrize("seed", [1, 2, 3])


@pytest.fixture(scope="module")
def cells():
    return SimpleNamespace(**variables(16))


def test_exercises():
    sgld = lesson(16).exercises[0].solution
    graded(
        16,
        [
            [
                (sgld.replace("20 / 5 * ", ""), "too wide"),
                (sgld.replace("np.sqrt(2 * h)", "np.sqrt(h)"), "too narrow"),
                (sgld.replace(" * (1 + t / 10) ** -0.55", ""), "too wide"),
            ],
        ],
        other_style=[
            sgld.replace(
                "20 / 5 * (batch - cloud[:, None]).sum(axis=1)", "20 * (batch.mean(axis=1) - cloud)"
            )
        ],
        lazy=[(sgld.replace("1000", "150"), TOO_FEW)],
    )


def arrows(mixture, batch_size, seed):
    """The noisy drifts, and the full ones."""
    steps = samplers.sgld(
        mixture, mixture.start, np.random.default_rng(seed), batch_size=batch_size
    )
    pairs = [(s.drift, s.arrows["full gradient"]()) for s in itertools.islice(steps, 300)]
    return np.swapaxes(pairs, 0, 1)


@each_seed
def test_one_observation_gives_a_long_arrow_that_often_points_the_wrong_way(cells, seed):
    noisy, full = arrows(cells.mixture, 1, seed)
    assert np.mean(np.linalg.norm(noisy, axis=1) > np.linalg.norm(full, axis=1)) > 0.6
    assert_mean((noisy * full).sum(axis=1) < 0, 1 / 3)
    assert np.allclose(*arrows(cells.mixture, 100, seed))


def test_once_paused_the_caption_gives_the_step_size(cells):
    explorer = mw.explore(cells.mixture, samplers.sgld, step_size=0.005, seed=1, speed=5000)
    explorer.advance(231)
    assert "0.00342" in explorer.caption
    explorer.close()


@each_seed
def test_the_width_falls_with_the_step_and_the_chain_lingers_in_a_mode(cells, seed):
    across, theta2 = cells.sgld(15_000, seed, step_size=0.005, batch_size=1)
    assert across[:1000].std() > across[1000:5000].std() > across[5000:].std() > 0.15231
    stays = [len(list(steps)) for _, steps in itertools.groupby(theta2 > 0)]
    assert max(stays) > 1000


@each_seed
def test_without_decay_it_stays_four_times_too_wide(cells, seed):
    across, _ = cells.sgld(4000, seed, step_size=0.005, batch_size=1, decay=0)
    assert_sd(across, 4 * 0.15231, rounding=0.15231 / 2)


@each_seed
def test_the_estimate_is_unbiased_and_its_sd_falls_as_the_root_of_the_batch(cells, seed):
    rng = np.random.default_rng(seed)
    for n in (1, 16):
        estimates = cells.estimates(n, rng)
        assert_mean(estimates, cells.mixture.grad([0, 1])[0])
        assert_sd(estimates * np.sqrt(n), 70, rounding=1)
    assert 0.005 * (1 + 20_000 / 231) ** -0.55 > 2 / 70**2
