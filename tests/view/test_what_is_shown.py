"""The picture and its words say what is so: exact curves, captions, marks and figures."""

import re

import numpy as np
import pytest
from scipy import stats

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from mcmc_widgets.graphics.style import STYLES
from mcmc_widgets.graphics.ticks import date_ticked
from tests.view.charts.marks import drawing_of, marks_of, points_of, shown
from tests.view.test_one_run_one_picture import page_words, video_frames
from tests.widgets.bad_runs import hierarchy, imported
from tests.widgets.screen import Screen, canvas_of


@pytest.mark.parametrize(("target", "step"), [(targets.islands(), 21), (stats.poisson(3), 4)])
def test_bars_on_an_axis_of_probability_sum_to_one(target, step):
    explorer = shown("posterior", target, samplers.gibbs, step)
    bars = points_of(explorer, "histogram")[1::4, 1]
    assert drawing_of(explorer).plots[0].y.label == "probability"
    assert bars.sum() == pytest.approx(1, abs=len(bars) / 2000)  # Each is rounded to a pixel.


@pytest.mark.parametrize("chart", ["posterior", "estimate", "surface", "pairs", "phase"])
def test_without_exact_curves_the_backdrop_is_the_same_for_another_target(chart):
    """The two targets have the same axes and other shapes. Marks that differ show the answer."""

    def backdrop(target):
        explorer = shown(chart, target, samplers.hmc, 0, start=[0, 0], limits={"x": (-4, 4)})
        drawing = drawing_of(explorer)
        return [
            (m.role, m.text, m.points.tobytes())
            for m in drawing.lasting
            if not STYLES[m.role].exact
        ]

    assert backdrop(targets.gaussian(2, 0)) == backdrop(targets.gaussian(2, 0.9))
    lasting = drawing_of(shown(chart, targets.gaussian(), samplers.hmc, 5)).lasting
    assert all(STYLES[mark.role].exact for mark in lasting if "exact" in mark.text)


@pytest.mark.parametrize("chains", [1, 50])
def test_exports_leave_out_the_exact_curves_when_they_are_hidden(chains, tmp_path):
    explorer = mw.explore(targets.banana(), chains=chains, seed=1, estimate="x")
    explorer.advance(5)

    def exact_parts():
        drawings = [frame.drawings[0] for frame in video_frames(explorer, tmp_path, frames=2)]
        parts = [each for one in drawings for each in (*one.lasting, *one.marks, *one.legend)]
        words = page_words(explorer.animate(tmp_path / "it.html", progress=False))
        return [each for each in parts if STYLES[each.role].exact], "exact" in words[0]["status"]

    marks, in_words = exact_parts()
    assert marks
    assert in_words == (chains > 1)
    explorer.animation.shows_exact = False
    assert exact_parts() == ([], False)


def test_a_paused_race_has_a_caption_for_a_sampler_that_did_not_move():
    race = mw.compare(targets.banana(), [samplers.random_walk, samplers.nuts], seed=1)
    race.advance(200)
    captions = {}
    for ticks, speed in (((None, 200), 1000), ((200, 201), 1)):
        for k, drawing in enumerate(race.animation.frame(*ticks, speed=speed).drawings[:2]):
            captions[k] = drawing.words["caption"] if drawing else captions[k]
    assert not any(each.startswith("Too fast") for each in captions.values())


def test_play_at_an_error_keeps_the_last_steps_caption():
    explorer = mw.explore(targets.gaussian(), samplers.ula, step_size=3, seed=1, speed=1000)
    with pytest.raises(mw.SamplerError):
        explorer.advance(1000)
    screen = Screen(explorer)
    canvas_of(explorer).playing = True
    screen.say("hello")
    assert screen.drawings[0]["words"]["caption"] == explorer.caption


@pytest.fixture(scope="module")
def bad_run():
    return imported(hierarchy(3))


@pytest.mark.parametrize(("burn_in", "chain"), [(250, None), (0, 2), (100, 1)])
def test_only_the_divergences_that_count_are_drawn_or_can_be_picked(bad_run, burn_in, chain):
    explorer = bad_run.explore(axes=["tau", "fine0"], charts="posterior")
    explorer.burn_in, explorer.chain = burn_in, chain
    data = hierarchy(3)
    counts = data["divergent__"] & (np.arange(400) >= burn_in)
    counts &= chain is None or np.arange(4)[:, None] == chain
    assert 0 < counts.sum() < data["divergent__"].sum()
    assert sorted(points_of(explorer, "divergent")[:, 1]) == sorted(data["fine0"][counts])
    assert len(explorer.animation.shown_divergences(400)) == counts.sum()


def test_a_trajectory_goes_when_burn_in_drops_its_divergence():
    live = mw.explore(targets.funnel(), samplers.nuts, step_size=1.2, seed=1)
    live.advance(100)
    explorer = live.run.explore()
    explorer.show_divergence(0)
    assert marks_of(explorer, "retraced")
    explorer.burn_in = 99
    assert not marks_of(explorer, "retraced")


@pytest.mark.parametrize("groups", [3, 30])
def test_the_page_of_a_bad_run_ends_as_its_explorer_opens(groups, tmp_path):
    run = imported(hierarchy(groups))
    explorer = run.explore()
    (words,) = page_words(run.animate(tmp_path / "it.html", frames=2, progress=False))
    assert words["caption"] == explorer.caption
    last = video_frames(run, tmp_path, frames=2)[-1].drawings[0]
    assert [last.plots[0].x.label, last.plots[0].y.label] == explorer.axes
    assert "overview" in [plot.name for plot in last.plots]


def figures_in_red(explorer):
    return [mark.text for mark in marks_of(explorer, "row figure") if mark.colour == "red"]


@pytest.mark.parametrize("side", [1, -1])
def test_the_overview_shows_a_tail_ess_that_a_finding_blames(side):
    """Each chain visits one tail in a single stretch, which the bulk ESS hardly notices."""
    draws = np.random.default_rng(1).normal(size=(4, 1000, 2))
    for chain in draws:
        order = np.argsort(side * chain[:, 1])
        rest = np.sort(order[50:])
        chain[:, 1] = chain[np.r_[rest[:475], order[:50], rest[475:]], 1]
        chain[475:525:2, 1], chain[100:150:2, 1] = (
            chain[100:150:2, 1].copy(),
            chain[475:525:2, 1].copy(),
        )
    run = mw.Run.from_draws(draws, ["a", "b"])
    summary = run.summary().loc["b"]
    assert summary.ess_tail < 400 < summary.ess_bulk
    assert f"tail {summary.ess_tail:,.0f}" in figures_in_red(run.explore(charts="overview"))


@pytest.mark.parametrize("apart", [0.5, 1e9])
def test_r_hat_is_written_alike_in_the_overview_the_header_and_the_finding(apart):
    rng = np.random.default_rng(1)
    draws = rng.integers(2, size=(4, 300, 1)) if apart < 1 else np.zeros((4, 300, 1))
    draws = draws + apart * np.arange(4)[:, None, None]
    draws[:, 0] += 1
    explorer = mw.Run.from_draws(draws).explore(charts="overview")
    words = drawing_of(explorer).words
    written = words["status"].partition("R-hat ")[2]
    assert written in figures_in_red(explorer)
    assert written in words["finding"]


@pytest.mark.parametrize("target", [targets.banana(), targets.gaussian(20)])
def test_the_energies_of_microcanonical_stay_on_the_plot(target):
    explorer = shown("energy", target, samplers.microcanonical, 20)
    for step in range(1, 21):
        up, heights = drawing_of(explorer, step).plots[0].y, points_of(explorer, "path", step=step)
        assert up.low < heights[:, 1].min()


@pytest.mark.parametrize("target", [targets.banana(), targets.normal_mean()])
def test_a_proposal_beyond_the_axes_is_marked_at_the_edge(target):
    explorer = shown("posterior", target, samplers.random_walk, 1, step_size=1000)
    plot, ((x, y),) = drawing_of(explorer).plots[0], points_of(explorer, "rejected")
    assert 0.45 < max(abs(plot.x.share(x) - 0.5), abs(plot.y.share(y) - 0.5)) < 0.5
    (label,) = marks_of(explorer, "label")
    assert label.text.removeprefix("proposed out of view, at ") in explorer.caption


def test_a_point_far_out_of_view_is_written_with_few_digits():
    explorer = shown("posterior", targets.gaussian(), samplers.ula, 7, step_size=30)
    (label,) = marks_of(explorer, "pointer label")
    assert abs(explorer.run.draws[0, -1]).min() > 1e8
    assert len(re.sub(r"\D", "", re.sub(r"(,000)+|e\d+", "", label.text))) <= 12


@pytest.mark.parametrize(
    ("sampler", "word"), [(samplers.nuts, "moved"), (samplers.hmc, "accepted")]
)
def test_only_a_sampler_with_an_accept_test_is_said_to_accept(sampler, word):
    drawing = drawing_of(shown("posterior", targets.banana(), sampler, 5))
    assert drawing.words["status"].split(" · ")[1].startswith(word)
    assert ("rejected" in [key.text for key in drawing.legend]) == (word == "accepted")


@pytest.mark.parametrize("steps", [37, 777])
def test_equal_weights_are_worth_all_of_their_number(steps):
    normal = stats.norm(1, 3)
    explorer = shown("weights", normal, samplers.importance, steps, proposal=normal)
    assert marks_of(explorer, "label")[0].text.endswith("(100%)")


@pytest.mark.parametrize(
    ("first", "last", "tick"),
    [
        ("2001-03-01", "2020-01-01", "2010"),
        ("2020-01-15", "2020-12-01", "2020-07"),
        ("2020-02-25", "2020-03-02", "2020-02-29"),
        ("1960-01-01T08", "1960-01-01T20", "12:00"),
    ],
)
def test_dates_have_ticks_at_whole_units(first, last, tick):
    low, high = (np.array([first, last], "M8[h]").astype(int) / 24).tolist()
    ticks = date_ticked(low, high, "", 6).ticks
    assert 2 <= len(ticks) <= 7
    assert tick in [text for _, text in ticks]
    assert all(low <= at <= high for at, _ in ticks)


def fitted(x, **options):
    fit = mw.Fit(lambda x, b: b, x, np.arange(len(x)), **options)
    return shown("fit", mw.Target(lambda b: -b * b, {"b": 0}, fit=fit), samplers.random_walk, 3)


def test_a_fit_to_dates_is_drawn_against_dates():
    explorer = fitted(np.arange("2000", "2021", dtype="M8[Y]"))
    assert "2010" in [text for _, text in drawing_of(explorer).plots[0].x.ticks]


@pytest.mark.parametrize("seen", [0, 3, np.arange(5) % 2 == 1])
def test_a_fit_shows_which_rows_the_model_has_seen(seen):
    explorer = fitted(np.arange(5), seen=seen)
    rows = np.flatnonzero(seen) if np.ndim(seen) else np.arange(seen)
    assert [x for mark in marks_of(explorer, "data") for x in mark.points[:, 0]] == rows.tolist()
    assert len(points_of(explorer, "unseen data")) == 5 - len(rows)
