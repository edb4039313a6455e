"""Sliders on the model itself."""

import numpy as np
import pytest
from scipy import stats

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from tests.widgets.screen import Screen, choose
from tests.widgets.test_replay_of_the_log import rerun


def normal():
    return mw.adjustable(
        lambda rho=0.5, dim=2: targets.gaussian(dim, rho), rho=(-0.99, 0.99), dim=(1, 9)
    )


def shifted():
    return mw.adjustable(lambda mean=0.0: stats.norm(mean, 1), mean=(-50, 50))


def backdrop(widget):
    marks = widget.frame().drawings[0].lasting
    points = np.concatenate([mark.points for mark in marks if mark.role == "contour"])
    return points[np.isfinite(points).all(axis=1)]


def test_elsewhere_it_is_the_target_at_its_defaults():
    options = {"seed": 1, "draws": 50, "warmup": 50, "progress": False, "chains": 1}
    with pytest.warns(mw.SamplingWarning):
        runs = [mw.sample(each, **options) for each in (normal(), targets.gaussian(2, 0.5))]
    assert np.array_equal(runs[0].draws, runs[1].draws)
    assert mw.find_map(shifted().at(mean=3)).position == pytest.approx([3])


def test_the_chain_goes_on_and_each_step_keeps_its_own_model():
    explorer = mw.explore(normal(), seed=1)
    screen = Screen(explorer)
    explorer.advance(100)
    explorer.controls["rho"].value = -0.9
    assert (explorer.step, explorer.run.draws.shape[1]) == (100, 0)
    screen.play(5000, until=3100)
    draws = explorer.run.draws[0]
    assert len(draws) == 3000
    # Fisher's z of a correlation has sd 1 / sqrt(ESS).
    error = np.arctanh(np.corrcoef(draws.T)[0, 1]) - np.arctanh(-0.9)
    assert abs(error) < 4 / explorer.status["ess"] ** 0.5
    assert np.corrcoef(backdrop(explorer).T)[0, 1] < -0.8
    explorer.seek(60)
    assert (explorer.controls["rho"].value, explorer.run.draws.shape[1]) == (0.5, 60)
    assert np.corrcoef(backdrop(explorer).T)[0, 1] > 0.3
    explorer.set(step_size=1)
    explorer.advance(200)
    assert (explorer.controls["rho"].value, explorer.run.draws.shape[1]) == (0.5, 260)
    assert screen.error == ""


@pytest.mark.parametrize("sampler", [samplers.random_walk, samplers.stretch])
def test_no_density_of_the_old_model_is_remembered(sampler):
    explorer = mw.explore(shifted(), sampler, seed=1)
    explorer.advance(50)
    explorer.set(mean=8)
    explorer.advance(600)
    assert abs(np.median(explorer.run.draws[:, 300:]) - 8) < 1


def test_a_change_of_dimension_resets_and_can_be_undone():
    explorer = mw.explore(normal(), seed=1, truth=[0, 0], charts=["posterior", "pairs"])
    screen = Screen(explorer)
    explorer.advance(40)
    before = explorer.run.draws
    for dim in (5, 1, 3):
        explorer.set(dim=dim)
        assert (explorer.step, explorer.run.draws.shape) == (0, (1, 0, dim))
        assert len(explorer.axes) == min(dim, 2)
        explorer.figure()
    assert (explorer.charts, screen.error) == (["posterior", "pairs"], "")
    explorer.undo()
    assert np.array_equal(explorer.run.draws, before)
    assert explorer.controls["dim"].value == 2


def test_a_chain_outside_the_new_support_starts_again():
    box = mw.adjustable(lambda low=0.0: stats.uniform(low, 1), low=(0, 9))
    explorer = mw.explore(box, seed=1)
    explorer.advance(20)
    explorer.set(low=5)
    explorer.advance(20)
    assert explorer.step == 20
    assert explorer.run.draws.min() > 5


def test_a_model_that_cannot_be_built_loses_nothing():
    explorer = mw.explore(normal(), seed=1)
    explorer.advance(40)
    explorer.seek(10)
    for wrong, words in (
        ({"rho": 2}, "correlation must lie"),
        ({"dim": 2.5}, "whole number"),
        ({"rho": 0.1, "step_size": -1}, "step_size"),
    ):
        with pytest.raises(ValueError, match=words):
            explorer.set(**wrong)
        assert (explorer.step, explorer.controls["rho"].value) == (10, 0.5)
    explorer.seek(80)
    twin = mw.explore(targets.gaussian(2, 0.5), seed=1)
    twin.advance(80)
    assert np.array_equal(explorer.run.draws, twin.run.draws)


@pytest.mark.parametrize(
    ("build", "ranges", "words"),
    [
        (targets.banana(), {"a": (0, 1)}, "must be a function"),
        (targets.gaussian, {}, "needs a range"),
        (targets.gaussian, {"dims": (1, 3)}, "'dim'"),
        (targets.gaussian, {"dim": (3, 1)}, "low < high"),
        (targets.gaussian, {"dim": 3}, "must be .low, high."),
        (lambda a: targets.banana(), {"a": (0, 1)}, "default of a"),
        (lambda a=1: lambda x: 0, {"a": (0, 1)}, "mw.Target"),
        (lambda step_size=1: targets.banana(), {"step_size": (0, 1)}, "another name"),
    ],
)
def test_bad_input_is_named(build, ranges, words):
    with pytest.raises((TypeError, ValueError, mw.TargetError), match=words):
        mw.explore(mw.adjustable(build, **ranges))


@pytest.mark.parametrize(
    ("target", "changes"),
    [
        ("gaussian_mixture", [{"rows": 7}, {"rows": 30}]),
        ("normal_mean", [{"prior_sd": 0.1}]),
        ("gaussian", [{"correlation": 0.3}, {"dim": 4}, {"correlation": 0.8, "step_size": 0.4}]),
        ("funnel", [{"centering": 0.5}]),
    ],
)
def test_show_code_repeats_the_gallerys_changes(target, changes):
    gallery = mw.explore(seed=1)
    choose(gallery, target=target)
    for change in changes:
        gallery.advance(15)
        gallery.set(**change)
    gallery.advance(15)
    twin = rerun(gallery.code)
    assert twin.run.draws.shape[1] == 15
    assert np.array_equal(twin.run.draws, gallery.run.draws)
    gallery.reset()
    gallery.advance(5)
    assert np.array_equal(rerun(gallery.code).run.draws, gallery.run.draws)


def test_a_race_shares_one_model():
    race = mw.compare(shifted(), [samplers.random_walk, samplers.mala], seed=1)
    race.advance(100)
    race.controls["mean"].value = 6
    race.advance(1000)
    assert all(abs(np.median(run.draws) - 6) < 1 for run in race.runs.values())
    race.seek(50)
    race.controls["mala"]["step_size"].value = 0.5
    race.advance(1000)
    assert race.controls["mean"].value == 0
    assert all(abs(np.median(run.draws)) < 1 for run in race.runs.values())
