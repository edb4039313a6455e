"""`importance`, `smc` and `nested`: right means and evidence, honest errors, clear refusals."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import mcmc_widgets as mw
from benchmarks.calibration import errors
from mcmc_widgets import samplers, targets
from mcmc_widgets.model.coerce import as_model
from mcmc_widgets.run import analysis_of
from mcmc_widgets.samplers.protocol.population import systematic
from tests.agreement import findings, mutant, sampled
from tests.models import coin, gamma, normal, ridge, two_modes

WEIGHTED = [samplers.importance, samplers.smc, samplers.nested]
each_sampler = pytest.mark.parametrize("sampler", WEIGHTED, ids=lambda each: each.__name__)


def worst_miss(run, mean, log_evidence):
    """In the run's own standard errors."""
    table = run.summary()
    evidence = abs(run.log_evidence - log_evidence) / run.log_evidence_error
    return max(evidence, *(abs(table["mean"] - mean) / table.mcse_mean))


@each_sampler
@pytest.mark.parametrize(
    ("target", "mean", "log_evidence"),
    [
        (targets.normal_mean, -0.110301, -29.10776),
        (targets.gaussian_mixture, [0.40791, 0.02730], -192.2184),
        (targets.bioassay, [1.3147, 11.636], -2.72878),
        (gamma, 3, math.log(2)),
        (coin, 2 / 3, -math.log(1320)),
    ],
)
def test_means_and_evidence(sampler, target, mean, log_evidence):
    run = sampled(target(), sampler, chains=2)
    assert worst_miss(run, mean, log_evidence) < 4
    assert run.log_evidence_error < 0.1
    assert findings(run) == {}
    points, log_weights = run.weighted
    assert (abs(np.exp(log_weights) @ points - mean) < 4 * run.summary().mcse_mean).all()


@pytest.mark.parametrize(
    ("sampler", "old", "new"),
    [
        (samplers.importance, "log_p - np.where(log_p > -math.inf, log_q, 0)", "log_p"),
        (samplers.smc, "cloud.power * particles.log_likelihood", "particles.log_likelihood"),
        (samplers.nested, "np.cumsum(1 / among)", "np.cumsum(0.7 / among)"),
        (samplers.nested, "floor, particles.log_prior,", "floor, particles.log_density,"),
    ],
)
def test_a_broken_variant_fails(sampler, old, new):
    run = sampled(targets.normal_mean(), mutant(sampler, old, new), chains=1)
    run = run.derive(square=lambda mu: (mu + 0.110301) ** 2)
    assert worst_miss(run, [-0.110301, 0.222222**2], -29.10776) > 4


@pytest.mark.slow
@each_sampler
def test_stated_errors_match_the_scatter(sampler):
    """The scatter of 25 seeds is itself known to a seventh, so 1.5 is near three of its errors."""
    for stated, real in errors(targets.normal_mean(), sampler, 25).values():
        assert 1 / 1.5 < stated / real < 1.5


@pytest.mark.parametrize("sampler", WEIGHTED[1:])
def test_distant_modes_get_their_weights(sampler):
    run = sampled(two_modes, sampler, start=-8, chains=2)
    assert (run.draws < 0).mean() == pytest.approx(0.7, abs=0.05)
    assert worst_miss(run, -3.2, math.log(2 * math.pi) / 2) < 4


def test_the_bioassay_from_its_prior():
    prior, flat = (
        stats.multivariate_normal([0, 10], [[4, 12], [12, 100]]),
        as_model(targets.bioassay()),
    )
    target = mw.Target(lambda x: flat.batch(x) + prior.logpdf(x), [1, 8], vectorized=True)
    run = sampled(target, samplers.importance, proposal=prior, draws=5000)
    assert worst_miss(run, [0.9690, 10.591], -7.78595) < 4
    assert run.summary().ess_bulk.to_numpy() / 20_000 == pytest.approx(0.28598, abs=0.01)


def test_derived_columns_and_exports_are_weighted_too():
    run = sampled(targets.bioassay(), samplers.smc).derive(ld50=lambda alpha, beta: -alpha / beta)
    assert np.quantile(run["ld50"], [0.025, 0.5, 0.975]) == pytest.approx(
        [-0.276, -0.112, 0.103], abs=0.03
    )
    assert run.summary().ess_bulk["ld50"] > 1000
    assert np.array_equal(run.to_dataframe().to_numpy(), run.draws.reshape(-1, 3))


def test_a_few_weights_that_carry_all_are_a_finding():
    run = sampled(normal, samplers.importance, start=0, proposal=stats.norm(3, 0.6))
    assert "weights" in findings(run)


def test_a_proposal_that_misses_a_mode_is_a_finding():
    run = sampled(two_modes, samplers.importance, start=-8, proposal=stats.norm(-8, 1.5))
    assert "multimodal" in findings(run)


@each_sampler
@pytest.mark.parametrize(
    ("proposal", "words"),
    [
        (stats.multivariate_normal([0, 0]), "has dimension 2"),
        (stats.uniform(-1, 2), "does not cover"),
        (stats.norm, "whole family"),
        (stats.poisson(3), "continuous SciPy distribution"),
    ],
)
def test_an_unfit_proposal_is_refused(sampler, proposal, words):
    with pytest.raises(ValueError, match=words):
        sampled(normal, sampler, start=0, proposal=proposal)


@pytest.mark.parametrize("sampler", WEIGHTED[1:])
def test_a_prior_without_its_constant_is_a_finding(sampler):
    target = mw.Target.from_data(
        lambda x: -(x[0] ** 2) / 2,
        lambda x, rows: -((rows - x[0]) ** 2) / 2,
        [1.0],
        start=0,
        sample_prior=lambda rng: rng.normal(),
    )
    run = sampled(target, sampler, chains=1)
    assert "evidence" in findings(run)
    assert analysis_of(run).info.survey.prior.log_mass == pytest.approx(0.919, abs=0.05)


@each_sampler
@pytest.mark.parametrize("function", [ridge, lambda x: -(x[0] ** 2) / 2], ids=["ridge", "ignored"])
def test_an_improper_posterior_is_a_finding(sampler, function):
    small = {"live": 60} if sampler is samplers.nested else {}
    assert "drift" in findings(sampled(function, sampler, start=[0, 0], chains=1, **small))


def test_flat_densities_with_undeclared_walls():
    run = sampled(
        lambda x: 0.0 if abs(x).max() < 1 else -np.inf,
        samplers.smc,
        start=[0, 0],
        proposal=stats.multivariate_normal([0, 0], 4),
    )
    assert worst_miss(run, 0, math.log(4)) < 4
    step = sampled(
        lambda x: math.log(1 + 9 * (abs(x[0]) < 1)) if abs(x[0]) < 5 else -np.inf,
        samplers.nested,
        start=0,
        proposal=stats.uniform(-10, 20),
    )
    assert worst_miss(step, 0, math.log(28)) < 4


def test_a_sampler_that_ends_gives_the_draws_asked_for_whatever_n_jobs_is():
    run = sampled(targets.normal_mean(), samplers.smc, particles=200, chains=2)
    assert run.draws.shape == (2, 200, 1)
    assert run.extend(100).draws.shape == (2, 300, 1)
    apart = sampled(targets.normal_mean(), samplers.smc, particles=200, chains=2, n_jobs=2)
    assert np.array_equal(apart.draws, run.draws)
    with pytest.raises(ValueError, match="no burn-in"):
        run.discard(10)
    with pytest.raises(ValueError, match="runs to its own end"):
        sampled(targets.normal_mean(), samplers.smc, ess=400)


@each_sampler
def test_check_sampler_does_not_take_weighted_steps_for_draws(sampler):
    with pytest.raises(ValueError, match="give the draws to check_draws"):
        mw.check_sampler(sampler)


def test_a_chain_has_no_weights_or_evidence():
    run = sampled(targets.normal_mean(), samplers.random_walk, draws=20, warmup=0)
    assert (run.weighted, run.log_evidence, run.log_evidence_error) == (None, None, None)


@pytest.mark.parametrize(
    ("name", "setting"),
    [
        ("smc", "particles"),
        ("svgd", "particles"),
        ("nested", "live"),
        ("stretch", "walkers"),
        ("differential_evolution", "walkers"),
        ("parallel_tempering", "replicas"),
        ("hmc", "n_steps"),
        ("microcanonical", "n_steps"),
        ("nuts", "max_depth"),
    ],
)
def test_a_size_past_its_limit_is_refused(name, setting):
    with pytest.raises(ValueError, match=f"{setting}=1,000,000,000 is past the limit"):
        sampled(targets.banana(), getattr(samplers, name), **{setting: 10**9})


@settings(derandomize=True)
@given(
    st.lists(st.integers(0, 1000), min_size=1, max_size=30).filter(any),
    st.integers(1, 200),
    st.floats(0, 1, exclude_max=True),
)
def test_resampling_gives_each_point_its_due_to_within_one_copy(sizes, count, u):
    weights = np.array(sizes) / sum(sizes)
    copies = np.bincount(systematic(weights, count, u), minlength=len(weights))
    assert (abs(copies - count * weights) < 1 + 1e-9).all()
    assert not copies[weights == 0].any()
