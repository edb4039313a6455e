from functools import partial

import numpy as np
import pytest

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from mcmc_widgets.engine.bound_sampler import BUILT_IN
from mcmc_widgets.run import analysis_of
from mcmc_widgets.view.charts import race
from tests.widgets.screen import Screen

THREE = [samplers.random_walk, samplers.mala, samplers.hmc]


def test_by_cost_all_have_spent_alike():
    comparison = mw.compare(targets.banana(), THREE, seed=1)
    comparison.advance(2000)
    runs = comparison.runs
    # A step of hmc costs at most 2 × 18 evaluations.
    assert all(2000 - 36 <= run.evaluations <= 2000 for run in runs.values())
    assert runs["random_walk"].gradient_evaluations == 0
    assert (
        f"gradients {runs['hmc'].gradient_evaluations:,}"
        in (Screen(comparison).drawings[2]["words"]["status"])
    )


def test_each_panel_is_the_explorer_of_its_sampler():
    comparison = mw.compare(targets.banana(), THREE, seed=1, pace="step", start=[1, 1])
    comparison.advance(50)
    comparison.controls["mala"]["step_size"].value = 0.01
    comparison.advance(50)
    for name, run in comparison.runs.items():
        explorer = mw.explore(targets.banana(), BUILT_IN[name], seed=1, start=[1, 1])
        explorer.advance(50)
        if name == "mala":
            explorer.set(step_size=0.01)
        explorer.advance(50)
        assert np.array_equal(run.draws, explorer.run.draws)


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_sampler_races(name):
    pair = {"it": BUILT_IN[name], "other": samplers.random_walk}
    comparison = mw.compare(targets.gaussian_mixture(), pair, seed=1)
    screen = Screen(comparison)
    screen.play(2000, until=300)
    assert (screen.tick, screen.error) == (300, "")
    # A direct draw costs nothing, and a population's first step more than the whole race.
    run = comparison.runs["it"]
    assert 0 < run.evaluations <= 300 or (
        not run.evaluations and (name == "direct" or analysis_of(run).kind.ends)
    )


def test_the_charts_agree_with_the_runs():
    target = targets.banana()
    comparison = mw.compare(target, THREE, seed=1, pace="step")
    comparison.advance(1000)
    comparison.frame()
    for panel, run in zip(comparison.animation.panels, comparison.runs.values(), strict=True):
        miss = (run.draws[0].mean(axis=0) - target.exact.mean) / target.exact.sd
        assert race.errors(panel.statistics.latest)[-1] == pytest.approx(
            [run.evaluations, np.mean(miss**2) ** 0.5]
        )
        ess = run.summary()["ess_bulk"].min()
        assert race.efficiency(panel.statistics.latest) == pytest.approx(ess / run.evaluations)


def test_step_and_back_always_change_a_panel():
    comparison = mw.compare(targets.banana(), [samplers.hmc, samplers.nuts], seed=1)
    screen, totals = Screen(comparison), []
    for direction in [1] * 4 + [-1] * 3:
        screen.say("step", direction=direction)
        totals.append(sum(run.draws.shape[1] for run in comparison.runs.values()))
    assert list(np.sign(np.diff(totals))) == [1, 1, 1, -1, -1, -1]


def test_a_sampler_that_never_calls_the_target_costs_one_a_step():
    def exact(target, x, rng):
        while True:
            yield rng.standard_normal(2)

    comparison = mw.compare(targets.gaussian(), [exact, samplers.random_walk], seed=1)
    comparison.advance(100)
    assert comparison.runs["exact"].draws.shape[1] == 100


def test_one_sampler_twice_is_told_apart():
    pair = [partial(samplers.mala, step_size=h) for h in (0.1, 2)]
    labels = list(mw.compare(targets.banana(), [*pair, pair[0]]).runs)
    assert labels == ["mala(step_size=0.1)", "mala(step_size=2)", "mala(step_size=0.1) 3"]


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"samplers": THREE[:1]}, ValueError, "two to four"),
        ({"samplers": THREE * 2}, ValueError, "two to four"),
        ({"samplers": THREE, "pace": "time"}, ValueError, "pace"),
        ({"samplers": THREE, "sead": 1}, TypeError, "Did you mean 'seed'"),
        ({"samplers": THREE, "step_size": 1}, TypeError, "functools.partial"),
    ],
)
def test_senseless_arguments_are_named(arguments, error, words):
    with pytest.raises(error, match=words):
        mw.compare(targets.banana(), **arguments)


def test_the_bars_say_when_they_leave_out_some_of_the_cost():
    comparison = mw.compare(targets.gaussian(), THREE[:2], pace="step", seed=1)
    comparison.advance(100)
    assert "since" not in comparison.frame(20).drawings[-1].plots[0].x.label
    comparison.tune()
    comparison.advance(100)
    assert "since the last change" in comparison.frame(20).drawings[-1].plots[0].x.label
