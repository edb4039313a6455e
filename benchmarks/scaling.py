"""How the cost grows: with the steps, the rows of data, the dimension and the density's price."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

import mcmc_widgets as mw
from benchmarks import densities
from benchmarks.random_walk import hand_loop
from benchmarks.stopwatch import at_most, best_times, one_chain, quiet_sample, timed
from benchmarks.table import Row
from mcmc_widgets import samplers, targets

WALKS = [
    ("Normal, 1 dimension", densities.normal, 1, 2.4, 1_000),
    ("Normal, 1 dimension", densities.normal, 1, 2.4, 100_000),
    ("Normal, 10 dimensions", densities.normal, 10, 0.75, 20_000),
    ("Normal, 100 dimensions", densities.normal, 100, 0.24, 20_000),
    ("logistic regression, 10,000 × 10", densities.logistic(10_000, 10), 10, 0.02, 2_000),
]


def with_steps() -> Iterator[Row]:
    walk = partial(one_chain, targets.banana(), samplers.random_walk, step_size=1)
    times = best_times(partial(walk, 10_000), partial(walk, 100_000))
    times += [timed(partial(walk, 1_000_000))[0]]
    for steps, ours, theirs in zip((100_000, 1_000_000), times[1:], times, strict=False):
        cell = f"Random walk, banana: `sample`, {steps:,} steps"
        yield at_most(12, cell, ours, "s", "a tenth of the steps", theirs)


def with_rows() -> Iterator[Row]:
    def steps(rows: int) -> Callable[[], mw.Run]:
        target = targets.gaussian_mixture(targets.simulate_mixture(n=rows, seed=1))
        return partial(one_chain, target, samplers.sgld, 20_000, step_size=0.1 / rows)

    many, few = (seconds / 20_000 * 1e6 for seconds in best_times(steps(10**6), steps(1000)))
    yield at_most(1.5, "SGLD, a million rows: `sample`", many, "µs/step", "a thousand rows", few)


def beside_a_hand_loop() -> Iterator[Row]:
    for name, log_density, dim, step_size, steps in WALKS:
        start = np.zeros(dim)
        walk = partial(one_chain, log_density, samplers.random_walk, steps, step_size=step_size)
        ours, theirs = best_times(
            partial(walk, start=start), partial(hand_loop, log_density, start, step_size, steps)
        )
        cell = f"Random walk, {name}: `sample`, {steps:,} steps"
        yield Row(cell, steps / ours, "steps/s", "hand-written loop", steps / theirs)


def at_the_defaults() -> Iterator[Row]:
    for name, log_density, dim in (
        ("logistic regression, 500 × 4", densities.logistic(500, 4), 4),
        ("Student t, scales 0.01 to 100", densities.student, 3),
    ):
        seconds, run = timed(partial(quiet_sample, log_density, start=np.ones(dim), chains=2))
        yield Row(f"NUTS, {name}, no gradient", run.summary().ess_bulk.min() / seconds, "ESS/s")


def rows() -> Iterator[Row]:
    for cells in (with_steps, with_rows, beside_a_hand_loop, at_the_defaults):
        yield from cells()
