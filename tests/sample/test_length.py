"""How long `sample` runs: `ess=`, `seconds=` and `run.extend`."""

import time

import numpy as np
import pytest
from scipy import stats

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets

pytestmark = pytest.mark.filterwarnings("ignore::mcmc_widgets.SamplingWarning")


def quiet(target, sampler=None, **options):
    return mw.sample(target, sampler, **{"seed": 1, "progress": False} | options)


@pytest.mark.parametrize(
    ("sampler", "options"),
    [
        (samplers.nuts, {}),
        (samplers.random_walk, {"thin": 3}),
        (samplers.adaptive_metropolis, {}),
        (samplers.stretch, {"warmup": 20}),
        (samplers.accept_reject, {}),
        (samplers.mala, {"n_jobs": 2}),
    ],
)
def test_an_extended_run_is_the_run_of_that_length(sampler, options):
    short, whole = (
        quiet(targets.gaussian(), sampler, draws=n, chains=2, **options) for n in (40, 100)
    )
    before = short.draws.copy()
    assert np.array_equal(short.extend(25).extend(35).draws, whole.draws)
    assert np.array_equal(short.draws, before)
    assert np.array_equal(short.extend(10).draws, whole.draws[:, :50])


def test_extending_keeps_what_was_derived_and_discarded():
    def changed(run):
        return run.derive(twice=lambda x: 2 * x).discard(10)

    short, whole = (quiet(targets.banana(), samplers.random_walk, draws=n) for n in (40, 100))
    assert changed(short).extend(60).summary().equals(changed(whole).summary())


def test_an_imported_run_cannot_be_extended():
    with pytest.raises(TypeError, match="cannot be extended"):
        mw.Run.from_draws(np.arange(20.0)).extend(10)


@pytest.mark.parametrize("sampler", [samplers.nuts, samplers.random_walk])
def test_it_runs_until_the_bulk_and_the_tails_have_the_ess(sampler):
    summary = quiet(targets.gaussian(3), sampler, ess=600).summary()
    assert 600 <= summary[["ess_bulk", "ess_tail"]].min(axis=None) < 3 * 600


def test_it_stops_when_the_seconds_are_up_and_keeps_the_draws(monkeypatch):
    calls = []
    monkeypatch.setattr(time, "time", lambda: len(calls) / 1000)
    target = mw.Target(lambda x: calls.append(0) or -x.dot(x) / 2, [0])
    run = quiet(target, samplers.random_walk, draws=10**6, warmup=0, step_size=2, seconds=20)
    assert 1000 < run.draws.shape[1] < 20_000


@pytest.mark.slow
def test_stopping_at_an_ess_does_not_bias_the_mean_of_a_skewed_target():
    """Stopping would favour runs that have missed the long tail."""
    target = mw.Target(lambda x: -x[0] - np.exp(-x[0]), [0])
    options = {"ess": 100, "chains": 2, "warmup": 100, "step_size": 2.5}
    runs = [quiet(target, samplers.random_walk, seed=seed, **options) for seed in range(200)]
    means = [run.draws.mean() for run in runs]
    assert len({run.draws.shape for run in runs}) > 10
    assert abs(np.mean(means) - np.euler_gamma) < 4 * stats.sem(means)
