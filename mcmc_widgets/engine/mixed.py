"""A sampler on the continuous parameters, and between its steps an exact update of each integer.

This is done once, around the sampler, so that no sampler has to know of integers.
"""

import math
from collections.abc import Callable, Iterator
from functools import cached_property, partial

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from mcmc_widgets.base.arrays import Array, Indices, Vector
from mcmc_widgets.engine.adaptation.recorded import Evaluations, Known, RecordedDensity
from mcmc_widgets.engine.bound_sampler import BoundSampler, Setup
from mcmc_widgets.engine.columns import Row
from mcmc_widgets.engine.stepper import Stepper
from mcmc_widgets.model.density import Density
from mcmc_widgets.model.maps.conditional import ConditionalDensity, HeldCoordinates
from mcmc_widgets.model.maps.mapped import seen_from
from mcmc_widgets.model.maps.transforms import Coordinates
from mcmc_widgets.model.target import Target
from mcmc_widgets.samplers.conditional.blocks import Block, single_blocks
from mcmc_widgets.samplers.discrete.redraw import redraw_integers
from mcmc_widgets.samplers.protocol.step import Step, Update

CONTINUOUS = "the continuous parameters"
"""The name of the sampler's own update among `Step.updates`."""


def stepper_for(target: Target, sampler: BoundSampler) -> type[Stepper]:
    return MixedStepper if target.space.has_integers and not sampler.moves_integers else Stepper


class MixedStepper(Stepper):
    """Its setup is that of the continuous block, and its steps are of the whole position.

    The block's density changes with the integers, so the generators restart at every step.
    """

    _held: HeldCoordinates | None = None

    @property
    def coordinates(self) -> Coordinates:
        if self._held is None or self._held.inner is not self.setup.coordinates:
            self._held = HeldCoordinates(self.setup.coordinates, self.target.space)
        return self._held

    @cached_property
    def _continuous(self) -> Indices:
        return np.flatnonzero(~self.target.space.integers)

    @cached_property
    def _integers(self) -> list[Block]:
        return single_blocks(self.target.space, np.flatnonzero(self.target.space.integers))

    def _steady(self) -> Iterator[Row]:
        if self._rows is None:
            self._rows = self._drawing()
        return self._rows

    def _drawing(self) -> Iterator[Row]:
        given = ConditionalDensity(self.target, self._continuous)
        seen = seen_from(self.setup.coordinates, given)
        row = tuple(Step(z, state=s) for z, s in zip(self._points, self.states, strict=True))
        while True:
            chains = zip(row, self.streams, strict=True)
            row = tuple(self._step(given, seen, s.position, rng, s.state) for s, rng in chains)
            yield row

    def _warming(self, setups: list[Setup]) -> Iterator[Row]:
        given, coordinates = ConditionalDensity(self.target, self._continuous), self.coordinates
        while self.warm_up and self.coordinates is coordinates:
            row: list[Step] = []
            evaluations: Evaluations = {}
            for z, rng, state in zip(self._points, self.streams, self.states, strict=True):
                seen = RecordedDensity(given, self.setup.coordinates, Known({}, None))
                row.append(self._step(given, seen, z, rng, state))
                evaluations |= seen.evaluations
            self._points = [step.position for step in row]
            self.states = [step.state for step in row]
            own = [inner for step in row if (inner := step.updates[0].step)]
            self.setup = self.warm_up.update(own, evaluations)
            if (new := self.coordinates) is not coordinates:
                self._points = [new.whiten(coordinates.affine(z)) for z in self._points]
            if self.warm_up.done:
                self.warm_up = None
            setups.append(self.setup)
            yield tuple(row)

    def _step(
        self, given: ConditionalDensity, seen: Density, z: Vector, rng: Generator, state: object
    ) -> Step:
        """The sampler's step, in `seen`, which is a view of `given`; and then the integers'."""
        coordinates, columns = self.coordinates, self._continuous
        given.held = z  # No map touches an integer, and the rest is replaced at each call.
        inner = next(self.sampler.start(seen, z[columns], rng, self.setup.settings, state))
        step = _widened(inner, z, columns)
        updates = [Update(CONTINUOUS, columns, z, step.position, inner)]
        x, z = coordinates.to_user(step.position), step.position
        log_p = self.target(x)
        # A sampler that has left the support is stopped, by the step that shows it there.
        for name, axes, *_ in self._integers if log_p > -math.inf else ():
            x, log_p = redraw_integers(self.target, x, log_p, axes, rng)
            before, z = z, z.copy()
            z[axes] = x[axes]
            updates.append(Update(name, axes, before, z))
        log_p += float(coordinates.log_jacobian(z))
        return step._replace(position=z, log_density=log_p, updates=updates)


def _widened(step: Step, z: Vector, columns: Indices) -> Step:
    """A step of the block `columns`, as one of the whole position, whose rest is as in `z`."""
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
    """`rest` with `own` in `columns`: once, or once for each row."""
    values = np.asarray(own, float)
    values = values if values.size else values.reshape(0, len(columns))
    whole = np.empty((*values.shape[:-1], rest.size))
    whole[:], whole[..., columns] = rest, values
    return whole
