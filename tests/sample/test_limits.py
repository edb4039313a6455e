"""Sizes past a limit are refused before any work."""

import numpy as np
import pytest

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets


@pytest.mark.parametrize("run", [mw.sample, mw.explore])
@pytest.mark.parametrize(
    ("sampler", "name", "size"),
    [
        (samplers.parallel_tempering, "replicas", 10**9),
        (samplers.stretch, "walkers", 10**9),
        (samplers.differential_evolution, "walkers", 10**6),
        (samplers.hmc, "n_steps", 10**9),
        (samplers.nuts, "max_depth", 60),
        (samplers.nuts, "chains", 10**7),
    ],
)
def test_a_size_past_its_limit_is_refused_by_name(run, sampler, name, size):
    with pytest.raises(ValueError, match=name):
        run(targets.gaussian(), sampler, **{name: size})


@pytest.mark.parametrize("run", [mw.sample, mw.explore])
@pytest.mark.parametrize(
    ("sampler", "name", "size", "dim"),
    [(samplers.smc, "particles", 200_000, 2000), (samplers.stretch, "walkers", 10_000, 5001)],
)
def test_a_population_that_would_not_fit_in_memory_is_refused(run, sampler, name, size, dim):
    calls = []
    target = mw.Target(lambda x: calls.append(0) or -x.dot(x), np.zeros(dim))
    with pytest.raises(ValueError, match=rf"points in {dim:,} dimensions.*fewer"):
        run(target, sampler, **{name: size})
    assert len(calls) < 10
