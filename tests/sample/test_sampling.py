"""`sample`: seeds, starts, thinning, interrupts and progress."""

import functools
import itertools
import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from mcmc_widgets.engine.adaptation.warm_up import MAX_WARMUP
from mcmc_widgets.engine.starts import stream
from mcmc_widgets.model.coerce import as_model
from mcmc_widgets.run import analysis_of
from tests.agreement import divergent_draws, one_chain, sampled, warm_up
from tests.models import coin, failing_after, nan_outside, normal

WALK = samplers.random_walk


def interrupt():
    raise KeyboardInterrupt


def test_sample_drains_the_very_generator_that_a_student_reads():
    target = targets.banana()
    steps = samplers.nuts(target, target.start, stream(1, 0, 0), step_size=0.2)
    positions = [step.position for step in itertools.islice(steps, 80)]
    run = one_chain(target, samplers.nuts, 50, 30, step_size=0.2)
    assert np.array_equal(run.draws[0], positions[30:])
    assert np.array_equal(warm_up(run)[0], positions[:30])
    assert analysis_of(run).trace.info.step_sizes == (0.2,)


def test_a_run_without_a_seed_can_be_repeated_from_the_one_it_reports():
    options = {"target": targets.banana(), "draws": 20, "warmup": 50}
    first, second = sampled(seed=None, **options), sampled(seed=None, **options)
    assert not np.array_equal(first.draws, second.draws)
    assert np.array_equal(sampled(seed=first.seed, **options).draws, first.draws)


def test_settings_may_come_by_partial():
    direct = one_chain(targets.banana(), WALK, 20, step_size=0.3)
    bound = one_chain(targets.banana(), functools.partial(WALK, step_size=0.3), 20)
    assert np.array_equal(direct.draws, bound.draws)


def test_starts():
    def starts(start, **options):
        run = sampled(normal, WALK, start=start, draws=1, warmup=0, step_size=1e-300, **options)
        return run.draws[:, 0].tolist()

    assert starts([[1, 2], [3, 4]], chains=2) == [[1, 2], [3, 4]]
    first, *others = starts([1, 2])
    assert first == [1, 2]
    assert len({tuple(point) for point in [first, *others]}) == 4


@given(st.integers(1, 7), st.integers(1, 60))
def test_thinning_keeps_every_nth_step_and_counts_them_all(thin, draws):
    options = {"start": 0.5, "step_size": 0.5, "chains": 2, "warmup": 5}
    whole = sampled(nan_outside, WALK, draws=draws * thin, **options)
    thinned = sampled(nan_outside, WALK, draws=draws, thin=thin, **options)
    assert np.array_equal(thinned.draws, whole.draws[:, thin - 1 :: thin])
    assert thinned.acceptance_rate == whole.acceptance_rate
    assert analysis_of(thinned).total("nans") == analysis_of(whole).total("nans")


def test_thinning_loses_no_divergence():
    whole = one_chain(targets.funnel(), samplers.nuts, 600, step_size=1)
    thinned = one_chain(targets.funnel(), samplers.nuts, 200, step_size=1, thin=3)
    assert thinned.divergences == whole.divergences > 0
    assert np.array_equal(divergent_draws(thinned), divergent_draws(whole) // 3)


def test_evaluations_are_counted():
    run = one_chain(targets.banana(), samplers.mala, 100, 20, step_size=0.1)
    assert (run.density_evaluations, run.gradient_evaluations, run.evaluations) == (121, 121, 242)


def test_an_interrupt_gives_back_the_draws_so_far():
    options = {"start": 0, "step_size": 2, "warmup": 100, "draws": 5000, "seed": 1}
    with pytest.warns(mw.SamplingWarning, match="Interrupted"):
        run = mw.sample(failing_after(12_000, interrupt), WALK, progress=False, **options)
    chains, length, _ = run.draws.shape
    # Chains take turns of up to 1,024 steps, and are cut to the same length.
    assert (chains, length > 2900 - 1024) == (4, True)
    assert np.array_equal(run.draws, sampled(normal, WALK, **options).draws[:, :length])


def test_an_interrupt_in_warm_up_says_that_its_steps_are_not_draws():
    with pytest.warns(mw.SamplingWarning, match="stopped in warm-up"):
        mw.sample(failing_after(3000, interrupt), WALK, start=0, warmup=5000, progress=False)


def test_an_interrupt_after_the_last_draw_loses_none():
    run = one_chain(failing_after(1005, interrupt), WALK, 1000, start=0, step_size=0.01)
    assert run.draws.shape == (1, 1000, 1)


def test_an_unfinished_rejection_run_counts_every_candidate():
    """After ten candidates that all match, none does: the rate is not 100%."""
    calls = itertools.count()
    target = as_model(coin())
    target.data_model.simulate = lambda p, rng: (
        [1] * 7 + [0] * 3 if (n := next(calls)) < 10 else [0] * 10 if n < 1000 else interrupt()
    )
    run = one_chain(target, samplers.rejection, 100)
    assert run.draws.shape == (1, 10, 1)
    assert run.acceptance_rate == pytest.approx(10 / 1000)


def test_only_a_long_run_shows_a_progress_bar(capsys):
    def slow(x):
        time.sleep(0.012)
        return normal(x)

    one_chain(normal, WALK, 100, start=0, step_size=1, progress=True)
    assert capsys.readouterr().err == ""
    one_chain(slow, WALK, 90, start=0, step_size=1, progress=True)
    assert "step/s" in capsys.readouterr().err


def test_without_warmup_it_lasts_as_long_as_tuning_does():
    tuned, plain = (
        sampled(targets.gaussian(), WALK, draws=10, **more) for more in ({}, {"step_size": 1})
    )
    assert 0 < analysis_of(tuned).start <= MAX_WARMUP
    assert analysis_of(plain).start == 1000


@pytest.mark.parametrize("sampler", [samplers.nuts, WALK])
def test_ess_draws_until_there_is_enough(sampler):
    run = sampled(targets.gaussian(3), sampler, ess=500)
    summary = run.summary()
    assert 500 <= summary[["ess_bulk", "ess_tail"]].min(axis=None) < 2500
    assert summary.r_hat.max() <= 1.01
    assert np.array_equal(
        run.draws, sampled(targets.gaussian(3), sampler, draws=run.draws.shape[1]).draws
    )


def test_seconds_only_cuts_a_run_short(monkeypatch):
    ticks = itertools.count()
    monkeypatch.setattr(time, "time", lambda: next(ticks))
    options = {"step_size": 1, "warmup": 0, "draws": 50_000, "chains": 2}
    cut = sampled(targets.gaussian(), WALK, seconds=12, **options).draws
    assert 0 < cut.shape[1] < 50_000
    assert np.array_equal(
        cut, sampled(targets.gaussian(), WALK, **options | {"draws": cut.shape[1]}).draws
    )


def test_an_interrupt_says_how_many_chains_have_no_draw_yet():
    target, options = failing_after(10, interrupt), {"step_size": 1, "warmup": 0, "seed": 1}
    with pytest.warns(mw.SamplingWarning, match="from [123] of the 4 chains"):
        mw.sample(target, WALK, start=[[0]] * 4, progress=False, **options)
