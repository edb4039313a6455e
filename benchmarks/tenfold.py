"""What ten times the chains, the parameters or the draws cost, in time and in memory."""

import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from statistics import mean

import numpy as np

import mcmc_widgets as mw
from benchmarks.densities import normal, normal_grad
from benchmarks.efficiency import SEEDS
from benchmarks.stopwatch import at_most, quiet_sample, timed
from benchmarks.table import Row

SIZES = [("chains", 4), ("parameters", 20), ("parameters", 300), ("draws", 1000)]
"""From 20 to 200 parameters the map is dense. From 300 to 3,000 it is not."""


def run(seed: int, chains: int = 2, parameters: int = 10, draws: int = 300) -> None:
    target = mw.Target(normal, np.zeros(parameters), grad=normal_grad)
    quiet_sample(target, chains=chains, draws=draws, seed=seed)


def peak_megabytes(work: Callable[[], None]) -> float:
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def rows() -> Iterator[Row]:
    run(0)  # For the imports.
    for name, size in SIZES:
        both = [partial(run, **{name: each}) for each in (10 * size, size)]
        cell, peer = f"NUTS, Normal: {10 * size:,} {name}", f"{size:,} {name}"
        large, small = (mean(timed(partial(work, seed))[0] for seed in SEEDS) for work in both)
        yield at_most(14, cell, large, "s", peer, small)
        # Tracing is slow, and the peak hardly depends on the seed.
        large, small = (peak_megabytes(partial(work, SEEDS[0])) for work in both)
        yield at_most(14, cell, large, "MB", peer, small)
