"""Shapes that are found in the draws, and their look-alikes, which must not be."""

import itertools
from collections import Counter

import numpy as np
import pytest
from scipy import signal

from mcmc_widgets.diagnostics.diagnose import incidents
from mcmc_widgets.diagnostics.finding import Finding
from mcmc_widgets.diagnostics.focus import focus_on, worst_first
from mcmc_widgets.diagnostics.geometry import causes
from mcmc_widgets.run import analysis_of
from tests.diagnostics.shapes import (
    Noise,
    blamed,
    by_code,
    causes_in,
    divergent,
    remarks_on,
    run_of,
    variables,
)

SLOW = 0.97


@pytest.fixture(params=range(3))
def noise(request):
    return Noise(request.param)


def hierarchy(noise, rho=SLOW):
    mu, tau, z = 4 + 3 * noise(), np.exp(0.7 * noise(rho=rho)), noise(12)
    return mu, tau, z, mu[..., None] + tau[..., None] * z


def test_a_funnel_with_divergences(noise):
    mu, tau, _, theta = hierarchy(noise, rho=0)
    run = run_of(divergent(tau < 0.25), other=noise(30), mu=mu, theta=theta, tau=tau)
    (finding,) = run.diagnose()
    assert (finding.code, finding.cause) == ("divergences", "funnel")
    assert finding.parameters[0] == "tau"
    assert set(finding.parameters[1:]) == {f"theta[{i}]" for i in range(12)}
    assert focus_on(analysis_of(run), finding)[:2] == (finding.parameters[:2], ("tau",))


@pytest.mark.parametrize("form", [np.log, np.square, lambda tau: tau**-2])
def test_a_funnel_with_no_divergences_in_any_form_of_its_scale(noise, form):
    mu, tau, _, theta = hierarchy(noise)
    assert blamed(run_of(mu=mu, theta=theta, s=form(tau)), "funnel") == ["s", "theta"]


@pytest.mark.parametrize("groups", [3, 5])
def test_a_funnel_with_few_groups(noise, groups):
    mu, tau, _, theta = hierarchy(noise)
    assert blamed(run_of(mu=mu, tau=tau, theta=theta[..., :groups]), "funnel") == ["tau", "theta"]


def test_a_funnel_in_one_column(noise):
    v = 3 * noise(rho=SLOW)
    assert blamed(run_of(x=np.exp(v / 2) * noise(), v=v), "funnel") == ["v", "x"]


def test_a_funnel_whose_scale_is_an_entry_of_the_same_vector(noise):
    mu, tau, _, theta = hierarchy(noise)
    finding = by_code(run_of(x=np.dstack([mu, np.log(tau), theta])))["low_ess"]
    assert (finding.cause, finding.parameters[0]) == ("funnel", "x[1]")


def test_funnels_with_a_scale_for_each_entry(noise):
    lam = np.exp(1.2 * noise(6, rho=SLOW))
    finding = by_code(run_of(lam=lam, beta=lam * noise(6)))["low_ess"]
    assert finding.cause == "funnel"
    assert finding.parameters[1] == finding.parameters[0].replace("lam", "beta")
    assert {f"beta[{i}]" for i in range(6)} <= set(finding.parameters)


def test_two_funnels_are_both_told(noise):
    (_, s, _, a), (_, t, _, b) = hierarchy(noise, rho=0), hierarchy(noise)
    found = by_code(run_of(divergent(s < 0.25), s=s, a=a, t=t, b=b))
    assert (found["divergences"].cause, found["divergences"].parameters[0]) == ("funnel", "s")
    assert (found["low_ess"].cause, found["low_ess"].parameters[0]) == ("funnel", "t")


def test_a_cause_is_explained_once(noise):
    mu, tau, _, theta = hierarchy(noise, rho=0.99)
    statistics = divergent(tau < np.quantile(tau, 0.05)) | {"energy": np.log(tau)}
    found = run_of(statistics, mu=mu, tau=tau, theta=theta).diagnose()
    assert [each.cause for each in found] == ["funnel"] * 4
    assert [found[0].explanation in each.message for each in found] == [True, False, False, False]


@pytest.mark.parametrize("persistence", [1, 0.9])
def test_a_funnel_in_the_steps_of_a_time_series(noise, persistence):
    """The data fix the series' long swings, so its entries do not close in on one another."""
    sigma, z = 0.2 * np.exp(0.25 * noise(rho=SLOW)), noise(200)
    swings = 10 * np.sin(np.arange(200) / 60)
    level = swings + signal.lfilter([1], [1, -persistence], sigma[..., None] * z)
    assert blamed(run_of(other=noise(), sigma=sigma, level=level), "funnel") == ["sigma", "level"]
    assert not causes_in(run_of(sigma=sigma, z=z, level=level))


def test_a_funnel_that_is_sampled_well_is_no_finding(noise):
    mu, tau, _, theta = hierarchy(noise, rho=0)
    assert run_of(mu=mu, tau=tau, theta=theta).diagnose() == []


def test_what_is_already_non_centred_is_not_told_to_be(noise):
    mu, tau, z, theta = hierarchy(noise)
    fitted = theta[..., np.arange(40) % 12]
    run = run_of(divergent(tau < 0.3), mu=mu, tau=tau, z=z, theta=theta, fitted=fitted)
    assert {"divergences", "low_ess"} <= set(by_code(run))
    assert not causes_in(run)


@pytest.mark.parametrize("side", [1, -1])
def test_a_banana_is_no_funnel(noise, side):
    x = noise(rho=SLOW)
    run = run_of(x=x, y=side * (x**2 + 0.1 * noise()))
    assert run.diagnose()
    assert not causes_in(run)


def test_a_funnel_is_not_blamed_for_divergences_in_its_mouth_or_for_another_column(noise):
    mu, tau, _, theta = hierarchy(noise, rho=0)
    run = run_of(divergent(tau > 4), mu=mu, tau=tau, theta=theta, slow=noise(rho=SLOW))
    assert by_code(run)["divergences"].parameters[0] == "tau"
    assert not causes_in(run)


@pytest.mark.parametrize("error", [0.01, 0.05])
def test_an_effect_that_its_data_pin_is_to_be_centred(noise, error):
    mu, tau = 3 + 0.5 * noise(rho=SLOW), 2 * np.exp(0.3 * noise(rho=SLOW))
    theta = noise.rng.normal(3, 2, 10) + error * noise(10)
    run = run_of(mu=mu, tau=tau, z=(theta - mu[..., None]) / tau[..., None], theta=theta)
    assert causes_in(run) == {"pinned"}
    assert blamed(run, "pinned") == ["tau", "z"]


@pytest.mark.parametrize("size", [0.05, 0.3])
def test_a_positive_result_is_not_taken_for_a_scale(noise, size):
    """As in a Gaussian process for counts, where `f` is computed from `alpha` and `f_tilde`."""
    alpha = np.exp(0.5 * noise(rho=SLOW))
    product = noise.rng.normal(0, 1, 20) + 0.02 * noise(20)
    f = np.exp(1 + size * product @ noise.rng.normal(0, 1, (20, 20)))
    run = run_of(alpha=alpha, f_tilde=product / alpha[..., None], f=f)
    assert blamed(run, "pinned") == ["alpha", "f_tilde"]
    assert "f" not in variables(run.diagnose()[0].parameters)


def test_a_lone_chain_may_be_the_right_one(noise):
    odd = (np.arange(4) == 1)[:, None]
    low, high = (
        run_of({"log_density": noise() + gap * odd}, a=noise(), b=noise() + 9 * odd).diagnose()[0]
        for gap in (-40, 40)
    )
    for finding in (low, high):
        assert (finding.cause, finding.parameters, finding.chains) == ("one_chain", ("b",), (1,))
    assert low.explanation != high.explanation


def test_one_chain_is_not_blamed_if_the_others_disagree_too(noise):
    b, c = noise(), noise()
    b[1] += 9
    c[2] += 2
    assert not causes_in(run_of(b=b, c=c))


def test_the_chain_that_has_most_of_the_divergences():
    noise, where = Noise(), np.zeros((4, 1000), bool)
    where[0, :116] = where[1, :100] = True
    assert run_of(divergent(where), a=noise()).diagnose()[0].chains == ()
    where[1], where[3] = False, True
    finding = run_of(divergent(where), a=noise()).diagnose()[0]
    assert finding.chains == (3,)


def test_a_long_stay_at_one_point_of_the_neck_does_not_hide_the_scale(noise):
    mu, tau, z, theta = hierarchy(noise)
    stay = slice(mu.shape[1] * 3 // 5)
    mu[2, stay], tau[2, stay], theta[2, stay] = 4, 0.1, 4 + 0.1 * z[2, 0]
    assert blamed(run_of(mu=mu, theta=theta, tau=tau), "funnel") == ["tau", "theta"]


def test_a_chain_that_is_stuck_in_a_neck_is_told_of_the_funnel(noise):
    mu, tau, _, theta = hierarchy(noise, rho=0)
    mu[2], tau[2], theta[2] = 4, 0.01, 4
    finding = run_of(mu=mu, theta=theta, tau=tau).diagnose()[0]
    assert (finding.code, finding.chains, finding.parameters[0]) == ("stuck", (2,), "tau")
    assert finding.cause == "funnel"


def test_a_chain_that_lingers_makes_no_funnel_and_no_second_mode(noise):
    """Where it all but stands still, every column is narrow, and one of them is low."""
    s, a, b, caught = noise(), noise(), noise(), np.zeros((4, 1000), bool)
    caught[1, 200:800] = True
    for values, place in ((s, -2), (a, 0.1), (b, -0.1)):
        values[caught] = place + 0.01 * noise()[caught]
    run = run_of(divergent(caught), s=s, a=a, b=b)
    assert causes_in(run) == {"one_chain"}


def test_a_lone_funnel_is_still_seen_when_a_chain_lingers_in_its_neck(noise):
    v, caught = 3 * noise(), np.zeros((4, 1000), bool)
    caught[1, 200:800] = True
    v[caught] = -6 + 0.01 * noise()[caught]
    run = run_of(divergent(caught), x=np.exp(v / 2) * noise(), v=v)
    assert blamed(run, "funnel") == ["v", "x"]


@pytest.mark.parametrize("how_many", [1, 4, 30])
def test_scattered_divergences_blame_none_of_many_columns(how_many):
    noise, where = Noise(), np.zeros((4, 1000), bool)
    where.flat[noise.rng.choice(4000, how_many, replace=False)] = True
    (finding,) = run_of(divergent(where), x=noise(100)).diagnose()
    assert finding.parameters == ()


def test_low_bfmi_names_its_chains_and_what_the_energy_follows(noise):
    energy = noise()
    assert run_of({"energy": energy}, a=energy, b=noise()).diagnose() == []
    energy[1:3] = noise(rho=0.95)[1:3]
    finding = by_code(run_of({"energy": energy}, a=noise(), b=energy + 0.3 * noise()))["low_bfmi"]
    assert (finding.parameters, finding.chains) == (("b",), (1, 2))


def test_an_intercept_with_all_its_dummies_is_a_remark(noise):
    shift, other = 5 * noise(), 5 * noise()
    group, kind = 0.1 * noise(4) - shift[..., None], 0.1 * noise(3) - other[..., None]
    for run, columns in [
        (run_of(a=shift, slope=noise(), group=group), {"a": 1, "group": 4}),
        (run_of(a=shift + other, group=group, kind=kind), {"a": 1, "group": 4, "kind": 3}),
        (run_of(beta=np.dstack([shift, group, noise()])), {"beta": 5}),
    ]:
        assert run.diagnose() == []
        (remark,) = remarks_on(run).values()
        assert (remark.code, Counter(variables(remark.parameters))) == ("prior_only", columns)


def test_shares_and_an_uncentred_predictor_get_no_remark(noise):
    slope, shares = noise(), noise.rng.dirichlet([50, 50, 0.1], (4, 1000))
    run = run_of(w=shares, slope=slope, intercept=0.1 * noise() - 50 * slope)
    assert not remarks_on(run)


def test_worst_first_orders_every_column():
    noise = Noise()
    apart = noise() + np.arange(4)[:, None]
    run = run_of(fixed=np.ones((4, 1000)), good=noise(), slow=noise(rho=0.7), apart=apart)
    assert analysis_of(run).named(worst_first(analysis_of(run))) == (
        "apart",
        "slow",
        "good",
        "fixed",
    )


def test_a_picture_for_any_run():
    noise = Noise()
    a = noise(rho=0.7)
    run = run_of(other=5 + noise(), a=a, b=np.exp(2 * (a + noise())))
    assert focus_on(analysis_of(run), Finding("", ""))[:2] == (("a", "b"), ("b",))
    for length, dim in itertools.product([1, 9, 300], [1, 3]):
        run = run_of(x=noise(dim, rho=SLOW)[:, :length])
        for finding in [Finding("", ""), *run.diagnose()]:
            assert len(set(focus_on(analysis_of(run), finding).axes)) == min(dim, 2)
        assert sorted(worst_first(analysis_of(run))) == list(range(dim))
        assert not remarks_on(run)


def test_a_frame_does_not_work_out_the_geometry_again(monkeypatch):
    mu, tau, _, theta = hierarchy(Noise())
    run = run_of(divergent(tau < 0.3), mu=mu, tau=tau, theta=theta)
    run.diagnose()
    monkeypatch.delattr(causes, "funnels_of_arrays")
    frame = analysis_of(run).kind.analysis(analysis_of(run).trace, 0)
    assert incidents(frame)[0].cause is None
    assert incidents(frame, analysis_of(run))[0] == run.diagnose()[0]
