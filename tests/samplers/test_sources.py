"""Weighted samplers that start from a faulty prior, or from a proposal with light tails."""

import math

import numpy as np
import pytest
from scipy import stats

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from mcmc_widgets.model.coerce import as_model
from mcmc_widgets.samplers.independent.candidates import require_proposal
from mcmc_widgets.samplers.particles import source
from tests.agreement import findings, sampled

COUNTS = np.array([0, 1, 0, 2, 0])
SMALL = {"importance": {}, "smc": {"particles": 300}, "nested": {"live": 60}}


def poisson(shape, rate, sample_prior=None, constant=0.0):
    """With a Gamma prior. Also its log evidence."""
    log_norm = shape * math.log(rate) - math.lgamma(shape)
    target = mw.Target.from_data(
        lambda x: constant + log_norm + (shape - 1) * np.log(x[0]) - rate * x[0],
        lambda x, k: k * np.log(x[0]) - x[0],
        COUNTS,
        start={"rate": 1.0},
        bounds={"rate": (0, None)},
        sample_prior=sample_prior or (lambda rng: rng.gamma(shape, 1 / rate)),
    )
    return target, log_norm + math.lgamma(shape + 3) - (shape + 3) * math.log(rate + 5)


def small(target, name, **options):
    return sampled(target, getattr(samplers, name), chains=1, **SMALL[name], **options)


@pytest.mark.parametrize(("name", "rate", "scale"), [("smc", 2, 2), ("nested", 0.5, 0.5)])
def test_a_rate_given_as_a_scale_is_named(name, rate, scale):
    run = small(poisson(3, rate, lambda rng: rng.gamma(3, scale))[0], name)
    assert (run.diagnose()[0].code, run.diagnose()[0].parameters) == ("prior", ("rate",))
    assert "evidence" not in findings(run)


def test_a_correlation_that_sample_prior_leaves_out_is_found():
    target = mw.Target.from_data(
        lambda x: -(x @ x - 1.6 * x[0] * x[1]) / 0.72,
        lambda x, rows: -((rows - x[0]) ** 2) / 2,
        [1.0],
        start=[0, 0],
        sample_prior=lambda rng: rng.normal(size=2),
    )
    assert "prior" in findings(small(target, "smc"))


@pytest.mark.parametrize("name", ["smc", "nested"])
def test_a_vague_prior_is_proper(name):
    target, truth = poisson(0.001, 0.001)
    run = small(target, name)
    assert not {"prior", "evidence", "drift"} & set(findings(run))
    assert abs(run.log_evidence - truth) < 4 * run.log_evidence_error


@pytest.mark.parametrize("constant", [-2, 2])
def test_a_constant_counts_only_with_a_proposal(constant):
    target, truth = poisson(3, 2, constant=constant)
    from_prior, proposed = small(target, "smc"), small(target, "smc", proposal=stats.gamma(2))
    assert abs(from_prior.log_evidence - truth) < 4 * from_prior.log_evidence_error
    assert abs(proposed.log_evidence - truth - constant) < 4 * proposed.log_evidence_error
    assert "evidence" in findings(from_prior)


@pytest.mark.parametrize("name", SMALL)
def test_a_laplace_proposal_reaches_a_heavy_tail(name):
    target = stats.invgamma(6)
    run = small(target, name, proposal=mw.laplace(target))
    row = run.summary().iloc[0]
    assert abs(row["mean"] - 0.2) < 4 * row.mcse_mean
    assert abs(run.log_evidence) < 4 * run.log_evidence_error
    assert "weights" not in findings(run)


@pytest.mark.parametrize(("name", "sd"), [("smc", 0.03), ("nested", 0.12)])
def test_particles_fill_the_tails_that_their_proposal_lacks(name, sd):
    target, truth = poisson(2, 1)
    run = small(target, name, proposal=stats.norm(0.8, sd))
    assert abs(run.log_evidence - truth) < 4 * run.log_evidence_error < 0.6


def test_light_tails_are_a_finding_before_any_weight_shows_them():
    run = sampled(stats.t(2), samplers.importance, proposal=stats.norm(), chains=1, draws=50)
    assert "weights" in findings(run)


def test_an_explorer_has_the_findings_of_its_run():
    explorer = mw.explore(stats.norm(), samplers.importance, proposal=stats.norm(0, 0.3), seed=1)
    explorer.advance(200)
    assert "weights" in [finding.code for finding in explorer.status["findings"]]


@pytest.mark.slow
def test_a_run_that_ran_off_is_not_told_to_finish():
    found = findings(small(lambda x: x[0], "nested", start=0, proposal=stats.norm()))
    assert "drift" in found
    assert "not_converged" not in found


def test_an_optimiser_has_no_monte_carlo_error():
    table = sampled(targets.banana(), samplers.annealing, draws=100).summary()
    assert table[["mcse_mean", "ess_bulk", "ess_tail", "r_hat"]].isna().all(axis=None)


def funnel(x):
    """The mode is at `v = -5`, where the other parameters are 150 times too narrow."""
    v = x[:, 0]
    return -(v**2) / 2 - 5 * v - np.square(x[:, 1:]).sum(axis=1) * np.exp(-2 * v) / 2


LOG_ROOT = math.log(2 * math.pi) / 2
WIDER_THAN_THEIR_MODES = {
    "funnel": (funnel, 6, 6 * LOG_ROOT),
    "kinks": (
        lambda x: -np.abs(x[:, :5]).sum(axis=1) - np.square(x[:, 5:]).sum(axis=1) / 2,
        10,
        5 * (math.log(2) + LOG_ROOT),
    ),
    "Cauchys": (lambda x: -np.log1p(x**2).sum(axis=1), 8, 8 * math.log(math.pi)),
    "cusps": (lambda x: -np.sqrt(np.abs(x)).sum(axis=1), 3, 3 * math.log(4)),
}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sampler", "name"),
    [
        *((samplers.smc, name) for name in WIDER_THAN_THEIR_MODES),
        *((samplers.nested, name) for name in ("funnel", "cusps")),
    ],
)
def test_a_source_that_proves_too_narrow_is_refitted(sampler, name):
    function, dim, truth = WIDER_THAN_THEIR_MODES[name]
    run = sampled(mw.Target(function, np.ones(dim), vectorized=True), sampler, seed=2, chains=2)
    first = run.summary().iloc[0]
    assert abs(run.log_evidence - truth) < 4 * run.log_evidence_error < 1.2
    assert name == "Cauchys" or abs(first["mean"]) < 4 * first.mcse_mean


EFFECTS, ERRORS = np.array([[28, 8, -3, 7, -1, 1, 18, 12], [15, 10, 16, 11, 9, 11, 10, 18]])


def centred_schools(x):
    mu, tau, theta = x[:, :1], x[:, 1:2], x[:, 2:]
    terms = ((theta - mu) / tau) ** 2 + 2 * np.log(tau) + ((EFFECTS - theta) / ERRORS) ** 2
    return -terms.sum(axis=1) / 2 - mu[:, 0] ** 2 / 50 - np.log1p(tau[:, 0] ** 2 / 25)


def non_centred_schools(x):
    mu, tau, z = x[:, :1], x[:, 1:2], x[:, 2:]
    terms = z**2 + ((EFFECTS - mu - tau * z) / ERRORS) ** 2
    return -terms.sum(axis=1) / 2 - mu[:, 0] ** 2 / 50 - np.log1p(tau[:, 0] ** 2 / 25)


@pytest.mark.slow
def test_a_funnels_neck_is_reported_and_non_centring_cures_it():
    options = {"bounds": {"x[1]": (0, None)}, "vectorized": True}
    centred, cured = (
        sampled(mw.Target(each, np.ones(10), **options), samplers.smc, chains=1)
        for each in (centred_schools, non_centred_schools)
    )
    assert "funnel" in [finding.cause for finding in centred.diagnose()]
    tau = cured.summary().iloc[1]
    assert abs(tau["mean"] - 3.598) < 4 * tau.mcse_mean
    assert findings(cured) == {}


def test_a_source_that_stays_too_narrow_is_reported(monkeypatch):
    monkeypatch.setattr(source, "MAX_REFITS", 0)
    assert "weights" in findings(small(mw.Target(funnel, np.ones(6), vectorized=True), "smc"))


def test_importance_widens_its_own_proposal_but_not_the_users():
    def spike_on_a_slab(x):
        return np.logaddexp(-(x @ x) / 0.02 + math.log(10), -(x @ x) / 2)

    run = sampled(spike_on_a_slab, samplers.importance, start=[0, 0])
    assert abs(run.log_evidence - math.log(2.2 * math.pi)) < 4 * run.log_evidence_error < 0.1
    narrow = stats.multivariate_normal([0, 0], 0.02)
    given = sampled(spike_on_a_slab, samplers.importance, start=[0, 0], proposal=narrow)
    assert np.abs(given.draws).max() < 1
    assert "weights" in findings(given)


@pytest.mark.parametrize("name", ["smc", "nested"])
@pytest.mark.parametrize(
    ("allowed", "share"), [(lambda x: x[0] > x[1], 1 / 2), (lambda x: x @ x < 1, math.pi / 4)]
)
def test_prior_draws_that_log_prior_rules_out_are_allowed_for(name, allowed, share):
    target = mw.Target.from_data(
        lambda x: -math.log(share) if allowed(x) and 0 < min(x) <= max(x) < 1 else -math.inf,
        lambda x, rows: rows * 0 + 1.5,
        [0.0],
        start=[0.6, 0.3],
        sample_prior=lambda rng: rng.random(2),
    )
    run = small(target, name)
    assert run.log_evidence == pytest.approx(1.5)
    assert not {"prior", "evidence"} & set(findings(run))


class Unnormalised:
    rvs = stats.norm(3, 1).rvs

    def logpdf(self, x):
        return -((x - 3) ** 2) / 2


@pytest.mark.parametrize("proposal", [stats.vonmises(2, loc=3), Unnormalised()])
@pytest.mark.parametrize("name", ["importance", "smc", "accept_reject"])
def test_a_proposal_whose_draws_do_not_follow_its_density_is_refused(name, proposal):
    target = mw.Target(lambda x: 3 * np.cos(x[0] - 3), 3, bounds={"x": (0, 2 * np.pi)})
    with pytest.raises(ValueError, match="do not follow its logpdf"):
        sampled(target, getattr(samplers, name), proposal=proposal)


def test_the_same_family_serves_where_its_draws_do_not_wrap():
    target = mw.Target(lambda x: stats.vonmises.logpdf(x[0], 3), 0, bounds={"x": (-np.pi, np.pi)})
    run = small(target, "importance", proposal=stats.vonmises(2), draws=300)
    assert abs(run.log_evidence) < 4 * run.log_evidence_error


@pytest.mark.parametrize("dim", [1, 5, 50, 150])
@pytest.mark.parametrize("width", [0.3, 1.5, 30])
def test_an_honest_proposal_passes_however_badly_it_fits(dim, width):
    target = as_model(mw.Target(lambda x: -np.vecdot(x, x) / 2, np.ones(dim), vectorized=True))
    for degrees in (1, 1000):
        require_proposal(target, stats.multivariate_t(np.ones(dim), width**2, df=degrees))
