import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from mcmc_widgets.graphics.canvas.wire import GRAIN
from mcmc_widgets.graphics.marks import Axis, Mark, Plot, unit_points
from mcmc_widgets.graphics.ticks import ticked
from tests.view.charts.marks import kept


def drawn(sampler, steps=3, target=None, **options):
    explorer = mw.explore(target or targets.gaussian_mixture(), sampler, seed=2, **options)
    explorer.advance(steps)
    return explorer, explorer.frame().drawings[0]


def points(marks, role):
    return np.concatenate(
        [mark.points for mark in marks if mark.role == role and mark.plot != "close-up"]
    )


WALK = drawn(samplers.random_walk, 30_000)[0].animation


@settings(max_examples=25)
@given(st.lists(st.integers(1, 30_000), min_size=2, max_size=6, unique=True).map(sorted))
def test_frames_in_turn_give_the_picture_that_one_frame_gives(ticks):
    lasting = []
    for before, tick in zip([None, *ticks], ticks, strict=False):
        (last,) = WALK.frame(before, tick, seconds=0).drawings
        lasting = [*kept(lasting, last), *last.lasting]
    (whole,) = WALK.frame(None, ticks[-1], seconds=0).drawings
    role = "draws" if ticks[-1] <= 1000 else "many draws"
    assert np.array_equal(points(lasting, role), points(whole.lasting, role))
    assert np.array_equal(points(last.marks, "histogram"), points(whole.marks, "histogram"))
    assert len(points(whole.lasting, role)) <= 10_000


def test_the_histogram_is_a_density_of_the_draws():
    explorer, drawing = drawn(samplers.random_walk, 5000)
    outline = points(drawing.marks, "histogram")[: 4 * 36]
    edges, top = np.linspace(*drawing.plots[0].x[:2], 37), drawing.plots[1].y.high
    counts = np.histogram(explorer.run["theta1"], edges)[0]
    expected = counts / 5000 / np.diff(edges)
    assert outline[1::4, 1] == pytest.approx(expected, abs=top / 160 + 1e-9)
    assert ((edges[:-1] < outline[::4, 0]) & (outline[3::4, 0] < edges[1:])).all()


def test_the_ring_is_two_sds_of_the_proposal():
    explorer, drawing = drawn(samplers.random_walk, step_size=0.3)
    centre, *ends = points(drawing.marks, "spread")
    assert centre == pytest.approx(explorer.run.draws[0, -2])
    assert np.linalg.norm(ends - centre, axis=1) == pytest.approx(0.6)


def test_langevin_is_drift_and_then_noise_in_the_users_coordinates():
    target = mw.Target(lambda x: -x[0] - x[1] ** 2, [1, 0], bounds={"x[0]": (0, None)})
    explorer, drawing = drawn(samplers.ula, target=target)
    drift, noise = points(drawing.marks, "drift"), points(drawing.marks, "jump")
    assert np.array([drift[0], noise[1]]) == pytest.approx(explorer.run.draws[0, -2:])
    assert drift[1] == pytest.approx(noise[0])


def test_doublings_are_drawn_in_turn_from_the_start_outwards():
    explorer, drawing = drawn(samplers.nuts, step_size=0.05)
    rounds = [mark for mark in drawing.marks if mark[:2] == ("posterior", "path")]
    assert [len(mark.points) - 1 for mark in rounds[:2]] == [1, 2]
    assert rounds[0].points[0] == pytest.approx(explorer.run.draws[0, -2])
    assert sorted(mark.span for mark in rounds) == [mark.span for mark in rounds]


def test_darts_are_kept_just_where_they_fall_under_the_curve():
    target = targets.normal_mean()
    _, drawing = drawn(samplers.accept_reject, 500, target)
    darts = [mark for mark in drawing.lasting if mark.plot == "posterior"]
    for role, under in (("kept", True), ("thrown", False)):
        x, height = points(darts, role).T
        assert ((height < target.exact.marginal(0, x)) == under).all()


def test_a_chain_out_of_view_is_pointed_at():
    _, drawing = drawn(samplers.random_walk, start=[50, 0])
    tail, tip = points(drawing.marks, "pointer")
    assert tail[0] < tip[0] < drawing.plots[0].x.high < 5
    assert any(mark.text.startswith("out of view, at (") for mark in drawing.marks)


def test_a_cloud_shows_only_the_present():
    explorer, drawing = drawn(samplers.random_walk, 20, chains=200)
    assert np.array_equal(points(drawing.marks, "cloud"), explorer.run.draws[:, -1])
    assert not any("draws" in mark.role for mark in drawing.lasting)


def test_an_optimiser_is_labelled_and_has_no_histogram():
    _, drawing = drawn(samplers.adam)
    assert "not a sample" in drawing.words["status"]
    assert "histogram" not in [mark.role for mark in drawing.marks]


@given(st.floats(-1e6, 1e6), st.floats(-4, 9))
def test_ticks_are_distinct_and_say_where_they_are(low, power):
    axis = ticked(low, low + 10**power, "", 8)
    assert 3 <= len(axis.ticks) <= 9
    for value, text in axis.ticks:
        said = float(text.replace("−", "-").replace(",", ""))
        assert said == pytest.approx(value, abs=10**power / 1000, rel=0)


def test_a_large_offset_survives_float32():
    plot = Plot("main", (), Axis(2458000.5, 2458000.501), Axis(0, 1))
    unit = unit_points([plot], [Mark("main", "draws", np.array([[2458000.50025, 0.5]]))])
    assert unit.astype("f4")[0] == pytest.approx([0.25, 0.5], abs=1 / GRAIN)


def test_the_live_numbers_find_the_one_slow_parameter_among_many():
    draws = np.random.default_rng(1).normal(size=(2, 600, 300))
    draws[..., 123] = draws[..., 123].cumsum(axis=1)
    run = mw.Run.from_draws(draws)
    explorer = run.explore()
    explorer.seek(600)
    words = explorer.frame().drawings[0].words
    assert "x[123]" in words["finding"]
    assert (
        f"ESS {mw.Run.from_draws(draws[..., 123:124]).summary().ess_bulk.min():.0f} "
        in words["status"]
    )
