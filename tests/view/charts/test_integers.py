"""What is drawn for integers, spins and Gibbs updates."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.path import Path
from scipy import stats

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from tests.view.charts.marks import drawing_of, kept, marks_of, points_of, shown
from tests.view.charts.test_every_chart import picture


def explored(target, steps=0, *sampler, **options):
    explorer = mw.explore(target, *sampler, seed=3, **options)
    explorer.advance(steps)
    explorer.animation.projection.refine(np.inf)
    return explorer


def masses_of(explorer):
    """The whole numbers across the main chart, and the reference's mass at each."""
    tops = marks_of(explorer, "exact mass")[0].points.reshape(-1, 3, 2)
    return tops[:, 1:, 0].mean(axis=1).round(6), tops[:, 1, 1]


def legend_of(explorer):
    return [key.text for key in drawing_of(explorer).legend]


def test_the_islands_are_bars_against_their_masses():
    explorer = explored(targets.islands(), 400)
    k, masses = masses_of(explorer)
    assert k.tolist() == list(range(1, 11))
    assert masses == pytest.approx(k / 55)
    visits = np.bincount(explorer.run["k"].astype(int).ravel(), minlength=11)[1:] / 400
    assert points_of(explorer, "histogram")[1::4, 1] == pytest.approx(visits, abs=1e-3)
    assert [text for _, text in drawing_of(explorer).plots[0].x.ticks] == list(
        map(str, range(1, 11))
    )


@pytest.mark.parametrize("law", [stats.binom(12, 0.3), stats.poisson(4), stats.bernoulli(0.2)])
def test_a_users_integer_is_enumerated_even_if_its_range_is_open(law):
    explorer = explored(law)
    k, masses = masses_of(explorer)
    assert masses == pytest.approx(law.pmf(k))
    assert masses.sum() > 0.995
    assert "exact mass" in legend_of(explorer)


def test_a_wide_integer_is_a_curve_over_bins_of_whole_numbers():
    law = stats.poisson(5000)
    explorer = explored(law, 20)
    x, heights = points_of(explorer, "curve").T
    assert heights == pytest.approx(law.pmf(x.round()), abs=1e-9)
    centres = points_of(explorer, "histogram").reshape(-1, 4, 2)[..., 0].mean(axis=1)
    assert np.diff(centres) == pytest.approx(round(centres[1] - centres[0]))


def test_two_integers_are_cells_shaded_by_their_mass():
    target = mw.Target(
        lambda a, b: -((a - b) ** 2) - a / 2, {"a": 1, "b": 1}, integers={"a": (0, 4), "b": (0, 4)}
    )
    coats = np.zeros((5, 5))
    for mark in marks_of(explored(target), "density"):
        a, b = mark.points.reshape(-1, 5, 2)[:, :4].mean(axis=1).round().astype(int).T
        coats[a, b] += 1
    order = np.argsort([target([a, b]) for a in range(5) for b in range(5)])
    assert (np.diff(coats.ravel()[order]) >= 0).all()
    assert (coats[0, 0], coats[4, 0]) == (15, 0)


@pytest.mark.parametrize("axes", [("k", "early"), ("early", "k")])
def test_the_change_point_is_strips_with_its_draws_on_them(axes):
    explorer, side = explored(targets.coal_mining(), 50, axes=axes), axes.index("k")
    strips = marks_of(explorer, "density")[0].points.reshape(-1, 5, 2)[:, :4].mean(axis=1)
    assert strips[:, side].tolist() == pytest.approx([41])
    assert strips[:, 1 - side] == pytest.approx(128 / 42, abs=0.03)  # The mode, given k = 41.
    dots = points_of(explorer, "draws")
    assert np.array_equal(dots[:, side].round(), explorer.run["k"].ravel())
    assert np.array_equal(dots[:, 1 - side], explorer.run["early"].ravel())


@pytest.mark.slow
def test_a_users_mixed_model_is_estimated_from_a_pilot_run():
    chances = np.array([0.2, 0.5, 0.3])
    target = mw.Target(
        lambda k, x: np.log(chances[k]) - (x - k / 2) ** 2 / 2,
        {"k": 0, "x": 0},
        integers={"k": (0, 2)},
    )
    explorer = explored(target)
    # A pilot that is not in doubt has an ESS of 400 or more.
    assert masses_of(explorer)[1] == pytest.approx(chances, abs=4 * 0.5 / 400**0.5)
    assert [m.text for m in marks_of(explorer, "note")] == ["estimated from a pilot run"]
    assert "estimated mass" in legend_of(explorer)


@pytest.mark.parametrize("regression", [False, True])
def test_a_mixtures_data_are_coloured_by_label(regression):
    y = np.array([-2.1, -1.9, -0.1, 0.2, 1.8, 2.2, 2.3])
    fit = mw.Fit(lambda x, mu: 0 * x + mu[0], *([np.arange(7), y] if regression else [y]))
    target = mw.Target(
        lambda mu, z: -((y - mu[z]) ** 2).sum() / 2 - mu @ mu / 8,
        {"mu": [-1, 1], "z": np.zeros(7)},
        integers={"z": (0, 1)},
        fit=fit,
    )
    explorer = shown("fit", target, samplers.random_walk, 5)
    labels = explorer.run.draws[0, -1, 2:]
    marks = marks_of(explorer, "labelled", "labelled bars")
    assert [mark.text for mark in marks] == ["z = 0", "z = 1"]
    for value, mark in enumerate(marks):
        if regression:
            assert np.array_equal(mark.points[:, 1], y[labels == value])
        else:
            heights, edges = np.diff(mark.points[:, 1])[1::5], target.fit.histogram[0]
            counts = np.histogram(y[labels == value], edges)[0]
            assert 7 * heights * np.diff(edges) == pytest.approx(counts)


@pytest.mark.parametrize("size", [3, 8])
def test_the_lattice_is_the_spins_beside_their_averages(size):
    target = targets.ising(size, beta=0.3)
    explorer = mw.explore(target, seed=1)
    explorer.advance(9)
    draws = explorer.run.draws[0].astype(float)
    assert explorer.charts == ["lattice"]
    rows, columns = np.divmod(np.arange(size**2), size)
    centres, covered = np.column_stack([columns, rows]) + 0.5, np.zeros(size**2)
    for corners in points_of(explorer, "bar").reshape(-1, 5, 2):
        covered += Path(corners[:4]).contains_points(centres)
    assert np.array_equal(covered, draws[-1])
    magnetisation, energy = (mark.points[1:, 1] for mark in marks_of(explorer, "trace"))
    assert magnetisation == pytest.approx(2 * draws.mean(axis=1) - 1)
    assert energy == pytest.approx([-target(each) / 0.3 / size**2 for each in draws])


@pytest.mark.parametrize("scan", ["fixed", "random"])
def test_the_trail_of_gibbs_is_a_staircase_through_its_draws(scan):
    explorer = explored(targets.gaussian(correlation=0.8), 30, samplers.gibbs, scan=scan)
    trail = points_of(explorer, "trail")
    assert ((np.diff(trail, axis=0) != 0).sum(axis=1) == 1).all()
    assert all((trail == draw).all(axis=1).any() for draw in explorer.run.draws[0, -10:-1])


def test_each_update_is_shown_in_turn_on_its_own_conditional():
    explorer = explored(targets.gaussian(correlation=0.8), 7, samplers.gibbs)
    (x0, y0), (x1, y1) = explorer.run.draws[0, -2:]
    curves = marks_of(explorer, "passing conditional", "conditional")
    moves = marks_of(explorer, "update")
    assert [m.points.tolist() for m in moves] == [[[x0, y0], [x1, y0]], [[x1, y0], [x1, y1]]]
    assert curves[0].span < moves[0].span < curves[1].span < moves[1].span
    for k, (curve, held) in enumerate(zip(curves, (y0, x1), strict=True)):
        along, heights = curve.points[1:-1, k], abs(curve.points[1:-1, 1 - k] - held)
        exact = stats.norm.pdf(along, 0.8 * held, 0.6)
        assert heights / heights.max() == pytest.approx(exact / exact.max(), abs=1e-9)


@pytest.fixture(
    scope="module",
    params=[
        lambda: mw.explore(targets.coal_mining(), samplers.gibbs, chains=2, seed=1),
        lambda: mw.explore(targets.coal_mining(), samplers.hmc, n_steps=2, seed=1),
        lambda: mw.explore(targets.islands(), seed=1),
        lambda: mw.explore(targets.ising(8), seed=1),
        lambda: mw.markov_chain([[0.5, 0.5], [0.2, 0.8]], seed=1),
    ],
    ids=["gibbs", "mixed", "islands", "ising", "states"],
)
def explorer(request):
    made = request.param()
    made.advance(120)
    return made


@settings(max_examples=6)
@given(st.lists(st.integers(0, 120), min_size=2, max_size=4, unique=True).map(sorted))
def test_frames_in_turn_give_the_picture_that_one_frame_gives(explorer, ticks):
    explorer.charts, lasting = explorer.charts[0], []
    for before, tick in zip([None, *ticks], ticks, strict=False):
        (last,) = explorer.animation.frame(before, tick, speed=2000 * (tick < ticks[-1])).drawings
        lasting = [*kept(lasting, last), *last.lasting]
    whole = drawing_of(explorer, ticks[-1])
    # A line that grows comes in any number of pieces.
    lasting, wanted = ([m for m in each if m.role != "trace"] for each in (lasting, whole.lasting))
    assert picture(lasting, last.marks) == picture(wanted, whole.marks)


@pytest.mark.slow
def test_every_chart_that_suits_can_be_drawn_and_exported(explorer, tmp_path):
    explorer.charts = explorer.animation.suited_charts()
    assert [
        axes.get_label() for axes in explorer.figure().axes if axes.get_label()
    ] == explorer.charts
    for kind in ("html", "gif"):
        path = explorer.animate(tmp_path / f"a.{kind}", frames=2, dpi=30, progress=False)
        assert path.stat().st_size > 3000


def test_an_integers_cdf_is_the_staircase_that_u_meets():
    law = stats.binom(6, 0.4)
    explorer = explored(law, 5, samplers.direct)
    cdf, (_, (k, height)) = points_of(explorer, "exact reference"), points_of(explorer, "drift")
    x, tops = cdf[1::2].T
    assert tops / tops[-1] == pytest.approx(law.cdf(x))
    below, above = cdf[cdf[:, 0] == k, 1]
    assert below <= height <= above
