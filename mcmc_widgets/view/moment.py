"""`Moment`: all that a chart may know, and none of which it can change."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mcmc_widgets.diagnostics.finding import Finding
from mcmc_widgets.diagnostics.focus import Focus
from mcmc_widgets.engine.retrace import Retraced
from mcmc_widgets.graphics.style import series
from mcmc_widgets.graphics.ticks import round_up
from mcmc_widgets.trace.kinds.kind import Kind
from mcmc_widgets.trace.statistics.evidence import Evidence
from mcmc_widgets.trace.trace import Trace

SHORTEST_TIME_AXIS = 50


class Moment(NamedTuple):
    """One trace at one step."""

    trace: Trace
    """It ends at the step on screen."""
    kind: Kind
    first: int
    """Steps up to this one do not count: they are burn-in, or came before a change."""
    slow: bool
    """Whether there is time to show the step in full."""
    colour: int
    """That of the first chain, as a number in `SERIES`."""
    compact: bool
    """Whether it is one of several side by side."""
    chain: int | None = None
    """The one that is picked out from the rest."""
    assessed: Evidence | None = None
    """The stretch that the expensive numbers on screen are of, a row for each independent chain."""
    findings: Sequence[Finding] = ()
    """Those on screen."""
    focus: Focus | None = None
    """A finding that the picture is about, rather than about its last step."""
    trajectory: Retraced | None = None
    """That from a divergence which the user has picked."""

    @property
    def step(self) -> int:
        return self.trace.steps

    @property
    def shows_step(self) -> bool:
        """Whether the picture and its caption are about the last step."""
        return not (self.focus or self.trajectory) and self.chain is None

    @property
    def span(self) -> int:
        """The length of a time axis: a round number that has room for `step`."""
        return int(round_up(max(self.step, SHORTEST_TIME_AXIS)))

    @property
    def fixed_step(self) -> int:
        """The last step at which expensive numbers are due. These are round, and up to 2% apart."""
        if self.kind.has_ended(self.trace):
            return self.step
        steps = max(self.step - self.first, 0)
        power: int = 10 ** (len(str(max(steps // 50, 1))) - 1)
        gap = max(each * power for each in (1, 2, 5) if each * power <= max(steps // 50, 1))
        return self.step - steps % gap

    def colours(self, chains: int) -> list[tuple[int, str]]:
        """The first so many chains, with their colours. One that is picked out comes last."""
        if self.chain is None or self.chain >= chains:
            return [(chain, series(self.colour + chain)) for chain in range(chains)]
        others = [(chain, "faded") for chain in range(chains) if chain != self.chain]
        return [*others, (self.chain, series(self.colour + self.chain))]

    def stretches(self, since: int) -> Iterator[tuple[int, int, str]]:
        """The steps after `since` that do not count, and then those that do, each as the step
        before, the last step, and the colour that replaces their own, if any."""
        if since < min(self.step, self.first):
            yield since, min(self.step, self.first), "muted"
        if max(since, self.first) < self.step:
            yield max(since, self.first), self.step, ""

    def thinned(self, start: int, stop: int, most: int, *, joined: bool = False) -> slice:
        """Every so many steps after `start`: the same ones wherever that is, and `most` in all.

        With `joined`, it begins at the last of those before, so that a line has no gap.
        """
        stride = -(-self.span // max(most, 1))
        return slice((start // stride + (0 if joined else 1)) * stride, stop + 1, stride)

    @property
    def sure_steps(self) -> int:
        """So many have been taken at every moment that has this `span`."""
        return 0 if self.span == SHORTEST_TIME_AXIS else int(self.span / 2.5)
