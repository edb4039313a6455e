"""A finding blames no more than the run shows, and in the run's own terms."""

import re

import numpy as np
import pytest
from scipy import stats

import mcmc_widgets as mw
from mcmc_widgets import samplers
from mcmc_widgets.model.coerce import as_model
from tests.agreement import findings, sampled
from tests.diagnostics.shapes import Noise, by_code, divergent, run_of
from tests.models import normal, two_modes


@pytest.mark.parametrize("sampler", [samplers.random_walk, samplers.stretch])
@pytest.mark.parametrize("draws", [3, 10, 30])
def test_of_a_very_short_run_it_is_said_only_that_it_is_short(sampler, draws):
    run = sampled(normal, sampler, start=[0.1, 0.1], draws=draws, warmup=50)
    (finding,) = run.diagnose()
    assert (finding.code, finding.parameters) == ("low_ess", ())
    assert "run.extend(" in finding.message


@pytest.mark.parametrize(("length", "codes"), [(10, {"low_ess"}), (200, {"stuck"})])
def test_a_chain_is_stuck_only_if_it_stood_still_for_long(length, codes):
    draws = Noise()(2)[:, :length]
    draws[2] = 0.5
    assert set(findings(mw.Run.from_draws(draws))) == codes


def test_a_funnel_lists_its_scale_and_then_the_effects_worst_first():
    noise = Noise()
    tau, z = np.exp(0.7 * noise(rho=0.97)), noise(12)
    z[..., 9], z[..., 4] = noise(rho=0.99), noise(rho=0.9)
    run = run_of(tau=tau, theta=tau[..., None] * z)
    finding = by_code(run)["low_ess"]
    assert finding.cause == "funnel"
    assert finding.parameters[:3] == ("tau", "theta[9]", "theta[4]")
    assert run.summary().ess_bulk[list(finding.parameters[1:])].is_monotonic_increasing


def test_tempering_is_not_advised_to_a_sampler_that_tempers():
    options = {"start": -8, "draws": 300, "warmup": 0, "step_size": 1}
    run = sampled(two_modes, samplers.parallel_tempering, hottest=1.1, **options)
    assert "hottest" in findings(run)["multimodal"]


@pytest.mark.parametrize("extra", [{}, {"other": (("chain", "draw"), Noise(1)())}])
@pytest.mark.integration
def test_a_target_does_not_take_away_what_an_axis_counts(extra):
    xarray = pytest.importorskip("xarray")
    data = xarray.Dataset({"b": (("chain", "draw", "shop"), Noise()(5, rho=0.99))} | extra)
    target = mw.Target(lambda b: -b @ b / 2, {"b": np.zeros(5)})
    assert "shops" in findings(mw.Run.from_arviz(data, target=target))["low_ess"]
    assert not any(each.has_named_axes for each in as_model(target).space.variables)


@pytest.mark.parametrize("rare", [stats.bernoulli(0.0005), stats.poisson(0.0007)])
def test_a_chain_that_never_sees_a_rare_event_is_not_stuck(rare):
    run = sampled(rare)
    never = (run.draws == 0).all(axis=(1, 2))
    assert 0 < never.sum() < 4
    assert run.diagnose() == []


@pytest.mark.parametrize("chains", [[0, 1, 2, 3], [1, 3]])
@pytest.mark.parametrize("apart", [0, 0.3])
def test_chains_that_share_a_seed(chains, apart):
    """From different starts, or with different tuning, they are close but not equal."""
    draws = Noise()(3, rho=0.5)
    draws[chains] = draws[0] + apart * Noise(1)(3)[chains]
    draws[0] = draws[0] if 0 in chains else Noise(2)(3)[0]
    assert by_code(run_of(x=draws))["same_seed"].chains == tuple(chains)


def test_chains_that_share_only_a_far_start_do_not_share_a_seed():
    draws = 0.01 * Noise()(3, rho=0.99) + 100 * np.exp(-np.arange(1000) / 300)[:, None]
    assert "same_seed" not in by_code(run_of(x=draws))


@pytest.mark.parametrize("beyond", [np.nan, -np.inf])
def test_draws_are_called_valid_only_if_the_function_never_failed(beyond):
    run = sampled(lambda x: beyond if x[0] > 0.5 else normal(x), start=0, draws=200, warmup=100)
    found = findings(run)
    assert ("nan" in found) == np.isnan(beyond)
    assert ("valid" in found["wall"]) == ("nan" not in found)


@pytest.mark.parametrize(("rate", "advised"), [(0.8, ["0.95"]), (0.95, ["0.99"]), (0.99, [])])
def test_the_advised_acceptance_rate_is_higher_than_the_runs_own(rate, advised):
    noise = Noise()
    statistics = divergent(noise() > 2.5) | {"accept_prob": np.full((4, 1000), rate)}
    (finding,) = run_of(statistics, a=10 + noise()).diagnose()
    assert re.findall(r"\b0\.9\d\b", finding.message) == advised


@pytest.mark.parametrize(("chains", "start"), [(32, -500), (4, 40)])
def test_an_imported_burn_in_is_reported_and_discarding_it_cures_it(chains, start):
    draws = np.random.default_rng(0).standard_normal((chains, 2000, 2))
    draws[..., 1] += start * 0.9 ** np.arange(2000)
    run = mw.Run.from_draws(draws, ["a", "b"])
    first = run.diagnose()[0]
    assert (first.code, first.parameters) == ("not_converged", ("b",))
    cured = run.discard(int(re.search(r"discard\((\d+)\)", first.message)[1]))
    assert not cured.diagnose()
    assert cured["b"].std() == pytest.approx(1, abs=4 / np.sqrt(2 * cured["b"].size))
