"""Differential evolution Markov chain, with an archive of past points (DE-MC-Z)."""

import itertools
import math
from collections.abc import Iterator
from typing import Annotated, NamedTuple

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.base.formatting import number
from mcmc_widgets.base.limits import MAX_WALKERS
from mcmc_widgets.model.density import Density
from mcmc_widgets.samplers.ensemble.walkers import Walker, metropolis, scatter
from mcmc_widgets.samplers.protocol.captions import Say, metropolis_test, note
from mcmc_widgets.samplers.protocol.declaration import caption_of, declare
from mcmc_widgets.samplers.protocol.population import Population
from mcmc_widgets.samplers.protocol.settings import NO_SLIDER, Range
from mcmc_widgets.samplers.protocol.step import Step

ARCHIVE_EVERY = 10


@declare(
    strict=True,
    kind="ensemble",
    walkers=lambda settings, dim: settings["walkers"],
    step_size=lambda p: 2 * p.width,
)
def differential_evolution(
    target: Density,
    x: Vector,
    rng: Generator,
    *,
    walkers: Annotated[int, Range(1, 16, most=MAX_WALKERS)] = 3,
    step_size: Annotated[float, NO_SLIDER] = 1.0,
    state: "Memory | None" = None,
) -> Iterator[Step]:
    """Jump by the difference of two past points, which has the posterior's scale and correlation.

    Ter Braak and Vrugt (2008). The archive starts as `10 d` points within about `step_size` of
    `x`. One jump in ten is the whole difference, which can carry a walker between modes. One step
    is a sweep of all the walkers, all of which are draws. `position` is the first.

    Examples
    --------
    >>> steps = differential_evolution(targets.banana(), [0, 0], np.random.default_rng(1))
    >>> next(steps).state.archived
    20
    """
    if state is None:
        seeds = [seed.position for seed in scatter(target, x, step_size, 10 * x.size, rng)]
        state = Memory(0, (Walker(x, target(x)),), seeds, len(seeds))
    archive, ensemble = state.archive[: state.archived], list(state.walkers[:walkers])
    ensemble += scatter(target, x, step_size, walkers - len(ensemble), rng)
    for sweeps in itertools.count(state.sweeps + 1):
        for k, walker in enumerate(ensemble):
            i = int(len(archive) * rng.random())
            j = (i + 1 + int((len(archive) - 1) * rng.random())) % len(archive)
            gamma = 1.0 if rng.random() < 0.1 else 2.38 / math.sqrt(2 * x.size)
            jitter = 1e-3 * step_size * rng.standard_normal(x.size)
            proposal = walker.position + gamma * (archive[i] - archive[j]) + jitter
            move = metropolis(target, walker, proposal, rng)
            ensemble[k] = Walker(move.position, move.log_density)
            if k == 0:
                first = move._replace(links=[(archive[j], archive[i])], notes={"gamma": gamma})
        positions = [walker.position for walker in ensemble]
        if sweeps % ARCHIVE_EVERY == 0:
            archive += positions
        memory = Memory(sweeps, tuple(ensemble), archive, len(archive))
        population = Population(np.array(positions), np.array([w.log_density for w in ensemble]))
        yield first._replace(others=positions[1:], population=population, state=memory)


class Memory(NamedTuple):
    sweeps: int
    walkers: tuple[Walker, ...]
    archive: list[Vector]
    """Shared between steps, and only ever added to."""
    archived: int
    """How long the archive was at this step."""


@caption_of(differential_evolution, labels={"others": "walkers", "links": "two past points"})
def caption(step: Step, say: Say) -> str:
    return (
        f"Proposed {say(step.proposal)}, a jump of {number(note(step, 'gamma'))} times the "
        f"difference between two past points. {metropolis_test(step)}"
    )
