"""Targets with integers, under the widget's controls."""

import numpy as np
import pytest

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from tests.view.charts.marks import drawing_of, marks_of
from tests.widgets.screen import Screen, controls


@pytest.mark.parametrize(
    ("target", "first", "chart"),
    [
        ("islands", "hop", "posterior"),
        pytest.param("coal_mining", "random_walk", "posterior", marks=pytest.mark.slow),
        pytest.param("ising", "checkerboard", "lattice", marks=pytest.mark.slow),
    ],
)
def test_the_gallery_offers_the_samplers_that_run(target, first, chart):
    gallery = mw.explore(seed=1)
    screen = Screen(gallery)
    controls(gallery)["target"].value = target
    assert (controls(gallery)["sampler"].value, gallery.charts[0]) == (first, chart)
    assert "gibbs" in controls(gallery)["sampler"].options
    for name in controls(gallery)["sampler"].options:
        controls(gallery)["sampler"].value = name
        screen.play(20, until=3)
        assert (screen.tick, screen.error, screen.words["error"]) == (3, "", ""), name
        assert name in repr(gallery)
    controls(gallery)["sampler"].value, controls(gallery)["target"].value = first, "banana"
    assert (controls(gallery)["sampler"].value, gallery.charts[0]) == ("random_walk", "posterior")
    gallery.close()


def test_beta_cools_the_lattice_as_it_runs_and_show_code_repeats_that():
    gallery, made = mw.explore(seed=1), {}
    controls(gallery)["target"].value = "ising"
    for beta in (0.0, 0.9):
        gallery.controls["beta"].value = beta
        gallery.advance(20)
    energy = [mark.points for mark in marks_of(gallery, "trace") if mark.plot == "energy per spin"]
    hot, cold = (points[-1, 1] for points in energy)
    assert abs(hot) < 4 * (2 / 32**2) ** 0.5
    assert cold < -np.sqrt(2)  # That of the critical point.
    exec(gallery.code, made)
    assert np.array_equal(made["explorer"].run.draws, gallery.run.draws)


def test_a_click_starts_at_the_nearest_whole_number():
    explorer = mw.explore(targets.coal_mining(), seed=1)
    Screen(explorer).click(37.6, 2.5)
    assert explorer.caption.startswith("Starting at (38, 2.50")


def test_a_race_and_a_replay_of_spins_show_the_lattice():
    target = targets.ising(4)
    race = mw.compare(target, [samplers.gibbs, samplers.random_walk], pace="step", seed=1)
    race.advance(5)
    replay = next(iter(race.runs.values())).explore()
    for widget, panels in ((race, 2), (replay, 1)):
        assert [axes.get_label() for axes in widget.figure().axes].count("lattice") == panels


def test_the_lattice_alone_has_no_axes_to_pick():
    explorer = mw.explore(targets.ising(3), seed=1)
    assert "across" not in controls(explorer)
    explorer.charts = ["lattice", "trace"]
    assert {"across", "up"} <= controls(explorer).keys()


def mixed():
    return mw.Target(
        lambda k, mu: -((mu - k / 4) ** 2) / 2, start={"k": 3, "mu": 0}, integers={"k": (1, 8)}
    )


@pytest.mark.parametrize("sampler", [samplers.random_walk, samplers.nuts])
def test_an_integer_alone_is_redrawn_and_never_proposed(sampler):
    explorer = mw.explore(mixed(), sampler, seed=1, axes=["k"])
    explorer.advance(1)
    for _ in range(6):
        explorer.advance(1)
        before, after = explorer.run.draws[0, -2:, 0].astype(int)
        assert f"k held at {before}" in explorer.caption
        assert explorer.caption.endswith(
            f"{'stayed at' if before == after else 'moved to'} {after}."
        )
        assert not marks_of(explorer, "accepted", "rejected", "pending")
        assert marks_of(explorer, "jump")[0].points[:, 0].tolist() == [before, after]
        assert not drawing_of(explorer).words["question"]


def test_the_question_stops_short_of_the_verdict_and_of_the_redraw():
    explorer = mw.explore(mixed(), samplers.hmc, seed=1)
    for _ in range(6):
        explorer.advance(1)
        told = drawing_of(explorer).words["question"].rpartition(". ")[0]
        assert told
        assert not any(word in told.lower() for word in ("accepted", "rejected", "redrawn"))
