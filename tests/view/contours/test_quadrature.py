"""One or two parameters: the density itself, whatever its shape."""

import numpy as np
import pytest
from scipy import stats

import mcmc_widgets as mw
from mcmc_widgets.model.coerce import as_model
from mcmc_widgets.view.contours.quadrature import QuadratureReference
from tests.view.contours import cases
from tests.view.contours.cases import (
    COUNT,
    PLANES,
    assert_curve,
    assert_framed,
    assert_holds,
    finished,
)


def reference_of(target):
    return finished(QuadratureReference(as_model(target)))


@pytest.mark.parametrize("name", PLANES)
@pytest.mark.slow
def test_contours_curves_and_frames(name):
    reference, draws = reference_of(PLANES[name].target()), PLANES[name].draws()
    assert reference.note == ""
    assert_holds(reference, draws)
    for axis in (0, 1):
        assert_curve(reference, axis, draws[:, axis])
        assert_framed(reference, axis, draws[:, axis])


@pytest.mark.parametrize("case", [cases.ring(3, 0.0003), cases.ridge(np.square, 0.002)])
def test_a_ridge_too_thin_to_draw_says_so(case):
    assert "in doubt" in reference_of(case.target()).note


@pytest.mark.parametrize(
    "distribution",
    [stats.gamma(0.2), stats.lognorm(2), stats.beta(0.3, 0.3), stats.cauchy(), stats.uniform()],
)
def test_the_curve_of_one_parameter(distribution):
    reference = reference_of(mw.explore(distribution).animation.recordings[0].trace.info.target)
    values = distribution.ppf(np.linspace(0.02, 0.98, 25))
    assert reference.marginal(0, values) == pytest.approx(distribution.pdf(values), rel=0.02)


def float32_binomial(x):
    p = np.float32(x[0])
    return float(np.float32(3e5) * np.log(p) + np.float32(7e5) * np.log1p(-p))


def switch_point(x, counts=np.r_[np.full(40, 3), np.full(60, 1)]):  # noqa: B008
    rate = np.where(np.arange(100) < x[0], 3.0, 1.0)
    return float((counts * np.log(rate) - rate).sum())


def test_rough_densities_are_framed():
    rng = np.random.default_rng(1)
    years = np.arange(100) + 0.5
    weights = np.exp([switch_point([year]) - switch_point([40]) for year in years])
    switches = rng.choice(years, COUNT, p=weights / weights.sum()) + rng.uniform(-0.5, 0.5, COUNT)
    for function, start, bounds, draws in [
        (lambda x: -(x[0] ** 2) / 2 - 2 * (x[0] > 0), 0, None, PLANES["jump"].draws()[:, 0]),
        (lambda x: -(x[0] ** 2) / 2 + rng.normal(0, 0.1), 1, None, cases.normal(rng)),
        (float32_binomial, 0.5, {"a": (0, 1)}, rng.beta(3e5 + 1, 7e5 + 1, COUNT)),
        (switch_point, 70, {"a": (0, 100)}, switches),
    ]:
        reference = reference_of(mw.Target(function, start, names="a", bounds=bounds))
        assert_framed(reference, 0, draws)
        assert_curve(reference, 0, draws)


@pytest.mark.parametrize("name", ["wide lognormal", "gamma", "hyperbola"])
def test_log_axes(name):
    reference, draws = reference_of(PLANES[name].target()), PLANES[name].draws()
    assert_holds(reference, draws, logs=(True, name == "hyperbola"))
    assert_holds(reference, draws, axes=(1, 0), logs=(False, True))
    assert_curve(reference, 0, draws[:, 0], log=True)
    low, high = 10 ** reference.frame(0, log=True)
    assert ((draws[:, 0] > low) & (draws[:, 0] < high)).mean() > 0.99
    assert [reference.spans_decades(k) for k in (0, 1)] == [name != "hyperbola", False]


def test_levels_for_any_shares():
    shares, case = np.array([0.1, 0.3, 0.65]), PLANES["ring"]
    grid = reference_of(case.target()).contour_grid(0, 1).at_shares(shares)
    assert cases.enclosed(grid, case.draws()) == pytest.approx(shares, abs=cases.POINTS)


@pytest.mark.parametrize(
    ("function", "bounds"),
    [
        (lambda x: 0.0, None),
        (lambda x: -((x[0] - x[1]) ** 2), None),
        (lambda x: -np.log(x[0]) - x[1] ** 2, cases.POSITIVE),
        (lambda x: x @ x, None),
    ],
)
def test_an_improper_density_has_a_note(function, bounds):
    reference = reference_of(mw.Target(function, [1, 1], bounds=bounds))
    assert "no contours" in reference.note
    assert reference.contour_grid(0, 1) is None
    assert np.isfinite(reference.limits).all()


@pytest.mark.integration
def test_a_pymc_model_on_its_own_scale():
    pm = pytest.importorskip("pymc")
    with pm.Model() as model:
        rate, share = pm.Gamma("rate", 0.4, 1), pm.Beta("share", 2, 5)
        pm.Deterministic("sum", rate + share)
    rng = np.random.default_rng(1)
    rate, share = rng.gamma(0.4, size=COUNT), rng.beta(2, 5, COUNT)
    draws = np.column_stack([rate, share, rate + share])
    reference = reference_of(mw.Target.from_pymc(model))
    for axes in [(0, 1), (1, 2)]:
        assert_holds(reference, draws, axes)
    for axis in range(3):
        assert_curve(reference, axis, draws[:, axis], sources=COUNT)
