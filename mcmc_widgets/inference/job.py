"""One chain's share of `sample`: warm up, then keep every draw that counts."""

import copy
import time
import traceback
from typing import Any

import numpy as np

from mcmc_widgets.inference.history import Block
from mcmc_widgets.inference.record import Divergences, Events
from mcmc_widgets.inference.stepper import Runaway, Stepper
from mcmc_widgets.model.arrays import Array
from mcmc_widgets.model.errors import SamplerError
from mcmc_widgets.model.escape import IMPROPER, never_falls

PATIENCE = 100_000
"""Candidates in a row that may be thrown away; past 2,000, ten seconds of them are enough too."""
WARMUP_BYTES = 100e6
"""How much of a chain's warm-up is kept for plotting."""


class Harvest:
    """What a job has kept so far, in pieces."""

    def __init__(self) -> None:
        self.warmup: list[Array] = []
        self.draws: list[Array] = []
        self.events: list[Events] = []
        self.diverged: list[Divergences] = []

    def absorb(self, later: "Harvest") -> None:
        self.warmup += later.warmup
        self.draws += later.draws
        self.events += later.events
        self.diverged += later.diverged


class Job:
    """It can be worked on in slices, here or in another process, with the same result."""

    def __init__(self, stepper: Stepper, warmup: int, draws: int, thin: int) -> None:
        self.stepper, self.warmup, self.draws, self.thin = stepper, warmup, draws, thin
        self.harvest = Harvest()
        self.warmed = self.counted = 0
        self._independent = stepper.method.declaration.independent
        self._carried = np.zeros((5, 1), np.int64)
        self._last_kept = (0, 0.0)
        self._seconds = 0.0
        self._origin: Array | None = None
        self._exhausted = 0

    def __getstate__(self) -> dict[str, Any]:
        failure = self.stepper.failure
        if failure is not None and failure.__cause__ is not None:
            # Pickling drops the cause, so its traceback travels as text.
            failure.add_note("".join(traceback.format_exception(failure.__cause__)))
        return self.__dict__

    @property
    def progress(self) -> int:
        return self.warmed + self.counted

    @property
    def finished(self) -> bool:
        return self.counted >= self.draws * self.thin

    def without_harvest(self) -> "Job":
        """A copy to send to another process, which need not be told what is already kept."""
        light = copy.copy(self)
        light.harvest = Harvest()
        return light

    def work(self, seconds: float) -> "Job":
        """Take one block, and then more until `seconds` have passed."""
        deadline = time.perf_counter() + seconds
        while not self.finished and self.stepper.failure is None:
            began, left = time.perf_counter(), self.draws * self.thin - self.counted
            warming = self.warmed < self.warmup
            batch = self.stepper.take(self.warmup - self.warmed if warming else left)
            self._seconds += time.perf_counter() - began
            if batch is not None:
                (self._warm if warming else self._keep)(batch.block)
                self._watch_for_ridge(batch.block)
            if time.perf_counter() >= deadline:
                break
        return self

    def _watch_for_ridge(self, block: Block) -> None:
        """On an endless ridge no trajectory ever turns, and a run would take minutes to fail."""
        if self._origin is None:
            self._origin = block.position[0, 0]
        target = self.stepper.target
        for here in block.position[block.exhausted]:
            self._exhausted += 1
            if self._exhausted in (5, 20, 100) and never_falls(target, here, here - self._origin):
                self.stepper.failure = Runaway(
                    f"The chain was stopped at {target.describe(here)}, running off along a ridge "
                    f"on which the density does not fall. {IMPROPER}"
                )

    def _warm(self, block: Block) -> None:
        if (self.warmup - self.warmed) * block.values[0].nbytes <= WARMUP_BYTES:
            self.harvest.warmup.append(block.values[:, 0])
        self.warmed += block.length

    def _keep(self, block: Block) -> None:
        counts = block.accepted[:, 0] if self._independent else np.ones(block.length, bool)
        number = self.counted + np.cumsum(counts, dtype=np.intp)
        kept = counts & (number % self.thin == 0)
        log_density, *tallies = Events.of(block)
        totals = self._carried + np.cumsum(np.concatenate(tallies), axis=1, dtype=np.int64)
        at_draws = np.hstack([np.zeros_like(self._carried), totals[:, kept]])
        self._carried = totals[:, -1:] - at_draws[:, -1:]
        between = np.diff(at_draws)
        between = between.astype(np.min_scalar_type(between.max(initial=0)))
        self.harvest.events.append(Events(log_density[:, kept], *between[:, None]))
        diverged = Divergences.of(block, self.stepper.target)
        self.harvest.diverged.append(
            diverged._replace(draw=(number[diverged.draw] - 1) // self.thin)
        )
        self.counted = int(number[-1])
        # Last, so that wherever an interrupt falls, every draw has its events.
        self.harvest.draws.append(block.values[kept, 0])
        if counts.any():
            self._last_kept = (self.stepper.step, self._seconds)
        tried = self.stepper.step - self._last_kept[0]
        if tried >= PATIENCE or (tried > 2000 and self._seconds > self._last_kept[1] + 10):
            self.stepper.failure = SamplerError(
                f"None of {tried:,} candidates in a row was kept. {self._independent}"
            )
