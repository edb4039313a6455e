"""Undo, Tune in a race, and tuning that nobody asked for."""

import numpy as np
import pytest

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from tests.widgets.screen import Screen, choose, controls, press

DROPS = {
    "Reset": lambda gallery, screen: gallery.reset(),
    "a click": lambda gallery, screen: screen.click(1, 1),
    "a picker": lambda gallery, screen: choose(gallery, target="banana"),
    "a preset": lambda gallery, screen: choose(gallery, preset="step too large"),
    "a slider": lambda gallery, screen: setattr(gallery.controls["step_size"], "value", 3),
    "the model": lambda gallery, screen: gallery.set(rows=5),
    "Tune": lambda gallery, screen: gallery.tune(),
}


@pytest.mark.parametrize("drop", DROPS)
def test_whatever_drops_steps_can_be_undone(drop):
    gallery, twin = mw.explore(seed=1), mw.explore(seed=1)
    for each in (gallery, twin):
        each.advance(90)
        each.seek(30)
    screen = Screen(gallery)
    DROPS[drop](gallery, screen)
    gallery.advance(70)
    gallery.undo()
    assert (gallery.step, gallery.code, gallery.caption) == (30, twin.code, twin.caption)
    assert (controls(gallery)["target"].value, controls(gallery)["preset"].value) == (
        "gaussian_mixture",
        "none",
    )
    for each in (gallery, twin):
        each.seek(150)
    assert np.array_equal(gallery.run.draws, twin.run.draws)
    assert screen.error == ""
    with pytest.raises(ValueError, match="nothing to undo"):
        gallery.undo()


def test_undo_takes_back_a_drag_at_the_last_step_and_keeps_the_run():
    gallery = mw.explore(seed=1)
    choose(gallery, target="banana")
    gallery.advance(50)
    code, draws = gallery.code, gallery.run.draws
    for value in np.linspace(1, 2, 30):
        choose(gallery, step_size=value)
    press(gallery, "Undo")
    assert (gallery.code, controls(gallery)["target"].value) == (code, "banana")
    assert np.array_equal(gallery.run.draws, draws)


def test_a_drag_during_play_is_one_change_and_the_next_drag_is_another():
    explorer = mw.explore(targets.banana(), seed=1, step_size=0.5, autoplay=True)
    screen = Screen(explorer)
    for drag in ([1, 2, 3], [4, 5]):
        screen.say("touch", slider="step_size")
        for value in drag:
            choose(explorer, step_size=value)
            screen.tick = screen.pull(60)[-1]
            screen.say("at")
    for before in (3, 0.5):
        explorer.undo()
        assert explorer.controls["step_size"].value == before
    assert controls(explorer)["Undo"].disabled


@pytest.mark.parametrize("sampler", [samplers.smc, samplers.advi])
def test_a_sampler_that_has_ended_runs_again_for_a_new_model(sampler):
    model = mw.adjustable(targets.normal_mean, prior_sd=(0.05, 20))
    explorer, fresh = (
        mw.explore(each, sampler, seed=1) for each in (model, model.at(prior_sd=0.3))
    )
    screen = Screen(explorer)
    screen.play(10_000, until=10**6)
    choose(explorer, prior_sd=0.3)
    screen.play(10_000, until=10**6)
    fresh.advance(10**6)
    assert screen.error == ""
    assert explorer.run.draws.mean() == pytest.approx(fresh.run.draws.mean(), abs=0.05)


def test_a_race_starts_again_together_if_one_sampler_must():
    model = mw.adjustable(targets.normal_mean, prior_sd=(0.05, 20))
    race = mw.compare(model, [samplers.random_walk, samplers.smc], seed=1, pace="step")
    race.advance(30)
    race.set(prior_sd=0.3)
    assert (race.step, race.controls["prior_sd"].value) == (0, 0.3)
    race.advance(400)
    means = [run.draws[:, -300:].mean() for run in race.runs.values()]
    # The posterior's sd is 0.18, and the old model's mean is 7 of those away.
    assert means == pytest.approx([model.at(prior_sd=0.3).exact.mean[0]] * 2, abs=0.18)


def test_undo_in_a_race_brings_back_every_sampler():
    pair = [samplers.random_walk, samplers.hmc]
    race, twin = (mw.compare(targets.banana(), pair, seed=1) for _ in range(2))
    race.advance(400)
    race.seek(100)
    race.controls["hmc"]["step_size"].value = 0.01
    race.advance(900)
    race.undo()
    for each in (race, twin):
        each.seek(1500)
    assert all(np.array_equal(race.runs[name].draws, twin.runs[name].draws) for name in race.runs)


@pytest.mark.parametrize("pace", ["cost", "step"])
def test_a_race_tunes_each_sampler_as_an_explorer_would(pace):
    three = [samplers.random_walk, samplers.mala, samplers.stretch]
    race = mw.compare(targets.gaussian(2, 0.9), three, seed=1, pace=pace)
    race.tune()
    for sampler in three[:2]:
        alone = mw.explore(targets.gaussian(2, 0.9), sampler, seed=1)
        alone.tune()
        tuned = race.controls[sampler.__name__]["step_size"].value
        assert tuned == pytest.approx(alone.controls["step_size"].value)


def regression():
    rng = np.random.default_rng(0)
    x = rng.normal(50, 10, 200)
    y = 100 + 3 * x + 20 * rng.standard_normal(200)

    def log_density(a, b, log_sigma):
        return -np.sum((y - a - b * x) ** 2) / 2 * np.exp(-2 * log_sigma) - 200 * log_sigma

    return mw.Target(log_density, {"a": 0, "b": 0, "log_sigma": 0})


def test_it_tunes_by_itself_at_the_same_step_however_it_is_played():
    played, advanced = (mw.explore(regression(), samplers.mala, seed=1) for _ in range(2))
    screen = Screen(played)
    screen.play(700, until=900)
    advanced.advance(900)
    assert "tuned by itself from step 50" in screen.words["finding"]
    assert played.status["acceptance_rate"] > 0.3
    names = {"target": regression()}
    exec(played.code, names)
    for twin in (advanced, names["explorer"]):
        assert np.array_equal(twin.run.draws, played.run.draws)


def test_a_step_that_the_user_chose_is_left_alone():
    given, moved = mw.explore(targets.banana(), step_size=1e4), mw.explore(targets.banana())
    moved.set(step_size=1e4)
    moved.reset()
    for explorer in (given, moved):
        explorer.advance(300)
        assert "tune()" not in explorer.code


def standard(rng):
    return rng.normal()


@pytest.mark.parametrize(
    ("conditionals", "slider", "tune"),
    [
        ({"x": standard, "y": standard}, False, False),
        ({"x": standard, "y": samplers.random_walk}, False, True),
        ({"x": standard}, True, True),
    ],
)
def test_gibbs_offers_only_controls_that_do_something(conditionals, slider, tune):
    target = mw.Target(lambda x, y: -(x**2 + y**2) / 2, start={"x": 0, "y": 0})
    explorer = mw.explore(target, samplers.gibbs, conditionals=conditionals, seed=1)
    explorer.advance(3)
    assert ("step_size" in explorer.controls, "Tune" in controls(explorer)) == (slider, tune)
