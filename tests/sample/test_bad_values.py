"""Functions that misbehave in the ways that real ones do: the right draws, or the reason."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import mcmc_widgets as mw
from mcmc_widgets import samplers
from mcmc_widgets.model.target import model_of
from mcmc_widgets.survey.survey import survey_of
from tests.agreement import findings, miss, moments_miss, one_chain, sampled
from tests.models import nan_outside, normal, two_modes, wall

WALK = samplers.random_walk
SHORT = {"draws": 400, "warmup": 300, "chains": 2}
WAITS = np.array([0.4, 2.1, 0.9, 1.6, 0.3, 1.7])
RATE = stats.gamma(WAITS.size + 1, scale=1 / WAITS.sum())


@pytest.mark.parametrize(
    "log_density",
    [
        lambda x: np.ma.sum(np.ma.log(x[0] * np.ones(6)) - x[0] * WAITS),
        lambda x: 6 * np.ma.log(np.ma.array(x)) - x * WAITS.sum(),
    ],
    ids=["constant", "array"],
)
def test_a_masked_value_is_nan(log_density):
    run = sampled(log_density, WALK, start=1)
    assert moments_miss(run.draws, RATE.mean(), RATE.std()) < 4
    assert "nan" in findings(run)


@pytest.mark.parametrize(
    ("log_density", "sampler"),
    [
        (lambda x: pd.Series(np.log(x[0]) - x[0] * WAITS).sum(), samplers.nuts),
        (lambda x: pd.Series(np.log(x[0]) - x[0] * WAITS).sum(), WALK),
        # This one falls so steeply towards 0 that only a jump gets past.
        (lambda x: np.nansum(-np.log(x[0]) - WAITS**2 / (2 * np.sqrt(x[0]) ** 4)), WALK),
    ],
    ids=["pandas-nuts", "pandas-walk", "nansum-walk"],
)
def test_a_sum_that_skips_nan_is_found_out(log_density, sampler):
    run = sampled(log_density, sampler, start=1, **SHORT | {"draws": 100})
    assert "zero" in findings(run)


@pytest.mark.parametrize(
    "log_density",
    [lambda x: -(max(abs(x[0]) - 1, 0) ** 2), lambda x: 0.0 if 0 < x[0] < 3 else -np.inf],
    ids=["plateau", "uniform"],
)
def test_a_density_that_is_rightly_flat_is_not(log_density):
    assert findings(sampled(log_density, WALK, start=2, draws=2000)) == {}


@pytest.mark.parametrize("stand_in", [-1e30, -1e100, -999999.0, np.finfo(float).min])
def test_a_huge_constant_is_a_wall(stand_in):
    run = sampled(lambda x: -x[0] if x[0] > 0 else stand_in, start=1, **SHORT)
    assert np.array_equal(run.draws, sampled(wall, start=1, **SHORT).draws)
    assert (run.divergences, "wall" in findings(run)) == (0, True)


def test_a_value_that_is_really_that_low_stays():
    target = mw.Target(normal, 0)
    assert (target([1e15]), model_of(target).probe([2000])) == (-5e29, -2e6)


@pytest.mark.parametrize("error", [np.linalg.LinAlgError, ZeroDivisionError])
def test_an_error_far_from_the_mass_is_a_rejection(error):
    def log_density(x):
        if abs(x[0]) > 12:
            raise error("too far")
        return normal(x)

    run = sampled(log_density, WALK, start=0, step_size=8, draws=2000)
    assert moments_miss(run.draws, 0, 1) < 4
    assert f"{error.__name__} at x[0]=" in findings(run)["error"]
    explorer = mw.explore(log_density, start=0, step_size=8, seed=1)
    explorer.advance(100)
    assert "error" in [finding.code for finding in explorer.status["findings"]]


@pytest.mark.parametrize(("edge", "error"), [(3, ValueError), (12, KeyError)])
def test_near_the_mass_or_of_another_kind_it_stops_the_run(edge, error):
    def log_density(x):
        if x[0] > edge:
            raise error("no")
        return normal(x)

    with pytest.raises(mw.TargetError, match=error.__name__):
        sampled(log_density, WALK, start=0, step_size=8)


@pytest.mark.parametrize(
    ("log_density", "start", "words"),
    [
        (
            two_modes,
            [-8, -8, 8, 8],
            ["ignores x[1] to x[3]", "start=[[-8.0], [-8.0], [8.0], [8.0]]"],
        ),
        (lambda x: normal(x[1:]), [0, 0, 0], ["ignores x[0],", "prior"]),
    ],
)
@pytest.mark.parametrize("options", [{}, {"sampler": WALK, "step_size": 2}], ids=["nuts", "walk"])
def test_a_parameter_that_the_function_ignores_is_named(log_density, start, words, options):
    first = sampled(log_density, start=start, **SHORT, **options).diagnose()[0]
    assert all(part in first.message for part in words)


def test_one_that_is_flat_between_bounds_or_idle_at_the_start_is_not():
    target = mw.Target(lambda x: -((x[0] * x[1] - 1) ** 2), [0, 0, 0], bounds={"x[2]": (-1, 1)})
    assert "ignored" not in findings(sampled(target, WALK, **SHORT))


DAYS = np.arange(40.0)
COUNTS = np.random.default_rng(0).poisson(np.where(DAYS < 22, 4, 1.5))


def switch_point():
    def log_density(x):
        rate = np.where(x[0] > DAYS, x[1], x[2])
        return COUNTS @ np.log(rate) - rate.sum() - x[1] - x[2]

    early, total = np.cumsum(COUNTS), COUNTS.sum()
    log_mass = sum(
        special.gammaln(events + 1) - (events + 1) * np.log(days + 1)
        for events, days in ((early, DAYS + 1), (total - early, 39 - DAYS))
    )
    bounds = {"x[0]": (0, 40), "x[1]": (0, None), "x[2]": (0, None)}
    return mw.Target(log_density, [10, 1, 1], bounds=bounds), special.softmax(log_mass) @ (
        DAYS + 0.5
    )


def noisy():
    rng = np.random.default_rng(0)
    return mw.Target(lambda x: normal(x - 2) + 0.1 * rng.standard_normal(), [0, 0]), 2


def single_precision():
    def log_density(x):
        p = np.float32(x[0])
        return np.float32(3e5) * np.log(p) + np.float32(7e5) * np.log1p(-p)

    return mw.Target(log_density, 0.5, bounds={"x": (0, 1)}), 0.3


def one_step():
    """The two halves of a Normal, weighed 1 to exp(-2)."""
    return mw.Target(lambda x: normal(x) - 2 * (x[0] > 0), 1), -math.tanh(1) * (2 / math.pi) ** 0.5


def rounded():
    return mw.Target(lambda x: round(normal((x - 50) / 10), 1), [0, 0]), 50


ROUGH = [switch_point, noisy, single_precision, one_step, rounded]


@pytest.mark.slow
@pytest.mark.parametrize("build", ROUGH)
def test_a_rough_density_gets_a_sampler_that_needs_no_gradient(build):
    target, mean = build()
    run = sampled(target)
    assert (run.sampler, run.draws.shape[:2], findings(run)) == ("random_walk", (4, 1000), {})
    assert miss(run.draws[..., 0], mean) < 4
    assert run.evaluations < 200_000


@pytest.mark.parametrize("build", [switch_point, noisy, single_precision])
def test_with_nuts_named_a_finding_says_why_it_is_slow(build):
    run = one_chain(build()[0], samplers.nuts, 20, 20, max_depth=6)
    assert "rough" in findings(run)


SMOOTH = [
    *(
        (getattr(mw.targets, name)(), None)
        for name in ("donut", "squiggle", "funnel", "eight_schools")
    ),
    (wall, 1),
    (nan_outside, 0.5),
    (lambda x: -np.abs(x).sum(), [0, 1]),
    (lambda x: np.float32(normal(x)) - np.float32(1600), [0, 0]),
    (lambda x: normal((x - 2458000.123) / 1e-3), 2458000),
    (lambda x: normal(x) - 1e10, [1e9, 0]),
]


@pytest.mark.parametrize(("function", "start"), SMOOTH)
def test_kinks_walls_and_funnels_are_not_rough(function, start):
    if start is None:
        space = model_of(function).space
        bounds = dict(zip(space.names, zip(space.low, space.high, strict=True), strict=True))
        target = mw.Target(function, function.start, names=space.names, bounds=bounds)
    else:
        target = mw.Target(function, start)
    assert survey_of(model_of(target)).roughness == ""


def test_a_far_point_is_rejected_though_the_function_fails_sooner():
    target = mw.Target(lambda x: normal(x) + 0 * math.log(16 - x[0] ** 2), 0)
    assert (target([30]), model_of(target).counts.errors) == (-math.inf, 1)
    with pytest.raises(mw.TargetError, match="declare bounds"):
        target([5])
