"""Sizes past a limit are refused before any work."""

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
