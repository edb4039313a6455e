"""Effective draws a second from a PyMC model, beside PyMC itself.

Each side is handed a newly built model and one core, and is timed from there to its draws, so
compiling counts. PyTensor's cache on disk is filled beforehand, for both.
"""

import logging
import warnings
from collections.abc import Iterator
from functools import partial
from statistics import mean
from typing import Any

import mcmc_widgets as mw
from benchmarks.efficiency import SEEDS, has_posteriordb, smallest_ess
from benchmarks.stopwatch import at_least, installed, quiet_sample, timed
from benchmarks.table import Row


def ours(model: Any, seed: int, **options: int) -> float:
    seconds, run = timed(lambda: quiet_sample(mw.Target.from_pymc(model), seed=seed, **options))
    return smallest_ess(run.draws) / seconds


def theirs(model: Any, seed: int, **options: int) -> float:
    import pymc as pm

    from benchmarks.pymc_models import free_draws

    logging.getLogger("pymc").setLevel(logging.CRITICAL)
    sample = partial(pm.sample, model=model, chains=4, cores=1, progressbar=False)
    with warnings.catch_warnings(action="ignore"):
        seconds, data = timed(lambda: sample(random_seed=seed, **options))
    return smallest_ess(free_draws(model, data)) / seconds


def rows() -> Iterator[Row]:
    if not (installed("pymc") and has_posteriordb()):
        return
    from benchmarks.pymc_models import STANDARD, built

    for name, define in STANDARD.items():
        ours(built(define), 0, draws=10, warmup=0)
        theirs(built(define), 0, draws=10, tune=0)
        mine, pymc = (mean(rate(built(define), seed) for seed in SEEDS) for rate in (ours, theirs))
        yield at_least(2, f"NUTS, {name}, from PyMC", mine, "ESS/s", "PyMC", pymc)
