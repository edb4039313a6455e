"""What a sampler is working towards, by step: a temperature, the evidence, an ELBO."""

import math
from collections.abc import Hashable, Iterator

import numpy as np

from mcmc_widgets.base.arrays import Array
from mcmc_widgets.base.formatting import number
from mcmc_widgets.graphics.marks import Axis, Mark, Plot, xy
from mcmc_widgets.graphics.style import series
from mcmc_widgets.graphics.ticks import log_ticked, round_up, ticked
from mcmc_widgets.trace.trace import Trace
from mcmc_widgets.view.charts.chart import Chart, stacked
from mcmc_widgets.view.kinds import MAX_FOLLOWED
from mcmc_widgets.view.layers.layer import Layer
from mcmc_widgets.view.moment import CURVE_POINTS, Moment

LOG_RATIO = 30
"""The least ratio of largest to smallest value that gets a log axis."""
EARLY = 0.1
"""The share of the lowest values that may lie below the plot. The first can be very low."""


class ProgressChart(Chart):
    name = "progress"
    title = "Progress, step by step"
    is_default = True

    @classmethod
    def unsuited(cls, trace: Trace) -> str:
        if trace.info.declaration.progress:
            return ""
        return f"{trace.info.sampler} has no temperature, evidence or ELBO to follow."

    def key(self, moment: Moment) -> Hashable:
        ranges = [_axis(moment, name)[:2] for name in moment.trace.info.declaration.progress]
        return moment.first, _span(moment), tuple(ranges)

    def build(self, moment: Moment) -> tuple[list[Plot], list[Layer]]:
        names, time = list(moment.trace.info.declaration.progress), ticked(0, _span(moment), "", 5)
        self.height = 1.0 + len(names)
        plots = stacked(time, {f"progress of {name}": _axis(moment, name) for name in names})
        return plots, [Progress(name, plot) for name, plot in zip(names, plots, strict=True)]


class Progress(Layer):
    """A line for each chain, of one column against the step."""

    def __init__(self, column: str, plot: Plot) -> None:
        self._column, self._plot = column, plot

    def backdrop(self, moment: Moment) -> Iterator[Mark]:
        if (known := _exact(moment.trace, self._column)) is not None:
            line = xy([self._plot.x.low, self._plot.x.high], known)
            yield Mark(self._plot.name, "true value", line, text="exact log evidence")

    def current(self, moment: Moment) -> Iterator[Mark]:
        steps, values = _shown(moment, self._column)
        for chain, line in enumerate(values):
            points = xy(steps, line)[np.isfinite(line)]
            if len(points) > 1:
                yield Mark(self._plot.name, "strong", points, series(moment.colour + chain))
            if len(points) and not chain:
                side = 0.15 if self._plot.y.share(points[-1, 1]) > 0.5 else 0.85
                corner = xy(self._plot.x.at(0.98), self._plot.y.at(side))
                now = f"{self._plot.y.label} {number(points[-1, 1], 4)}"
                yield Mark(self._plot.name, "label", corner, text=now)


def _span(moment: Moment) -> int:
    """Return the length of the time axis. A last step that only marks the end is left out."""
    last = moment.step - 1 if moment.kind.has_ended(moment.trace) else moment.step
    return int(round_up(max(last, 10)))


def _shown(moment: Moment, column: str) -> tuple[Array, Array]:
    """Return a selection of steps, ending with the last, and each chain's values at them."""
    steps = np.append(np.arange(1, moment.step, -(-_span(moment) // CURVE_POINTS)), moment.step)
    return steps, moment.trace[column][:MAX_FOLLOWED, steps]


def _exact(trace: Trace, column: str) -> float | None:
    """Return the exact log evidence, if the column estimates it or is an ELBO below it."""
    exact = trace.info.exact
    return exact.log_evidence if exact and column in ("log_evidence", "elbo") else None


def _axis(moment: Moment, column: str) -> Axis:
    """Return a column's axis. Its ends are round numbers, so that it seldom changes."""
    label, known = moment.trace.info.declaration.progress[column], _exact(moment.trace, column)
    values = _shown(moment, column)[1].T
    values = values[np.isfinite(values)]
    if column == "power":  # It rises from 0 to 1, and the way still to go is what matters.
        return ticked(-0.03, 1.05, label, 3)
    if known is None and values.size and (values > 0).all():
        low, high = np.log10([values.min(), values.max()])
        if high - low > math.log10(LOG_RATIO):
            return log_ticked(10.0 ** math.floor(low), 10.0 ** math.ceil(high + 0.05), label, 3)
    ends = [] if known is None else [known]
    if values.size:
        ends += [np.sort(values)[int(EARLY * (values.size - 1))], values.max(), values[-1]]
    low, high = min(ends, default=0), max(ends, default=1)
    gap = round_up(max(high - low, 0.2) / 3)
    first = math.floor(low / gap)
    last = max(math.ceil(high / gap), first + 1)
    # With a little room beyond the outer ticks, so that a line there is whole.
    return ticked(gap * (first - 0.1), gap * (last + 0.1), label, last - first + 0.2)
