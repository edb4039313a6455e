"""Every walker is kept, and none is counted as an independent chain."""

import numpy as np
import pytest

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from mcmc_widgets.run import analysis_of
from mcmc_widgets.trace.statistics.walkers import EnsembleConvergence
from tests.agreement import findings, mutant, sampled
from tests.models import normal


def test_stretch_keeps_every_walker_and_has_no_finding_on_a_normal():
    run = sampled(targets.gaussian(), samplers.stretch)
    assert run.draws.shape == (64, 1000, 2)
    assert np.array_equal(
        run.draws[::16], analysis_of(run).trace["position"][:, analysis_of(run).start + 1 :]
    )
    assert findings(run) == {}
    assert run.select(1).draws.shape == (16, 1000, 2)
    assert len(run.to_dataframe()) == 64_000


def test_walkers_that_move_as_one_are_worth_one():
    one = np.random.default_rng(0).standard_normal((1, 2000, 1))
    convergence = EnsembleConvergence(np.repeat(one, 16, axis=0), chains=1)
    assert convergence["ess_bulk"] == pytest.approx(2000, rel=0.15)
    assert convergence["mcse_mean"] == pytest.approx(2000**-0.5, rel=0.15)


def test_walkers_that_keep_apart_are_worth_little():
    draws = np.random.default_rng(0).standard_normal((16, 500, 1))
    draws[:5] += 20
    assert EnsembleConvergence(draws, chains=1)["ess_bulk"] < 50


def test_a_vectorised_target_gives_the_same_draws_in_two_calls_a_sweep():
    calls = []

    def rows(x):
        calls.append(len(x))
        return -np.vecdot(x, x) / 2

    options = {"chains": 1, "warmup": 0, "draws": 50, "step_size": 1.0}
    plain = sampled(normal, samplers.stretch, start=[0, 0], **options)
    fast = sampled(mw.Target(rows, [0, 0], vectorized=True), samplers.stretch, **options)
    assert fast.draws == pytest.approx(plain.draws)
    assert (calls.count(8), fast.evaluations) == (100, plain.evaluations)


def test_stretch_without_its_factor_is_far_outside_its_own_error():
    def miss(sampler):
        run = sampled(targets.gaussian(4), sampler, chains=1, warmup=300)
        row = run.derive(square=lambda x: (x**2).mean()).summary().loc["square"]
        return abs(row["mean"] - 1) / row.mcse_mean

    assert miss(samplers.stretch) < 4 < miss(mutant(samplers.stretch, "(x.size - 1) *", "0 *"))


def test_a_widgets_draws_follow_a_change_in_the_number_of_walkers():
    explorer = mw.explore(targets.banana(), samplers.stretch, seed=1)
    explorer.advance(40)
    explorer.set(walkers=8)
    explorer.advance(35)
    assert explorer.run.draws.shape == (8, 35, 2)
    explorer.seek(30)
    assert explorer.run.draws.shape == (16, 30, 2)


def test_all_the_walkers_count_towards_the_limit_on_memory():
    with pytest.raises(ValueError, match="past the limit of 2 GB"):
        sampled(targets.gaussian(), samplers.stretch, walkers=5000, draws=10_000)
