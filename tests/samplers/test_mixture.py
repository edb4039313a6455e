"""The classic experiments on Welling and Teh's mixture, at their full length."""

import math

import numpy as np
import pytest
from scipy import stats

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from mcmc_widgets.run import analysis_of
from tests.agreement import findings, mcse, miss, moments_miss, mutant, one_chain

TARGET = targets.gaussian_mixture()
MEAN, SD, NARROW_SD = (0.40791, 0.02730), (0.58891, 1.14056), 0.15231
HIGHER, LOWER = (-0.15066, 1.14759), (0.98843, -1.13576)


def narrow_miss(run, sd, simulated=False):
    """Of the narrow direction's variance. A simulated figure has as much error as the run."""
    narrow = run["theta1"] + run["theta2"] / 2
    squares = (narrow - narrow.mean()) ** 2
    return miss(squares, sd**2, known_to=simulated * mcse(squares))


def test_posterior_by_quadrature():
    grid = np.meshgrid(np.linspace(-4, 5, 300), np.linspace(-7, 7, 300))
    weights = np.exp(TARGET.exact.joint(0, 1, *grid) + 192).ravel()
    points = np.reshape(grid, (2, -1))
    covariance = np.cov(points, aweights=weights, bias=True)
    assert covariance[0, 1] / np.prod(SD) == pytest.approx(-0.96598, abs=2e-5)
    assert math.sqrt([1, 0.5] @ covariance @ [1, 0.5]) == pytest.approx(NARROW_SD, abs=1e-5)
    assert np.average(points[1] > 0, weights=weights) == pytest.approx(0.5107, abs=1e-4)
    assert (*TARGET.exact.mean, *TARGET.exact.sd) == pytest.approx(MEAN + SD, abs=1e-5)
    assert TARGET.exact.log_evidence == pytest.approx(-192.2184, abs=1e-4)


@pytest.mark.parametrize("start", [(0, 0), LOWER, (10, 10)])
def test_find_map_gives_the_higher_mode(start):
    best = mw.find_map(TARGET, start)
    assert (*best.position, best.log_density) == pytest.approx((*HIGHER, -192.25016), abs=2e-5)


@pytest.mark.slow
def test_adam_ends_at_the_lower_mode():
    run = one_chain(TARGET, samplers.adam, 50_000, start=[10, 10], step_size=0.01)
    # At a fixed rate Adam never quite stops, but jitters by up to that rate.
    assert run.draws[0, -1] == pytest.approx(LOWER, abs=0.01)
    assert TARGET(LOWER) == pytest.approx(-192.29832, abs=1e-5)
    assert list(findings(run)) == ["biased"]


def test_random_walk():
    run = one_chain(TARGET, samplers.random_walk, 50_000, step_size=math.sqrt(0.35))
    assert miss(analysis_of(run).column("accepted"), 0.239, known_to=0.0005) < 4
    assert moments_miss(run.draws, MEAN, SD) < 4


def langevin(sampler, step_size, seed=1, start=(10, 10)):
    return one_chain(TARGET, sampler, 45_000, 5000, start=start, step_size=step_size, seed=seed)


@pytest.mark.slow
def test_ula_at_a_small_step_has_more_noise_than_bias():
    runs = [langevin(samplers.ula, 1e-3, seed) for seed in range(8)]
    together = mw.Run.from_draws(np.vstack([run.draws for run in runs]), TARGET.names)
    assert narrow_miss(together, 0.1545, simulated=True) < 4
    scatter = together["theta2"].mean(axis=1).std(ddof=1)
    low, high = 0.36 * np.sqrt(stats.chi2(7).interval(0.999)) / math.sqrt(7)
    assert low < scatter < high


@pytest.mark.slow
@pytest.mark.parametrize(("step_size", "sd"), [(0.01, 0.179), (0.025, 0.272)])
def test_ula_is_too_wide_where_mala_is_right(step_size, sd):
    ula = langevin(samplers.ula, step_size)
    assert narrow_miss(ula, sd, simulated=True) < 4 < narrow_miss(ula, NARROW_SD)
    assert narrow_miss(langevin(samplers.mala, step_size, start=(0, 0)), NARROW_SD) < 4


@pytest.mark.parametrize("step_size", [0.2, 1.0])
def test_ula_has_its_known_bias_unless_its_noise_lacks_the_root(step_size):
    rootless = mutant(samplers.ula, "math.sqrt(2 * step_size)", "2 * step_size")
    right, wrong = (
        miss(one_chain(targets.gaussian(1), s, 10_000, step_size=step_size).draws ** 2, variance)
        for s in (samplers.ula, rootless)
        for variance in [1 / (1 - step_size / 2)]
    )
    assert right < 4 < wrong


@pytest.mark.slow
def test_sgld_visits_both_modes():
    run = one_chain(TARGET, samplers.sgld, 10**6, step_size=0.005, batch_size=1)
    assert 0.25 < (run["theta2"] > 0).mean() < 0.75
    assert narrow_miss(run, 0.173, simulated=True) < 4
    last = next(samplers.sgld(TARGET, [0, 0], np.random.default_rng(0), state=10**6))
    assert last.notes["h"] == pytest.approx(0.00005, rel=0.01)


def test_no_sgld_step_touches_all_the_rows():
    def full_passes(steps):
        sizes = []

        def log_likelihood(x, rows):
            sizes.append(len(rows))
            return -((rows - x[0]) ** 2) / 2

        target = mw.Target.from_data(lambda x: 0.0, log_likelihood, np.linspace(-1, 1, 10_000), 0)
        one_chain(target, samplers.sgld, steps)
        return sizes.count(10_000)

    assert full_passes(2000) == full_passes(20) < 100
