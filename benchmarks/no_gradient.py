"""Effective draws a second from a plain function, beside the better of emcee and zeus.

`sample` begins at a careless start, and its search, checks and warm-up are all timed. The peers
have no default length or start, so they are given an easy one: their walkers begin at draws from
the posterior, and no step is thrown away. Each walker counts as a chain.
"""

import logging
import random
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from statistics import mean

import numpy as np

import mcmc_widgets as mw
from benchmarks.efficiency import SEEDS, has_posteriordb, overall, smallest_ess
from benchmarks.stopwatch import at_least, installed, quiet_sample, timed
from benchmarks.table import Row
from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.model.coerce import as_model
from tests import posteriors

MODELS = ("lotka_volterra", "gp_regr", "garch11", "earnings", "kidiq_momiq")
STEPS = {"emcee": 1000, "zeus": 250}
"""About twenty autocorrelation times."""


def with_walls(given: mw.Target) -> Callable[[Vector], float]:
    """The user's own function, with the test of the bounds that the peers leave to the user."""
    target = as_model(given)
    ends = list(zip(target.space.low.tolist(), target.space.high.tolist(), strict=True))
    function = target.functions.log_density

    def log_density(x: Vector) -> float:
        inside = all(
            low < value < high for value, (low, high) in zip(x.tolist(), ends, strict=True)
        )
        return function(x) if inside else -np.inf

    return log_density


def peer_rate(peer: str, target: mw.Target, draws: Array, seed: int) -> float:
    import emcee
    import zeus

    walkers = np.random.default_rng(seed).choice(
        np.unique(draws.reshape(-1, target.dim), axis=0), max(2 * target.dim + 2, 12), replace=False
    )
    # Both libraries draw from the global generators.
    np.random.seed(seed)  # noqa: NPY002
    random.seed(seed)
    arguments = (len(walkers), target.dim, with_walls(target))
    if peer == "emcee":
        sampler = emcee.EnsembleSampler(*arguments)
    else:
        sampler = zeus.EnsembleSampler(*arguments, verbose=False)
    logging.getLogger().setLevel(logging.WARNING)
    with warnings.catch_warnings(action="ignore"):
        seconds, _ = timed(lambda: sampler.run_mcmc(walkers, STEPS[peer], progress=False))
    return smallest_ess(sampler.get_chain().swapaxes(0, 1)) / seconds


def compared(name: str) -> Row:
    rates: dict[str, list[float]] = {"ours": [], "emcee": [], "zeus": []}
    for seed in SEEDS:
        target, _ = posteriors.load(name)  # A new one, which remembers no search.
        seconds, run = timed(partial(quiet_sample, target, mw.samplers.crank_nicolson, seed=seed))
        rates["ours"].append(smallest_ess(run.draws) / seconds)
        for peer in STEPS:
            rates[peer].append(peer_rate(peer, target, run.draws, seed))
    best = max(STEPS, key=lambda peer: mean(rates[peer]))
    cell = f"`crank_nicolson`, `{name}`"
    return at_least(2, cell, mean(rates["ours"]), "ESS/s", best, mean(rates[best]))


def rows() -> Iterator[Row]:
    if not (installed("emcee", "zeus") and has_posteriordb()):
        return
    quiet_sample(mw.targets.gaussian(), draws=10)  # The peers' imports are not timed either.
    found = []
    for name in MODELS:
        found.append(compared(name))
        yield found[-1]
    yield overall(5, "`crank_nicolson` beside emcee and zeus", found)
