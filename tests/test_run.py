"""`Run`: its draws by name, and its summary."""

import copy
import pickle

import numpy as np
import pytest
from scipy import signal, stats

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from tests.agreement import divergent_draws, findings, sampled, warm_up
from tests.models import normal, two_modes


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
    run = sampled(targets.eight_schools(), draws=400, warmup=200, reparameterize=False)
    explorer = run.explore()
    assert (explorer.step, explorer.axes[0], explorer.axes[1][:5]) == (400, "tau", "theta")
    assert explorer.animation.projection.logs == [True, False]
    assert run.explore(autoplay=True).step == 0
    assert run.plot_trace().axes[0].get_ylabel() == "tau"


KINDS = {
    "markov_chain": samplers.nuts,
    "ensemble": samplers.stretch,
    "candidates": samplers.accept_reject,
    "weighted": samplers.importance,
    "particles": samplers.smc,
    "approximation": samplers.advi,
    "optimiser": samplers.adam,
}


@pytest.fixture(scope="module", params=KINDS)
def counted(request):
    """A run of a lambda with two modes, and the list to which the lambda adds at each call."""
    calls = []
    density = lambda x: calls.append(1) or two_modes(x)  # noqa: E731
    return sampled(density, KINDS[request.param], start=-8, draws=60, warmup=40, chains=2), calls


def assert_survives_pickling(run):
    twin = pickle.loads(pickle.dumps(run))
    assert np.array_equal(twin.draws, run.draws)
    assert twin.summary().equals(run.summary())
    assert (twin.diagnose(), twin.remarks) == (run.diagnose(), run.remarks)
    for name in ("log_evidence", "evaluations", "survey_evaluations", "divergences", "seed"):
        assert getattr(twin, name) == getattr(run, name)
    return twin


def test_a_run_of_a_lambda_survives_pickling(counted):
    twin = assert_survives_pickling(counted[0])
    with pytest.raises(TypeError, match="loses any lambda"):
        twin.extend(10)


def test_a_run_that_was_pickled_without_its_functions_can_still_be_changed(counted):
    run = counted[0].derive(double=lambda x: 2 * x)
    chosen = assert_survives_pickling(run).select([0])
    assert {each.code for each in run.select([0]).diagnose()} <= set(findings(chosen))
    assert ("multimodal" in findings(chosen)) == ("multimodal" in findings(run))


def test_runs_from_widgets_imports_and_built_in_targets_survive_pickling(run):
    walk, direct = (
        mw.markov_chain([[0.9, 0.1], [0, 1]]),
        mw.explore(stats.norm(), samplers.direct),
    )
    walk.advance(40)
    direct.advance(40)
    for each in (run, walk.run, direct.run, mw.Run.from_draws(run.draws)):
        assert_survives_pickling(each)


def test_showing_a_run_makes_no_call_of_the_density(counted):
    run, calls = counted
    before = len(calls)
    for each in (copy.deepcopy(run), run.select([0])):
        repr(each), each._repr_html_(), each.summary(), each.diagnose(), each.remarks
    assert len(calls) == before


@pytest.mark.parametrize("sampler", [samplers.nuts, samplers.random_walk])
def test_calls_are_counted_for_the_chains_or_for_the_survey(sampler):
    calls = []
    run = sampled(
        lambda x: calls.append(1) or normal(x), sampler, start=[0, 0], draws=50, warmup=50
    )
    # The few dozen calls that check the model before anything else are in neither count.
    assert 0 <= len(calls) - run.evaluations - run.survey_evaluations < 100 < run.survey_evaluations


def square(tau):
    return tau**2


@pytest.mark.parametrize(
    "copied", [copy.copy, copy.deepcopy, lambda run: pickle.loads(pickle.dumps(run))]
)
@pytest.mark.filterwarnings("ignore::mcmc_widgets.SamplingWarning")
def test_a_copy_extends_as_the_run_does(run, copied):
    changed = run.discard(20).derive(variance=square).select([1])
    longer = copied(changed).extend(10)
    assert longer.draws.shape == (1, 190, 11)
    assert np.array_equal(longer.draws, changed.extend(10).draws)


def test_a_run_shows_only_what_the_manual_lists(run):
    documented = """
        acceptance_rate animate chain_summary compare density_evaluations derive diagnose discard
        diverged divergences draws evaluations explore extend from_arviz from_draws from_emcee
        from_stan gradient_evaluations log_evidence log_evidence_error names plot_autocorrelation
        plot_fit plot_posterior plot_trace remarks sampler seed select summary survey_evaluations
        to_arviz to_dataframe weighted
    """
    assert {name for name in dir(run) if not name.startswith("_")} == set(documented.split())


def test_compare_gives_the_shift_in_combined_standard_errors():
    draws = autoregressive(0.5, (8, 1000, 3))
    one = mw.Run.from_draws(draws[:4], ["a", "b", "c"])
    other = mw.Run.from_draws(draws[4:] + np.array([0.5, 0, 0]), ["c", "z", "a"])
    table, ours, theirs = one.compare(other), one.summary(), other.summary()
    assert list(table) == ["mean", "mean_other", "shift", "ess_bulk", "ess_bulk_other"]
    assert list(table.index) == ["a", "c"]
    # Each mean has the variance (1 + 0.5) / (1 - 0.5) / 4000.
    assert table["shift"].tolist() == pytest.approx([0, 0.5 / np.sqrt(6 / 4000)], abs=4)
    assert table.loc["c"].tolist() == pytest.approx(
        [
            ours["mean"].c,
            theirs["mean"].c,
            (theirs["mean"].c - ours["mean"].c) / np.hypot(ours.mcse_mean.c, theirs.mcse_mean.c),
            ours.ess_bulk.c,
            theirs.ess_bulk.c,
        ]
    )
    with pytest.raises(ValueError, match="no parameter in common"):
        one.compare(mw.Run.from_draws(draws))
    with pytest.raises(TypeError, match="another Run"):
        one.compare(draws)


def test_copies_of_a_resampled_point_are_next_to_each_other():
    run = sampled(normal, samplers.importance, start=0, proposal=stats.norm(0, 20), draws=500)
    for chain in run.draws[..., 0]:
        assert 1 + np.count_nonzero(np.diff(chain)) == len(np.unique(chain)) < 250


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
