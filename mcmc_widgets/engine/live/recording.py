"""`Recording`: a trace with a cursor, as a widget plays it."""

import math

from mcmc_widgets.trace.trace import Trace


class Recording:
    """A finished run with a cursor. The subclass `LiveRun` can also take new steps."""

    failure: BaseException | None = None
    """The error that stopped the trace from growing, or None."""

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.cursor = 0
        """The step on screen. The trace may already hold later steps."""

    @property
    def ended(self) -> bool:
        """Whether the trace will not grow."""
        return True

    @property
    def finished(self) -> bool:
        """Whether the run has ended without an error. A race does not wait for such a run."""
        return self.ended and self.failure is None

    def extend(self, until: float, deadline: float = math.inf, *, by_cost: bool = False) -> None:
        """Take steps until step `until`, or cost `until` if `by_cost`, or until the deadline."""

    def spent(self, step: int) -> float:
        """Return the evaluations up to `step`, or `step` itself if the sampler makes none."""
        return float(self.trace.cost(step).sum()) or step

    def snapshot(self) -> Trace:
        """Return the steps up to the cursor, as a trace that later changes do not affect."""
        return self.trace.until(self.cursor)
