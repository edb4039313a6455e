"""Runs that emcee made."""

import numpy as np
import pytest

import mcmc_widgets as mw
from mcmc_widgets.run import analysis_of
from mcmc_widgets.trace.interchange.emcee import from_emcee
from tests.agreement import findings, moments_miss
from tests.models import normal

emcee = pytest.importorskip("emcee")
pytestmark = pytest.mark.integration


def ran(sampler, steps, **options):
    start = np.random.default_rng(0).standard_normal((sampler.nwalkers, sampler.ndim))
    state = emcee.State(start, random_state=np.random.RandomState(0).get_state())
    sampler.run_mcmc(state, steps, **options)
    return sampler


def test_walkers_are_chains():
    sampler = ran(emcee.EnsembleSampler(8, 2, normal), 2000)
    with pytest.raises(ValueError, match="swapaxes"):
        mw.Run.from_draws(sampler.get_chain())
    run = mw.Run(from_emcee(sampler, ["a", "b"]))
    assert np.array_equal(run.draws, sampler.get_chain().swapaxes(0, 1))
    assert np.array_equal(analysis_of(run).column("log_density"), sampler.get_log_prob().T)
    assert moments_miss(run.draws, 0, 1) < 4
    assert run.acceptance_rate == pytest.approx(sampler.acceptance_fraction.mean(), abs=1e-3)
    assert not {"stuck", "drift"} & set(findings(run))
    replay = run.explore()
    replay.seek(1500)
    assert np.array_equal(replay.run.draws, run.draws[:, :1500])
    assert replay.figure().axes[0].get_xlabel() == "a"


def test_its_own_names_and_fewer_steps_than_walkers():
    def log_density(p):
        return normal(p["w"]) - p["s"] ** 2

    sampler = emcee.EnsembleSampler(20, 3, log_density, parameter_names={"w": [0, 2], "s": 1})
    with pytest.raises(ValueError, match="no steps"):
        from_emcee(sampler)
    run = mw.Run(from_emcee(ran(sampler, 5)))
    assert (run.names, run["w"].shape) == (["w[0]", "s", "w[1]"], (20, 5, 2))
    assert np.array_equal(mw.Run(from_emcee(sampler.backend)).draws, run.draws)
    with pytest.raises(TypeError, match="from_draws"):
        from_emcee(sampler.get_chain())


def test_thinning_leaves_the_acceptance_rate_as_emcee_gives_it():
    sampler = ran(emcee.EnsembleSampler(8, 2, normal), 200, thin_by=10)
    rate = sampler.acceptance_fraction.mean()
    assert mw.Run.from_emcee(sampler).acceptance_rate == pytest.approx(rate)
    assert rate < 0.8


@pytest.mark.parametrize("thin", [1, 15])
def test_a_flat_chain_is_taken_apart(thin):
    sampler = ran(emcee.EnsembleSampler(32, 2, normal), 1500)
    with pytest.warns(UserWarning, match="32 chains in turn"):
        run = mw.Run.from_draws(sampler.get_chain(flat=True, discard=100, thin=thin))
    assert np.array_equal(run.draws, sampler.get_chain(discard=100, thin=thin).swapaxes(0, 1))
