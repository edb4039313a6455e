"""Real bad runs from PyMC and NumPyro: the first finding has the cause, and its advice works.

A trajectory depends on the last bit of every sum, so a seed gives another run on another CPU.
What is asserted holds of nearly any.
"""

import numpy as np
import pytest

import mcmc_widgets as mw
from mcmc_widgets.run import analysis_of
from tests.diagnostics import real_runs
from tests.diagnostics.shapes import by_code, causes_in, variables

pytestmark = [pytest.mark.integration, pytest.mark.slow]

CAREFUL = 0.95
"""The findings' second remedy. A non-centred hierarchy still diverges now and then at 0.8."""
STRAY, CLOSE = 2, 1.02
"""The most divergences, and the highest R-hat, that a healthy run has by bad luck."""


def imported(make, *args, **options):
    data = make(*args, **options)
    run, theirs = mw.Run.from_arviz(data), data.sample_stats
    assert run.divergences == theirs["diverging"].sum()
    assert np.array_equal(analysis_of(run).column("depth"), theirs["tree_depth"])
    return run


def opening(run):
    """The variables on the axes that it opens on, which are the first finding's."""
    axes = run.explore().axes
    assert tuple(axes) == run.diagnose()[0].parameters[:2]
    return variables(axes)


def assert_healthy(run):
    """It has no finding, unless chance took a figure just past its limit and that is reported."""
    r_hat = run.summary().r_hat.max()
    excused = {"divergences": 0 < run.divergences <= STRAY, "not_converged": 1.01 < r_hat < CLOSE}
    assert [finding for finding in run.diagnose() if not excused.get(finding.code)] == []


def test_radon_has_a_funnel_in_its_slopes_alone():
    run = imported(real_runs.radon)
    first = run.diagnose()[0]
    assert first.cause == "funnel"
    assert variables(first.parameters[:86]) == ["sigma_beta"] + ["beta"] * 85
    assert opening(run) == ["sigma_beta", "beta"]
    assert all(each.parameters[0] == "sigma_beta" for each in run.diagnose() if each.cause)
    assert "low_bfmi" in by_code(run)
    assert_healthy(imported(real_runs.radon, centred=False, target_accept=CAREFUL))


def test_eight_schools():
    run = imported(real_runs.eight_schools, draws=600)
    assert run.diagnose()[0].cause == "funnel"
    assert opening(run) == ["tau", "theta"]
    assert_healthy(imported(real_runs.eight_schools, False, draws=600, target_accept=CAREFUL))


def test_groups_that_are_measured_closely_are_to_be_centred():
    run = imported(real_runs.precise_groups)
    assert run.diagnose()[0].cause == "pinned"
    assert opening(run) == ["sigma_theta", "z_theta"]
    assert_healthy(imported(real_runs.precise_groups, centred=True))


def test_a_horseshoe_is_to_have_its_coefficients_integrated_out():
    run = imported(real_runs.horseshoe)
    first = run.diagnose()[0]
    assert (first.cause, "funnel" in causes_in(run)) == ("pinned", False)
    assert {f"z[{i}]" for i in real_runs.SIGNALS} == set(first.parameters[1:6:2])
    assert opening(run) == ["lam", "z"]
    assert first.parameters[:2] in [(f"lam[{i}]", f"z[{i}]") for i in real_runs.SIGNALS]
    assert "max_depth" in by_code(run)
    assert_healthy(imported(real_runs.integrated_horseshoe, target_accept=CAREFUL))


def test_an_unordered_mixture():
    run = imported(real_runs.mixture)
    first = run.diagnose()[0]
    assert first.cause == "label_switching"
    assert first.parameters[:3] == ("mu[0]", "mu[1]", "mu[2]")
    assert set(variables(first.parameters)) == {"mu", "sd", "w"}
    assert opening(run) == ["mu", "mu"]
    assert_healthy(imported(real_runs.mixture, ordered=True))


def test_one_stuck_chain():
    """Chain 4 is chain 3 again, started as the advice says."""
    every = imported(real_runs.regression, log_sigmas=[0, 0, 0, -6, 0])
    run = every.select([0, 1, 2, 3])
    first = run.diagnose()[0]
    assert (first.code, first.chains, first.parameters[0]) == ("stuck", (3,), "sigma")
    assert (first.cause, by_code(run)["divergences"].chains) == ("one_chain", (3,))
    assert opening(run)[0] == "sigma"
    assert_healthy(every.select([0, 1, 2, 4]))


@pytest.mark.parametrize("model", ["local_level_model", "volatility_model"])
def test_the_steps_of_a_time_series_form_a_funnel(model):
    model = getattr(real_runs, model)
    run = imported(real_runs.time_series, model)
    assert causes_in(run) == {"funnel"}
    assert opening(run) == ["sigma_level", "level"]
    cured = imported(real_runs.time_series, model, centred=False, target_accept=CAREFUL)
    row = run.compare(cured).loc["sigma_level"]
    assert row.ess_bulk_other > 3 * row.ess_bulk
    assert not causes_in(cured)


def test_an_item_response_model_whose_chains_differ_in_sign():
    run = imported(real_runs.item_response)
    assert causes_in(run) == {"sign_flip"}
    name = run.diagnose()[0].parameters[0]
    signs = np.sign(run[name].mean(axis=1))
    assert (np.sign(run[name]) == signs[:, None]).mean() > 0.999, "The bound would cut no mass."
    assert_healthy(mw.Run.from_draws(run.draws * signs[:, None, None]))


def test_a_gaussian_process_is_not_blamed_on_its_result():
    run = imported(real_runs.counts)
    assert run.diagnose()
    for finding in run.diagnose():
        assert finding.cause in (None, "pinned")
        assert not finding.cause or variables(finding.parameters[:2]) == ["alpha", "f_tilde"]


@pytest.mark.parametrize("seed", [1, 2])
def test_a_short_run_of_emcee_gets_no_cause(seed):
    emcee = pytest.importorskip("emcee")
    sampler = emcee.EnsembleSampler(100, 40, lambda x: -(x**2).sum(axis=1) / 2, vectorize=True)
    start = np.random.default_rng(seed).normal(size=(100, 40))
    sampler.run_mcmc(emcee.State(start, random_state=np.random.RandomState(seed).get_state()), 2000)
    run = mw.Run.from_emcee(sampler).discard(500)
    assert "not_converged" in by_code(run)
    assert not causes_in(run)
