"""Choosing chains, and the tables of chains and of intervals."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from mcmc_widgets.run import analysis_of
from tests.agreement import sampled
from tests.diagnostics.shapes import Noise, divergent, run_of


@pytest.fixture(scope="module")
def funnel():
    return sampled(targets.funnel(), draws=200, warmup=150, chains=3, step_size=0.9)


def test_a_chain_summary_adds_up_to_the_run(funnel):
    table = funnel.chain_summary()
    assert list(table) == ["divergences", "acceptance_rate", "step_size", "depth", "bfmi"]
    assert table.divergences.sum() == funnel.divergences > 0
    assert table.acceptance_rate.mean() == pytest.approx(funnel.acceptance_rate)
    energy = analysis_of(funnel).column("energy")
    expected = np.mean(np.diff(energy) ** 2, axis=1) / energy.var(axis=1, ddof=1)
    np.testing.assert_allclose(table.bfmi, expected)
    assert table.notna().all(axis=None)


def test_what_is_not_recorded_is_nan():
    run = sampled(targets.gaussian(), samplers.random_walk, step_size=2, draws=50, thin=5)
    table = run.chain_summary()
    assert table.acceptance_rate.mean() == pytest.approx(run.acceptance_rate)
    assert (table.step_size == 2).all()
    assert table[["depth", "bfmi"]].isna().all(axis=None)


@pytest.mark.parametrize("chains", [[2, 0], [1], (-1, 1)])
def test_selected_chains_keep_all_that_is_theirs(funnel, chains):
    some = funnel.select(chains)
    np.testing.assert_array_equal(some.draws, funnel.draws[list(chains)])
    expected = funnel.chain_summary().iloc[list(chains)]
    np.testing.assert_array_equal(some.chain_summary(), expected)
    some.explore().seek(50)


def test_a_widgets_chains_can_be_selected_and_replayed():
    explorer = mw.explore(targets.gaussian(), samplers.hmc, chains=3, seed=1)
    explorer.advance(30)
    trace = analysis_of(explorer.run).trace
    (step,) = analysis_of(explorer.run.select(2)).trace.full_step(20).steps
    np.testing.assert_array_equal(step.proposal, trace.full_step(20).steps[2].proposal)


def test_leaving_out_the_chain_at_fault_ends_its_findings():
    x = Noise()(2)
    x[1] = 7
    run = run_of(divergent(x[..., 0] == 7), x=x)
    assert [finding.chains for finding in run.diagnose()] == [(1,), (1,)]
    assert run.select([0, 2, 3]).diagnose() == []


@pytest.mark.parametrize(
    ("chains", "words"),
    [([], "empty"), ([3], "no chain 3"), ([0, -3], "repeats"), ([True], "numbers"), ("0", "numb")],
)
def test_bad_chains(funnel, chains, words):
    with pytest.raises((TypeError, ValueError), match=words):
        funnel.select(chains)


def test_a_summary_of_some_names_is_those_rows_of_the_whole():
    noise = Noise()
    run = run_of(a=noise(), v=noise(2), b=noise(rho=0.9))
    expected = run.summary().loc[["b", "v[0]", "v[1]"]]
    pd.testing.assert_frame_equal(run.summary(["b", "v"]), expected)
    with pytest.raises(KeyError, match="No parameter is named 'c'"):
        run.summary("c")


def test_an_hdi_is_the_shortest_interval_and_not_the_central_one():
    draws = stats.expon.ppf((np.arange(4000) + 0.5) / 4000).reshape(4, 1000)
    row = run_of(x=draws).summary(hdi=0.9).loc["x"]
    # Neighbouring draws are 0.0025 apart at the upper end.
    assert (row.hdi_low, row.hdi_high) == pytest.approx((0, np.log(10)), abs=0.003)
    with pytest.raises(ValueError, match="between 0 and 1"):
        run_of(x=draws).summary(hdi=94)
