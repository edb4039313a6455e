"""Record the values that each line of a sampler sets in one step, as a debugger would."""

import inspect
import sys
from collections.abc import Sequence
from types import CodeType, FrameType
from typing import TYPE_CHECKING

import numpy as np

from mcmc_widgets.engine.live.listing import listing_of
from mcmc_widgets.engine.stepper import Block, Stepper
from mcmc_widgets.model.maps.mapped import reparameterised
from mcmc_widgets.trace.info import Line, LineValues

if TYPE_CHECKING:
    from _typeshed import TraceFunction


class LineReader:
    """A reader of a sampler's source, which can also record the values that each line sets."""

    def __init__(self, stepper: Stepper) -> None:
        self._code = _generator_code(stepper)
        self.listing = listing_of(self._code) if self._code else []

    def step(self, stepper: Stepper) -> tuple[Block | None, LineValues]:
        """Take one step, and record the values that the first chain's generator sets."""
        notes, before = _Notes(self.listing), sys.gettrace()

        def on_call(frame: FrameType, event: str, _: object) -> "TraceFunction | None":
            return on_line if frame.f_code is self._code else None

        def on_line(frame: FrameType, event: str, _: object) -> "TraceFunction | None":
            notes.arrive(frame, frame.f_lineno if event == "line" else 0)
            if event != "return":
                return on_line
            frame.f_trace = None
            sys.settrace(before)  # The first chain has yielded, so stop tracing.
            return None

        sys.settrace(on_call)
        try:
            block = stepper.take(1)
        finally:
            sys.settrace(before)
        stepper.raise_if_interrupted()
        return block, notes.values


class _Notes:
    """The values that have been set so far. Only the last pass of an inner loop is kept."""

    def __init__(self, listing: Sequence[Line]) -> None:
        self.values: LineValues = {}
        self._listing, self._last = listing, 0

    def arrive(self, frame: FrameType, number: int) -> None:
        """Record the values of the previous line, as the frame is about to run line `number`."""
        for row, line in enumerate(self._listing):
            if self._last not in line.numbers:
                continue
            if row in self.values and number not in line.numbers and self._opens_a_round(row):
                self.values = {each: own for each, own in self.values.items() if each < row}
            if line.branch is not None:
                self.values[row] = (number in line.branch,)
            else:
                variables = frame.f_locals
                self.values[row] = tuple(_kept(variables.get(name)) for name in line.names)
        self._last = number

    def _opens_a_round(self, row: int) -> bool:
        head = self._listing[row - 1]
        return row > 1 and head.text.startswith(("for ", "while "))


def _kept(value: object) -> object:
    """Copy an array or a list, since a later line may edit it in place."""
    return value.copy() if isinstance(value, np.ndarray | list) else value


def _generator_code(stepper: Stepper) -> CodeType | None:
    function = inspect.unwrap(stepper.sampler.sampler)
    if inspect.isgeneratorfunction(function):
        return getattr(function, "__code__", None)
    # For a callable object, or a function that returns a generator, call it to find the code.
    (settings, coordinates), target = stepper.setup, stepper.target.fork()
    try:
        z = coordinates.from_user(target.start).copy()
        steps = function(
            reparameterised(coordinates, target), z, np.random.default_rng(0), **settings
        )
    except Exception:  # The run itself will report the error.
        return None
    return steps.gi_code if inspect.isgenerator(steps) else None


def same_numbers(one: LineValues, other: LineValues) -> bool:
    """Return whether the same lines ran, and set the same numbers and arrays."""
    pairs = (pair for row in one for pair in zip(one[row], other[row], strict=True))
    return one.keys() == other.keys() and all(
        repr(a) == repr(b) for a, b in pairs if isinstance(a, int | float | np.generic | np.ndarray)
    )
