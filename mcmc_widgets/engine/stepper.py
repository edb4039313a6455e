"""`Stepper`: take steps from a sampler's generators, a block at a time, tuning in warm-up."""

import itertools
import time
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator, SeedSequence

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.base.errors import RunError, SamplerError, SettingError
from mcmc_widgets.engine.adaptation.recorded import Evaluations, RecordedDensity
from mcmc_widgets.engine.adaptation.warm_up import Tuner
from mcmc_widgets.engine.bound_sampler import BoundSampler, Setup
from mcmc_widgets.engine.columns import Row, columns_of, count_columns
from mcmc_widgets.engine.faults import first_fault, runaway_limit
from mcmc_widgets.engine.integers import Start, own_step, with_integer_updates
from mcmc_widgets.model.density import Density
from mcmc_widgets.model.maps.conditional import ConditionalDensity, HeldCoordinates
from mcmc_widgets.model.maps.mapped import reparameterised
from mcmc_widgets.model.maps.transforms import Coordinates
from mcmc_widgets.model.model import Model
from mcmc_widgets.samplers.conditional.blocks import single_blocks
from mcmc_widgets.trace.info import Example
from mcmc_widgets.trace.trace import Columns

BLOCK_SECONDS = 0.01
BLOCK_STEPS = 1024
BLOCK_NUMBERS = 100_000
"""The most coordinates in a block, which is held several times over while it becomes columns."""


class StreamState(NamedTuple):
    """A stream of random numbers, as plain data."""

    seeds: Mapping[str, Any]
    bits: Mapping[str, Any]

    @classmethod
    def of(cls, stream: Generator) -> "StreamState":
        source: Any = stream.bit_generator
        return cls(source.seed_seq.state, source.state)

    def restored(self) -> Generator:
        stream = np.random.default_rng(SeedSequence(**self.seeds))
        stream.bit_generator.state = self.bits
        return stream


class ChainState(NamedTuple):
    """All that decides the next steps of chains that move in lockstep. It is never edited."""

    step: int
    cost: Vector
    """The density and gradient evaluations so far."""
    setup: Setup
    points: Sequence[Vector]
    """Each chain's position, in the coordinates in which the sampler moves."""
    memories: Sequence[object]
    """Each chain's last `Step.state`."""
    streams: Sequence[StreamState]
    tuner: Tuner | None
    """What warm-up has learned so far, or None if nothing is being tuned."""
    limit: float
    """The size of a position at which a chain counts as lost."""
    known: Evaluations
    repeatable: bool | None
    """What `RecordedDensity` keeps from one step of tuning to the next."""

    @classmethod
    def at(
        cls,
        positions: Array,
        target: Model,
        sampler: BoundSampler,
        setup: Setup,
        streams: Sequence[Generator],
        tuner: Tuner | None = None,
    ) -> "ChainState":
        """Make the state at step 0 of chains that start at `positions`."""
        coordinates = step_coordinates(target, sampler, setup)
        points = [coordinates.from_user(x) for x in positions]
        limit = runaway_limit(coordinates.affine(np.array(points)), setup)
        saved, memories = [StreamState.of(each) for each in streams], [None] * len(points)
        return cls(0, np.zeros(2), setup, points, memories, saved, tuner, limit, {}, None)


def step_coordinates(target: Model, sampler: BoundSampler, setup: Setup) -> Coordinates:
    """Return the coordinates of whole steps. A setup's own leave out any held integers."""
    if sampler.holds_integers(target):
        return HeldCoordinates(setup.coordinates, target.space)
    return setup.coordinates


class Block(NamedTuple):
    """Consecutive steps, all in the same coordinates, and all of them tuned or none."""

    first: int
    """The number of the first step."""
    rows: list[Row]
    coordinates: Coordinates
    columns: Columns
    setups: list[Setup]
    """During tuning, the setup that followed each row."""
    examples: list[Example]


class Stepper:
    """The running generators of chains that move in lockstep. It keeps no history.

    After anything goes wrong, `failure` holds it, and `take` gives nothing more. How the steps
    fall into blocks depends on the clock, but the steps themselves do not.
    """

    def __init__(
        self,
        target: Model,
        sampler: BoundSampler,
        state: ChainState,
        streams: Sequence[Generator] = (),
    ) -> None:
        """`streams` may be those of `state`, which saves making them again."""
        self.target, self.sampler = target, sampler
        self.step, self.cost, self.setup = state.step, state.cost, state.setup
        self.tuner = state.tuner and state.tuner.copy()
        self.failure: BaseException | None = None
        self._points, self._memories = state.points, state.memories
        self._streams = streams or [each.restored() for each in state.streams]
        self._limit, self._known = state.limit, (state.known, state.repeatable)
        self._coordinates = step_coordinates(target, sampler, state.setup)
        self._size = 1
        self._rows: Iterator[Row] | None = None
        self._moved: Model = target
        """The density of the coordinates that the sampler moves."""
        if sampler.holds_integers(target):
            integers = target.space.integers
            self._moved = continuous = ConditionalDensity(target, np.flatnonzero(~integers))
            self._integers = continuous, single_blocks(target.space, np.flatnonzero(integers))

    def state(self) -> ChainState:
        """Return the present state. It is meaningless after a failure."""
        return ChainState(
            self.step,
            self.cost,
            self.setup,
            self._points,
            self._memories,
            [StreamState.of(each) for each in self._streams],
            self.tuner and self.tuner.copy(),
            self._limit,
            *self._known,
        )

    @property
    def can_restart(self) -> bool:
        """Whether a new stepper with the present state would take the same steps as this one."""
        return self.failure is None and (self.sampler.resumable or self._rows is None)

    def skip_to(self, step: int) -> "Stepper":
        """Take steps until `step` without keeping them. An interrupt is raised."""
        while self.step < step and self.take(step - self.step):
            pass
        self.raise_if_interrupted()
        return self

    def raise_if_interrupted(self) -> None:
        if isinstance(self.failure, KeyboardInterrupt):
            raise self.failure

    def take(self, most: int) -> Block | None:
        """Take up to `most` steps, or fewer if they would need over `BLOCK_SECONDS`."""
        if self.failure is not None:
            return None
        counts, coordinates, first = self.target.counts, self._coordinates, self.step + 1
        counts.examples.clear()
        rows: list[Row] = []
        setups: list[Setup] = []
        totals = [counts.densities, counts.gradients, counts.nans, counts.errors]
        room = max(BLOCK_NUMBERS // (len(self._points) * self.target.dim), 1)
        began, wanted = time.perf_counter(), min(most, self._size, room)
        with np.errstate(all="ignore"):
            try:
                source = self._tuning(self.tuner, setups) if self.tuner else self._steady()
                for row in itertools.islice(source, wanted):
                    rows.append(row)
                    totals += counts.densities, counts.gradients, counts.nans, counts.errors
            except (Exception, KeyboardInterrupt) as error:
                self.failure = self._blame(error, first + len(rows))
            del rows[len(totals) // 4 - 1 :]
            if not rows:
                return None
            affordable = BLOCK_SECONDS * len(rows) / (time.perf_counter() - began + 1e-9)
            self._size = max(int(min(affordable, 16 * self._size, BLOCK_STEPS)), 1)
            spent = np.diff(np.fromiter(totals, float, len(totals)).reshape(-1, 4), axis=0)
            columns = self._columns(rows, coordinates, spent)
            fault = first_fault(
                columns, first, coordinates, self.target, self.sampler, self.setup, self._limit
            )
        if not setups:
            self._move_to(rows[-1])
        self.cost = columns["cost"][0, -1].copy()
        if fault:
            valid, self.failure = fault
            rows, setups = rows[:valid], setups[:valid]
            columns = {name: column[:, :valid] for name, column in columns.items()}
        self.step += len(rows)
        examples = [
            Example(name, first + int(np.argmax(columns[name][0] > 0)), text)
            for name, text in counts.examples.items()
            if columns[name].any()
        ]
        return Block(first, rows, coordinates, columns, setups, examples) if rows else None

    def _steady(self) -> Iterator[Row]:
        if self._rows is None:
            self._rows = self._started(reparameterised(self.setup.coordinates, self._moved))
        return self._rows

    def _tuning(self, tuner: Tuner, setups: list[Setup]) -> Iterator[Row]:
        """Restart the generators with a new setup at every step, until the coordinates change."""
        coordinates = self.setup.coordinates
        seen = RecordedDensity(self._moved, coordinates, *self._known)
        while self.tuner and self.setup.coordinates is coordinates:
            row = next(self._started(seen))
            self._move_to(row)
            self.setup = tuner.update(list(map(own_step, row)), seen.evaluations, seen.model)
            seen.carry_over(self._points)
            self._known = seen.known, seen.repeatable
            if self.setup.coordinates is not coordinates:
                old, new = (
                    self._coordinates,
                    step_coordinates(self.target, self.sampler, self.setup),
                )
                self._coordinates = new
                self._points = [new.whiten(old.affine(z)) for z in self._points]
                self._known = {}, seen.repeatable
            self.tuner = None if tuner.done else tuner
            setups.append(self.setup)
            yield row

    def _started(self, seen: Density) -> Iterator[Row]:
        start: Start = partial(self.sampler.start, seen, self.setup.settings)
        if self._moved is not self.target:
            start = partial(with_integer_updates, start, *self._integers, self._coordinates)
        return zip(*map(start, self._points, self._streams, self._memories), strict=True)

    def _move_to(self, row: Row) -> None:
        self._points = [step.position for step in row]
        self._memories = [step.state for step in row]

    def _columns(self, rows: list[Row], coordinates: Coordinates, spent: Array) -> Columns:
        try:
            columns = columns_of(
                rows, coordinates, self.target.space, self.sampler.declaration.columns
            )
        except (TypeError, ValueError) as error:
            raise SamplerError(
                f"{self.sampler.name} yielded something other than a Step of arrays of shape "
                f"({self.target.dim},). Declare it without strict=True to be told more."
            ) from error
        cost = self.cost + np.cumsum(spent[:, :2], axis=0)
        return columns | count_columns(cost, spent[:, 2], spent[:, 3])

    def _blame(self, error: BaseException, step: int) -> BaseException:
        if isinstance(error, RunError | SettingError | KeyboardInterrupt):
            return error
        blamed = SamplerError(
            f"{self.sampler.name} raised {type(error).__name__} at step {step:,}: {error}"
        )
        blamed.__cause__ = error
        return blamed
