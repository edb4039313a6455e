"""Recover all the details of an old step, by running the sampler again from a checkpoint."""

import bisect
import copy
from collections import deque
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mcmc_widgets.base.arrays import Array
from mcmc_widgets.engine.bound_sampler import BoundSampler
from mcmc_widgets.engine.live.line_values import LineReader, same_numbers
from mcmc_widgets.engine.stepper import Block, ChainState, Stepper
from mcmc_widgets.model.model import Model
from mcmc_widgets.trace.held import rough_bytes
from mcmc_widgets.trace.info import FullStep, Line, LineValues, StepSource

SPACING_SECONDS = 0.03
"""The seconds of sampling between two checkpoints of one chain. A replay takes at most as long."""
MAX_FROM_RESTART = 20_000
"""The most steps that are replayed for a sampler that cannot be resumed in the middle of a run."""
RECENT_NUMBERS = 2048
"""Recent steps are kept in full, up to this total number of coordinates."""
MEMORY_TEST_STEPS = 12
"""The number of steps after which a generator's variables are tested for hidden memory."""


class Checkpoint(NamedTuple):
    """A saved state of the chains, with the model that they were using."""

    target: Model
    state: ChainState
    is_restart: bool
    """Whether the run itself restarted its generators at this state."""
    nbytes: int
    """The total size of this checkpoint and all the earlier ones."""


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
        """The number of the last step, or 0 if there is none."""
        return self._blocks[-1].first + len(self._blocks[-1].rows) - 1 if self._blocks else 0

    def get(self, step: int) -> FullStep | None:
        for block in reversed(self._blocks):
            if block.first <= step < block.first + len(block.rows):
                return FullStep(block.rows[step - block.first], block.coordinates)
        return None


class Checkpoints(StepSource):
    """The `StepSource` of a live run. It keeps recent steps in full, and replays older ones."""

    def __init__(self, sampler: BoundSampler, numbers_a_step: int) -> None:
        self._sampler, self._size = sampler, max(RECENT_NUMBERS // numbers_a_step, 4)
        self._unsaved_seconds = 0.0
        self._keep([])

    def _keep(self, saved: list[Checkpoint]) -> None:
        """Keep only these checkpoints, and clear all the cached steps."""
        self._saved = saved
        self._recent = Window(self._size)
        self._replay: tuple[Checkpoint, Stepper, Window] | None = None
        self._previews: dict[int, list[FullStep]] = {}
        self._reading: tuple[Checkpoint, Stepper] | None = None
        self._read: tuple[int, LineValues | None] = (0, None)
        self._found: tuple[int, FullStep | None] = (0, None)
        """The last replayed step. It is cached because each chart and caption of a frame needs
        it."""

    @property
    def nbytes(self) -> int:
        return self._saved[-1].nbytes if self._saved else 0

    def frozen(self) -> "Checkpoints":
        """Return a copy that later changes to the run do not affect."""
        frozen = copy.copy(self)
        frozen._keep(list(self._saved))
        return frozen

    def restart(self, target: Model, state: ChainState) -> None:
        """Drop all later checkpoints, and save the state from which the generators restart."""
        self._keep(self._before(state.step))
        self._save(target, state, is_restart=True)

    def _save(self, target: Model, state: ChainState, *, is_restart: bool) -> None:
        own = len(state.points) * rough_bytes(
            (state.points[0], state.memories[0], state.streams[0])
        )
        self._saved.append(Checkpoint(target, state, is_restart, self.nbytes + own))
        self._unsaved_seconds = 0.0

    def add(self, block: Block, stepper: Stepper, seconds: float) -> None:
        """Record a block that took `seconds`, and save a checkpoint if one is due."""
        self._recent.add(block)
        self._unsaved_seconds += seconds
        due = self._unsaved_seconds > SPACING_SECONDS * min(len(block.rows[0]), 20)
        if due and stepper.failure is None:
            self._save(stepper.target, stepper.state(), is_restart=False)

    def to_resume_at(self, step: int) -> Checkpoint:
        """Return the checkpoint from which a resumable sampler is brought to `step` again."""
        *earlier, last = self._before(step + 1)
        # Resuming exactly at `step` would add the generators' first evaluation to the next step.
        return earlier[-1] if last.state.step == step and not last.is_restart else last

    def full_step(
        self, step: int, position: Array, proposal: Array, *, replay: bool
    ) -> FullStep | None:
        if (recent := self._recent.get(step)) or not replay:
            return recent
        if self._found[0] != step:
            tries = self._origins(step)
            if self._replay and self._replay[0] is tries[-1]:
                tries.reverse()
            replayed = (self._replayed(checkpoint, step) for checkpoint in tries)
            right = (each for each in replayed if each and _led_to(each, position, proposal))
            self._found = step, next(right, None)
        return self._found[1]

    def preview(self, start: int, count: int) -> list[FullStep]:
        if len(self._previews.setdefault(start, [])) < count:
            stepper, steps = self._stepper(self._last_restart(start + 1)), list[FullStep]()
            while len(steps) < count and (block := stepper.take(count - len(steps))):
                steps += [FullStep(row, block.coordinates) for row in block.rows]
            stepper.raise_if_interrupted()
            self._previews[start] = steps
        return self._previews[start][:count]

    def listing(self) -> list[Line]:
        return self._reader.listing

    def line_values(self, step: int, position: Array, proposal: Array) -> LineValues | None:
        if self._read[0] != step:
            tries = [c for c in self._origins(step) if c.is_restart or not self._hides_memory]
            read = (self._read_from(each, step, position, proposal) for each in tries)
            self._read = step, next((values for values in read if values is not None), None)
        return self._read[1]

    def _stepper(self, checkpoint: Checkpoint) -> Stepper:
        return Stepper(checkpoint.target, self._sampler, checkpoint.state)

    def _before(self, step: int) -> list[Checkpoint]:
        return self._saved[: bisect.bisect_left(self._saved, step, key=lambda c: c.state.step)]

    def _last_restart(self, step: int) -> Checkpoint:
        restart: Checkpoint = next(each for each in reversed(self._before(step)) if each.is_restart)
        return restart

    def _origins(self, step: int) -> list[Checkpoint]:
        """List the checkpoints from which to try to repeat `step`, the nearest first.

        A generator that keeps memory in its local variables takes different steps if it is started
        in the middle of a run. It must be replayed from its last restart.
        """
        last, restart = self._before(step)[-1], self._last_restart(step)
        is_near = restart is not last and step - restart.state.step <= MAX_FROM_RESTART
        return [last, restart] if is_near else [last]

    @cached_property
    def _reader(self) -> LineReader:
        return LineReader(self._stepper(self._saved[0]))

    @cached_property
    def _hides_memory(self) -> bool:
        """Whether the generator keeps memory, such as a counter, in its local variables."""
        if self._sampler.resumable:
            return False
        stepper = self._stepper(self._saved[0]).skip_to(MEMORY_TEST_STEPS)
        restarted = Stepper(stepper.target, self._sampler, stepper.state())
        return not same_numbers(self._reader.step(stepper)[1], self._reader.step(restarted)[1])

    def _read_from(
        self, checkpoint: Checkpoint, step: int, position: Array, proposal: Array
    ) -> LineValues | None:
        reading, self._reading = self._reading, None  # An interrupt would leave it invalid.
        if not (reading and reading[0] is checkpoint and reading[1].step < step):
            reading = (checkpoint, self._stepper(checkpoint))
        block, values = self._reader.step(reading[1].skip_to(step - 1))
        self._reading = reading
        if block and _led_to(FullStep(block.rows[0], block.coordinates), position, proposal):
            return values
        return None

    def _replayed(self, checkpoint: Checkpoint, step: int) -> FullStep | None:
        replay, self._replay = self._replay, None  # An interrupt would leave it invalid.
        if not (
            replay and replay[0] is checkpoint and (replay[1].step < step or replay[2].get(step))
        ):
            replay = (checkpoint, self._stepper(checkpoint), Window(self._size))
        _, stepper, window = replay
        goal = step
        if stepper.step == step - 1 > checkpoint.state.step:
            # Steps are being asked for in turn, as by an export. So take a whole block, but go
            # no further than the run is known to have gone without a restart.
            later = self._saved[len(self._before(step)) :]
            goal = max(later[0].state.step if later else self._recent.last, step)
        while stepper.step < step and (block := stepper.take(goal - stepper.step)):
            window.add(block)
        stepper.raise_if_interrupted()
        self._replay = replay
        return window.get(step)


@np.errstate(all="ignore")
def _led_to(found: FullStep, position: Array, proposal: Array) -> bool:
    """Return whether a replayed step has the positions and proposals that the trace holds."""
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
