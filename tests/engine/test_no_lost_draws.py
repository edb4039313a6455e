"""Wherever an interrupt or a lack of memory falls, the draws so far survive."""

import contextlib
import time
import tracemalloc
import warnings
from unittest import mock

import numpy as np
import pytest

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from mcmc_widgets.run import analysis_of
from tests import students
from tests.agreement import sampled
from tests.interrupts import traced
from tests.models import coin, failing_after
from tests.widgets.test_replay_of_the_log import rerun

POINTS = 40


@pytest.fixture(autouse=True)
def _still_clock(monkeypatch):
    """So that steps fall into the same blocks, and a line has the same number, every time."""
    monkeypatch.setattr(time, "perf_counter", lambda: 0.0)


def scattered(total, seed):
    """Lines all along the way, and as many again near the end, where results are put together."""
    rng = np.random.default_rng(seed)
    anywhere = rng.integers(1, total, POINTS // 2)
    return [*anywhere.tolist(), *(total - rng.integers(0, min(total, 400), POINTS // 2)).tolist()]


@pytest.mark.parametrize("error", [KeyboardInterrupt, MemoryError])
@pytest.mark.parametrize(
    ("build", "options"),
    [
        (targets.funnel, {"sampler": samplers.nuts, "step_size": 1, "thin": 2, "draws": 15}),
        (targets.banana, {"sampler": students.walk, "draws": 60}),
        (coin, {"sampler": samplers.rejection, "draws": 10}),
    ],
    ids=["nuts", "student", "rejection"],
)
def test_in_sample(build, options, error):
    options = {"warmup": 0, "chains": 2, "start": [build().start] * 2, **options}
    whole, target = sampled(build(), **options), build()
    with traced() as lines:
        sampled(target, **options)
    outcomes, begun = [], False
    for line in sorted(scattered(lines.count, seed=0)):
        with warnings.catch_warnings(action="ignore"):
            try:
                with traced(line, error):
                    run = sampled(target, **options)
            except (error, mw.SamplerError, mw.TargetError) as caught:
                run = getattr(caught, "run", None)
        outcomes.append(0 if run is None else run.draws[..., 0].size)
        # Only the block under way can be lost, so once both chains have drawn, some draws are kept.
        assert run is not None or not begun
        if run is not None:
            chains, length, _ = run.draws.shape
            begun |= chains == 2
            assert np.array_equal(run.draws, whole.draws[:chains, :length])
            assert run.summary()["mean"].tolist() == pytest.approx(run.draws.mean(axis=(0, 1)))
            assert (
                run.divergences == analysis_of(whole).trace.until(length).total("divergent")
                or chains == 1
            )
    assert outcomes[-1] == whole.draws[..., 0].size


def counting(target, x, rng, state=0):
    """Its moves depend on how many it has made."""
    while True:
        proposal, state = x + (1 + state % 3) * rng.standard_normal(x.size), state + 1
        accepted = np.log(rng.random()) < target(proposal) - target(x)
        x = proposal if accepted else x
        yield mw.Step(x, proposal=proposal, accepted=accepted, state=state)


@pytest.mark.parametrize("within", ["", "live_run.py", "chain.py", "trace.py"])
@pytest.mark.parametrize(
    "sampler", [samplers.random_walk, samplers.stretch, counting, students.walk]
)
def test_in_advance(sampler, within):
    target = targets.gaussian()
    options = {"walkers": 4} if sampler is samplers.stretch else {}
    alone = mw.explore(target, sampler, seed=1, **options)
    with traced(within=within) as lines:
        alone.advance(25)
    explorer = mw.explore(target, sampler, seed=1, **options)
    for line in np.random.default_rng(0).integers(1, lines.count, POINTS).tolist():
        before = explorer.run.draws
        with contextlib.suppress(KeyboardInterrupt), traced(line, within=within):
            explorer.advance(25)
        run = explorer.run
        assert np.array_equal(run.draws[:, : before.shape[1]], before)
        if run.draws.size:
            assert run.summary()["mean"].tolist() == pytest.approx(run.draws.mean(axis=(0, 1)))
    explorer.advance(5)
    run, names = explorer.run, {"counting": counting, "walk": students.walk}
    stayed = (np.diff(run.draws[0], axis=0) == 0).all(axis=1)
    assert np.array_equal(stayed, ~analysis_of(run).column("accepted")[0, 1:])
    exec(explorer.code, names)
    assert np.array_equal(names["explorer"].run.draws, run.draws)
    if sampler is not students.walk:  # A generator's own locals cannot be brought back.
        alone.seek(explorer.step)
        assert np.array_equal(alone.run.draws, run.draws)


def test_in_tuning():
    explorer, alone = (mw.explore(targets.banana(), seed=1) for _ in range(2))
    with traced() as lines:
        alone.tune()
    with contextlib.suppress(KeyboardInterrupt), traced(lines.count // 2):
        explorer.tune()
    assert 0 < explorer.step < 500
    for each in (explorer, alone):
        each.seek(600)
    assert np.array_equal(explorer.run.draws, alone.run.draws)
    assert np.array_equal(rerun(explorer.code).run.draws, alone.run.draws)


def test_a_function_that_runs_out_of_memory():
    def exhausted():
        raise MemoryError

    with pytest.raises(mw.TargetError, match="MemoryError") as caught:
        sampled(failing_after(500, exhausted), students.walk, start=0, chains=1, warmup=0)
    assert caught.value.run.draws.shape[1] >= 490


def test_the_draws_are_never_held_twice():
    target = targets.gaussian(400)
    options = {"step_size": 0.1, "draws": 2000, "warmup": 0}
    tracemalloc.start()
    # The diagnostics work on a selection of the draws, whose size does not grow with the run.
    with (
        mock.patch.object(mw.Run, "diagnose", return_value=[]),
        mock.patch("mcmc_widgets.engine.closing.tested_symmetries", return_value=()),
    ):
        run = sampled(target, samplers.random_walk, **options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.7 * run.draws.nbytes
