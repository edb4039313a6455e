"""Models with integers: a change point beside PyMC, a mixture's labels, and a lattice's history."""

import logging
import warnings
from collections.abc import Iterator
from functools import partial
from statistics import mean

import numpy as np

import mcmc_widgets as mw
from benchmarks.efficiency import SEEDS, smallest_ess
from benchmarks.stopwatch import at_least, installed, quiet_sample, timed
from benchmarks.table import Row
from mcmc_widgets.base.arrays import Indices, Vector
from mcmc_widgets.engine.bound_sampler import BoundSampler
from mcmc_widgets.engine.live.live_run import LiveRun, live_starts
from mcmc_widgets.targets.discrete.change_point import DISASTERS

YEARS = np.arange(len(DISASTERS))
LABELS, SWEEPS = 300, 50_000


def change_point(k: int, early: float, late: float) -> float:
    """As a user would write it: over all the years, and with no gradient."""
    rates = np.where(k > YEARS, early, late)
    return float(np.sum(DISASTERS * np.log(rates) - rates) - early - late)


def our_rate(seed: int) -> float:
    target = mw.Target(
        change_point,
        start={"k": 55, "early": 1, "late": 1},
        bounds={"early": (0, None), "late": (0, None)},
        integers={"k": (0, 110)},
    )
    seconds, run = timed(partial(quiet_sample, target, seed=seed))
    return smallest_ess(run.draws) / seconds


def pymc_rate(seed: int, **options: int) -> float:
    """At its defaults, which are NUTS and Metropolis, but like ours with 4 chains on one core."""
    import pymc as pm

    logging.getLogger("pymc").setLevel(logging.CRITICAL)
    with pm.Model(), warnings.catch_warnings(action="ignore"):
        k = pm.DiscreteUniform("k", 0, 110)
        early, late = pm.Exponential("early", 1), pm.Exponential("late", 1)
        pm.Poisson("y", pm.math.switch(k > YEARS, early, late), observed=DISASTERS)
        sample = partial(pm.sample, chains=4, cores=1, progressbar=False, random_seed=seed)
        seconds, data = timed(partial(sample, **options))
    draws = np.stack([data.posterior[name] for name in ("k", "early", "late")], axis=-1)
    return smallest_ess(draws) / seconds


def mixture(mu: Vector, sigma: float, weight: float, z: Indices, y: Vector) -> float:
    ones = z.sum()
    labels = ones * np.log(weight) + (len(z) - ones) * np.log1p(-weight)
    data = -len(y) * np.log(sigma) - np.sum((y - mu[z]) ** 2) / (2 * sigma**2)
    return float(labels + data - mu @ mu / 200 - sigma)


def mixture_row() -> Row:
    rng = np.random.default_rng(0)
    y = rng.normal(np.where(rng.random(LABELS) < 0.4, 2, -2))
    target = mw.Target(
        mixture,
        start={"mu": [-1, 1], "sigma": 1, "weight": 0.5, "z": y > 0},
        bounds={"sigma": (0, None), "weight": (0, 1)},
        integers={"z": (0, 1)},
        args=(y,),
    )
    seconds, run = timed(partial(quiet_sample, target))
    met = seconds < 60 and not run.diagnose()
    return Row(f"Mixture with {LABELS} labels", seconds, "s", goal="< 60, no finding", met=met)


def lattice_rows() -> Iterator[Row]:
    target, starts = live_starts(mw.targets.ising(64), None, 1)
    live = LiveRun(target, BoundSampler(mw.samplers.random_walk, {}), starts, seed=1)
    seconds, _ = timed(partial(live.extend, SWEEPS))
    held = live.trace.steps
    yield Row("64 x 64 Ising, history", held, "sweeps", goal=f"≥ {SWEEPS:,}", met=held >= SWEEPS)
    yield Row("64 x 64 Ising, with no picture", held / seconds, "sweeps/s")


def rows() -> Iterator[Row]:
    if installed("pymc"):
        pymc_rate(0, draws=10, tune=10)  # Its compiler's cache is warm from here on.
        rates = [(our_rate(seed), pymc_rate(seed)) for seed in SEEDS]
        ours, theirs = map(mean, zip(*rates, strict=True))
        yield at_least(2, "Coal mining as a plain function", ours, "ESS/s", "PyMC", theirs)
    yield mixture_row()
    yield from lattice_rows()
