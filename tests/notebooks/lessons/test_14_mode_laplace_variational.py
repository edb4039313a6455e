"""Lesson 14: its exercises, and what its text promises."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from tests.notebooks.course import lesson
from tests.notebooks.exercises import TOO_FEW, graded, variables
from tests.notebooks.lessons.tolerance import assert_mean, one_chain

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::mcmc_widgets.SamplingWarning")]
each_seed = pytest.mark.parametrize("seed", [1, 2, 3])


@pytest.fixture(scope="module")
def cells():
    return SimpleNamespace(**variables(14))


def test_exercises():
    logs, coin = (each.solution for each in lesson(14).exercises)
    graded(
        14,
        [
            [
                (logs.replace("3 * u", "2 * u"), "From u=.*is off that by"),
                (logs.replace("3 * u - np.exp(u)", "np.exp(3 * u - np.exp(u))"), "its logarithm"),
            ],
            [
                (coin.replace("0.7", "2 / 3"), "shifted"),
                (coin.replace("np.sqrt(0.021)", "0.021"), "too narrow"),
            ],
        ],
        other_style=[
            "def in_logs(u): return stats.gamma.logpdf(np.exp(u), 3) + u",
            "draws = stats.norm(0.7, (0.7 * 0.3 / 10) ** 0.5).rvs(20_000, random_state=rng)",
        ],
        lazy=[
            ("in_logs = stats.gamma(3).logpdf", "not zero"),
            (coin.replace("20_000", "150"), TOO_FEW),
        ],
    )


def test_the_axes_stretch_to_the_start(cells):
    explorer = mw.explore(cells.mixture, samplers.adam, start=[10, 10], charts="posterior")
    assert any(
        ax.get_xlim()[0] < 0 < 10 < ax.get_xlim()[1]
        and ax.get_ylim()[0] < 0 < 10 < ax.get_ylim()[1]
        for ax in explorer.figure().axes
    )
    explorer.close()


@pytest.mark.parametrize(
    ("start", "end", "height"),
    [
        ([10, 10], [0.99, -1.14], -192.298),
        ([-0.5, 2], [-0.15, 1.15], -192.25),
        ([-1, 1.5], [-0.15, 1.15], -192.25),
    ],
)
def test_the_start_decides_the_peak(cells, start, end, height):
    last = one_chain(cells.mixture, samplers.adam, 10_000, 1, step_size=0.01, start=start).draws[
        0, -1
    ]
    # At a fixed learning rate Adam trembles about the peak, by less than one step.
    assert last == pytest.approx(end, abs=0.015)
    assert cells.mixture(last) == pytest.approx(height, abs=0.005)


@each_seed
def test_laplace_misses_the_skew(cells, seed):
    normal = mw.laplace(cells.bioassay)
    approximate = stats.norm(normal.mean[1], np.sqrt(normal.cov[1, 1]))
    beta = cells.bioassay.exact.draw(np.random.default_rng(seed), 4000)[:, 1]
    assert round(approximate.cdf(0), 2) == 0.06
    assert np.mean(beta < 0) < 0.001
    assert np.mean(beta > approximate.ppf(0.99)) > 0.08


@each_seed
@pytest.mark.parametrize(
    ("rho", "full_rank", "sd", "elbo"),
    [(0.9, False, 0.44, 0.18), (0.99, False, 0.14, -2.08), (0.99, True, 1, -0.12)],
)
def test_advi_has_the_width_of_the_conditionals_or_is_exact(seed, rho, full_rank, sd, elbo):
    rng = np.random.default_rng(seed)
    steps = list(samplers.advi(targets.gaussian(2, rho), [-2, 2], rng, full_rank=full_rank))
    fit = steps[-1].state
    # The last steps average some hundreds of pairs of draws, so an sd is good to a few per cent.
    assert np.linalg.norm(fit.scale, axis=1) == pytest.approx(sd, rel=0.1)
    assert fit.mean == pytest.approx(0, abs=0.05)
    assert_mean([step.state.recent[-1] for step in steps[500:]], elbo, rounding=0.02)


@each_seed
def test_every_approximation_of_the_mixture_is_too_narrow(cells, seed):
    sd = {label: sd for label, (_, sd) in cells.approximations(seed).items()}
    assert sorted(sd, key=sd.get) == ["mean-field ADVI", "Laplace", "full-rank ADVI", "exact"]
