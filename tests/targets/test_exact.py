"""Each built-in target agrees with its definition, its gradient and its exact answers."""

import numpy as np
import pytest
from scipy import stats

import mcmc_widgets as mw
from mcmc_widgets import targets
from mcmc_widgets.model.target import model_of
from tests.agreement import miss

SOURCES = [
    "banana()", "donut()", "funnel()", "gaussian()", "gaussian(dim=3, correlation=0.7)",
    "multimodal()", "squiggle()", "gaussian_mixture()", "normal_mean()", "eight_schools()",
    "eight_schools(centered=False)", "line()", "bioassay()", "funnel(centering=0.4)",
]  # fmt: skip
NORMAL = stats.multivariate_normal.logpdf
DEFINITIONS = {
    "banana": lambda x, y: NORMAL([x / 2, 2 * y + 0.4 * (x**2 + 4)], [0, 4], [[1, 0.5], [0.5, 1]]),
    "donut": lambda x, y: -((np.hypot(x, y) - 2.6) ** 2) / 0.033,
    "squiggle": lambda x, y: NORMAL([x, y + np.sin(5 * x)], cov=[[2, 0.25], [0.25, 0.5]]),
    "funnel": lambda v, x: stats.norm.logpdf([v, x], 0, [3, np.exp(v / 2)]).sum(),
    "multimodal": lambda *x: np.logaddexp.reduce(
        [NORMAL(x, [1.5, 1.5], 0.8), NORMAL(x, [-1.5, -1.5], 0.8), NORMAL(x, [-2, 2], 0.5)]
    ),
}
MOMENTS = {
    "banana": ([0, 0.4], [4, 1.53]),
    "donut": ([0, 0], [3.40475] * 2),
    "multimodal": ([-2 / 3, 2 / 3], [3.08889] * 2),
    "squiggle": ([0, 0], [2, 1]),
    "eight_schools": ([4.3968, 3.5977], [3.3177**2, 3.22**2]),
    "line": ([3.00009, 0.50009], [1.27534**2, 0.13369**2]),
    "bioassay": ([1.3147, 11.636], [1.1021**2, 5.773**2]),
}


@pytest.fixture(scope="module", params=SOURCES)
def target(request):
    built = eval(f"targets.{request.param}")
    assert repr(built) == f"targets.{request.param}"
    return built


def draws_of(target, count):
    return target.exact.draw(np.random.default_rng(0), count)


@pytest.mark.parametrize("name", DEFINITIONS)
def test_density_is_as_defined_up_to_a_constant(name):
    target = getattr(targets, name)()
    assert np.ptp([target(x) - DEFINITIONS[name](*x) for x in draws_of(target, 20)]) < 1e-9


@pytest.mark.parametrize("name", MOMENTS)
def test_moments_are_the_published_ones(name):
    exact, (mean, variance) = getattr(targets, name)().exact, MOMENTS[name]
    assert [*exact.mean[:2], *exact.sd[:2] ** 2] == pytest.approx(mean + variance, 1e-4, 1e-9)


def test_gradient(target):
    for x in draws_of(target, 5):
        slopes = [(target(x + d) - target(x - d)) / 2e-6 for d in 1e-6 * np.eye(target.dim)]
        assert target.grad(x) == pytest.approx(slopes, rel=1e-5, abs=1e-6)


def test_exact_draws_are_from_the_density(target):
    """Stein's identity, `E[grad f + f grad log p] = 0`, for `f = sin x`."""
    draws = draws_of(target, 4000)
    terms = np.cos(draws) + np.sin(draws) * [target.grad(x) for x in draws]
    assert miss(terms[None], 0) < 4
    assert miss(draws[None], target.exact.mean) < 4


def test_marginals_are_those_of_the_draws(target):
    draws = draws_of(target, 20_000)
    for axis in range(min(target.dim, 3)):
        low, high = np.quantile(draws[:, axis], [0.6, 0.9])
        values = np.linspace(low, high, 200)
        mass = np.trapezoid(target.exact.marginal(axis, values), values)
        assert mass == pytest.approx(0.3, abs=4 * (0.21 / 20_000) ** 0.5)


@pytest.mark.parametrize("theta", [(0.3, -1.2), (40, 300), (-1e3, 0)])
def test_the_mixtures_shortcut_equals_its_sum_over_rows(theta):
    data = targets.simulate_mixture(n=50, seed=0)
    target, x = targets.gaussian_mixture(data), np.array(theta, float)
    parts = [stats.norm.logpdf(data, mean, 2**0.5) for mean in (x[0], x.sum())]
    prior = stats.norm.logpdf(x, 0, [10**0.5, 1]).sum()
    assert target(x) == pytest.approx(prior + np.sum(np.logaddexp(*parts) + np.log(0.5)), rel=1e-12)
    assert model_of(target).data_model.log_density(x) == pytest.approx(target(x), rel=1e-12)
    assert model_of(target).data_model.grad(x) == pytest.approx(target.grad(x), rel=1e-12)


@pytest.mark.parametrize("data", [[], [1, np.nan], np.ones((3, 2))])
def test_senseless_data(data):
    with pytest.raises(mw.TargetError, match=r"^data "):
        targets.normal_mean(data)
