"""Many columns raise no false alarm."""

import pytest

from mcmc_widgets.diagnostics.remarks import remarks
from mcmc_widgets.run import analysis_of
from tests.diagnostics.shapes import Noise, by_code, run_of


@pytest.mark.parametrize(("columns", "rho"), [(100, 0.7), (1000, 0.6), (1000, 0.72)])
def test_many_healthy_columns_give_a_remark_and_no_finding(columns, rho):
    run = run_of(x=Noise()(columns, rho=rho))  # The true ESS is from 650 to 1,000.
    assert analysis_of(run).convergence["r_hat"].max() > 1.01
    assert run.diagnose() == []
    assert [remark.code for remark in remarks(analysis_of(run))] == ["chance"]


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
