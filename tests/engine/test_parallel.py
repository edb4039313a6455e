"""A seed gives the same draws wherever the chains run."""

import math

import joblib
import numpy as np
import pytest

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from tests import students
from tests.agreement import sampled, warm_up
from tests.models import coin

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
