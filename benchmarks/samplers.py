"""Each sampler on the built-in mixture: `sample` beside the bare generator that it drains."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks.stopwatch import best_times, drain, one_chain, timed
from benchmarks.table import Row
from mcmc_widgets import targets
from mcmc_widgets.engine.bound_sampler import BUILT_IN, BoundSampler
from mcmc_widgets.engine.planning import untuned_setup
from mcmc_widgets.model.coerce import as_model
from mcmc_widgets.run import analysis_of

SECONDS = 0.4
"""How long each run should take, which sets its number of steps."""


def measured(name: str) -> Row:
    target, sampler = targets.gaussian_mixture(), BUILT_IN[name]
    method = BoundSampler(sampler, {"tolerance": 0.5} if name == "rejection" else {})
    settings = untuned_setup(as_model(target), method).settings
    steps = sampler(target, target.start, np.random.default_rng(1), **settings)
    next(steps)
    count = int(200 * SECONDS / timed(partial(drain, steps, 200))[0])
    # A rejection method takes many steps for each draw.
    share = (
        np.mean([next(steps).accepted for _ in range(2000)])
        if method.declaration.kind == "candidates"
        else 1
    )
    run = partial(one_chain, target, sampler, int(count * share), **settings)
    taken = analysis_of(run()).trace.total("steps")
    whole, bare = best_times(run, partial(drain, steps, taken), rounds=2)
    return Row(
        f"`{name}`, mixture: `sample`", taken / whole, "steps/s", "its generator", taken / bare
    )


def rows() -> Iterator[Row]:
    return (measured(name) for name in BUILT_IN if not BoundSampler(BUILT_IN[name], {}).kind.ends)
