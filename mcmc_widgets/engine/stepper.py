"""Draw steps from generators, a block at a time, and turn whatever goes wrong into an error."""

import copy
import itertools
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.base.errors import BlowUp, Runaway, RunError, SamplerError, SettingError
from mcmc_widgets.diagnostics.finding import either
from mcmc_widgets.engine.adaptation.recorded import Known, RecordedDensity
from mcmc_widgets.engine.adaptation.warm_up import Tuner
from mcmc_widgets.engine.bound_sampler import BoundSampler, Setup
from mcmc_widgets.engine.columns import Row, columns_of, count_columns
from mcmc_widgets.model.density import Density
from mcmc_widgets.model.maps.mapped import seen_from
from mcmc_widgets.model.maps.transforms import Coordinates
from mcmc_widgets.model.target import Target
from mcmc_widgets.survey.improper import IMPROPER
from mcmc_widgets.trace.info import Example
from mcmc_widgets.trace.trace import Columns

BLOCK_SECONDS = 0.01
BLOCK_STEPS = 1024
BLOCK_NUMBERS = 100_000
"""Coordinates in a block, which is held several times over while it becomes columns."""
RUNAWAY = 1e10
"""How many times its first scale a position may reach before the chain counts as lost."""


class Block(NamedTuple):
    """Consecutive steps, all in the same coordinates, and all of warm-up or none."""

    first: int
    """The number of its first step."""
    rows: list[Row]
    coordinates: Coordinates
    """Those that `rows` are in."""
    columns: Columns
    setups: list[Setup]
    """During warm-up, the setup that followed each row."""
    examples: list[Example]


class Stepper:
    """Chains that move in lockstep under one setup. It keeps no history.

    After anything goes wrong, `failure` holds it, and `take` gives nothing more. How the steps
    fall into blocks depends on the clock, but the steps themselves do not.
    """

    def __init__(
        self,
        target: Target,
        sampler: BoundSampler,
        setup: Setup,
        positions: Array,
        streams: Sequence[Generator],
        *,
        states: Sequence[object] | None = None,
        warm_up: Tuner | None = None,
        step: int = 0,
        cost: Vector | None = None,
    ) -> None:
        self.target, self.sampler, self.setup, self.warm_up = target, sampler, setup, warm_up
        self.step, self.cost = step, np.zeros(2) if cost is None else cost.copy()
        self.states = list(states or [None] * len(positions))
        self.streams = list(streams)
        self.failure: BaseException | None = None
        self._points = [self.coordinates.from_user(x) for x in positions]
        self._size = 1
        self._rows: Iterator[Row] | None = None
        self._known = Known({}, None)
        scale = setup.coordinates.scale
        sizes: list[Array | float] = [self.coordinates.affine(np.array(self._points))]
        sizes.append(1 if scale is None else scale)
        sizes += [value for value in setup.settings.values() if isinstance(value, float)]
        self._limit = RUNAWAY * sum(float(np.abs(size).max()) for size in sizes)

    @property
    def coordinates(self) -> Coordinates:
        """Those that its steps are in."""
        return self.setup.coordinates

    def __getstate__(self) -> dict[str, object]:
        # A generator cannot be pickled, but a resumable one can be started again.
        return {**self.__dict__, "_rows": None}

    def twin(self, streams: Sequence[Generator]) -> "Stepper":
        """A stepper that starts its generators afresh from here, on these streams."""
        twin = copy.copy(self)
        twin.streams = list(streams)
        twin.warm_up = self.warm_up and self.warm_up.copy()
        return twin

    def take(self, most: int) -> Block | None:
        """Up to `most` steps, fewer if they would take over `BLOCK_SECONDS`."""
        if self.failure is not None:
            return None
        counts, coordinates = self.target.counts, self.coordinates
        counts.examples.clear()
        rows: list[Row] = []
        setups: list[Setup] = []
        totals = [(counts.densities, counts.gradients, counts.nans, counts.errors)]
        room = max(BLOCK_NUMBERS // (len(self.states) * self.target.dim), 1)
        began, wanted = time.perf_counter(), min(most, self._size, room)
        with np.errstate(all="ignore"):
            try:
                source = self._warming(setups) if self.warm_up else self._steady()
                for row in itertools.islice(source, wanted):
                    rows.append(row)
                    totals.append((counts.densities, counts.gradients, counts.nans, counts.errors))
            except (Exception, KeyboardInterrupt) as error:
                self.failure = self._blame(error, len(rows))
            del rows[len(totals) - 1 :]
            if not rows:
                return None
            pace = (time.perf_counter() - began) / len(rows)
            self._size = max(
                int(min(BLOCK_SECONDS / (pace + 1e-9), 4 * self._size, BLOCK_STEPS)), 1
            )
            columns = self._columns(rows, coordinates, np.diff(np.array(totals, float), axis=0))
            valid = self._valid_length(columns, coordinates)
        if not setups:
            self._points = [step.position for step in rows[-1]]
            self.states = [step.state for step in rows[-1]]
        first, self.cost = self.step + 1, columns["cost"][0, -1]
        self.step += valid
        if not valid:
            return None
        columns = {name: column[:, :valid] for name, column in columns.items()}
        examples = [
            Example(name, first + int(np.argmax(columns[name][0] > 0)), text)
            for name, text in counts.examples.items()
            if columns[name].any()
        ]
        return Block(first, rows[:valid], coordinates, columns, setups[:valid], examples)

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

    def _started(self, seen: Density) -> Iterator[Row]:
        chains = zip(self._points, self.streams, self.states, strict=True)
        settings = self.setup.settings
        return zip(
            *(self.sampler.start(seen, z, r, settings, s) for z, r, s in chains), strict=True
        )

    def _steady(self) -> Iterator[Row]:
        if self._rows is None:
            self._rows = self._started(seen_from(self.setup.coordinates, self.target))
        return self._rows

    def _warming(self, setups: list[Setup]) -> Iterator[Row]:
        """Restart the generators after every step, and stop when the coordinates change."""
        coordinates = self.setup.coordinates
        seen = RecordedDensity(self.target, coordinates, self._known)
        while self.warm_up and self.setup.coordinates is coordinates:
            row = next(self._started(seen))
            self._points = [step.position for step in row]
            self.states = [step.state for step in row]
            self.setup = self.warm_up.update(row, seen.evaluations)
            self._known = seen.carry_over(self._points)
            if (new := self.setup.coordinates) is not coordinates:
                self._points = [new.whiten(coordinates.affine(z)) for z in self._points]
                self._known = self._known._replace(evaluations={})
            if self.warm_up.done:
                self.warm_up = None
            setups.append(self.setup)
            yield row

    def _blame(self, error: BaseException, taken: int) -> BaseException:
        if isinstance(error, RunError | SettingError | KeyboardInterrupt):
            return error
        blamed = SamplerError(
            f"{self.sampler.name} raised {type(error).__name__} at step {self.step + taken + 1:,}: "
            f"{error}"
        )
        blamed.__cause__ = error
        return blamed

    def _valid_length(self, columns: Columns, coordinates: Coordinates) -> int:
        """How many of the block's steps come before the first that no chain should take."""
        x, log_p, space = columns["position"], columns["log_density"], self.target.space
        size = np.abs(x if coordinates.bounds is None else coordinates.bounds.unconstrain(x))
        outside = (log_p == -np.inf) | ((x <= space.low) | (x >= space.high)).any(-1)
        lost = np.asarray(~((size < self._limit) & (np.abs(x) < 1e150)).all(-1))
        lost &= self.sampler.kind.may_run_off
        if self._edits_in_place(columns):
            self.failure = SamplerError(
                f"{self.sampler.name} edits a position that it has yielded. Write x = x + move "
                "rather than x += move, or declare it without strict=True."
            )
            return 0
        whole = self._whole_length(columns) if space.has_integers else int(x.shape[1])
        if not (outside[:, :whole].any() or lost[:, :whole].any()):
            return whole
        i, chain = np.argwhere((outside | lost).T)[0]
        where = f"step {self.step + i + 1:,}, {self.target.describe(x[chain, i])}"
        self.failure = self._astray(where, bool(lost[chain, i]))
        return int(i)

    def _whole_length(self, columns: Columns) -> int:
        """How many steps come before the first that gives an integer a fraction, or tries to."""
        space, points = self.target.space, np.vstack([columns["position"], columns["proposal"]])
        fractional = (np.abs(space.rounded(points) - points) > 0).any(-1)
        if not fractional.any():
            return int(points.shape[1])
        i, row = np.argwhere(fractional.T)[0]
        self.failure = SamplerError(
            f"At step {self.step + i + 1:,} of {self.sampler.name}, "
            f"{space.integer_fault(points[row, i])}. Move integers by whole steps, or leave them "
            'to the kit, with @samplers.declare(integers="held").'
        )
        return int(i)

    def _edits_in_place(self, columns: Columns) -> bool:
        """A strict sampler's steps are not copied. Edited, they would all show the last point."""
        x, log_p = columns["position"][0], columns["log_density"][0]
        accepted = columns["accepted"][0]
        return bool((x == x[0]).all() and len(np.unique(log_p[accepted])) > 2)

    def _astray(self, where: str, lost: bool) -> SamplerError:
        name, settings = self.sampler.name, self.setup.settings
        if self.sampler.declaration.strict and not self.sampler.bias(settings):
            if lost:
                return Runaway(f"The chain ran off, and was stopped at {where}. {IMPROPER}")
            advice = "Does each conditional or proposal stay inside it?"
        elif "step_size" not in settings and not self.target.counts.gradients:
            # Nothing suggests a step that is too long, so the slip is in the sampler's own code.
            advice = (
                "Look at the formula for the new position: is a square root or a return missing?"
                if lost
                else "Refuse a proposal that is outside it, and yield the old position again."
            )
        else:
            size = settings.get("step_size")
            now = f" (now {size:.3g})" if isinstance(size, float) else ""
            advice = either(
                f"lower step_size{now}" if "step_size" in settings else "take smaller steps",
                "declare bounds",
                "use a sampler with a Metropolis test, such as MALA",
            )
        if lost:
            return BlowUp(f"{name} blew up at {where}. {advice}")
        if self.target.counts.examples.get("nans"):
            return SamplerError(
                f"{name} stepped to where log_density is NaN, at {where}. If that is outside the "
                "support, declare bounds; if not, the function has a bug."
            )
        return SamplerError(f"{name} left the support at {where}. {advice}")
