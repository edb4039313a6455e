"""`Recording`: a trace with a cursor, as a widget plays it."""

import math

from mcmc_widgets.trace.trace import Trace


class Recording:
    """A finished run. `LiveRun` extends it with a future."""

    failure: BaseException | None = None
    """What stopped the trace from growing."""

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.cursor = 0
        """The step on screen. The trace may run ahead of it."""

    @property
    def ended(self) -> bool:
        """Whether the trace will not grow."""
        return True

    @property
    def finished(self) -> bool:
        """Whether it has ended with nothing wrong, and so holds up no other in a race."""
        return self.ended and self.failure is None

    def extend(self, until: float, deadline: float = math.inf, *, by_cost: bool = False) -> None:
        """Grow the trace to step `until`, or to that cost, or until the deadline."""

    def spent(self, step: int) -> float:
        """Evaluations up to `step`. For a sampler that makes none, each step counts as one."""
        return float(self.trace.cost(step).sum()) or step

    def snapshot(self) -> Trace:
        """The steps up to the cursor, which nothing done later can change."""
        return self.trace.until(self.cursor)
