"""Get an old step back in full, by running the sampler again from shortly before it."""

import bisect
from collections import deque
from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from mcmc_widgets.base.arrays import Array
from mcmc_widgets.engine.live.line_values import LineReader, same_numbers
from mcmc_widgets.engine.stepper import Block, Stepper
from mcmc_widgets.trace.info import FullStep, Line, LineValues, StepSource

SPACING_SECONDS = 0.03
"""How much work lies between two checkpoints of a single chain, and so what a replay costs."""
STREAM_BYTES = 700
MAX_FROM_RESTART = 20_000
"""How many steps are replayed for a sampler that can only be started from its beginning."""
RECENT_NUMBERS = 2048
"""Steps are kept whole until later ones hold this many coordinates."""
READ_AHEAD = 64
"""Steps that are replayed together when they are asked for in turn, as by an export."""
MEMORY_TEST_STEPS = 12
"""After so many steps, a count or a running total shows in a generator's variables."""


class Checkpoint(NamedTuple):
    """A stepper that has been put aside, and where its random numbers had got to."""

    stepper: Stepper
    stream_states: list[Mapping[str, Any]]
    is_restart: bool
    """Whether the run's own generators began here too."""
    nbytes: int

    @classmethod
    def of(cls, stepper: Stepper, *, is_restart: bool) -> "Checkpoint":
        states = [stream.bit_generator.state for stream in stepper.streams]
        nbytes = len(states) * (STREAM_BYTES + _weight(stepper.states[0]))
        return cls(stepper.twin([]), states, is_restart, nbytes)

    def resumed(self) -> Stepper:
        streams = [np.random.default_rng(0) for _ in self.stream_states]
        for stream, state in zip(streams, self.stream_states, strict=True):
            stream.bit_generator.state = state
        return self.stepper.twin(streams)


class Window:
    """The last few blocks of one stepper."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._blocks: deque[Block] = deque()

    def add(self, block: Block) -> None:
        self._blocks.append(block._replace(columns={}))
        while len(self._blocks) > 1 and block.first - self._blocks[1].first >= self._size:
            self._blocks.popleft()

    @property
    def last(self) -> int:
        """The number of its last step, or 0."""
        return self._blocks[-1].first + len(self._blocks[-1].rows) - 1 if self._blocks else 0

    def get(self, step: int) -> FullStep | None:
        for block in reversed(self._blocks):
            if block.first <= step < block.first + len(block.rows):
                return FullStep(block.rows[step - block.first], block.coordinates)
        return None


class Checkpoints(StepSource):
    """The `StepSource` of a live run: recent steps whole, and the means to repeat the rest."""

    def __init__(self, numbers_a_step: int) -> None:
        self.nbytes = 0
        self._size = max(RECENT_NUMBERS // numbers_a_step, 4)
        self._saved: list[Checkpoint] = []
        self._unsaved_seconds = 0.0
        self._recent = Window(self._size)
        self._replay: tuple[Checkpoint, Stepper, Window] | None = None
        self._previews: dict[int, list[FullStep]] = {}
        self._reading: tuple[Checkpoint, Stepper] | None = None
        self._read: tuple[int, LineValues | None] = (0, None)
        self._found: tuple[int, FullStep] | None = None
        """The last step to be replayed, which each chart and caption of a frame asks for."""

    def frozen(self) -> "Checkpoints":
        """A copy that later changes to the run leave as it is."""
        twin = Checkpoints(RECENT_NUMBERS // self._size)
        twin._saved = list(self._saved)
        return twin

    def restart(self, stepper: Stepper) -> None:
        """Forget the future, and save where `stepper` begins."""
        past = [each for each in self._saved if each.stepper.step < stepper.step]
        self._recent, self._replay, self._previews = Window(self._size), None, {}
        self._reading, self._read = None, (0, None)
        self._found = None
        self._saved = [*past, Checkpoint.of(stepper, is_restart=True)]
        self.nbytes = sum(each.nbytes for each in self._saved)

    def add(self, block: Block, stepper: Stepper, seconds: float) -> None:
        """Hear of a block that took `stepper` so long."""
        self._recent.add(block)
        self._unsaved_seconds += seconds
        due = self._unsaved_seconds > SPACING_SECONDS * min(len(stepper.states), 20)
        if due and stepper.failure is None:
            self._saved.append(Checkpoint.of(stepper, is_restart=False))
            self.nbytes += self._saved[-1].nbytes
            self._unsaved_seconds = 0.0

    def stepper_at(self, step: int) -> Stepper:
        """One that has been brought to `step` again, for a sampler that is resumable."""
        *earlier, last = self._before(step + 1)
        # Resumed at this very step, it would charge starting its generators to the next one.
        if last.stepper.step == step and not last.is_restart:
            last = earlier[-1]
        return _brought_to(step, last.resumed())

    def full_step(
        self, step: int, position: Array, proposal: Array, *, replay: bool
    ) -> FullStep | None:
        if (recent := self._recent.get(step)) or not replay:
            return recent
        if self._found and self._found[0] == step:
            return self._found[1]
        earlier = self._before(step)
        restart = next(each for each in reversed(earlier) if each.is_restart)
        # A generator with memory of its own goes another way when it is started in mid-run.
        near = restart is not earlier[-1] and step - restart.stepper.step <= MAX_FROM_RESTART
        tries = [earlier[-1], restart] if near else [earlier[-1]]
        if near and self._replay and self._replay[0] is restart:
            tries.reverse()
        with np.errstate(all="ignore"):
            replayed = (self._replayed(checkpoint, step) for checkpoint in tries)
            found = next(
                (each for each in replayed if each and _led_to(each, position, proposal)), None
            )
        self._found = (step, found) if found else None
        return found

    def preview(self, start: int, count: int) -> list[FullStep]:
        if len(self._previews.setdefault(start, [])) < count:
            restart = next(each for each in reversed(self._before(start + 1)) if each.is_restart)
            stepper, steps = restart.resumed(), list[FullStep]()
            while len(steps) < count and (block := stepper.take(count - len(steps))):
                steps += [FullStep(row, block.coordinates) for row in block.rows]
            _pass_on_interrupt(stepper)
            self._previews[start] = steps
        return self._previews[start][:count]

    def listing(self) -> list[Line]:
        return self._reader.listing

    def line_values(self, step: int, position: Array, proposal: Array) -> LineValues | None:
        if self._read[0] != step:
            earlier = self._before(step)
            restart = next(each for each in reversed(earlier) if each.is_restart)
            tries = [] if self._hides_memory else [earlier[-1]]
            if step - restart.stepper.step <= MAX_FROM_RESTART:
                tries.append(restart)
            read = (self._read_from(each, step, position, proposal) for each in tries)
            self._read = step, next((values for values in read if values is not None), None)
        return self._read[1]

    @cached_property
    def _reader(self) -> LineReader:
        return LineReader(self._saved[0].stepper)

    @cached_property
    def _hides_memory(self) -> bool:
        """Whether the generator's variables differ if it is started in mid-run, as a count does."""
        if self._saved[0].stepper.sampler.resumable:
            return False
        stepper = _brought_to(MEMORY_TEST_STEPS, self._saved[0].resumed())
        twin = Checkpoint.of(stepper, is_restart=False).resumed()
        (_, own), (_, afresh) = self._reader.step(stepper), self._reader.step(twin)
        _pass_on_interrupt(stepper, twin)
        return not same_numbers(own, afresh)

    def _read_from(
        self, checkpoint: Checkpoint, step: int, position: Array, proposal: Array
    ) -> LineValues | None:
        reading, self._reading = self._reading, None  # An interrupt would leave it half done.
        if not (reading and reading[0] is checkpoint and reading[1].step < step):
            reading = (checkpoint, checkpoint.resumed())
        block, values = self._reader.step(_brought_to(step - 1, reading[1]))
        _pass_on_interrupt(reading[1])
        self._reading = reading
        if block and _led_to(FullStep(block.rows[0], block.coordinates), position, proposal):
            return values
        return None

    def _before(self, step: int) -> list[Checkpoint]:
        return self._saved[: bisect.bisect_left(self._saved, step, key=lambda c: c.stepper.step)]

    def _unchanged_until(self, step: int) -> int:
        """A step that the run is known to have reached with no restart since `step`."""
        later = self._saved[len(self._before(step)) :]
        return later[0].stepper.step if later else self._recent.last

    def _replayed(self, checkpoint: Checkpoint, step: int) -> FullStep | None:
        replay, self._replay = self._replay, None  # An interrupt would leave it half done.
        if not (
            replay and replay[0] is checkpoint and (replay[1].step < step or replay[2].get(step))
        ):
            replay = (checkpoint, checkpoint.resumed(), Window(self._size))
        _, stepper, window = replay
        goal = step
        if stepper.step == step - 1 > checkpoint.stepper.step:
            goal = max(min(step + READ_AHEAD, self._unchanged_until(step)), step)
        while stepper.step < step and (block := stepper.take(goal - stepper.step)):
            window.add(block)
        _pass_on_interrupt(stepper)
        self._replay = replay
        return window.get(step)


def _brought_to(step: int, stepper: Stepper) -> Stepper:
    while stepper.step < step and stepper.take(step - stepper.step):
        pass
    return stepper


def _pass_on_interrupt(*steppers: Stepper) -> None:
    for stepper in steppers:
        if isinstance(stepper.failure, KeyboardInterrupt):
            raise stepper.failure


def _led_to(found: FullStep, position: Array, proposal: Array) -> bool:
    """Whether a replayed step is the one that the trace holds."""
    to_user = found.coordinates.to_user
    return all(
        np.array_equal(to_user(each.position), position[chain])
        and (
            each.proposal is None
            or np.isnan(proposal[chain]).all()
            or np.array_equal(to_user(each.proposal), proposal[chain], equal_nan=True)
        )
        for chain, each in enumerate(found.steps)
    )


def _weight(state: object) -> int:
    """Roughly the bytes that a sampler's state keeps alive."""
    if isinstance(state, tuple):
        return 60 + sum(map(_weight, state))
    return 100 + state.nbytes if isinstance(state, np.ndarray) else 30
