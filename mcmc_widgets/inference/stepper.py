"""Draw steps from generators, a block at a time, and turn whatever goes wrong into an error."""

import copy
import itertools
import time
import traceback
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from mcmc_widgets.inference.history import Block, Row
from mcmc_widgets.inference.method import Method, Setup
from mcmc_widgets.inference.warm_up import WarmUp
from mcmc_widgets.model.arrays import Array, Vector
from mcmc_widgets.model.errors import RunError, SamplerError
from mcmc_widgets.model.escape import IMPROPER
from mcmc_widgets.model.target import Target

BLOCK_SECONDS = 0.01
BLOCK_STEPS = 1024
RUNAWAY = 1e10
"""How many times its first scale a position may reach before the chain counts as lost."""


class Runaway(SamplerError):
    """An exact sampler ran off to infinity, which says something about the target."""


class Batch(NamedTuple):
    rows: list[Row]
    """In the sampler's coordinates."""
    block: Block
    setups: list[Setup]
    """During warm-up, the setup that followed each row."""


class Stepper:
    """Chains that move in lockstep under one setup. It keeps no history.

    After anything goes wrong, `failure` holds it, and `take` gives nothing more.
    """

    def __init__(
        self,
        target: Target,
        method: Method,
        setup: Setup,
        positions: Array,
        streams: Sequence[Generator],
        *,
        states: Sequence[Any] | None = None,
        warm_up: WarmUp | None = None,
        step: int = 0,
        cost: Vector | None = None,
    ) -> None:
        self.target, self.method, self.setup, self.warm_up = target, method, setup, warm_up
        self.step, self.cost = step, np.zeros(2) if cost is None else cost.copy()
        self.states = list(states or [None] * len(positions))
        self.failure: BaseException | None = None
        self._points = [setup.coordinates.from_user(x) for x in positions]
        self._streams, self._size = list(streams), 1
        self._rows: Iterator[Row] | None = None
        self._seen = setup.coordinates.apply(target)
        scale = setup.coordinates.scale
        sizes: list[Any] = [setup.coordinates.affine(np.array(self._points))]
        sizes.append(1 if scale is None else scale)
        sizes += [value for value in setup.settings.values() if isinstance(value, float)]
        self._limit = RUNAWAY * sum(float(np.abs(size).max()) for size in sizes)

    def __getstate__(self) -> dict[str, Any]:
        # A generator cannot be pickled, but a resumable one can be started again.
        return {**self.__dict__, "_rows": None}

    def bookmark(self) -> "Stepper":
        """A stepper that will repeat what this one does next, if resumable and not warming up."""
        twin = copy.copy(self)
        twin._streams = copy.deepcopy(self._streams)
        return twin

    def take(self, most: int) -> Batch | None:
        """Up to `most` steps, fewer if they would take over `BLOCK_SECONDS`."""
        if self.failure is not None:
            return None
        tally, coordinates = self.target.tally, self.setup.coordinates
        rows: list[Row] = []
        setups: list[Setup] = []
        counts = [(tally.densities, tally.gradients, tally.nans)]
        began, wanted = time.perf_counter(), min(most, self._size)
        with np.errstate(all="ignore"):
            try:
                source = self._warming(setups) if self.warm_up else self._steady()
                for row in itertools.islice(source, wanted):
                    rows.append(row)
                    counts.append((tally.densities, tally.gradients, tally.nans))
            except (Exception, KeyboardInterrupt) as error:
                self.failure = self._blame(error, len(rows))
            del rows[len(counts) - 1 :]
            if not rows:
                return None
            pace = (time.perf_counter() - began) / len(rows)
            affordable = min(BLOCK_SECONDS / (pace + 1e-9), 4 * self._size, BLOCK_STEPS)
            self._size = max(int(affordable), 1)
            spent = np.diff(np.array(counts, float), axis=0)
            cost = self.cost + np.cumsum(spent[:, :2], axis=0)
            block = Block.of(rows, coordinates, self.target, cost, spent[:, 2])
            sound = self._sound_length(block, coordinates.bounds)
        if not setups:
            self._points = [step.position for step in rows[-1]]
        self.states, self.cost = [step.state for step in rows[-1]], cost[-1]
        self.step += sound
        return Batch(rows[:sound], block.cut(0, sound), setups[:sound]) if sound else None

    def _steady(self) -> Iterator[Row]:
        if self._rows is None:
            chains = zip(self._points, self._streams, self.states, strict=True)
            settings = self.setup.settings
            generators = [self.method.start(self._seen, z, r, settings, s) for z, r, s in chains]
            self._rows = zip(*generators, strict=True)
        return self._rows

    def _warming(self, setups: list[Setup]) -> Iterator[Row]:
        """Restart the generators after every step, and stop when the coordinates change."""
        coordinates = self.setup.coordinates
        while self.warm_up and self.setup.coordinates is coordinates:
            row = next(self._steady())
            self._rows, self._points = None, [step.position for step in row]
            accept_prob = sum(step.accept_prob for step in row) / len(row)
            self.setup = self.warm_up.update(accept_prob, self._points)
            if (new := self.setup.coordinates) is not coordinates:
                self._points = [new.from_user(coordinates.to_user(z)) for z in self._points]
                self._seen = new.apply(self.target)
            if self.warm_up.done:
                self.warm_up = None
            setups.append(self.setup)
            yield row

    def _blame(self, error: BaseException, taken: int) -> BaseException:
        if isinstance(error, RunError | KeyboardInterrupt):
            return error
        *_, (frame, _line) = traceback.walk_tb(error.__traceback__)
        ours = frame.f_globals.get("__name__", "").startswith("mcmc_widgets.samplers")
        if ours and isinstance(error, TypeError | ValueError) and self.step + taken == 0:
            return error  # A built-in refusing its arguments.
        blamed = SamplerError(
            f"{self.method.name} raised {type(error).__name__} at step {self.step + taken + 1:,}: "
            f"{error}"
        )
        blamed.__cause__ = error
        return blamed

    def _sound_length(self, block: Block, bounds: Any) -> int:
        """How many of the block's steps come before the first that no chain should take."""
        x, target = block.position, self.target
        size = np.abs(x if bounds is None else bounds.unconstrain(x))
        outside = (block.log_density == -np.inf) | ((x <= target.low) | (x >= target.high)).any(-1)
        lost: Any = ~((size < self._limit) & (np.abs(x) < 1e150)).all(-1)
        if not (outside.any() or lost.any()):
            return block.length
        i, chain = np.argwhere(outside | lost)[0]
        name, where = (
            self.method.name,
            f"step {self.step + i + 1:,}, {target.describe(x[i, chain])}",
        )
        exact = self.method.built_in and not self.method.bias(self.setup.settings)
        if exact and lost[i, chain]:
            self.failure = Runaway(f"The chain ran off, and was stopped at {where}. {IMPROPER}")
        else:
            fault = "blew up" if lost[i, chain] else "left the support"
            size_given = self.setup.settings.get("step_size")
            advice = (
                "Does each conditional or proposal stay inside it?"
                if exact
                else "Lower step_size"
                + (f" (now {size_given:.3g})" if isinstance(size_given, float) else "")
                + ", declare bounds, or use a sampler with a Metropolis test, such as MALA."
            )
            self.failure = SamplerError(f"{name} {fault} at {where}. {advice}")
        return int(i)
