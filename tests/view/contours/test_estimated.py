"""Estimates from draws, and from a pilot run."""

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import mcmc_widgets as mw
from mcmc_widgets.model.coerce import as_model
from mcmc_widgets.view.contours import kde
from mcmc_widgets.view.contours.estimated import EstimatedReference
from mcmc_widgets.view.contours.pilot import ENOUGH_ESS, ESTIMATED, PilotReference
from tests.view.contours import cases
from tests.view.contours.cases import PLANES, assert_curve, assert_holds, finished

FAR = cases.mixture([0.7, 0.3], [[0, 0], [5000, 3]], [1, 0.01])


@pytest.mark.parametrize(
    "case",
    [FAR, *map(PLANES.get, ["ring", "parabola", "gamma", "beta", "two cauchys", "funnel", "jump"])],
)
def test_from_independent_draws(case):
    reference = EstimatedReference(np.column_stack(case.draw(np.random.default_rng(2))))
    assert_holds(reference, case.draws())
    assert_curve(reference, 0, case.draws()[:, 0], sources=cases.COUNT)


def test_on_a_log_axis():
    case = PLANES["wide lognormal"]
    reference = EstimatedReference(np.column_stack(case.draw(np.random.default_rng(2))))
    assert reference.spans_decades(0)
    assert_holds(reference, case.draws(), logs=(True, False))
    assert_curve(reference, 0, case.draws()[:, 0], log=True, sources=cases.COUNT)


def test_columns_that_are_constant_or_not_finite():
    good = PLANES["jump"].draws()
    holed = np.where(np.arange(len(good)) % 7, good[:, 1], np.inf)
    others = [holed, np.ones(len(good)), np.full(len(good), np.nan), 2 * good[:, 0]]
    reference = EstimatedReference(np.column_stack([good[:, 0], *others]))
    assert np.isfinite(reference.limits).all()
    assert_holds(reference, good)
    assert [reference.contour_grid(0, j) for j in (2, 3, 4)] == [None] * 3
    assert [reference.marginal(j, np.zeros(3)) for j in (2, 3)] == [None] * 2


@settings(derandomize=True, max_examples=40, deadline=None, phases=[Phase.generate])
@given(arrays(float, st.tuples(st.integers(0, 60), st.just(2)), fill=st.nothing()))
def test_any_draws_give_a_frame_and_no_error(draws):
    reference = EstimatedReference(draws)
    assert np.isfinite(reference.limits).all()
    assert (np.diff(reference.limits) > 0).all()
    density = reference.marginal(0, np.linspace(*reference.frame(0), 9))
    assert density is None or (density >= 0).all()
    grid = reference.contour_grid(0, 1)
    assert grid is None or len(grid.lines()) == 4


@pytest.mark.slow
@pytest.mark.parametrize(
    "case",
    [
        cases.mixture([0.5, 0.5], [[0, 0, 0], [8, 8, 0]], [1, 1]),
        cases.mixture([0.2, 0.8], [[0, 0, 0, 0], [-9, 4, 0, 2]], [0.4, 2]),
        cases.mixture([0.6, 0.4], [[0, 0, 0], [3.5, 0, 0]], [1, 1]),
    ],
)
def test_a_pilot_run_gives_every_mode_its_share(case):
    reference, draws = finished(PilotReference(case.target())), case.draws()
    assert reference.note == ESTIMATED
    assert_holds(reference, draws)
    assert_curve(reference, 0, draws[:, 0], sources=ENOUGH_ESS)


@pytest.mark.slow
def test_a_pilot_run_that_mixes_badly_says_so():
    ring = cases.ring(3, 0.005)
    target = mw.Target(lambda x: ring.log_density(x) - x[2] ** 2 / 2, [3, 0, 0])
    assert "in doubt" in finished(PilotReference(as_model(target))).note


@pytest.mark.slow
def test_shares_do_not_rest_on_the_curvature_at_a_mode():
    # Each mode has half the mass, but the flat top of the second makes it look far heavier.
    def log_density(x):
        flat = -((x[0] - 8) ** 4) / 2 - (x[0] - 8) ** 2 / 20 - np.log(flat_mass)
        return np.logaddexp(-(x[0] ** 2) / 2 - np.log(2 * np.pi) / 2, flat) - x[1:] @ x[1:] / 2

    z = np.linspace(-4, 4, 801)
    flat_mass = np.trapezoid(np.exp(-(z**4) / 2 - z**2 / 20), z)
    reference = finished(PilotReference(as_model(mw.Target(log_density, [0, 0, 0]))))
    share = np.trapezoid(reference.marginal(0, 8 + z), z)
    assert share == pytest.approx(0.5, abs=4 * 0.5 / ENOUGH_ESS**0.5)


@pytest.mark.parametrize("stray", [4.5, -5.0])
def test_a_lone_draw_in_a_tail_is_no_wall(stray):
    column = np.append(np.random.default_rng(0).standard_normal(2000), stray)
    inward = stray - np.sign(stray) * np.linspace(0, 0.1, 5)
    heights = kde.density(column, inward)
    # A plain kernel is flat at its own peak; a wall's would fall steeply from it.
    assert heights[-1] > 0.85 * heights[0]
