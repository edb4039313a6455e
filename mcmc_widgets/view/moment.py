"""`Moment`: one trace at one step, which is all that a chart is given."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mcmc_widgets.diagnostics.finding import Finding
from mcmc_widgets.diagnostics.focus import Focus
from mcmc_widgets.engine.retrace import Retraced
from mcmc_widgets.graphics.style import series
from mcmc_widgets.graphics.ticks import round_up
from mcmc_widgets.model.maps.transforms import Coordinates
from mcmc_widgets.samplers.protocol.step import Step
from mcmc_widgets.trace.info import FullStep
from mcmc_widgets.trace.kinds.kind import Kind
from mcmc_widgets.trace.statistics.analysis import Analysis
from mcmc_widgets.trace.trace import Column, Divergences, Trace
from mcmc_widgets.view.kinds import MAX_FOLLOWED

SHORTEST_TIME_AXIS = 50
CURVE_POINTS = 200
"""The most points in a curve that is drawn anew as the run grows."""
LAST_DRAWS = 20_000
"""A chart of the draws' shape uses at most this many, so that its cost stops growing."""


@dataclass
class Moment:
    """One trace at one step. What several layers need is computed here, once for each frame."""

    trace: Trace
    """The trace, which ends at the step on screen."""
    kind: Kind
    first: int
    """The last step that does not count, because it is burn-in or came before a change."""
    slow: bool
    """Whether there is time to show the step in full."""
    colour: int
    """The first chain's colour, as a number in `SERIES`."""
    compact: bool
    """Whether it is one of several side by side."""
    chain: int | None = None
    """The chain that is picked out from the rest."""
    assessed: Analysis | None = None
    """The draws behind the ESS and R-hat on screen, with a row for each independent chain."""
    findings: Sequence[Finding] = ()
    focus: Focus | None = None
    """A finding that the picture is about, rather than about its last step."""
    trajectory: Retraced | None = None
    """The trajectory from a divergence that the user has picked."""

    def __post_init__(self) -> None:
        self.step = self.trace.steps
        self.values = self.trace["values"]
        self.span = int(round_up(max(self.step, SHORTEST_TIME_AXIS)))
        """The length of a time axis: a round number that has room for `step`."""
        self.sure_steps = 0 if self.span == SHORTEST_TIME_AXIS else int(self.span / 2.5)
        """The number of steps that every moment with this `span` has taken."""

    @property
    def shows_step(self) -> bool:
        """Whether the picture and its caption are about the last step."""
        return not (self.focus or self.trajectory) and self.chain is None

    @cached_property
    def yielded(self) -> FullStep | None:
        """The last step as the sampler yielded it. At speed it is not taken again to find out."""
        return self.trace.full_step(self.step, replay=self.slow) if self.step else None

    @property
    def full(self) -> FullStep:
        """The last step, or if that cannot be had whole, what the columns keep of it."""
        return self.yielded or step_from_columns(self.trace)

    @cached_property
    def fixed_step(self) -> int:
        """The last step at which expensive numbers are due. These are round, and up to 2% apart."""
        if self.kind.ends:
            return self.step
        steps = max(self.step - self.first, 0)
        most = max(steps // 50, 1)
        power: int = 10 ** (len(str(most)) - 1)
        return self.step - steps % max(k * power for k in (1, 2, 5) if k * power <= most)

    def draws(self, column: str = "values") -> Column:
        """Return `(chain, draw, ...)`: a column at the draws that count, up to `fixed_step`."""
        return self.kind.select(self.trace.until(self.fixed_step), self.first, column)

    def divergences(self) -> Divergences:
        """Return the divergences that count, of the chain that is picked out or else of all."""
        found = self.trace.divergences(self.first)
        return found if self.chain is None else found.where(found.chain == self.chain)

    def colours(self, chains: int) -> list[tuple[int, str]]:
        """Return the first `chains` chains with their colours. A picked chain comes last."""
        if self.chain is None or self.chain >= chains:
            return [(chain, series(self.colour + chain)) for chain in range(chains)]
        others = [(chain, "faded") for chain in range(chains) if chain != self.chain]
        return [*others, (self.chain, series(self.colour + self.chain))]

    def new_rows(
        self, since: int, most: int, *, joined: bool = False
    ) -> Iterator[tuple[slice, str]]:
        """Yield the rows after `since` that are drawn: first with "muted" for the steps that do
        not count, and then with "" for the rest. Nothing is yielded where there is no new row.

        The rows are thinned to `most` along the time axis, in the same way whatever `since` is.
        With `joined`, they begin one row earlier, so that a line has no gap.
        """
        stride, middle = -(-self.span // max(most, 1)), min(max(since, self.first), self.step)
        for start, stop, grey in ((since, middle, "muted"), (middle, self.step, "")):
            if start // stride < stop // stride:
                yield slice((start // stride + (not joined)) * stride, stop + 1, stride), grey


def step_from_columns(trace: Trace) -> FullStep:
    """Return as much of the trace's last step as its columns keep."""
    diverged = trace.divergences(trace.steps - 1)

    def step(chain: int) -> Step:
        made = Step(
            trace["position"][chain, -1],
            accepted=bool(trace["accepted"][chain, -1]),
            divergent=chain in diverged.chain,
        )
        if "proposal" in trace and not np.isnan(proposal := trace["proposal"][chain, -1]).any():
            return made._replace(proposal=proposal, u=float(trace["u"][chain, -1]))
        return made

    return FullStep(tuple(map(step, range(min(trace.chains, MAX_FOLLOWED)))), Coordinates())
