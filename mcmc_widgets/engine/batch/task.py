"""One chain's share of `sample`: warm up, then keep every draw that counts."""

import heapq
import math
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mcmc_widgets.base.arrays import Array, Flags, Indices, Vector
from mcmc_widgets.base.errors import Runaway, SamplerError
from mcmc_widgets.engine.adaptation.warm_up import WarmUp
from mcmc_widgets.engine.stepper import BLOCK_STEPS, Block, Stepper
from mcmc_widgets.model.maps.transforms import Coordinates
from mcmc_widgets.survey.improper import IMPROPER, never_falls
from mcmc_widgets.trace.info import Example
from mcmc_widgets.trace.trace import COUNTS, Columns, Divergences

PATIENCE = 100_000
"""Candidates in a row that may be thrown away; past 2,000, ten seconds of them are enough too."""
NOT_KEPT = ("proposal", "u", "log_ratio", "cost")
"""The columns that only a widget needs, and that would double the memory of a run."""


class Piece(NamedTuple):
    """What one block of one chain adds to the trace."""

    chain: int
    warming: bool
    done: int
    """The chain's steps of warm-up so far, or its draws so far. `columns` are the last of them."""
    columns: Columns
    divergences: Divergences
    """These and the examples are numbered by the draw that they led to, from 1."""
    examples: list[Example]
    cost: Vector
    step_size: float | None
    waiting: tuple[int, int]
    """The steps taken, and those accepted, since the chain's last draw."""
    metric: Coordinates | None
    """The coordinates that it moved in, if it diverged."""
    cut_at: int | None
    """The steps after which its warm-up was cut short, if it was."""


class ChainTask:
    """A chain that is run a block at a time, here or in another process, with the same result."""

    def __init__(self, chain: int, stepper: Stepper, warmup: int | None, thin: int) -> None:
        """With no `warmup`, that lasts for as long as the stepper is tuning."""
        self.chain, self.stepper, self._warmup, self._thin = chain, stepper, warmup, thin
        self._warmed = self._counted = 0
        self._carried = np.zeros((len(COUNTS), 1), np.int64)
        self._last_kept = (0, 0.0)
        self._seconds = 0.0
        self._origin: Array | None = None
        self._exhausted = 0
        self._first_settings = stepper.setup.settings
        self.warm_up_deadline = math.inf
        """The `time.time()` at which warm-up is cut short."""
        self.cut_at: int | None = None
        """The steps after which it was. Set beforehand, it repeats the cut of an earlier task."""

    @property
    def progress(self) -> tuple[bool, int]:
        """By which tasks take turns: all end their warm-up before any draws."""
        return (False, self._warmed) if self._is_warming else (True, self._counted)

    def has(self, draws: int) -> bool:
        return self._counted >= draws * self._thin

    def work(self, draws: int) -> Piece | None:
        """Take one block on the way to so many. Afterwards the stepper may have a failure."""
        if self._is_warming and self._is_out_of_time:
            self._cut_warm_up()
        began, warming = time.perf_counter(), self._is_warming
        left = (self.cut_at or self._warmup or BLOCK_STEPS + self._warmed) - self._warmed
        block = self.stepper.take(left if warming else draws * self._thin - self._counted)
        self._seconds += time.perf_counter() - began
        if block is None:
            return None
        piece = self._warm_up_piece(block) if warming else self._draws_piece(block)
        self._watch_for_ridge(block.columns)
        return piece

    @property
    def _is_warming(self) -> bool:
        if self._warmup is None:
            return self.stepper.warm_up is not None
        return self._warmed < self._warmup

    @property
    def _is_out_of_time(self) -> bool:
        if self.cut_at is not None:
            return self._warmed >= self.cut_at
        return self.warm_up_deadline < math.inf and time.time() > self.warm_up_deadline

    def _cut_warm_up(self) -> None:
        """The chain keeps the settings that it has come to, if it has had time to tune any."""
        stepper = self.stepper
        if stepper.warm_up and self._warmed < WarmUp.SHORTEST:
            stepper.setup = stepper.setup._replace(settings=self._first_settings)
        stepper.warm_up = None
        self._warmup = self.cut_at = self._warmed

    def _warm_up_piece(self, block: Block) -> Piece:
        self._warmed += len(block.rows)
        everything = np.ones(len(block.rows), bool)
        piece = self._piece(block, np.zeros(len(block.rows), np.intp), everything, {})
        return piece._replace(warming=True, done=self._warmed)

    def _draws_piece(self, block: Block) -> Piece:
        columns, thin = block.columns, self._thin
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
        rows = 1 + (number - is_draw) // thin
        return self._piece(block, rows, kept, counts)

    def _summed(self, columns: Columns, kept: Flags) -> Columns:
        """The counts over all the steps that led to each kept row."""
        each = np.vstack([np.ones(kept.size, bool), *(columns[name] for name in COUNTS[1:])])
        totals = self._carried + np.cumsum(each, axis=1, dtype=np.int64)
        at_rows = np.hstack([np.zeros_like(self._carried), totals[:, kept]])
        self._carried = totals[:, -1:] - at_rows[:, -1:]
        return dict(zip(COUNTS, np.diff(at_rows)[:, None], strict=True))

    def _piece(self, block: Block, rows: Indices, kept: Flags, counts: Columns) -> Piece:
        """`rows` has, for each step of the block, the draw that it is or that it leads to."""
        stepper = self.stepper
        chosen = slice(None) if kept.all() else kept
        columns = {n: c[:, chosen] for n, c in block.columns.items() if n not in NOT_KEPT}
        found = Divergences.of(block.columns, stepper.target.space, 0)
        return Piece(
            chain=self.chain,
            warming=False,
            done=self._counted // self._thin,
            columns=columns | counts,
            divergences=found._replace(chain=found.chain + self.chain, step=rows[found.step]),
            examples=[e._replace(step=int(rows[e.step - block.first])) for e in block.examples],
            cost=stepper.cost,
            step_size=stepper.setup.settings.get("step_size"),
            waiting=(int(self._carried[0, 0]), int(self._carried[1, 0])),
            metric=block.coordinates if len(found.step) else None,
            cut_at=self.cut_at,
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


def in_turn(tasks: Sequence[ChainTask], draws: int, deadline: float) -> Iterator[Piece]:
    """Work until every task has so many or `time.time()` is `deadline`, or raise a failure.

    The chains keep level, so that little has to be cut from any if the work stops early.
    """
    queue = [(task.progress, place) for place, task in enumerate(tasks) if not task.has(draws)]
    heapq.heapify(queue)
    while queue:
        place = heapq.heappop(queue)[1]
        task = tasks[place]
        if piece := task.work(draws):
            yield piece
        if task.stepper.failure is not None:
            raise task.stepper.failure
        if time.time() > deadline:
            return
        if not task.has(draws):
            heapq.heappush(queue, (task.progress, place))
