"""After a change, a live run is the one that Show code makes, and Undo restores the old one."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from mcmc_widgets.engine.bound_sampler import BUILT_IN, BoundSampler
from mcmc_widgets.engine.live.adjustable_run import live_run
from mcmc_widgets.engine.live.live_run import live_starts
from mcmc_widgets.engine.live.saved_run import SavedRun
from tests.widgets.screen import Screen
from tests.widgets.test_replay_of_the_log import rerun


def started(target, sampler, **given):
    model, starts = live_starts(target, None, 1)
    return live_run(model, BoundSampler(sampler, given), starts, 1)


def normal_mean(prior_sd=10.0):
    return targets.normal_mean(prior_sd=prior_sd)


def play(live, until):
    live.extend(until)
    live.cursor = live.trace.steps
    return live.trace["position"].copy()


@pytest.mark.parametrize("name", ["crank_nicolson", "manifold_mala", "svgd", "advi", "mala"])
def test_show_code_repeats_the_draws_after_a_click(name):
    explorer = mw.explore(targets.banana(), BUILT_IN[name], seed=1)
    explorer.advance(3)
    Screen(explorer).click(2.5, 1)
    explorer.advance(10)
    assert np.array_equal(rerun(explorer.code).run.draws, explorer.run.draws)


@pytest.mark.parametrize(
    ("sampler", "given"), [(samplers.smc, {"particles": 50}), (samplers.advi, {"n_steps": 20})]
)
@pytest.mark.parametrize("when", [3, 1000], ids=["on the way", "at the end"])
def test_a_sampler_that_ends_runs_again_for_a_new_model(sampler, given, when):
    live = started(mw.adjustable(normal_mean, prior_sd=(0.05, 20)), sampler, **given)
    play(live, when)
    live.adjust(live.target.at(prior_sd=0.3), {"prior_sd": 0.3})
    assert (live.trace.steps, live.ended) == (0, False)
    model, _ = live_starts(normal_mean(0.3), live.starts[0], 1)
    fresh = started(model, sampler, **live.first_setup.settings)
    assert np.array_equal(play(live, 1000), play(fresh, 1000))


def test_a_sampler_that_has_ended_runs_again_for_a_new_setting():
    live = started(targets.gaussian(), samplers.advi, n_steps=20)
    play(live, 100)
    live.set(full_rank=True)
    fresh = started(targets.gaussian(), samplers.advi, n_steps=20, full_rank=True)
    assert np.array_equal(play(live, 100), play(fresh, 100))


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 60), st.booleans(), st.integers(0, 60)), max_size=5))
def test_saved_runs_come_back_in_turn_and_go_on_alike(changes):
    live, plain = (started(targets.gaussian(), samplers.stretch, walkers=4) for _ in range(2))
    play(live, 30)
    stack = []
    for cursor, is_reset, more in changes:
        live.cursor = min(cursor, live.trace.steps)
        stack.append((saved := SavedRun(live), live.trace["position"].copy()))
        live.reset() if is_reset else live.set(step_size=0.5 + len(stack) / 10)
        saved.detach()
        play(live, live.trace.steps + more)
    for saved, positions in reversed(stack):
        saved.restore()
        assert np.array_equal(live.trace["position"], positions)
    assert np.array_equal(play(live, 50), play(plain, 50))


def test_saving_before_a_change_at_the_last_step_copies_nothing():
    live = started(targets.gaussian(), samplers.random_walk)
    play(live, 500)
    saved = SavedRun(live)
    live.set(step_size=2)
    saved.detach()
    assert saved.nbytes == 0
