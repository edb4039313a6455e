"""The warm-up that removes funnels: its map, its probing, and the tails of its draws."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from mcmc_widgets.model.coerce import as_model
from mcmc_widgets.model.maps.hierarchy import HierarchicalDensity, Hierarchy, Layer
from mcmc_widgets.survey.survey import survey_of
from tests.agreement import findings, mcse, sampled
from tests.hierarchies import grouped, neals_funnel, series

EFFECTS = np.array([28.0, 8, -3, 7, -1, 1, 18, 12])
ERRORS = np.array([15.0, 10, 16, 11, 9, 11, 10, 18])


def random_hierarchy(rng):
    """Two globals, three locals that each have two neighbours, and then those two."""

    def layer(columns, neighbours):
        neighbours = np.array(neighbours, int).reshape(-1, len(columns))
        exponents = rng.normal(0, 0.5, (4, 3)) * [0, 1, 1]
        precisions, means = (
            rng.uniform(0.5, 2, (2, len(columns))),
            rng.normal(size=(6, len(columns))),
        )
        weights = rng.normal(size=neighbours.shape)
        return Layer(np.array(columns), exponents, precisions, means, neighbours, weights)

    layers = layer([1, 3, 6], [[2, 2, 4], [4, 4, 2]]), layer([2, 4], [])
    return Hierarchy(np.array([0, 5]), rng.normal(size=2), rng.uniform(0.5, 2, 2), layers)


def slopes(function, x):
    return np.array([function(x + step) - function(x - step) for step in 1e-6 * np.eye(7)]) / 2e-6


@given(st.integers(0, 1000))
def test_the_map_is_invertible_with_the_right_jacobian_and_gradient(seed):
    rng = np.random.default_rng(seed)
    hierarchy, w = random_hierarchy(rng), rng.normal(0, 0.5, (3, 7))
    u, log_jacobian, _ = hierarchy.forward(w)
    np.testing.assert_allclose(hierarchy.inverse(u), w, atol=1e-9)
    assert np.array_equal(hierarchy.forward(w[1])[0], u[1]), "a replay must be exact"
    jacobian = slopes(lambda each: hierarchy.forward(each)[0], w[0])
    assert np.linalg.slogdet(jacobian)[1] == pytest.approx(log_jacobian[0], abs=1e-5)
    density = HierarchicalDensity(as_model(targets.gaussian(7)), hierarchy)
    gradient = density.value_and_grad(w[0])[1]
    np.testing.assert_allclose(gradient, slopes(density, w[0]), rtol=1e-4, atol=1e-4)
    np.testing.assert_allclose(hierarchy.gradient_in_u(*hierarchy.carried(u, -u)), -u, atol=1e-8)


def structures(target, *, named):
    flat = mw.Target(target, target.start, grad=target.grad)
    return survey_of(as_model(target if named else flat)).structures


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("groups", [12, 400])
def test_probing_finds_the_globals_and_each_groups_pair(groups, named):
    target = grouped("normal", groups, 30, 0.3, 0, centred=True, slopes=0.2)
    (found,) = structures(target, named=named)
    assert found.globals.tolist() == [0, 1, 2, 3, 4]
    # A group's slope matters to its intercept only if the covariate is not all zero there.
    steeper = target.start + (np.arange(target.dim) >= 5 + groups)
    linked = 5 + np.flatnonzero((target.grad(steeper) != target.grad(target.start))[5:-groups])
    assert found.pairs[: len(linked)].tolist() == [[k, k + groups] for k in linked]
    assert len(found.pairs) == 2 * len(linked) > groups


def test_probing_finds_a_chain_and_nothing_in_a_dense_model():
    (found,) = structures(series("normal", 30, 0.2, 0, centred=True), named=True)
    assert (found.globals.tolist(), len(found.pairs)) == ([0, 1, 2], 2 * 29)
    for dim in (3, 20, 100):
        assert not structures(targets.gaussian(dim, 0.5), named=False)


def schools_quantiles(shares):
    """Integrate out the effects and their mean exactly, and tau on a grid."""
    log_tau = np.linspace(-12, 5, 4000)
    variances = ERRORS**2 + np.exp(2 * log_tau)[:, None]
    precision, total = 1 / 25 + (1 / variances).sum(axis=1), (EFFECTS / variances).sum(axis=1)
    logs = (
        total**2 / precision
        - np.log(precision)
        - (EFFECTS**2 / variances + np.log(variances)).sum(1)
    )
    masses = np.exp(logs / 2 + log_tau) * stats.halfcauchy.pdf(np.exp(log_tau), scale=5)
    return np.exp(np.interp(shares, np.cumsum(masses) / masses.sum(), log_tau))


SHARES = np.array([0.01, 0.1])
CASES = {
    "funnel": (lambda: neals_funnel(10), "x[0]", stats.norm(0, 3).ppf(SHARES)),
    "schools": (targets.eight_schools, "tau", schools_quantiles(SHARES)),
}


def tail_errors(run, name, quantiles):
    """Return how far the share of draws under each exact quantile is off, in Monte Carlo errors."""
    below = 1.0 * (run[name][..., None] < quantiles)
    least = np.sqrt(SHARES * (1 - SHARES) / run[name].size)
    return np.abs(below.mean(axis=(0, 1)) - SHARES) / np.fmax(mcse(below), least)


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
def test_a_funnel_is_right_by_default_tails_included(case):
    make, name, quantiles = CASES[case]
    run = sampled(make())
    assert not findings(run)
    assert (tail_errors(run, name, quantiles) < 4).all()
    unmapped = sampled(make(), reparameterize=False)
    assert (tail_errors(unmapped, name, quantiles) > 4).any()


@pytest.mark.slow
@pytest.mark.parametrize("sampler", [samplers.nuts, samplers.hmc])
def test_centred_counts_agree_with_the_non_centred_form(sampler):
    centred, other = (grouped("binomial", 20, 2, 0.4, 1, centred=each) for each in (True, False))
    reference = sampled(other, reparameterize=False)["log_tau_a"]
    quantiles = np.quantile(reference, SHARES)
    # Both sets of draws have Monte Carlo error, so the difference has 1.4 times as much.
    assert (tail_errors(sampled(centred, sampler), "log_tau_a", quantiles) < 4 * 1.4).all()


def test_a_mapped_run_extends_exactly_and_works_with_no_gradient():
    funnel = neals_funnel(3)
    target = mw.Target(funnel, funnel.start)
    short, long = (sampled(target, draws=draws, chains=1) for draws in (20, 300))
    assert "reparameterized" in [remark.code for remark in long.remarks]
    assert np.array_equal(short.extend(280).draws, long.draws)
    assert long["x[0]"].min() < -4


@pytest.mark.parametrize("make", [targets.banana, targets.line, targets.gaussian])
def test_a_model_with_no_funnel_has_the_draws_of_the_affine_map(make):
    on, off = (sampled(make(), draws=20, chains=1, reparameterize=each) for each in (True, False))
    assert np.array_equal(on.draws, off.draws)


@pytest.mark.slow
@pytest.mark.parametrize("y", [[1, 0, -1], [5.5, 4, 7, 6, 5]])
def test_the_tip_of_the_neck_is_not_taken_for_missed_mass(y):
    def log_density(mu, tau, theta):
        prior = -(mu**2) / 50 - tau**2 / 2 - len(y) * np.log(tau)
        return prior - ((theta - mu) ** 2).sum() / 2 / tau**2 - ((theta - y) ** 2).sum() / 2

    start = {"mu": 0, "tau": 1, "theta": np.zeros(len(y))}
    run = sampled(mw.Target(log_density, start, bounds={"tau": (0, None)}), draws=300)
    assert "multimodal" not in findings(run)
