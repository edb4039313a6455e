"""What users really pass, and what must simply work."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from mcmc_widgets.run import analysis_of
from tests.agreement import findings, moments_miss, one_chain, sampled
from tests.models import nan_outside, normal, wall

SHORT = {"draws": 500, "warmup": 200, "chains": 2}


def brief(target, **options):
    return sampled(target, draws=20, warmup=20, chains=2, **options).draws


@pytest.mark.parametrize(
    "start", [[1, 2], (1, 2), np.array([1, 2]), np.float32([1, 2]), pd.Series([1, 2]), [[1, 2]]]
)
def test_any_kind_of_start(start):
    assert np.array_equal(brief(normal, start=start), brief(normal, start=np.array([1.0, 2.0])))
    assert np.array_equal(np.ravel(start), [1, 2])


def test_a_scalar_start_and_a_result_of_size_one():
    assert moments_miss(sampled(lambda x: -(x**2) / 2, start=2, **SHORT).draws, 0, 1) < 4


def test_data_as_extra_arguments():
    def log_density(theta, x, y, yerr):
        return -np.sum(((y - theta[0] * x) / yerr) ** 2) / 2

    data = (np.arange(5.0), np.arange(5.0) * 2, 0.5)
    closure = brief(lambda theta: log_density(theta, *data), start=0)
    assert np.array_equal(brief(mw.Target(log_density, 0, args=data)), closure)


@pytest.mark.parametrize("sampler", [samplers.nuts, samplers.mala, samplers.random_walk])
def test_a_function_that_edits_its_argument_or_reuses_its_buffer(sampler):
    buffer, start = np.zeros(1), np.zeros(1)

    def log_density(x):
        x -= 3
        return -x @ x / 2

    for grad in (None, lambda x: np.subtract(3, x, out=buffer)):
        run = sampled(mw.Target(log_density, start, grad=grad), sampler, **SHORT)
        assert moments_miss(run.draws, 3, 1) < 4
    assert start == 0


@pytest.mark.parametrize("sampler", [samplers.nuts, samplers.random_walk])
def test_nan_outside_the_support(sampler):
    run = sampled(nan_outside, sampler, start=0.5)
    assert moments_miss(run.draws, 0.625, 0.02604**0.5) < 4
    assert f"{analysis_of(run).total('nans'):,} " in findings(run)["nan"]
    assert "x[0]=" in findings(run)["nan"]
    assert run.divergences == 0


def test_a_wall_with_the_mode_on_it():
    run = sampled(wall, start=1, draws=2000)
    assert moments_miss(run.draws, 1, 1) < 4
    assert "wall" in findings(run)
    assert run.divergences == 0
    assert run.evaluations < 30 * 4 * 3000, "The wall must not drive the step size down."


@pytest.mark.parametrize(
    ("log_density", "start", "mean", "sd"),
    [
        (lambda x: normal(x) - 1600, [0, 0], 0, 1),
        (lambda x: np.float32(normal(x)) - np.float32(1600), [0, 0], 0, 1),
        (lambda x: normal((x - [0, 1e6]) / [1e-4, 1e3]), [0, 0], [0, 1e6], [1e-4, 1e3]),
        (lambda x: normal((x - 2458000.123) / 1e-3), [2458000], 2458000.123, 1e-3),
        (normal, [1000, 1000], 0, 1),
        (normal, [1e9, -1e12], 0, 1),
        (lambda x: -abs(x[0]), [0], 0, 2**0.5),
        (lambda x: 9 * x[0] - math.exp(x[0]), [50], 2.140641, 0.342800),
    ],
    ids=["low", "float32", "scales", "julian", "far", "very far", "kink", "overflow"],
)
def test_awkward_numbers(log_density, start, mean, sd):
    run = sampled(log_density, start=start, **SHORT)
    assert moments_miss(run.draws, mean, sd) < 4
    assert run.summary().ess_bulk.min() > 100


@pytest.mark.parametrize(
    "frozen",
    [stats.gamma(3), stats.uniform(3, 2), stats.multivariate_normal([1, -1], [[1, 1], [1, 4]])],
    ids=["gamma", "uniform", "normal"],
)
def test_a_scipy_distribution(frozen):
    run = sampled(frozen, samplers.random_walk, draws=1500, warmup=300, chains=2)
    moments = ([1, -1], [1, 2]) if len(run.names) == 2 else (frozen.mean(), frozen.std())
    assert moments_miss(run.draws, *moments) < 4
    if len(run.names) == 1:
        assert (
            *analysis_of(run).trace.info.target.space.low,
            *analysis_of(run).trace.info.target.space.high,
        ) == frozen.support()


@pytest.mark.parametrize("form", [list, tuple, pd.Series, lambda v: pd.DataFrame({"x": v})])
@pytest.mark.parametrize("build", [targets.normal_mean, targets.gaussian_mixture])
def test_data_in_any_form(build, form):
    values = np.array([0.3, -1.2, 2.0])
    assert np.array_equal(brief(build(form(values))), brief(build(values)))


def test_a_generator_that_updates_in_place():
    def march(target, x, rng):
        while True:
            x += 1
            yield x

    assert one_chain(normal, march, 4, start=0).draws.ravel().tolist() == [1, 2, 3, 4]


def test_markup_in_a_name_stays_text():
    run = sampled(mw.Target(normal, [0, 0], names=["<b>a</b>", "$x_"]), draws=20, warmup=0)
    page = run._repr_html_()
    assert "&lt;b&gt;a&lt;/b&gt;" in page
    assert "<b>" not in page
    assert list(run.summary().index) == ["<b>a</b>", "$x_"]
