"""The wider family through `sample`: hard shapes, bounds, many dimensions and honest errors."""

import numpy as np
import pytest
from scipy import stats

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from mcmc_widgets.engine.bound_sampler import BUILT_IN
from mcmc_widgets.run import analysis_of
from tests.agreement import findings, miss, moments_miss, one_chain, sampled
from tests.models import EXACT, gamma, normal, two_modes

# A step that is tuned on the banana's middle is unstable at its tips, and the run says so.
ON_THE_BANANA = {
    "hmc": {"step_size": 0.12, "n_steps": 20, "draws": 1000, "warmup": 100},
    "nuts": {"step_size": 0.12, "draws": 1500, "warmup": 100},
    "microcanonical": {"draws": 1500},
    "mala": {"step_size": 0.08, "draws": 25_000},
    "manifold_mala": {"draws": 5000},
    "random_walk": {"draws": 40_000},
    "crank_nicolson": {"draws": 40_000},
    "accept_reject": {"draws": 1000},
    "stretch": {"walkers": 6, "draws": 12_000},
}


def independent_chains(run):
    """As `miss` needs them: of an ensemble, one walker."""
    return run.draws[:: analysis_of(run).trace.info.walkers]


@pytest.mark.slow
@pytest.mark.parametrize("name", EXACT)
def test_banana(name):
    run = sampled(targets.banana(), BUILT_IN[name], **ON_THE_BANANA.get(name, {"draws": 10_000}))
    draws = independent_chains(run)
    assert moments_miss(draws, [0, 0.4], np.sqrt([4, 1.53])) < 4
    assert miss(draws[..., 0] * (draws[..., 1] - 0.4), 0.5) < 4
    assert run.summary().ess_bulk.min() > 200


@pytest.mark.parametrize("name", EXACT)
def test_bounds_on_one_side_and_on_both(name):
    bounds = {"t": (0, None), "p": (0, 1)}
    target = mw.Target(
        lambda x: 2 * np.log(x[0]) - x[0] + np.log(x[1]), [1, 0.5], names=["t", "p"],
        bounds=bounds, grad=lambda x: [2 / x[0] - 1, 1 / x[1]],
    )  # fmt: skip
    draws = 600 if name in ("manifold_mala", "hmc", "nuts", "microcanonical") else 3000
    run = one_chain(target, BUILT_IN[name], draws, 200)
    assert moments_miss(independent_chains(run), [3, 2 / 3], np.sqrt([3, 1 / 18])) < 4
    assert "nan" not in findings(run)


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(set(EXACT) - {"accept_reject"}))
def test_twelve_dimensions_from_a_careless_start(name):
    costly = ("hmc", "nuts", "microcanonical", "gibbs", "slice_sampling", "manifold_mala")
    draws = 500 if name in costly else 4000
    target = mw.Target(normal, np.full(12, 1000), grad=lambda x: -x)
    run = sampled(target, BUILT_IN[name], draws=draws, warmup=draws // 2, chains=2)
    assert miss((independent_chains(run) ** 2).mean(axis=2), 1) < 4
    assert not {"stuck", "drift"} & set(findings(run))


@pytest.mark.slow
def test_tempering_weighs_distant_modes_where_nuts_cannot_and_says_so():
    tempered = sampled(two_modes, samplers.parallel_tempering, start=-8, draws=2500)
    assert (tempered.draws < 0).mean() == pytest.approx(0.7, abs=0.05)
    assert findings(tempered) == {}
    trapped = sampled(two_modes, start=-8)
    assert (trapped.draws < 0).mean() == 1
    assert "x[0]=8" in findings(trapped)["multimodal"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "settings"),
    [("stretch", {"walkers": 8}), ("differential_evolution", {}), ("parallel_tempering", {})],
)
def test_an_ensembles_mcse_matches_the_scatter_of_its_means(name, settings):
    summaries = [
        one_chain(targets.gaussian(), BUILT_IN[name], 3000, 300, seed=seed, **settings).summary()
        for seed in range(20)
    ]
    scatter = np.sqrt(np.mean([summary["mean"] ** 2 for summary in summaries]))
    reported = np.mean([summary.mcse_mean for summary in summaries])
    assert 1 / 1.5 < reported / scatter < 1.5


def test_a_gibbs_conditional_works_in_the_users_own_coordinates():
    run = sampled(gamma(), samplers.gibbs, conditionals={"t": lambda x, rng: rng.gamma(3)})
    assert moments_miss(run.draws, 3, 3**0.5) < 4


def test_adam_finds_the_mode_without_a_jacobian():
    run = one_chain(gamma(), samplers.adam, 2000, step_size=0.01)
    assert run.draws[0, -1] == pytest.approx([2], abs=0.02)


@pytest.mark.parametrize("sampler", [samplers.accept_reject, samplers.metropolis_hastings])
def test_the_default_proposal_fits_scales_far_apart(sampler):
    centre, sd = np.array([0, 1e6]), np.array([1e-4, 1e3])
    run = sampled(lambda x: normal((x - centre) / sd), sampler, start=[0, 0], warmup=50)
    assert moments_miss(run.draws, centre, sd) < 4


@pytest.mark.parametrize(
    "envelope",
    [
        {"proposal": stats.norm(0, 2), "log_bound": 0},
        {"proposal": stats.uniform(-1, 2), "log_bound": 5},
    ],
)
def test_an_envelope_that_does_not_cover_is_an_error(envelope):
    with pytest.raises(mw.SamplerError, match="does not cover"):
        sampled(normal, samplers.accept_reject, start=0, **envelope)
