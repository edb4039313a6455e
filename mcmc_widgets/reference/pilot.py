"""A short tuned run, made a little at a time, to learn a posterior's shape."""

import time
from collections.abc import Iterator

import numpy as np

from mcmc_widgets.base.arrays import Array
from mcmc_widgets.engine.bound_sampler import BoundSampler
from mcmc_widgets.engine.planning import tuning_plan
from mcmc_widgets.engine.stepper import Stepper
from mcmc_widgets.model.modes.search import Optima
from mcmc_widgets.model.target import Target
from mcmc_widgets.samplers import nuts, random_walk

WARMUP = 400


def seconds_a_call(target: Target) -> float:
    """The quicker of two, since the first may compile or be held up."""
    moments = [time.perf_counter()]
    for _ in range(2):
        target.probe(target.start)
        moments.append(time.perf_counter())
    return float(np.diff(moments).min())


def pilot_run(target: Target, found: Optima) -> Iterator[Array]:
    """Blocks of draws, `(n, dim)`, which are empty during warm-up. A failure only ends them."""
    target = target.fork()
    gradient_seconds = seconds_a_call(target) * (3 if target.has_gradient else 2 * target.dim)
    # A step cannot be cut short, and a trajectory on a slow density would hold up the controls.
    if gradient_seconds < 0.01:
        method, draws = BoundSampler(nuts, {"max_depth": 6}), 2000
    else:
        method, draws = BoundSampler(random_walk, {}), 20_000
    setup, warm_up = tuning_plan(target, method, method.settings, found.guess, WARMUP)
    start = found.modes[0][0].position if found.modes else target.start
    rng = np.random.default_rng(np.random.SeedSequence(0, spawn_key=(2**32 - 2,)))
    stepper = Stepper(target, method, setup, start[None], [rng], warm_up=warm_up)
    while stepper.step < WARMUP + draws:
        warming = stepper.step < WARMUP
        batch = stepper.take((WARMUP if warming else WARMUP + draws) - stepper.step)
        if batch is None:
            return
        yield target.space.values(batch.columns["position"][0, : 0 if warming else None])
