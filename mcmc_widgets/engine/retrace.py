"""Simulate a trajectory from the point of a divergence, to show how it goes wrong."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.base.formatting import count, number
from mcmc_widgets.model.density import Density
from mcmc_widgets.model.maps.mapped import reparameterised
from mcmc_widgets.model.maps.transforms import Coordinates
from mcmc_widgets.model.model import Counts
from mcmc_widgets.samplers.hamiltonian.leapfrog import Particle, at_rest, leapfrog
from mcmc_widgets.samplers.hamiltonian.trajectory import Trajectory
from mcmc_widgets.trace.statistics.analysis import pooled
from mcmc_widgets.trace.trace import Trace

LAST_ERRORS = 4
"""How many of a trajectory's energy errors are quoted."""
MAX_LEAPFROGS = 1024
"""The most steps in one trajectory, as at the usual limit on NUTS's depth."""
MAX_TRIES, MAX_EVALUATIONS = 1000, 20_000
"""Momenta are tried until one diverges, or until either of these limits is reached."""


class Retraced(NamedTuple):
    """A trajectory, from its start to where it diverged or turned."""

    chain: int
    step: int
    """The step of the divergence."""
    values: Array
    errors: Vector
    """The error in the energy at each point."""
    diverged: bool
    tries: int
    """The number of momenta that were tried, or 0 for the sampler's original trajectory."""


def in_words(path: Retraced) -> str:
    which = f"chain {path.chain}'s divergence at step {path.step:,}"
    errors = " → ".join(
        number(error) if np.isfinite(error) else "infinite"
        for error in path.errors[1:][-LAST_ERRORS:]
    )
    steps = count(len(path.errors) - 1, "leapfrog step")
    if not path.diverged:
        return (
            f"From {which}, none of {path.tries:,} fresh momenta diverged, so few trajectories do. "
            f"The worst took {steps}, and its energy erred by {number(np.nanmax(path.errors))}."
        )
    origin = f"From {which}, with a fresh momentum" if path.tries else f"This was {which}"
    luck = f" It took {path.tries:,} tries to find such a momentum." if path.tries > 1 else ""
    return (
        f"{origin}. The energy should stay level, but after {steps} it has diverged: its error "
        f"went {'0' if len(path.errors) <= LAST_ERRORS + 1 else '…'} → {errors}.{luck}"
    )


def why_not_retraced(trace: Trace) -> str:
    """Return the reason why the divergences cannot be retraced, or "" if they can."""
    if not len(trace.divergences().step):
        return "This run has no divergences."
    if trace.info.target is None:
        return "A trajectory needs the model: use Run.from_arviz(data, target=model)."
    if trace.source is not None:
        return ""
    if trace.info.space.has_integers:
        return "A trajectory cannot be followed again in a model with integers."
    if len(trace.info.step_sizes) != trace.chains:
        return "The draws came without their step size: keep step_size in sample_stats."
    return ""


def retrace(trace: Trace, which: int) -> Retraced:
    """Follow divergence number `which`. The same divergence always gives the same trajectory.

    A finished run keeps no momenta, so fresh ones are tried, with the chain's own step size.
    """
    found, info = trace.divergences(), trace.info
    chain, step = int(found.chain[which]), int(found.step[which])
    if trace.source is not None:
        return _as_taken(trace, chain, step)
    assert info.target is not None
    coordinates = (info.metrics and info.metrics[chain]) or _scaled_to_draws(trace)
    model = info.target.fork()
    density = reparameterised(coordinates, model)
    with np.errstate(all="ignore"):
        start = at_rest(density, coordinates.from_user(info.space.positions(found.values[which])))
        rng = np.random.default_rng([chain, step])
        tried = list(_attempts(density, model.counts, start, info.step_sizes[chain], rng))
        worst = max(tried, key=lambda each: (each.divergent, not each.blocked, max(each.errors)))
        path = coordinates.to_user(np.array([each.position for each in worst.particles]))
        values = info.space.values(path)
    return Retraced(chain, step, values, np.array(worst.errors), worst.divergent, len(tried))


def _attempts(
    density: Density, counts: Counts, start: Particle, step_size: float, rng: Generator
) -> Iterator[Trajectory]:
    for _ in range(MAX_TRIES):
        end = first = start.kicked(rng)
        trajectory = Trajectory(density, first, step_size)
        for _ in range(MAX_LEAPFROGS):
            before, end = end, leapfrog(density, end, step_size)
            going = trajectory.visit(before, end, error=end.energy - first.energy)
            if not going or (end.position - first.position) @ end.momentum < 0:
                break
        yield trajectory
        if trajectory.divergent or counts.densities + counts.gradients > MAX_EVALUATIONS:
            return


def _scaled_to_draws(trace: Trace) -> Coordinates:
    """Return the diagonal mass matrix that the warm-up of Stan, PyMC and NumPyro aims at."""
    unbounded = Coordinates.unbounded(trace.info.space)
    draws = unbounded.from_user(pooled(trace["position"][:, 1:]))
    sds = draws.std(axis=0)
    return unbounded.whitened(draws.mean(axis=0), np.where(np.ptp(draws, axis=0) > 0, sds, 1))


def _as_taken(trace: Trace, chain: int, step: int) -> Retraced:
    full = trace.full_step(step)
    taken = full.steps[chain] if full else None
    if not (full and taken and taken.path is not None and taken.dynamics):
        raise ValueError(f"{trace.info.sampler} cannot give the trajectory of step {step:,} again.")
    errors = np.nan_to_num(taken.dynamics.energy_errors, nan=math.inf, posinf=math.inf)
    first, last = int(np.argmin(taken.stages or [0])), int(np.argmax(errors))
    order = np.arange(first, last + 1) if last >= first else np.arange(first, last - 1, -1)
    with np.errstate(all="ignore"):
        values = trace.info.space.values(full.coordinates.to_user(taken.path[order]))
    return Retraced(chain, step, values, errors[order], diverged=True, tries=0)
