"""Real bad runs from PyMC and NumPyro: the first finding has the cause, and its advice works."""

import pytest

import mcmc_widgets as mw
from mcmc_widgets.results.chains import select
from mcmc_widgets.results.diagnostics.focus import picture
from tests.results import real_runs
from tests.results.shapes import by_code, said

pytestmark = [pytest.mark.integration, pytest.mark.slow]

CAREFUL = 0.95
"""The findings' second remedy. A non-centred hierarchy still diverges now and then at 0.8."""


def imported(make, *args, **options):
    return mw.Run.from_arviz(make(*args, **options))


def variables(names):
    return [name.partition("[")[0] for name in names]


def shown(run):
    """The variables on the axes of the first finding's picture, and which axes are log."""
    columns, log = picture(run.evidence, run.diagnose()[0])
    return variables(run.evidence.named(columns)), log


def test_radon_has_a_funnel_in_its_slopes_alone():
    run = imported(real_runs.radon)
    first = run.diagnose()[0]
    assert "beta (85 counties) narrows as sigma_beta falls: non-centre beta." in first.message
    assert variables(first.parameters[:86]) == ["sigma_beta"] + ["beta"] * 85
    assert shown(run) == (["sigma_beta", "beta"], (True, False))
    assert "centre alpha" not in said(run)
    assert "low_bfmi" in by_code(run)
    assert imported(real_runs.radon, centred=["alpha"], target_accept=CAREFUL).diagnose() == []


def test_eight_schools():
    run = imported(real_runs.eight_schools)
    first = run.diagnose()[0]
    assert "theta (8 schools) narrows as tau falls: non-centre theta." in first.message
    assert "gathered where tau is low" in by_code(run)["divergences"].message
    assert shown(run) == (["tau", "theta"], (True, False))
    assert imported(real_runs.eight_schools, centred=False, target_accept=CAREFUL).diagnose() == []


def test_groups_that_are_measured_closely_are_to_be_centred():
    run = imported(real_runs.precise_groups)
    assert ": centre z." in run.diagnose()[0].message
    assert shown(run)[0] == ["tau", "z"]
    assert imported(real_runs.precise_groups, centred=True).diagnose() == []


def test_a_horseshoe_is_to_have_just_its_signals_centred():
    run = imported(real_runs.horseshoe)
    assert ": centre z[2], z[7] and z[11]." in run.diagnose()[0].message
    assert "non-centre" not in said(run)
    assert shown(run)[0] == ["lam", "z"]
    assert shown(run)[1][0]
    assert "max_depth" in by_code(run)
    # The other coefficients' heavy tails still diverge, which calls for smaller steps instead.
    cured = imported(real_runs.horseshoe, centred=list(real_runs.SIGNALS))
    assert "centre" not in said(cured)
    assert "max_depth" not in by_code(cured)


def test_an_unordered_mixture():
    run = imported(real_runs.mixture)
    first = run.diagnose()[0]
    assert "label switching" in first.message
    assert "Constrain mu to be in order." in first.message
    assert set(variables(first.parameters)) == {"mu", "sd", "w"}
    assert shown(run) == (["mu", "mu"], (False, False))
    assert imported(real_runs.mixture, ordered=True).diagnose() == []


def test_one_stuck_chain():
    run = imported(real_runs.regression)
    first = run.diagnose()[0]
    assert (first.code, first.chains, first.parameters[0]) == ("stuck", (3,), "sigma")
    assert "Start it where the others are" in first.message
    assert "chain 3 has 1,000 of the" in by_code(run)["divergences"].message
    assert mw.Run(select(run.trace, [0, 1, 2])).diagnose() == []
    assert imported(real_runs.regression, last_log_sigma=0.0).diagnose() == []
