"""`seconds=` on a density that is slow by a clock which only its calls advance."""

import time

import numpy as np
import pytest

import mcmc_widgets as mw
from mcmc_widgets import samplers
from mcmc_widgets.run import analysis_of
from tests.agreement import findings, sampled
from tests.models import two_modes

pytestmark = pytest.mark.filterwarnings("ignore::mcmc_widgets.SamplingWarning")
WALK = samplers.random_walk
CALL_SECONDS = 0.003


class Slow:
    def __init__(self):
        self.calls, self.density = 0, lambda x: -x @ x / 2

    def log_density(self, x):
        self.calls += 1
        return self.density(x)

    def now(self):
        return self.calls * CALL_SECONDS


@pytest.fixture
def slow(monkeypatch):
    slow = Slow()
    monkeypatch.setattr(time, "time", slow.now)
    monkeypatch.setattr(time, "perf_counter", slow.now)
    return slow


@pytest.mark.parametrize(
    ("sampler", "options"),
    [(None, {}), (samplers.crank_nicolson, {}), (WALK, {"step_size": 1}), (samplers.stretch, {})],
)
def test_the_whole_call_keeps_to_the_time_and_every_chain_draws(slow, sampler, options):
    run = sampled(slow.log_density, sampler, start=[1, 1, 1, 1], seconds=4, **options)
    info = analysis_of(run).info
    assert slow.now() < 1.15 * 4
    assert (analysis_of(run).trace.chains, analysis_of(run).trace.segment.tuning) == (4, False)
    assert slow.calls / 2 < run.evaluations < slow.calls
    assert info.warm_up_cut_at is not None
    assert info.survey.unfinished
    assert all(each in findings(run)["cut_short"] for each in info.survey.unfinished)


def test_most_of_the_calls_make_draws(slow):
    run = sampled(slow.log_density, WALK, start=[1, 1, 1, 1], seconds=4)
    assert run.draws[..., 0].size > slow.calls / 2


def test_a_long_climb_from_the_start_is_cut_too(slow):
    run = sampled(slow.log_density, WALK, start=np.ones(30), seconds=6)
    assert analysis_of(run).trace.info.survey.unfinished
    assert "cut_short" in findings(run)
    assert slow.now() < 1.15 * 6


def test_what_follows_from_a_cut_run_neither_searches_in_full_nor_forgets(slow):
    run = sampled(slow.log_density, WALK, start=[1, 1, 1, 1], seconds=4)
    before, longer = slow.calls, run.extend(10)
    assert np.array_equal(longer.draws[:, :-10], run.draws)
    for later in (longer, run.discard(5)):
        assert analysis_of(later).info.survey.unfinished
        assert "cut_short" in findings(later)
    assert slow.calls - before < before / 2


def test_a_mode_that_there_was_no_time_to_find_is_not_denied(slow):
    slow.density = two_modes
    target = mw.Target(slow.log_density, [-8])
    hurried = sampled(target, WALK, seconds=0.5)
    assert analysis_of(hurried).info.survey.unfinished
    assert "cut_short" in findings(hurried)
    # The search is shared, but a later run with no limit is as if there had been no other.
    later, fresh = (sampled(t, WALK, draws=100) for t in (target, mw.Target(two_modes, [-8])))
    assert np.array_equal(later.draws, fresh.draws)
    assert findings(later) == findings(fresh)
    assert "multimodal" in findings(later)


@pytest.mark.slow
def test_ample_seconds_change_nothing(slow):
    timed, free = (
        sampled(slow.log_density, WALK, start=[1], draws=200, seconds=s) for s in (1e4, None)
    )
    assert np.array_equal(timed.draws, free.draws)
    assert findings(timed) == findings(free)


def test_a_given_warm_up_is_not_cut_and_the_advice_finishes_it(slow):
    run = sampled(slow.log_density, WALK, start=[1], warmup=500, seconds=2)
    assert "run = run.extend(1000)" in findings(run)["not_converged"]
    whole = run.extend(100)
    assert (analysis_of(whole).start, whole.draws.shape) == (500, (4, 100, 1))


def test_chains_that_are_run_again_repeat_the_cut_of_their_warm_up(slow):
    run = sampled(slow.log_density, WALK, start=[1, 1], seconds=2)
    normal, when = slow.density, slow.calls + 5

    def interrupted_once(x):
        if slow.calls == when:
            raise KeyboardInterrupt
        return normal(x)

    slow.density = interrupted_once
    assert analysis_of(run.extend(10)).trace.info.interrupted
    assert np.array_equal(run.extend(10).draws[:, :-10], run.draws)


@pytest.mark.parametrize("sampler", [None, WALK])
def test_a_run_whose_warm_up_was_cut_is_not_told_to_extend(slow, sampler):
    """Extending would only add draws at the untuned step size."""
    slow.density = lambda x: -x @ (x * [1, 100]) / 2
    cut = sampled(slow.log_density, sampler, start=[1, 1], seconds=1.2)
    assert {"cut_short", "low_ess"} <= findings(cut).keys()
    assert not any("extend(" in message for message in findings(cut).values())
    assert not findings(sampled(slow.log_density, sampler, start=[1, 1], seconds=1e3, ess=400))
