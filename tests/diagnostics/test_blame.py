"""A finding blames no more than the run shows, and in the run's own terms."""

import numpy as np
import pytest
import xarray

import mcmc_widgets as mw
from mcmc_widgets import samplers
from tests.agreement import findings, sampled
from tests.diagnostics.shapes import Noise, by_code, run_of
from tests.models import normal, two_modes


@pytest.mark.parametrize("sampler", [samplers.random_walk, samplers.stretch])
@pytest.mark.parametrize("draws", [3, 10, 30])
def test_of_a_very_short_run_it_is_said_only_that_it_is_short(sampler, draws):
    run = sampled(normal, sampler, start=[0.1, 0.1], draws=draws, warmup=50)
    (finding,) = run.diagnose()
    assert finding.message.startswith(f"{draws} draws a chain is too few to judge.")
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
    assert "narrows as tau falls" in finding.message
    assert finding.parameters[:3] == ("tau", "theta[9]", "theta[4]")
    assert run.summary().ess_bulk[list(finding.parameters[1:])].is_monotonic_increasing


def test_tempering_is_not_advised_to_a_sampler_that_tempers():
    options = {"start": -8, "draws": 300, "warmup": 0, "step_size": 1}
    run = sampled(two_modes, samplers.parallel_tempering, hottest=1.1, **options)
    assert "Raise hottest" in findings(run)["multimodal"]
    assert "Try parallel tempering" not in findings(run)["multimodal"]


@pytest.mark.parametrize("extra", [{}, {"other": (("chain", "draw"), Noise(1)())}])
def test_a_target_does_not_take_away_what_an_axis_counts(extra):
    data = xarray.Dataset({"b": (("chain", "draw", "shop"), Noise()(5, rho=0.99))} | extra)
    target = mw.Target(lambda b: -b @ b / 2, {"b": np.zeros(5)})
    assert "of 5 shops)" in findings(mw.Run.from_arviz(data, target=target))["low_ess"]
    assert not any(each.has_named_axes for each in target.space.variables)
