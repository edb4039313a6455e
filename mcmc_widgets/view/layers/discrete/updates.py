"""A step that moves one block after another, as it is taught: a slice, a curve on it, a draw."""

from collections.abc import Iterator, Sequence

import numpy as np

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.graphics.marks import Mark, spaced_bars, xy
from mcmc_widgets.graphics.style import LAST_UPDATE, VERDICT, series
from mcmc_widgets.model.model import Model
from mcmc_widgets.samplers.protocol.step import Update
from mcmc_widgets.trace.info import FullStep
from mcmc_widgets.trace.trace import Trace
from mcmc_widgets.view.kinds import MAX_FOLLOWED
from mcmc_widgets.view.layers.move import Move, StepMarks
from mcmc_widgets.view.layers.position import TRAIL, Position, Trail
from mcmc_widgets.view.layers.posterior_view import MAIN, PosteriorLayer, PosteriorView
from mcmc_widgets.view.moment import Moment, step_from_columns

MAX_SHOWN = 4
"""The most updates of a plotted parameter that are drawn for one step. They are the last ones."""
POINTS = 41
"""The points at which a conditional is evaluated: across the view, then again over its mass."""
TAIL = 7.0
"""The drop in log-density beyond which a conditional's curve is too low to see."""
HEIGHT = 0.15
"""The height of a conditional's curve, as a share of the plot."""


def _has_updates(moment: Moment) -> bool:
    return bool(moment.slow and moment.step and moment.full.steps[0].updates)


def _corners(view: PosteriorView, full: FullStep, chain: int) -> Array:
    """Return the plotted values after each update."""
    step = full.steps[chain]
    points = [update.after for update in step.updates] or [step.position]
    return view.plotted(full.coordinates.to_user(np.array(points)))


def _window(trace: Trace) -> tuple[float, float]:
    """Return the part of the tween in which blocks are redrawn, after any move of the sampler."""
    return (0.02, VERDICT) if trace.info.declaration.blocks else (VERDICT, 0.98)


class Staircase(Trail):
    """The last few steps, through every update."""

    def current(self, moment: Moment) -> Iterator[Mark]:
        if not _has_updates(moment):
            yield from super().current(moment)
            return
        trace = moment.trace
        first = max(moment.step - 1 - max(TRAIL // 2 // trace.chains, 2), 0)  # Two lines a step.
        earlier = range(first + 1, moment.step)
        steps = [trace.full_step(k) or step_from_columns(trace.until(k)) for k in earlier]
        for chain in range(min(trace.chains, MAX_FOLLOWED)):
            corners = [_corners(self.view, full, chain) for full in steps]
            points = np.vstack([trace["values"][chain, first, self.axes], *corners])
            moved = np.append(True, np.diff(points, axis=0).any(axis=1))
            name = "" if chain else "last steps"
            yield Mark(MAIN, "trail", points[moved], series(moment.colour + chain), name)


class PositionAfterUpdates(Position):
    """A position that jumps once the updates are done, since gliding would leave their path."""

    def current(self, moment: Moment) -> Iterator[Mark]:
        end, jumps = _window(moment.trace)[1], _has_updates(moment)
        for mark in super().current(moment):
            yield mark._replace(span=(end, end)) if jumps and mark.role == "current" else mark


class UpdatesInTurn(Move):
    """The first chain's updates, each in its own part of the tween."""

    def current(self, moment: Moment) -> Iterator[Mark]:
        if not _has_updates(moment):
            yield from super().current(moment)
            return
        trace, full = moment.trace, moment.full
        step = full.steps[0]
        updates: Sequence[Update] = step.updates
        if not trace.info.declaration.blocks:
            own, *updates = updates
            marks = StepMarks(self.view, trace, full.coordinates)
            yield from marks.move(0, step._replace(position=own.after))
        slices, to_user = Slices(self.view), full.coordinates.to_user
        ends = [(each, to_user(np.array([each.before, each.after]))) for each in updates]
        shown = [each for each in ends if slices.moves(trace, *each)][-MAX_SHOWN:]
        begin, end = _window(trace)
        # The earlier ones share the time until their curves give way to the last one's.
        turn = LAST_UPDATE if begin < LAST_UPDATE else (begin + end) / 2
        times = [*np.linspace(begin, turn, len(shown)).tolist(), end]
        for (update, points), start, stop in zip(shown, times, times[1:], strict=False):
            for mark in slices.marks(trace, update, points, start, stop):
                if mark.role == "conditional" and stop < end:
                    yield mark._replace(role="passing conditional", text="")
                    yield mark._replace(role="slice", text="")
                else:
                    yield mark


class Slices(PosteriorLayer):
    """The marks of one update. Each method's `points` are the positions before and after it."""

    def moves(self, trace: Trace, update: Update, points: Array) -> bool:
        """Return whether the update is of a plotted parameter, or changed one."""
        changed = np.diff(self.view.plotted(points), axis=0).any()
        return bool(changed or self._along(trace, update))

    def marks(
        self, trace: Trace, update: Update, points: Array, begin: float, end: float
    ) -> Iterator[Mark]:
        def during(first: float, last: float) -> tuple[float, float]:
            return round(begin + first * (end - begin), 3), round(begin + last * (end - begin), 3)

        path, along = self.view.plotted(points), self._along(trace, update)
        # Of a block of several, a slice would be one conditional among many.
        if along and len(update.columns) == 1 and (target := trace.info.target):
            (k,), column = along, int(update.columns[0])
            across, level = slice(None, None, -1 if k else 1), path[0, 1 - k]
            line = xy(self.projection.limits[k], level)
            yield Mark(MAIN, "slice", line[:, across], span=during(0, 0.2))
            curve = self._conditional(target.fork(), points, column, k)
            side = self.view.sides[1 - k]
            share = side.share(level)
            rise = HEIGHT if share < 1 - HEIGHT else -HEIGHT
            curve[:, 1] = [side.at(share + rise * height) for height in curve[:, 1]]
            yield Mark(MAIN, "conditional", curve[:, across], "", "conditional", during(0.25, 0.25))
        yield Mark(MAIN, "update", path, span=during(0.55, 0.9))
        yield Mark(MAIN, "drawn", path[1:], text="update", span=during(0.9, 0.9))

    def _along(self, trace: Trace, update: Update) -> list[int]:
        """Return the axes whose parameters the update redraws."""
        names = {trace.info.space.coordinate_names[column] for column in update.columns}
        return [k for k, axis in enumerate(self.axes) if trace.names[axis] in names]

    def _conditional(self, target: Model, points: Array, column: int, k: int) -> Array:
        """Return the outline of the density along axis `k`, with a top of 1."""
        projection, kind = self.projection, self.projection.kinds[k]

        def log_density(values: Vector) -> Vector:
            tried = np.tile(points[0], (len(values), 1))
            tried[:, column] = values
            heights = target.try_batch(target.space.rounded(tried))
            return np.asarray(heights + np.log(projection.jacobian(k, values)))

        def scaled(heights: Vector) -> Vector:
            return np.asarray(np.nan_to_num(np.exp(heights - heights.max())))

        low, high = projection.limits[k]
        edges = kind.edges(low, high, POINTS - 1)
        if kind.is_lattice:
            return spaced_bars(edges, scaled(log_density((edges[1:] + edges[:-1]) / 2)))
        # The draw itself finds a conditional that is too narrow for the grid to.
        values = np.union1d(edges, points[:, column].clip(edges[0], edges[-1]))
        heights = log_density(values)
        bulk = np.flatnonzero(heights >= heights.max() - TAIL)
        ends = values[np.clip([bulk[0] - 1, bulk[-1] + 1], 0, len(values) - 1)]
        low, high = projection.even(k, ends)
        values = projection.plain(k, np.linspace(low, high, POINTS))
        return xy([values[0], *values, values[-1]], [0, *scaled(log_density(values)), 0])
