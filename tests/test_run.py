"""`Run`: its draws by name, and its summary."""

import pickle

import numpy as np
import pytest
from scipy import signal

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from tests.agreement import divergent_draws, sampled, warm_up
from tests.models import normal


@pytest.fixture(scope="module")
def run():
    return sampled(targets.eight_schools(), draws=200, warmup=50, chains=2, step_size=0.7)


def autoregressive(rho, shape):
    noise = np.random.default_rng(0).standard_normal(shape)
    return signal.lfilter([np.sqrt(1 - rho**2)], [1, -rho], noise, axis=1)


def test_parameters_by_name(run):
    assert np.array_equal(run["tau"], run.draws[..., 1])
    assert np.array_equal(run["theta"], run.draws[..., 2:])
    with pytest.raises(KeyError, match="Did you mean 'tau'"):
        run["tua"]


def test_discard(run):
    later = run.discard(150)
    assert np.array_equal(later.draws, run.draws[:, 150:])
    assert 0 < later.divergences == np.sum(divergent_draws(run) >= 150) < run.divergences
    assert warm_up(later).shape[1] == 200
    with pytest.raises(ValueError, match="none is left"):
        run.discard(200)


def test_summary_against_the_known_ess_of_an_autoregression():
    draws = autoregressive(0.6, (4, 10_000, 1))
    row, ess = mw.Run.from_draws(draws).summary().iloc[0], 40_000 * 0.4 / 1.6
    assert (row["mean"], row.sd) == pytest.approx((draws.mean(), draws.std(ddof=1)))
    assert (row.ess_bulk, row.mcse_mean) == pytest.approx((ess, ess**-0.5), rel=0.1)
    assert (row.q5, row.q95, row.r_hat) == pytest.approx((-1.645, 1.645, 1), abs=0.06)


@pytest.mark.parametrize("draws", [1, 2, 7, 8])
def test_a_tiny_run_can_still_be_shown(draws):
    tiny = sampled(normal, samplers.slice_sampling, start=[0, 0], draws=draws, chains=1, warmup=0)
    assert "low_ess" in tiny._repr_html_()
    assert tiny.summary()["mean"].tolist() == pytest.approx(tiny.draws[0].mean(axis=0))


def test_derive_select_and_the_tables(run):
    changed = run.derive(variance=lambda tau: tau**2).select([1])
    assert np.array_equal(changed["variance"], run["tau"][1:] ** 2)
    assert changed.chain_summary().divergences.tolist() == [run.chain_summary().divergences[1]]
    row = changed.summary("variance", hdi=0.9).iloc[0]
    assert row.hdi_high - row.hdi_low <= row.q95 - row.q5
    assert changed.plot_posterior(["tau", "variance"]).png()
    assert changed.explore(axes=["mu", "variance"]).figure().png()


def test_a_bad_run_opens_on_its_cause():
    run = sampled(targets.eight_schools(), draws=400, warmup=200)
    explorer = run.explore()
    assert (explorer.step, explorer.axes[0], explorer.axes[1][:5]) == (400, "tau", "theta")
    assert explorer._animation.projection.logs == [True, False]
    assert run.explore(autoplay=True).step == 0
    assert run.plot_trace().axes[0].get_ylabel() == "tau"


@pytest.mark.parametrize("sampler", [mw.samplers.nuts, mw.samplers.stretch, mw.samplers.importance])
@pytest.mark.filterwarnings("ignore::mcmc_widgets.SamplingWarning")
def test_a_run_of_a_named_function_survives_pickling(sampler):
    run = mw.sample(normal, sampler, start=[0, 0], draws=50, seed=1, progress=False)
    copy = pickle.loads(pickle.dumps(run))
    assert copy.summary().equals(run.summary())
    assert [each.code for each in copy.diagnose()] == [each.code for each in run.diagnose()]


@pytest.mark.filterwarnings("ignore::mcmc_widgets.SamplingWarning")
def test_each_divergence_is_placed_among_the_draws():
    run = mw.sample(
        mw.targets.funnel(), mw.samplers.hmc, step_size=1, draws=200, seed=1, progress=False
    )
    for part in (run, run.discard(50)):
        chain, draw, position = part.diverged
        assert position.shape == (part.divergences, 2)
        assert (later := draw > 0).sum() > 10
        # A divergent trajectory is rejected, so its draw repeats the one before.
        assert np.array_equal(part.draws[chain, draw][later], part.draws[chain, draw - 1][later])
