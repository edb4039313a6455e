"""ESS and R-hat are arviz-stats' own, and many columns raise no false alarm."""

import numpy as np
import pytest
from arviz_stats.base import array_stats
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from mcmc_widgets.diagnostics.remarks import remarks
from mcmc_widgets.trace.statistics.convergence import MIN_ESS, Convergence
from tests.diagnostics.shapes import Noise, by_code, run_of


@seed(1)
@settings(deadline=None, max_examples=60)
@given(
    st.integers(0, 1000),
    st.integers(2, 4),
    st.integers(20, 1000),
    st.floats(-0.5, 0.99),
    st.sampled_from([0, 1, 12]),
)
def test_the_measures_are_those_of_arviz_stats(key, chains, length, rho, digits):
    draws = np.round(3 * Noise(key)(3, rho=rho)[:chains, :length], digits)
    ours, values = Convergence(draws), np.moveaxis(draws, 2, 0)
    usable = ~np.isnan(ours["ess_bulk"])
    with np.errstate(all="ignore"):
        theirs = {
            "ess_bulk": array_stats.ess(values, method="bulk"),
            "ess_tail": array_stats.ess(values, method="tail", prob=(0.05, 0.95)),
            "r_hat": array_stats.rhat(values),
        }
    for measure, expected in theirs.items():
        np.testing.assert_allclose(ours[measure][usable], expected[usable], rtol=1e-9)


@pytest.mark.parametrize("length", [150, 400, 1000])
def test_no_low_tail_ess_is_screened_out(length):
    noise = Noise()
    draws = np.concatenate([noise(40, rho=rho) for rho in (0, 0.5, 0.7, 0.85, 0.93)], axis=2)
    convergence = Convergence(draws[:, :length])
    low = convergence["ess_tail"] < 4 * MIN_ESS
    assert low.any()
    assert (convergence["ess_tail_if_low"][low] == convergence["ess_tail"][low]).all()


@pytest.mark.parametrize(("columns", "rho"), [(100, 0.7), (1000, 0.6), (1000, 0.72)])
def test_many_healthy_columns_give_a_remark_and_no_finding(columns, rho):
    run = run_of(x=Noise()(columns, rho=rho))  # The true ESS is from 650 to 1,000.
    assert run.evidence.convergence["r_hat"].max() > 1.01
    assert run.diagnose() == []
    assert [remark.code for remark in remarks(run.evidence)] == ["chance"]


def test_one_bad_column_among_many_is_found_with_the_figures_of_the_summary():
    noise = Noise()
    x, shifted = noise(300, rho=0.3), noise()
    shifted[0] += 0.45
    run = run_of(x=x, shifted=shifted, slow=noise(rho=0.9))
    found, table = by_code(run), run.summary()
    assert "shifted" in found["not_converged"].parameters
    assert "slow" in found["low_ess"].parameters
    assert not any(name.startswith("x") for f in found.values() for name in f.parameters)
    assert f"an ESS of {table.ess_bulk.min():.0f}," in found["low_ess"].message
    assert f"R-hat is {table.r_hat.max():.2f}" in found["not_converged"].message


def test_many_columns_that_are_all_slow_are_no_chance():
    finding = by_code(run_of(x=Noise()(100, rho=0.85)))["low_ess"]  # The true ESS is 324.
    assert len(finding.parameters) > 50
    assert "of 100 entries" in finding.message
