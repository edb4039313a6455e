"""A running mean with its error band, against the exact value."""

import math
from collections.abc import Hashable, Iterator
from typing import NamedTuple

import numpy as np

from mcmc_widgets.base.arrays import Array, Flags, Vector
from mcmc_widgets.base.formatting import number, to_resolution
from mcmc_widgets.base.names import columns_for
from mcmc_widgets.graphics.marks import Mark, Plot, xy
from mcmc_widgets.graphics.style import series
from mcmc_widgets.graphics.ticks import ticked
from mcmc_widgets.model.exact import Exact
from mcmc_widgets.trace.derived.function import DrawFunction
from mcmc_widgets.trace.kinds import kind_of
from mcmc_widgets.trace.statistics.convergence import mcse_mean
from mcmc_widgets.trace.trace import Trace
from mcmc_widgets.view.charts.chart import Chart, stacked
from mcmc_widgets.view.contours.reference import padded
from mcmc_widgets.view.layers.layer import CachedLayer, Layer
from mcmc_widgets.view.moment import CURVE_POINTS, Moment
from mcmc_widgets.view.projection import Projection

PLOT = "estimate"
ERRORS = 2
"""The half-width of the band, in Monte Carlo standard errors."""
MAX_BATCHES = 2000
"""A longer chain is first averaged in batches, which leaves the error of its mean as it is."""
EXACT_DRAWS = 100_000
"""The exact draws for a function's mean. Their error is a three-hundredth of its sd."""


class Known(NamedTuple):
    """The right answer."""

    mean: float
    sd: float
    words: str


class Quantity:
    """The quantity whose mean is estimated: a parameter, or the user's function of parameters."""

    def __init__(self, projection: Projection) -> None:
        asked, names = projection.options.estimate, projection.names
        self._function, integers = None, projection.space.integer_values
        if callable(asked):
            self._function = DrawFunction(
                asked, names, role="estimate", shape=(), integers=integers
            )
        self._column = (
            columns_for(asked, names)[0] if isinstance(asked, str) else projection.axes[0]
        )
        own = getattr(asked, "__name__", "<lambda>").replace("<lambda>", "estimate")
        self.name = own if self._function else names[self._column]

    def of(self, values: Array) -> Vector:
        """Return the quantity at each row of `(draw, names)`."""
        return self._function(values) if self._function else values[:, self._column]

    def known(self, exact: Exact) -> Known:
        if self._function is None:
            mean, sd = float(exact.mean[self._column]), float(exact.sd[self._column])
            return Known(mean, sd, f"exact {to_resolution(mean, sd / 300 or 1)}")
        rng = np.random.default_rng(0)  # In lots, since every draw has all the parameters.
        values = np.concatenate([self.of(exact.draw(rng, EXACT_DRAWS // 10)) for _ in range(10)])
        mean, sd = float(values.mean()), float(values.std())
        return Known(mean, sd, f"exact ≈ {_rounded(mean, 10 * sd / math.sqrt(EXACT_DRAWS))}")


class EstimateChart(Chart):
    name = "estimate"
    title = "The running mean, with its error"
    height = 1.8
    _known: tuple[Exact, str, Known] | None = None

    @classmethod
    def unsuited(cls, trace: Trace) -> str:
        if not (kind := kind_of(trace)).draws_are_steps:
            return f"The draws of {trace.info.sampler} do not come one after another."
        return "" if kind.measures else "An optimiser's steps are not draws to average."

    def key(self, moment: Moment) -> Hashable:
        return super().key(moment), _framing_step(moment)

    def build(self, moment: Moment) -> tuple[list[Plot], list[Layer]]:
        quantity = Quantity(self.projection)
        known = self._right_answer(quantity, moment.trace)
        means = RunningMean(quantity, moment.first)
        curve, error = means.until(moment, _framing_step(moment))
        # The first few means swing widely, and would squash all the rest.
        later = slice(len(curve) // 6, None)
        reach = [curve[later, 1] - error[later], curve[later, 1] + error[later], curve[later, 1]]
        if known:
            room = known.sd / math.sqrt(max(means.count, 1))
            reach.append(np.array([known.mean - room, known.mean + room]))
        heights = np.concatenate(reach)
        heights = heights[np.isfinite(heights)] if np.isfinite(heights).any() else np.zeros(1)
        low, high = padded(np.array([heights.min(), heights.max()]), 0.4).tolist()
        up = ticked(low, high, f"mean of {quantity.name}", 4)
        (plot,) = stacked(ticked(0, moment.span, "step", 4), {PLOT: up})
        return [plot], [Estimate(means, known, plot)]

    def _right_answer(self, quantity: Quantity, trace: Trace) -> Known | None:
        exact = trace.info.exact
        if exact is None:
            return None
        if not (self._known and self._known[0] is exact and self._known[1] == quantity.name):
            self._known = exact, quantity.name, quantity.known(exact)
        return self._known[2]


def _framing_step(moment: Moment) -> int:
    """Return the step whose draws set the axis range. It changes each time the draws double."""
    steps = max(moment.step - moment.first, 0)
    return moment.first + (1 << steps.bit_length()) // 2


class RunningMean:
    """The mean of all chains' draws after step `first`. Each draw is evaluated once."""

    def __init__(self, quantity: Quantity, first: int) -> None:
        self._quantity, self._first = quantity, first
        self._values = np.empty((0, 0))
        """The quantity by `(step, chain)`. It is zero where a step is not a draw."""
        self.count = 0
        """The number of draws in the last curve."""

    def until(self, moment: Moment, step: int) -> tuple[Array, Vector]:
        """Return the mean against the step, and the half-width of the band at each point."""
        values, drawn = self._evaluated(moment, min(step, moment.step))
        counts = np.cumsum(drawn.sum(axis=1))
        self.count = int(counts[-1]) if counts.size else 0
        if not self.count:
            return np.empty((0, 2)), np.empty(0)
        rows = np.append(
            np.arange(0, len(counts) - 1, -(-moment.span // CURVE_POINTS)), len(counts) - 1
        )
        rows = rows[counts[rows] > 0]
        means = np.cumsum(values.sum(axis=1))[rows] / counts[rows]
        chains = values.T if drawn.all() else values[drawn][None]
        error = math.nan if moment.trace.segment.tuning else _error_of_mean(chains)
        widths = ERRORS * error * np.sqrt(self.count / counts[rows])
        return xy(self._first + 1 + rows, means), widths

    def _evaluated(self, moment: Moment, step: int) -> tuple[Array, Flags]:
        trace, wanted = moment.trace, max(step - self._first, 0)
        rows = slice(self._first + 1, self._first + 1 + wanted)
        drawn, done = moment.kind.is_draw(trace["accepted"][:, rows]).T, len(self._values)
        if done < wanted:
            new = np.zeros((wanted - done, trace.chains))
            values = trace["values"][:, rows][:, done:].swapaxes(0, 1)
            new[drawn[done:]] = self._quantity.of(values[drawn[done:]])
            self._values = np.concatenate([self._values, new]) if done else new
        return self._values[:wanted], drawn


def _error_of_mean(chains: Array) -> float:
    size = -(-chains.shape[1] // MAX_BATCHES)
    whole = chains[:, chains.shape[1] % size :]
    return float(mcse_mean(whole.reshape(len(chains), -1, size).mean(axis=2)[..., None])[0])


def _rounded(value: float, error: float) -> str:
    """Write a value with the digits that its error leaves meaningful."""
    return to_resolution(value, error / 3) if 0 < error < math.inf else number(value, 3)


class Estimate(CachedLayer):
    """The band is today's error, scaled back as one over the root of the number of draws."""

    def __init__(self, means: RunningMean, known: Known | None, plot: Plot) -> None:
        self._means, self._known, self._plot = means, known, plot

    def backdrop(self, moment: Moment) -> Iterator[Mark]:
        if self._known:
            across, up = self._plot.x, self._plot.y
            yield Mark(PLOT, "curve", xy([across.low, across.high], self._known.mean))
            yield Mark(
                PLOT, "exact label", xy(across.at(0.98), up.at(0.08)), text=self._known.words
            )

    def marks(self, moment: Moment) -> Iterator[Mark]:
        curve, errors = self._means.until(moment, moment.fixed_step)
        if not len(curve):
            return
        (steps, means), colour, error = curve.T, series(moment.colour), float(errors[-1])
        words = _rounded(float(means[-1]), error)
        if math.isfinite(error):
            outline = np.vstack([xy(steps, means + errors), xy(steps, means - errors)[::-1]])
            yield Mark(PLOT, "band", outline, colour)
            words = f"{words} ± {_rounded(error, error)} ({ERRORS} MCSE)"
        yield Mark(PLOT, "strong", curve, colour)
        corner = xy(self._plot.x.at(0.98), self._plot.y.at(0.92))
        yield Mark(PLOT, "label", corner, colour, words)
