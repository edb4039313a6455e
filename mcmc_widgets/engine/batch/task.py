"""One chain's share of `sample`: warm up, then keep every draw that counts."""

import heapq
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mcmc_widgets.base.arrays import Array, Flags, Indices, Vector
from mcmc_widgets.base.errors import Runaway, SamplerError
from mcmc_widgets.engine.stepper import Block, Stepper
from mcmc_widgets.model.modes.improper import IMPROPER, never_falls
from mcmc_widgets.results.info import Example
from mcmc_widgets.results.trace import COUNTS, Columns, Divergences

PATIENCE = 100_000
"""Candidates in a row that may be thrown away; past 2,000, ten seconds of them are enough too."""
NOT_KEPT = ("proposal", "u", "log_ratio", "cost")
"""The columns that only a widget needs, and that would double the memory of a run."""


class Length(NamedTuple):
    """How long each chain runs, and how many of the last steps of warm-up are kept."""

    warmup: int
    draws: int
    thin: int
    kept_warmup: int

    @property
    def steps(self) -> int:
        return self.warmup + self.draws * self.thin


class Piece(NamedTuple):
    """What one block of one chain adds to the trace."""

    chain: int
    first: int
    """The row at which `columns` begin."""
    columns: Columns
    divergences: Divergences
    examples: list[Example]
    progress: int
    """How much of `Length.steps` the chain has done."""
    cost: Vector
    step_size: float | None
    waiting: tuple[int, int]
    """The steps taken, and those accepted, since the chain's last row."""


class ChainTask:
    """A chain that is run a block at a time, here or in another process, with the same result."""

    def __init__(self, chain: int, stepper: Stepper, length: Length) -> None:
        self.chain, self.stepper, self.length = chain, stepper, length
        self._warmed = self._counted = 0
        self._carried = np.zeros((len(COUNTS), 1), np.int64)
        self._last_kept = (0, 0.0)
        self._seconds = 0.0
        self._origin: Array | None = None
        self._exhausted = 0

    @property
    def progress(self) -> int:
        return self._warmed + self._counted

    @property
    def finished(self) -> bool:
        return self.progress >= self.length.steps

    def work(self) -> Piece | None:
        """Take one block. Afterwards the stepper may have a failure."""
        began, left = time.perf_counter(), self.length.warmup - self._warmed
        block = self.stepper.take(left or self.length.steps - self.progress)
        self._seconds += time.perf_counter() - began
        if block is None:
            return None
        piece = self._warm_up_piece(block) if left else self._draws_piece(block)
        self._watch_for_ridge(block.columns)
        return piece

    def _warm_up_piece(self, block: Block) -> Piece:
        rows = block.first + np.arange(len(block.rows))
        rows -= self.length.warmup - self.length.kept_warmup
        self._warmed += len(rows)
        return self._piece(block, rows, rows >= 0, {})

    def _draws_piece(self, block: Block) -> Piece:
        columns, thin = block.columns, self.length.thin
        is_draw = self.stepper.sampler.kind.is_draw(columns["accepted"][0])
        number = self._counted + np.cumsum(is_draw, dtype=np.intp)
        kept = is_draw & (number % thin == 0)
        self._counted = int(number[-1])
        counts = {} if kept.all() and not self._carried.any() else self._summed(columns, kept)
        if is_draw.any():
            self._last_kept = (self.stepper.step, self._seconds)
        tried = self.stepper.step - self._last_kept[0]
        if tried >= PATIENCE or (tried > 2000 and self._seconds > self._last_kept[1] + 10):
            advice = self.stepper.sampler.declaration.when_none_kept
            self.stepper.failure = SamplerError(
                f"None of {tried:,} candidates in a row was kept. {advice}"
            )
        rows = self.length.kept_warmup + 1 + (number - is_draw) // thin
        return self._piece(block, rows, kept, counts)

    def _summed(self, columns: Columns, kept: Flags) -> Columns:
        """The counts over all the steps that led to each kept row."""
        each = np.vstack([np.ones(kept.size, bool), *(columns[name] for name in COUNTS[1:])])
        totals = self._carried + np.cumsum(each, axis=1, dtype=np.int64)
        at_rows = np.hstack([np.zeros_like(self._carried), totals[:, kept]])
        self._carried = totals[:, -1:] - at_rows[:, -1:]
        return dict(zip(COUNTS, np.diff(at_rows)[:, None], strict=True))

    def _piece(self, block: Block, rows: Indices, kept: Flags, counts: Columns) -> Piece:
        """`rows` has, for each step of the block, the row that it is or that it leads to."""
        stepper = self.stepper
        chosen = slice(None) if kept.all() else kept
        columns = {n: c[:, chosen] for n, c in block.columns.items() if n not in NOT_KEPT}
        found = Divergences.of(block.columns, stepper.target.space, 0)
        return Piece(
            chain=self.chain,
            first=int(rows[kept.argmax()]),
            columns=columns | counts,
            divergences=found._replace(chain=found.chain + self.chain, step=rows[found.step]),
            examples=[e._replace(step=int(rows[e.step - block.first])) for e in block.examples],
            progress=self.progress,
            cost=stepper.cost,
            step_size=stepper.setup.settings.get("step_size"),
            waiting=(int(self._carried[0, 0]), int(self._carried[1, 0])),
        )

    def _watch_for_ridge(self, columns: Columns) -> None:
        """On an endless ridge no trajectory ever turns, and a run would take minutes to fail."""
        if self._origin is None:
            self._origin = columns["position"][0, 0]
        target = self.stepper.target
        for here in columns["position"][columns["exhausted"]]:
            self._exhausted += 1
            if self._exhausted in (5, 20, 100) and never_falls(target, here, here - self._origin):
                self.stepper.failure = Runaway(
                    f"The chain was stopped at {target.describe(here)}, running off along a ridge "
                    f"on which the density does not fall. {IMPROPER}"
                )


def in_turn(tasks: Sequence[ChainTask]) -> Iterator[Piece]:
    """Work until every task is finished, or raise the first failure.

    The chains keep level, so that little has to be cut from any if the work stops early.
    """
    queue = [(task.progress, place) for place, task in enumerate(tasks) if not task.finished]
    heapq.heapify(queue)
    while queue:
        place = heapq.heappop(queue)[1]
        task = tasks[place]
        if piece := task.work():
            yield piece
        if task.stepper.failure is not None:
            raise task.stepper.failure
        if not task.finished:
            heapq.heappush(queue, (task.progress, place))
