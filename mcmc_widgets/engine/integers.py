"""A generator that wraps a sampler, and redraws each integer after each of the sampler's steps.

The sampler moves only the continuous parameters, so no sampler has to know of integers.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeAlias

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from mcmc_widgets.base.arrays import Array, Indices, Vector
from mcmc_widgets.engine.bound_sampler import BoundSampler
from mcmc_widgets.model.maps.conditional import ConditionalDensity
from mcmc_widgets.model.maps.transforms import Coordinates
from mcmc_widgets.samplers.conditional.blocks import Block
from mcmc_widgets.samplers.discrete.redraw import redraw_integers
from mcmc_widgets.samplers.protocol.captions import Say
from mcmc_widgets.samplers.protocol.step import Step, Update

Start: TypeAlias = Callable[[Vector, Generator, object], Iterator[Step]]
"""A function that starts a sampler's generator from a point, a random stream and its memory."""

CONTINUOUS = "the continuous parameters"
"""The name of the sampler's own update among `Step.updates`."""


def with_integer_updates(
    start: Start,
    continuous: ConditionalDensity,
    integers: list[Block],
    coordinates: Coordinates,
    z: Vector,
    rng: Generator,
    memory: object,
) -> Iterator[Step]:
    """Take one step of the sampler on `continuous`, then redraw each integer given the rest.

    `z` is a whole position in `coordinates`, which leave the integers unchanged. The sampler's
    density changes with the integers, so its generator is started again for every step.
    """
    target, columns = continuous.base, continuous.columns
    while True:
        continuous.held = z
        own = next(start(z[columns], rng, memory))
        step, memory = _widened(own, z, columns), own.state
        updates = [Update(CONTINUOUS, columns, z, step.position, own)]
        x, z = coordinates.to_user(step.position), step.position
        log_p = target(x)
        # Outside the support, skip the integers. The engine stops the chain at this step.
        for name, axes, *_ in integers if log_p > -math.inf else ():
            x, log_p = redraw_integers(target, x, log_p, axes, rng)
            before, z = z, z.copy()
            z[axes] = x[axes]
            updates.append(Update(name, axes, before, z))
        log_p += float(coordinates.log_jacobian(z))
        yield step._replace(position=z, log_density=log_p, updates=updates)


def own_step(step: Step) -> Step:
    """Return the sampler's own part of a step, without any integer updates around it."""
    wrapped = step.updates and step.updates[0].name == CONTINUOUS
    return (step.updates[0].step or step) if wrapped else step


def caption(sampler: BoundSampler, step: Step, say: Say) -> str:
    """Give the sampler's own caption, followed by a sentence on the integers."""
    own = sampler.declaration.caption
    if len(step.updates) < 2:
        return own(step, say)
    moved, *redrawn = step.updates
    words = own(step._replace(position=moved.after, updates=()), say)
    if len(redrawn) > 1 or len(redrawn[0].columns) > 1:
        which = redrawn[0].name if len(redrawn) == 1 else "each integer"
        return f"{words} Then {which} was redrawn, given the rest."
    name, (column,), before, after, _ = redrawn[0]
    outcome = "stayed at" if after[column] == before[column] else "moved to"
    return f"{words} Then {name} was redrawn, given the rest, and {outcome} {after[column]:.0f}."


def _widened(step: Step, z: Vector, columns: Indices) -> Step:
    """Convert a step of the coordinates `columns` into a full step, taking the rest from `z`."""
    points, moves = partial(_placed, z, columns), partial(_placed, np.zeros(z.size), columns)

    def arrow(own: Vector | Callable[[], Vector]) -> Vector | Callable[[], Vector]:
        return (lambda: moves(own())) if callable(own) else moves(own)

    def optional(place: Callable[[ArrayLike], Array], own: ArrayLike | None) -> Array | None:
        return None if own is None else place(own)

    spread = step.spread
    if spread is not None and np.ndim(spread) < 2:
        spread = np.diag(np.broadcast_to(spread, columns.shape))
    return step._replace(
        position=points(step.position),
        proposal=optional(points, step.proposal),
        path=optional(points, step.path),
        others=optional(points, step.others),
        links=step.links and [(points(start), points(end)) for start, end in step.links],
        drift=optional(moves, step.drift),
        spread=None if spread is None else moves(np.transpose(spread)).T,
        arrows=step.arrows and {label: arrow(own) for label, own in step.arrows.items()},
        dynamics=step.dynamics and step.dynamics._replace(momenta=moves(step.dynamics.momenta)),
    )


def _placed(rest: Vector, columns: Indices, own: ArrayLike) -> Array:
    """Return `rest` with `own` in `columns`. If `own` has several rows, so does the result."""
    values = np.asarray(own, float)
    values = values if values.size else values.reshape(0, len(columns))
    whole = np.empty((*values.shape[:-1], rest.size))
    whole[:], whole[..., columns] = rest, values
    return whole
