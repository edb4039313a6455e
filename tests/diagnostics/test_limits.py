"""Many columns raise no false alarm."""

import dataclasses

import numpy as np
import pytest

import mcmc_widgets as mw
from mcmc_widgets.run import analysis_of
from tests.diagnostics.shapes import Noise, by_code, remarks_on, run_of


@pytest.mark.parametrize(("columns", "rho"), [(100, 0.7), (1000, 0.6), (1000, 0.72)])
def test_many_healthy_columns_give_a_remark_and_no_finding(columns, rho):
    run = run_of(x=Noise()(columns, rho=rho))  # The true ESS is from 650 to 1,000.
    assert analysis_of(run).convergence["r_hat"].max() > 1.01
    assert run.diagnose() == []
    assert list(remarks_on(run)) == ["chance"]


def test_one_bad_column_among_many_is_found_with_the_figures_of_the_summary():
    noise = Noise()
    x, shifted = noise(300, rho=0.3), noise()
    shifted[0] += 0.45
    run = run_of(x=x, shifted=shifted, slow=noise(rho=0.9))
    found, table = by_code(run), run.summary()
    assert "shifted" in found["not_converged"].parameters
    assert "slow" in found["low_ess"].parameters
    assert not any(name.startswith("x") for f in found.values() for name in f.parameters)
    assert f" {table.ess_bulk.min():.0f}," in found["low_ess"].message
    assert f" {table.r_hat.max():.2f}" in found["not_converged"].message


def test_many_columns_that_are_all_slow_are_no_chance():
    finding = by_code(run_of(x=Noise()(100, rho=0.85)))["low_ess"]  # The true ESS is 324.
    assert len(finding.parameters) > 50


def test_chance_does_not_excuse_an_array_that_a_finding_blames():
    noise = Noise()
    x = noise(300, rho=0.72)
    assert "chance" in remarks_on(run_of(x=x))
    x[0, :, 7] += 1
    run = run_of(x=x)
    assert by_code(run)["not_converged"].parameters[0] == "x[7]"
    assert not remarks_on(run)


def test_a_low_tail_ess_is_reported_beside_a_low_bulk_ess():
    noise = Noise()
    tailed = np.clip(noise(), -1.5, None)
    tailed[:, 500:555] = -1.5 - np.abs(tailed[:, 500:555])
    run = run_of(slow=noise(rho=0.95), tailed=tailed)
    table = run.summary()
    low = table.index[np.fmin(table.ess_bulk, table.ess_tail) < 400]
    assert by_code(run)["low_ess"].parameters == tuple(low) == ("slow", "tailed")


@pytest.mark.parametrize(("rho", "codes"), [(0.9, set()), (0.998, {"not_converged", "low_ess"})])
def test_imported_walkers_are_not_each_asked_for_the_ess_of_a_chain(rho, codes):
    draws = np.concatenate([Noise(seed)(2, rho=rho) for seed in range(8)])
    trace = analysis_of(run_of(x=draws)).trace
    assert "low_ess" in by_code(mw.Run(trace))
    trace.info = dataclasses.replace(trace.info, walkers=len(draws))
    assert set(by_code(mw.Run(trace))) == codes
