"""NUTS's leapfrog steps a second, beside mici's on the same NumPy functions."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import mcmc_widgets as mw
from benchmarks.densities import mixture, mixture_grad, normal, normal_grad
from benchmarks.stopwatch import at_least, installed, quiet_sample, timed
from benchmarks.table import Row

CASES = {
    "mixture": (mixture, mixture_grad, 2),
    "Normal, 100 dimensions": (normal, normal_grad, 100),
}


def mici_gradients(log_density: Any, grad: Any, dim: int) -> int:
    """How many gradients its default sampler takes for 4 × 1,000 draws after 1,000."""
    import mici

    calls = 0

    def counted(x: Any) -> Any:
        nonlocal calls
        calls += 1
        return -grad(x)

    system = mici.systems.EuclideanMetricSystem(
        lambda x: -log_density(x), grad_neg_log_dens=counted
    )
    rng, integrator = np.random.default_rng(1), mici.integrators.LeapfrogIntegrator(system)
    sampler = mici.samplers.DynamicMultinomialHMC(system, integrator, rng)
    with np.errstate(all="ignore"):
        sampler.sample_chains(1000, 1000, rng.standard_normal((4, dim)), display_progress=False)
    return calls


def compared(name: str, log_density: Any, grad: Any, dim: int) -> Row:
    target = mw.Target(log_density, np.zeros(dim), grad=grad)
    quiet_sample(target, draws=10, warmup=0)  # Imports are not leapfrog steps.
    seconds, run = timed(lambda: quiet_sample(target))
    their_seconds, calls = timed(lambda: mici_gradients(log_density, grad, dim))
    ours = run.gradient_evaluations / seconds
    return at_least(2, f"NUTS, {name}", ours, "leapfrog steps/s", "mici", calls / their_seconds)


def rows() -> Iterator[Row]:
    if installed("mici"):
        for name, case in CASES.items():
            yield compared(name, *case)
