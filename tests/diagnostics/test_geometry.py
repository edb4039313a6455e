"""Shapes that are found in the draws, and their look-alikes, which must not be."""

import itertools

import numpy as np
import pytest

from mcmc_widgets.diagnostics.focus import picture, worst_first
from mcmc_widgets.diagnostics.geometry import causes
from mcmc_widgets.diagnostics.remarks import remarks
from mcmc_widgets.run import analysis_of
from tests.diagnostics.shapes import Noise, by_code, divergent, run_of, said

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
    assert finding.code == "divergences"
    assert "gathered where tau is low" in finding.message
    assert "theta (12 entries) narrows as tau falls: non-centre theta." in finding.message
    assert finding.parameters[0] == "tau"
    assert set(finding.parameters[1:]) == {f"theta[{i}]" for i in range(12)}
    columns, log = picture(analysis_of(run), finding)
    assert (analysis_of(run).named(columns), log) == (finding.parameters[:2], (True, False))


@pytest.mark.parametrize(
    ("form", "way"), [(np.log, "falls"), (np.square, "falls"), (lambda tau: tau**-2, "rises")]
)
def test_a_funnel_with_no_divergences_in_any_form_of_its_scale(noise, form, way):
    mu, tau, _, theta = hierarchy(noise)
    finding = by_code(run_of(mu=mu, theta=theta, s=form(tau)))["low_ess"]
    assert f"narrows as s {way}: non-centre theta" in finding.message
    assert finding.parameters[0] == "s"


def test_a_funnel_in_one_column(noise):
    v = 3 * noise(rho=SLOW)
    assert "x narrows as v falls: non-centre x" in said(run_of(x=np.exp(v / 2) * noise(), v=v))


def test_funnels_with_a_scale_for_each_entry(noise):
    lam = np.exp(1.2 * noise(6, rho=SLOW))
    words = said(run_of(lam=lam, beta=lam * noise(6)))
    assert "beta (6 entries) narrows as lam falls: non-centre beta" in words


def test_two_funnels_are_both_told(noise):
    (_, s, _, a), (_, t, _, b) = hierarchy(noise, rho=0), hierarchy(noise)
    found = by_code(run_of(divergent(s < 0.25), s=s, a=a, t=t, b=b))
    assert "non-centre a" in found["divergences"].message
    assert "non-centre b" in found["low_ess"].message


def test_a_funnel_that_is_sampled_well_is_no_finding(noise):
    mu, tau, _, theta = hierarchy(noise, rho=0)
    assert run_of(mu=mu, tau=tau, theta=theta).diagnose() == []


def test_what_is_already_non_centred_is_not_told_to_be(noise):
    mu, tau, z, theta = hierarchy(noise)
    fitted = theta[..., np.arange(40) % 12]
    run = run_of(divergent(tau < 0.3), mu=mu, tau=tau, z=z, theta=theta, fitted=fitted)
    assert {"divergences", "low_ess"} <= set(by_code(run))
    assert "centre" not in said(run)


@pytest.mark.parametrize("side", [1, -1])
def test_a_banana_is_no_funnel(noise, side):
    x = noise(rho=SLOW)
    run = run_of(x=x, y=side * (x**2 + 0.1 * noise()))
    assert run.diagnose()
    assert "centre" not in said(run)


def test_a_funnel_is_not_blamed_for_divergences_in_its_mouth_or_for_another_column(noise):
    mu, tau, _, theta = hierarchy(noise, rho=0)
    run = run_of(divergent(tau > 4), mu=mu, tau=tau, theta=theta, slow=noise(rho=SLOW))
    assert "gathered where tau is high" in said(run)
    assert "centre" not in said(run)


@pytest.mark.parametrize("error", [0.01, 0.05])
def test_an_effect_that_its_data_pin_is_to_be_centred(noise, error):
    mu, tau = 3 + 0.5 * noise(rho=SLOW), 2 * np.exp(0.3 * noise(rho=SLOW))
    theta = noise.rng.normal(3, 2, 10) + error * noise(10)
    run = run_of(mu=mu, tau=tau, z=(theta - mu[..., None]) / tau[..., None], theta=theta)
    finding = run.diagnose()[0]
    assert ": centre z." in finding.message
    assert "non-centre" not in said(run)
    assert [name[:2] for name in finding.parameters[:2]] == ["ta", "z["]


def permuted(values, orders):
    return np.stack([chain[:, order] for chain, order in zip(values, orders, strict=True)])


ORDERS = [[0, 1, 2], [1, 2, 0], [0, 1, 2], [2, 1, 0]]


def test_labels_that_switch_in_several_vectors_at_once(noise):
    mu = permuted([-5, 0, 6] + 0.1 * noise(3), ORDERS)
    sd = permuted([1, 2, 3] + 0.1 * noise(3), ORDERS)
    finding = run_of(other=noise(), sd=sd, mu=mu).diagnose()[0]
    assert "mu (3 entries) and sd (3 entries) swap labels" in finding.message
    assert "Constrain mu to be in order" in finding.message
    assert [name[:2] for name in finding.parameters] == ["mu"] * 3 + ["sd"] * 3


def test_labels_that_switch_between_the_rows_of_a_matrix_or_between_vectors(noise):
    centres = permuted(noise.rng.normal(0, 5, (3, 6)) + 0.05 * noise(3, 6), ORDERS)
    assert "label switching" in said(run_of(centres=centres))
    assert "label switching" in said(
        run_of(**dict(zip("abc", np.moveaxis(centres, 2, 0), strict=True)))
    )


def test_labels_that_switch_within_each_chain(noise):
    mu = [-3, 3] + 0.2 * noise(2)
    for chain, step in enumerate([300, 520, 610, 790]):
        mu[chain, step:] = mu[chain, step:, ::-1].copy()
    assert "label switching" in said(run_of(mu=mu))


def test_chains_that_only_wander_or_are_shifted_switch_no_labels(noise):
    assert "label" not in said(run_of(x=noise(6, rho=0.999)))
    ladder = 4.0 * np.arange(40) + noise(40)
    ladder[2] += 4
    finding = run_of(x=ladder).diagnose()[0]
    assert "label" not in finding.message
    assert "Chain 2 disagrees with the others about x (40 entries)" in finding.message
    assert finding.chains == (2,)


@pytest.mark.parametrize(("gap", "advice"), [(-40, "start it where"), (40, "start them where")])
def test_a_lone_chain_may_be_the_right_one(noise, gap, advice):
    odd = (np.arange(4) == 1)[:, None]
    run = run_of({"log_density": noise() + gap * odd}, a=noise(), b=noise() + 9 * odd)
    finding = run.diagnose()[0]
    assert (finding.parameters, finding.chains) == (("b",), (1,))
    assert advice in finding.message


def test_the_chain_that_has_most_of_the_divergences():
    noise, where = Noise(), np.zeros((4, 1000), bool)
    where[0, :116] = where[1, :100] = True
    assert run_of(divergent(where), a=noise()).diagnose()[0].chains == ()
    where[1], where[3] = False, True
    finding = run_of(divergent(where), a=noise()).diagnose()[0]
    assert "chain 3 has 1,000 of the 1,116 divergences" in finding.message
    assert finding.chains == (3,)


def test_a_long_stay_at_one_point_of_the_neck_does_not_hide_the_scale(noise):
    mu, tau, z, theta = hierarchy(noise)
    stay = slice(mu.shape[1] * 3 // 5)
    mu[2, stay], tau[2, stay], theta[2, stay] = 4, 0.1, 4 + 0.1 * z[2, 0]
    messages = [finding.message for finding in run_of(mu=mu, theta=theta, tau=tau).diagnose()]
    assert any("theta (12 entries) narrows as tau falls" in message for message in messages)


def test_a_chain_that_is_stuck_in_a_neck_is_told_of_the_funnel(noise):
    mu, tau, _, theta = hierarchy(noise, rho=0)
    mu[2], tau[2], theta[2] = 4, 0.01, 4
    finding = run_of(mu=mu, theta=theta, tau=tau).diagnose()[0]
    assert (finding.code, finding.chains, finding.parameters[0]) == ("stuck", (2,), "tau")
    assert "non-centre theta" in finding.message


def test_a_chain_that_lingers_makes_no_funnel_and_no_second_mode(noise):
    """Where it all but stands still, every column is narrow, and one of them is low."""
    s, a, b, caught = noise(), noise(), noise(), np.zeros((4, 1000), bool)
    caught[1, 200:800] = True
    for values, place in ((s, -2), (a, 0.1), (b, -0.1)):
        values[caught] = place + 0.01 * noise()[caught]
    run = run_of(divergent(caught), s=s, a=a, b=b)
    assert "centre" not in said(run)
    assert "deal with the divergences first" in by_code(run)["not_converged"].message


def test_a_lone_funnel_is_still_seen_when_a_chain_lingers_in_its_neck(noise):
    v, caught = 3 * noise(), np.zeros((4, 1000), bool)
    caught[1, 200:800] = True
    v[caught] = -6 + 0.01 * noise()[caught]
    run = run_of(divergent(caught), x=np.exp(v / 2) * noise(), v=v)
    assert "x narrows as v falls" in run.diagnose()[0].message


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
    for run, variables in [
        (run_of(a=shift, slope=noise(), group=group), "a and group (4 entries)"),
        (run_of(a=shift + other, group=group, kind=kind), "a, group (4 entries) and kind (3 e"),
        (run_of(beta=np.dstack([shift, group, noise()])), "beta (5 of 6 entries)"),
    ]:
        assert run.diagnose() == []
        (remark,) = remarks(analysis_of(run))
        assert remark.code == "prior_only"
        assert f"only the prior separates {variables}" in remark.message


def test_shares_and_an_uncentred_predictor_get_no_remark(noise):
    slope, shares = noise(), noise.rng.dirichlet([50, 50, 0.1], (4, 1000))
    run = run_of(w=shares, slope=slope, intercept=0.1 * noise() - 50 * slope)
    assert remarks(analysis_of(run)) == []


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
    assert picture(analysis_of(run)) == ((1, 2), (False, True))
    for length, dim in itertools.product([1, 9, 300], [1, 3]):
        run = run_of(x=noise(dim, rho=SLOW)[:, :length])
        for finding in [None, *run.diagnose()]:
            assert len(set(picture(analysis_of(run), finding).columns)) == min(dim, 2)
        assert sorted(worst_first(analysis_of(run))) == list(range(dim))
        assert remarks(analysis_of(run)) == []


def test_a_frame_does_not_work_out_the_geometry_again(monkeypatch):
    mu, tau, _, theta = hierarchy(Noise())
    run = run_of(divergent(tau < 0.3), mu=mu, tau=tau, theta=theta)
    run.diagnose()
    monkeypatch.delattr(causes, "funnel_of")
    frame = run.kind.analysis(run.trace, 0)
    assert "non-centre" not in run.kind.incidents(frame)[0].message
    assert run.kind.incidents(frame, analysis_of(run))[0] == run.diagnose()[0]
