"""`Chain`: a stepper, its progress as plain data, and the trace that it appends to.

`sample`, the widgets, pilot runs and the checks all run their samplers through it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arrays import Array, Flags, Vector
from mcmc_widgets.engine.adaptation.warm_up import Tuner, WarmUp
from mcmc_widgets.engine.bound_sampler import BoundSampler, Setup
from mcmc_widgets.engine.columns import start_columns
from mcmc_widgets.engine.stepper import BLOCK_STEPS, Block, ChainState, Stepper
from mcmc_widgets.model.model import Model
from mcmc_widgets.trace.info import Example
from mcmc_widgets.trace.trace import COUNTS, Columns, Divergences, Trace

ONLY_FOR_WIDGETS = ("proposal", "u", "log_ratio", "cost")
"""The columns that would double the memory of a run, and that only a widget needs."""


class Progress(NamedTuple):
    """The progress of a chain. With the target and the sampler, it decides all later draws."""

    state: ChainState
    """A state from which the chain can be repeated exactly. It may be earlier than `steps`."""
    steps: int
    cost: Vector
    warmup: int | None = 0
    """The number of steps of warm-up, or None if it lasts until the tuner is done."""
    was_cut: bool = False
    """Whether warm-up was ended early for lack of time."""
    counted: int = 0
    """The number of steps after warm-up that are draws, before thinning."""
    pending: Sequence[int] = (0,) * len(COUNTS)
    """Each of `COUNTS`, summed over the steps since the last row."""

    @property
    def warming(self) -> bool:
        return self.warmup is None or self.steps < self.warmup

    @property
    def warmed(self) -> int:
        """The number of warm-up steps so far."""
        return self.steps if self.warmup is None else min(self.steps, self.warmup)


class Chunk(NamedTuple):
    """Rows to append to a chain, and the chain's progress after them. It is plain data."""

    warming: bool
    columns: Columns
    divergences: Divergences | None
    """The divergences. Like the examples, each has the number of the row that it leads to."""
    examples: Sequence[Example]
    progress: Progress


@dataclass(eq=False)
class Chain:
    """One chain, or several chains that take each step together.

    The draws do not depend on how the work is divided into blocks, or on interrupts. If the
    generators are lost, they are started again from `progress.state`.
    """

    target: Model
    sampler: BoundSampler
    progress: Progress
    trace: Trace
    """The rows after warm-up. If it has the column `steps`, each row is one draw of one chain."""
    warm_up: Trace | None = None
    """The steps of warm-up, if they are kept. All but the last `room` may be dropped."""
    room: int = 0
    thin: int = 1
    stepper: Stepper | None = field(default=None, repr=False)

    @classmethod
    def start(
        cls,
        target: Model,
        sampler: BoundSampler,
        setup: Setup,
        starts: Array,
        streams: Sequence[Generator],
        tuner: Tuner | None = None,
        warmup: int | None = 0,
        thin: int | None = None,
    ) -> "Chain":
        """Make a chain with an empty trace. `starts` is `(chain, dim)`, with a stream for each.

        With `warmup=None`, warm-up lasts until `tuner` is done. Without `thin`, every later step
        is a row. With it, there is a single chain, and every `thin`-th draw is a row.
        """
        columns = start_columns(starts, target.space, sampler.declaration.columns)
        columns = {name: each for name, each in columns.items() if name not in ONLY_FOR_WIDGETS}
        if thin and (thin > 1 or not sampler.kind.is_draw(np.zeros(1, bool)).all()):
            columns |= {name: np.zeros((1, 1), np.uint32) for name in COUNTS}
        state = ChainState.at(starts, target, sampler, setup, streams, tuner)
        progress = Progress(state, 0, state.cost, warmup if tuner else warmup or 0)
        trace, stepper = (
            Trace(columns, sampler.run_info(target)),
            Stepper(target, sampler, state, streams),
        )
        return cls(target, sampler, progress, trace, thin=thin or 1, stepper=stepper)

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"stepper": None}  # A running generator cannot be pickled.

    @property
    def failure(self) -> BaseException | None:
        """The error that stopped the chain, or None."""
        return self.stepper.failure if self.stepper else None

    @property
    def draws(self) -> int:
        """The number of rows after warm-up."""
        return self.progress.counted // self.thin

    def run(self, draws: int) -> Trace:
        """Run until there are `draws` rows, and return the trace. Raise any failure."""
        while self.advance(draws):
            pass
        if self.failure:
            raise self.failure
        return self.trace

    def advance(self, draws: int) -> Block | None:
        """Append one block of steps, unless there are `draws` rows or the chain has failed."""
        if block := self.take(draws):
            self.add(self.chunk(block))
        if self.stepper:
            self.stepper.raise_if_interrupted()
        return block

    def take(self, draws: int) -> Block | None:
        """Take one block of steps towards `draws` rows, without recording them."""
        wanted = draws * self.thin - self.progress.counted
        if wanted <= 0:
            return None
        # If an interrupt happens in this method, the generators are discarded.
        stepper, self.stepper = self.stepper, None
        steps = self.progress.steps
        if not stepper or isinstance(stepper.failure, KeyboardInterrupt) or stepper.step != steps:
            stepper = Stepper(self.target, self.sampler, self.progress.state).skip_to(steps)
            stepper.cost = self.progress.cost
            self.progress = _with_warmup(self.progress, stepper)
        if self.progress.warming:
            wanted = (self.progress.warmup or steps + BLOCK_STEPS) - steps
        block = stepper.take(wanted)
        self.stepper = stepper
        return block

    def chunk(self, block: Block, *, with_state: bool = False) -> Chunk:
        """Turn the block that was just taken into rows.

        `with_state` also saves the stepper's state, so that resuming has no steps to repeat.
        """
        stepper, before = self.stepper, self.progress
        columns = {name: each for name, each in block.columns.items() if name in self.trace}
        assert stepper is not None
        after = _with_warmup(before._replace(steps=stepper.step, cost=stepper.cost), stepper)
        if with_state and stepper.can_restart:
            after = after._replace(state=stepper.state())
        counts = np.ones(len(block.rows), bool)
        if before.warming:
            if "steps" in self.trace:
                columns = columns | {"steps": counts[None]}
            return Chunk(True, columns, None, (), after)
        if "steps" in self.trace:
            counts = self.sampler.kind.is_draw(columns["accepted"][0])
        numbers = before.counted + np.cumsum(counts)
        rows = 1 + (numbers - counts) // self.thin
        examples = [e._replace(step=int(rows[e.step - block.first])) for e in block.examples]
        divergences = Divergences.of(block.columns, self.target.space, rows)
        pending = before.pending
        if "steps" in self.trace:
            columns, pending = _summed(columns, counts & (numbers % self.thin == 0), pending)
        after = after._replace(counted=int(numbers[-1]), pending=pending)
        return Chunk(False, columns, divergences, examples, after)

    def add(self, chunk: Chunk) -> None:
        """Append a chunk, which may have been made by a copy of this chain in another process."""
        trace = self.warm_up if chunk.warming else self.trace
        if trace is None:
            self.progress = chunk.progress
            return
        longer = trace.until(trace.steps)
        longer.append(chunk.columns, chunk.examples, chunk.divergences)
        if chunk.warming and longer.steps > 2 * self.room:
            longer = longer.after(longer.steps - self.room).copy()
        # One statement with no call, so that an interrupt cannot update one without the other.
        trace.__dict__, self.progress = longer.__dict__, chunk.progress

    def cut_warm_up(self) -> None:
        """End warm-up now. Its settings are kept if there have been enough steps to tune them."""
        state, steps = self.progress.state, self.progress.steps
        if state.tuner:
            setup = state.setup
            if steps < WarmUp.SHORTEST:
                setup = setup._replace(settings=state.tuner.first.settings)
            state, self.stepper = state._replace(setup=setup, tuner=None), None
        self.progress = self.progress._replace(state=state, warmup=steps, was_cut=True)


def _with_warmup(progress: Progress, stepper: Stepper) -> Progress:
    """Record the length of a warm-up that had no fixed length, once the tuner is done."""
    if progress.warmup is None and stepper.tuner is None and stepper.failure is None:
        return progress._replace(warmup=progress.steps)
    return progress


def _summed(columns: Columns, kept: Flags, pending: Sequence[int]) -> tuple[Columns, list[int]]:
    """Return the kept rows with their summed counts, and the counts after the last kept row."""
    each = np.vstack([np.ones(kept.size, bool), *(columns[name] for name in COUNTS[1:])])
    totals = np.reshape(pending, (-1, 1)) + np.cumsum(each, axis=1, dtype=np.int64)
    at_rows = np.hstack([np.zeros((len(COUNTS), 1), np.int64), totals[:, kept]])
    sums = dict(zip(COUNTS, np.diff(at_rows)[:, None], strict=True))
    rows = {name: column[:, kept] for name, column in columns.items()}
    return rows | sums, (totals[:, -1] - at_rows[:, -1]).tolist()
