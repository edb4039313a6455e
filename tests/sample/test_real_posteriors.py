"""Real models at the defaults: a plain function, no gradient, and a careless start."""

import math

import numpy as np
import pytest
from scipy import stats

import mcmc_widgets as mw
from tests import posteriors
from tests.agreement import findings, miss, moments_miss, sampled

pytestmark = pytest.mark.slow


QUICK = [name for name in posteriors.MODELS if name != "lotka_volterra"]


def matching_run(name, *args, **options):
    if not posteriors.FOLDER.is_dir():
        pytest.skip("The posteriordb reference data are not beside this checkout.")
    target, reference = posteriors.load(name)
    run = sampled(target, *args, **options)
    draws = posteriors.reported(name, run)
    mean, sd = (np.array([each[key] for each in reference]) for key in ("mean", "sd"))
    assert miss(draws, mean, known_to=sd / math.sqrt(10_000)) < 4
    return run, draws, mean, sd


def test_an_ode_needs_no_gradient_with_crank_nicolson():
    _, draws, mean, sd = matching_run("lotka_volterra", mw.samplers.crank_nicolson)
    assert moments_miss(draws, mean, sd) < 4


@pytest.mark.parametrize(
    ("name", "seed"), [*((name, 1) for name in QUICK), ("gp_regr", 2), ("gp_regr", 3)]
)
def test_posteriordb(name, seed):
    run, draws, _, sd = matching_run(name, seed=seed)
    assert draws.std(axis=(0, 1)) == pytest.approx(sd, rel=0.1)
    # Non-centred eight schools has the odd divergence at this acceptance rate, as it does in Stan.
    assert set(findings(run)) - {"divergences"} == ({"wall"} if name == "garch11" else set())
    assert run.divergences <= (10 if name == "eight_schools" else 0)


def check_linear_model(design, y):
    """With flat priors, the coefficients are Student t and the variance is inverse Gamma."""
    rows, width = design.shape

    def log_density(theta):
        residual = y - design @ theta[:-1]
        return -rows * math.log(theta[-1]) - residual @ residual / (2 * theta[-1] ** 2)

    bounds = {f"x[{width}]": (0, None)}
    run = sampled(mw.Target(log_density, [0] * width + [1], bounds=bounds))
    best, (squares,), *_ = np.linalg.lstsq(design, y)
    variance = squares / (rows - width - 3)
    sd = math.sqrt(variance) * np.linalg.norm(np.linalg.pinv(design), axis=1)
    assert moments_miss(run.draws[..., :-1], best, sd) < 4
    assert miss(run.draws[..., -1] ** 2, variance) < 4
    assert findings(run) == {}
    return run


def test_regression_on_a_thin_ridge():
    year = np.arange(3952.0, 4014)
    y = 0.02 * year - 70 + np.random.default_rng(0).standard_normal(year.size)
    run = check_linear_model(np.column_stack([np.ones(year.size), year]), y)
    assert np.corrcoef(run.draws.reshape(-1, 3).T)[0, 1] < -0.99998


def test_autoregression():
    rng, y = np.random.default_rng(0), np.zeros(203)
    for t in range(3, y.size):
        y[t] = y[t - 3 : t] @ [-0.3, 0.45, 0.8] + 0.15 * rng.standard_normal()
    check_linear_model(np.column_stack([np.ones(200), y[2:-1], y[1:-2], y[:-3]]), y[3:])


def test_mixture_with_ordered_means():
    """The components are so far apart that each is known as if its points were labelled."""
    rng = np.random.default_rng(0)
    low, high = rng.normal(-7, 1, 90), rng.normal(7, 1, 60)
    data = np.concatenate([low, high])

    def log_density(theta):
        a, b, share = theta
        if a >= b:
            return -np.inf
        first, second = math.log(share) - (data - a) ** 2 / 2, -((data - b) ** 2) / 2
        return np.logaddexp(first, math.log1p(-share) + second).sum() - (a * a + b * b) / 200

    run = sampled(mw.Target(log_density, [0, 0.1, 0.5], bounds={"x[2]": (0, 1)}))
    share = stats.beta(91, 61)
    mean = [low.sum() / 90.01, high.sum() / 60.01, share.mean()]
    assert moments_miss(run.draws, mean, [90.01**-0.5, 60.01**-0.5, share.std()]) < 4
    assert findings(run) == {}
