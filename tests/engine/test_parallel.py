"""A seed gives the same draws wherever the chains run."""

import contextlib
import math
import os
import signal
import time
from pathlib import Path

import joblib
import numpy as np
import pytest

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from mcmc_widgets.engine.batch import parallel
from tests import students
from tests.agreement import sampled, warm_up
from tests.models import coin, normal

pytestmark = pytest.mark.slow


def closure():
    scale = np.array([1.0, 5.0])
    return mw.Target(lambda x: -np.sum(x / scale), [1, 1], bounds={"x": (0, None)})


def assert_same(one, other):
    assert np.array_equal(one.draws, other.draws)
    assert np.array_equal(warm_up(one), warm_up(other))
    assert (one.acceptance_rate, one.divergences) == (other.acceptance_rate, other.divergences)


@pytest.mark.parametrize(
    ("build", "sampler"),
    [
        (closure, samplers.nuts),
        (targets.funnel, samplers.nuts),
        (closure, samplers.differential_evolution),
        (closure, samplers.metropolis_hastings),
        (closure, students.walk),
        (targets.gaussian_mixture, samplers.sgld),
        (coin, samplers.rejection),
    ],
)
def test_two_processes(build, sampler):
    options = {"draws": 200, "warmup": 200, "chains": 3}
    assert_same(*(sampled(build(), sampler, n_jobs=n_jobs, **options) for n_jobs in (1, 2)))


def test_an_error_in_another_process_keeps_its_traceback_and_the_draws():
    with pytest.raises(mw.TargetError, match="declare bounds") as caught:
        sampled(
            lambda x: -math.log(x[0]) ** 2, samplers.random_walk, start=5, step_size=0.5, warmup=0,
            n_jobs=2,
        )  # fmt: skip
    assert "in <lambda>" in "".join(caught.value.__notes__)
    assert caught.value.run.draws.min() > 0


@pytest.mark.integration
def test_a_dask_cluster():
    distributed = pytest.importorskip("distributed")
    options = {"draws": 300, "warmup": 300}
    cluster = distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with (
        cluster,
        distributed.Client(cluster) as client,
        joblib.parallel_config(backend="dask"),
        distributed.get_task_stream(client) as tasks,
    ):
        remote = sampled(closure(), n_jobs=-1, **options)
    assert tasks.data
    assert_same(remote, sampled(closure(), **options))


def slow_walk(target, x, rng, stop):
    """A student's sampler, which calls `stop` after three seconds."""
    for step, position in enumerate(students.walk(target, x, rng)):
        time.sleep(0.005)
        if step == 600:
            stop()
        yield position


def test_a_dead_worker_loses_only_its_last_second():
    options = {"start": 0, "chains": 2, "warmup": 0}
    with pytest.raises(mw.SamplerError, match="TerminatedWorker") as caught:
        sampled(normal, slow_walk, stop=lambda: os._exit(1), n_jobs=2, **options)
    kept = caught.value.run.draws
    assert kept.shape[1] >= 300
    whole = sampled(normal, students.walk, **options).draws
    assert all(any(np.array_equal(chain, each[: len(chain)]) for each in whole) for chain in kept)


def test_an_interrupt_keeps_what_other_processes_have_drawn(tmp_path):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    parent, once = os.getpid(), tmp_path / "sent"

    def interrupt():
        with contextlib.suppress(FileExistsError):
            once.touch(exist_ok=False)
            os.kill(parent, signal.SIGINT)

    with pytest.warns(mw.SamplingWarning, match="Interrupted"):
        run = mw.sample(
            normal, slow_walk, stop=interrupt, start=0, chains=2, warmup=0, draws=5000, n_jobs=2
        )
    assert 300 <= run.draws.shape[1] < 5000


def test_a_model_may_write_to_a_large_buffer():
    buffer = np.zeros(300_000)

    def log_density(x, work):
        work[0] = x[0]
        return -(work[0] ** 2) / 2

    target, options = mw.Target(log_density, 0, args=(buffer,)), {"draws": 50, "warmup": 50}
    assert_same(*(sampled(target, n_jobs=n_jobs, **options) for n_jobs in (1, 2)))


def test_workers_that_cannot_see_the_folder_return_in_rounds(monkeypatch):
    @contextlib.contextmanager
    def elsewhere(collect):
        yield Path("nowhere")

    monkeypatch.setattr(parallel, "_mailbox", elsewhere)
    monkeypatch.setattr(parallel, "ROUND_SECONDS", 0.01)
    with joblib.parallel_config(backend="threading"):
        rounds = sampled(closure(), draws=200, warmup=200, n_jobs=2)
    assert_same(rounds, sampled(closure(), draws=200, warmup=200))
