"""Get an old step back in full, by running the sampler again from shortly before it."""

import bisect
from collections import deque
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from mcmc_widgets.base.arrays import Array
from mcmc_widgets.engine.stepper import Block, Stepper
from mcmc_widgets.results.info import FullStep, StepSource

SPACING_SECONDS = 0.03
"""How much work lies between two checkpoints of a single chain, and so what a replay costs."""
STREAM_BYTES = 700
MAX_FROM_RESTART = 20_000
"""How many steps are replayed for a sampler that can only be started from its beginning."""
RECENT_NUMBERS = 2048
"""Steps are kept whole until later ones hold this many coordinates."""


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

    def frozen(self) -> "Checkpoints":
        """A copy that later changes to the run leave as it is."""
        twin = Checkpoints(RECENT_NUMBERS // self._size)
        twin._saved = list(self._saved)
        return twin

    def restart(self, stepper: Stepper) -> None:
        """Forget the future, and save where `stepper` begins."""
        past = [each for each in self._saved if each.stepper.step < stepper.step]
        self._recent, self._replay, self._previews = Window(self._size), None, {}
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
        stepper = self._before(step + 1)[-1].resumed()
        while stepper.step < step and stepper.take(step - stepper.step):
            pass
        return stepper

    def full_step(
        self, step: int, position: Array, proposal: Array, *, replay: bool
    ) -> FullStep | None:
        def is_right(found: FullStep) -> bool:
            to_user = found.coordinates.to_user
            return all(
                np.array_equal(to_user(each.position), position[chain])
                and (
                    each.proposal is None
                    or np.array_equal(to_user(each.proposal), proposal[chain], equal_nan=True)
                )
                for chain, each in enumerate(found.steps)
            )

        if (recent := self._recent.get(step)) or not replay:
            return recent
        earlier = self._before(step)
        restart = next(each for each in reversed(earlier) if each.is_restart)
        # A generator with memory of its own goes another way when it is started in mid-run.
        near = restart is not earlier[-1] and step - restart.stepper.step <= MAX_FROM_RESTART
        tries = [earlier[-1], restart] if near else [earlier[-1]]
        if near and self._replay and self._replay[0] is restart:
            tries.reverse()
        with np.errstate(all="ignore"):
            replayed = (self._replayed(checkpoint, step) for checkpoint in tries)
            return next((found for found in replayed if found and is_right(found)), None)

    def preview(self, start: int, count: int) -> list[FullStep]:
        if len(self._previews.setdefault(start, [])) < count:
            restart = next(each for each in reversed(self._before(start + 1)) if each.is_restart)
            stepper, steps = restart.resumed(), list[FullStep]()
            while len(steps) < count and (block := stepper.take(count - len(steps))):
                steps += [FullStep(row, block.coordinates) for row in block.rows]
            if isinstance(stepper.failure, KeyboardInterrupt):
                raise stepper.failure
            self._previews[start] = steps
        return self._previews[start][:count]

    def _before(self, step: int) -> list[Checkpoint]:
        return self._saved[: bisect.bisect_left(self._saved, step, key=lambda c: c.stepper.step)]

    def _replayed(self, checkpoint: Checkpoint, step: int) -> FullStep | None:
        replay, self._replay = self._replay, None  # An interrupt would leave it half done.
        if not (
            replay and replay[0] is checkpoint and (replay[1].step < step or replay[2].get(step))
        ):
            replay = (checkpoint, checkpoint.resumed(), Window(self._size))
        _, stepper, window = replay
        while stepper.step < step and (block := stepper.take(step - stepper.step)):
            window.add(block)
        if isinstance(stepper.failure, KeyboardInterrupt):
            raise stepper.failure
        self._replay = replay
        return window.get(step)


def _weight(state: object) -> int:
    """Roughly the bytes that a sampler's state keeps alive."""
    if isinstance(state, tuple):
        return 60 + sum(map(_weight, state))
    return 100 + state.nbytes if isinstance(state, np.ndarray) else 30
