"""The methods that only resemble the target, against what each is known to give."""

import numpy as np
import pytest
from scipy import stats

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from mcmc_widgets.run import analysis_of
from tests.agreement import findings, moments_miss, mutant, one_chain, sampled
from tests.models import gamma, two_modes, wall

MANY = {"chains": 1, "draws": 50_000}


def test_mean_field_advi_has_the_conditional_sds_and_the_known_gap():
    run = sampled(targets.gaussian(2, 0.9), samplers.advi, start=[3, -2], **MANY)
    # The last few hundred steps each have 8 pairs, which leaves about 1% of noise in an sd.
    assert run.summary().sd.to_numpy() == pytest.approx(0.43589, rel=0.04)
    log_evidence = np.log(2 * np.pi * 0.19**0.5)
    assert log_evidence - analysis_of(run).trace["elbo"][0, 200:-1].mean() == pytest.approx(
        0.83037, abs=0.06
    )
    assert set(findings(run)) == {"biased"}
    assert run.log_evidence is run.weighted is None


def test_full_rank_advi_finds_the_covariance_at_any_scale_from_far_away():
    centre, sd = np.array([5, 1e6]), np.array([1e-3, 1e2])
    unit = targets.gaussian(2, 0.9)
    target = mw.Target(
        lambda x: unit((x - centre) / sd),
        centre + [300, -300] * sd,
        grad=lambda x: unit.grad((x - centre) / sd) / sd,
    )
    z = (sampled(target, samplers.advi, full_rank=True, **MANY).draws[0] - centre) / sd
    assert z.mean(axis=0) == pytest.approx([0, 0], abs=0.02)
    assert np.cov(z.T) == pytest.approx(np.array([[1, 0.9], [0.9, 1]]), abs=0.03)


def test_advi_maps_bounds_away_and_says_when_it_meets_a_wall():
    assert sampled(gamma(), samplers.advi, **MANY).draws.mean() == pytest.approx(3, rel=0.03)
    with pytest.raises(mw.SamplerError, match="Declare bounds"):
        sampled(wall, samplers.advi, start=1)


def test_svgd_spreads_over_the_target_only_thanks_to_its_repulsion():
    target = targets.gaussian(2, 0.8)
    run = sampled(target, samplers.svgd, chains=1, start=[40, -40])
    assert np.cov(run.draws[0].T) == pytest.approx(np.array([[1, 0.8], [0.8, 1]]), abs=0.12)
    assert "biased" in findings(run)
    huddled = sampled(target, mutant(samplers.svgd, " + repulsion)", ")"), chains=1)
    assert huddled.draws.std() < 0.3


def test_annealed_langevin_shares_its_particles_between_distant_modes():
    run = sampled(two_modes, samplers.annealed_langevin, start=-8, chains=1, particles=500)
    assert (run.draws < 0).mean() == pytest.approx(0.7, abs=4 * (0.21 / 500) ** 0.5)
    assert run.draws[run.draws < 0].std() == pytest.approx(1, abs=0.2)
    assert "biased" in findings(run)


@pytest.mark.parametrize("start", [2.08, -3.4])
def test_annealing_leaves_a_local_minimum_for_the_global_one(start):
    target = mw.Target(lambda x: -(x[0] ** 2 + 4 * np.sin(2 * x[0])), start)
    run = sampled(target, samplers.annealing, chains=20, draws=500, start=[[start]] * 20)
    assert (abs(run.draws[:, -1, 0] + 0.69773) < 0.1).sum() >= 19
    assert analysis_of(run).trace["best"][:, -1].max() == pytest.approx(3.45185, abs=1e-4)


@pytest.mark.parametrize("distribution", [stats.gamma(0.5), stats.lognorm(12), stats.poisson(3)])
def test_direct_draws_come_through_the_inverse_cdf(distribution):
    explorer = mw.explore(distribution, samplers.direct, seed=1)
    explorer.advance(300)
    run = explorer.run
    assert run.draws.ravel() == pytest.approx(
        distribution.ppf(analysis_of(run).trace["u"][0, 1:]), rel=1e-2
    )
    assert stats.kstest(analysis_of(run).trace["u"][0, 1:], "uniform").pvalue > 1e-3


@pytest.mark.parametrize("target", [targets.normal_mean, targets.banana])
def test_direct_draws_of_a_built_in_target(target):
    exact, run = target().exact, one_chain(target(), samplers.direct, 4000)
    assert moments_miss(run.draws, exact.mean, exact.sd) < 4


def test_a_broken_inverse_fails_and_a_plain_function_is_refused():
    broken = mutant(samplers.direct, "density[1:] + density[:-1]", "density[1:] ** 2")
    assert moments_miss(one_chain(targets.gaussian(1), broken, 4000).draws, 0, 1) > 4
    with pytest.raises(ValueError, match="does not say how to draw"):
        sampled(wall, samplers.direct, start=1)


@pytest.mark.slow
def test_manifold_mala_without_its_determinant_fails_the_check():
    broken = mutant(samplers.manifold_mala, "np.log(self.curvatures).sum() / 2 - ", "-")
    assert not mw.check_sampler(broken)


YEARS = np.arange(2000, 2021.0)
RIDGES = {
    "years": targets.line(YEARS, (YEARS - 2000) / 2 + np.random.default_rng(0).standard_normal(21)),
    "normal": targets.gaussian(3, 0.99999),
}


@pytest.mark.parametrize("name", RIDGES)
def test_mean_field_advi_travels_along_a_narrow_ridge(name):
    target = RIDGES[name]
    start = [0, 0, 1] if name == "years" else [5, 5, 5]
    run = sampled(target, samplers.advi, start=start, chains=1)
    # It starts five or more standard deviations away.
    assert run.draws.mean(axis=(0, 1))[:2] == pytest.approx(
        target.exact.mean[:2], abs=0.1 * target.exact.sd[1], rel=0.01
    )
