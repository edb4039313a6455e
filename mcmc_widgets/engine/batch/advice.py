"""What would make a long run shorter."""

import os

from mcmc_widgets.engine.bound_sampler import BoundSampler
from mcmc_widgets.model.target import Target

MANY_PARAMETERS = 25
"""Past this, a sampler with no gradient is unlikely to keep up, even with finite differences."""


def faster_ways(target: Target, sampler: BoundSampler, chains: int, n_jobs: int) -> str:
    """A few words for the progress bar, or none."""
    ways = []
    if sampler.declaration.gradient and not target.has_gradient:
        ways.append("grad=")
        if target.dim <= MANY_PARAMETERS:
            ways.insert(0, "samplers.crank_nicolson")
    by_differences = sampler.declaration.gradient and not target.has_gradient
    if (by_differences or sampler.kind.asks_for_many) and target.functions.many is None:
        ways.append("vectorized=True")
    if n_jobs == 1 and chains > 1 and (os.cpu_count() or 1) > 1:
        ways.append("n_jobs=-1")
    return f"faster: {', '.join(ways)}" if ways else ""
