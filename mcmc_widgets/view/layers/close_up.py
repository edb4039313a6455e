"""A step too small to read, drawn again and larger in a corner of the main chart."""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.graphics.layout import within
from mcmc_widgets.graphics.marks import FARTHEST, Axis, Box, Mark, Plot, unit_points, xy
from mcmc_widgets.graphics.style import STYLES
from mcmc_widgets.view.layers.layer import Layer
from mcmc_widgets.view.layers.posterior_view import MAIN
from mcmc_widgets.view.moment import Moment

CLOSE_UP = "close-up"
SIZE, INSET = 0.36, 0.015
"""In shares of the main plot: its sides, and its distance from the corner."""
MIN_ZOOM, MIN_COMPACT_ZOOM = 2, 3
"""Any less would not be worth hiding a corner for, alone or among several panels."""
ROOM = {"spread": 0.6, "bell": 0.8} | dict.fromkeys(("drift", "jump", "path", "link", "arrow"), 1.5)
"""By role, how many times as wide as those marks its window must be. A ring may be cropped."""
TAGGED_ROLES = ("drift", "jump", "arrow")
MIN_TAGGED = 0.1
"""In shares of its plot: the shortest arrow that has its name beside it."""
LETTER = 0.016
"""About how wide one is, in shares of the main plot."""
SQUARE = xy([0, 1, 1, 0, 0], [0, 0, 1, 1, 0])
CORNERS = np.array([[1, 1], [0, 1], [1, 0], [0, 0]])


def close_up_plot(main: Plot, behind: Sequence[Mark], starts: Array) -> Plot:
    """In the corner that hides least of what lies `behind` the chains, and if it can, no start."""

    def hidden_of(marks: Sequence[Mark]) -> Array:
        distances = np.abs(unit_points([main], marks)[:, None] - CORNERS).max(axis=2)
        return np.asarray(np.nansum(np.maximum(SIZE + INSET - distances, 0), axis=0))

    hidden = hidden_of(behind)
    hidden[hidden_of([Mark(MAIN, "start", starts)]) > 0] += hidden.max() + 1
    left, bottom = (INSET + CORNERS[hidden.argmin()] * (1 - SIZE - 2 * INSET)).tolist()
    box: Box = ((left, 0), (1 - bottom - SIZE, 0), (left + SIZE, 0), (1 - bottom, 0))
    return Plot(CLOSE_UP, within(main.box, box), Axis(0, 1), Axis(0, 1), framed=False, inset=True)


class CloseUp(Layer):
    """The passing marks of `layers`, and if the step among them is small, the same magnified."""

    def __init__(self, main: Plot, layers: Sequence[Layer], *, plane: bool) -> None:
        """With one parameter, and so no `plane`, only distances across are magnified."""
        self._main, self._layers, self._zooms = main, layers, np.array([True, plane])

    def backdrop(self, moment: Moment) -> Iterator[Mark]:
        return (mark for layer in self._layers for mark in layer.backdrop(moment))

    def added(self, moment: Moment, since: int) -> Iterator[Mark]:
        return (mark for layer in self._layers for mark in layer.added(moment, since))

    def current(self, moment: Moment) -> Iterator[Mark]:
        marks = [mark for layer in self._layers for mark in layer.current(moment)]
        yield from marks
        if not moment.slow or moment.trace.chains > 1:
            return
        own = self._in_shares([mark for mark in marks if _is_of_the_step(mark)])
        if window := self._window(own, MIN_COMPACT_ZOOM if moment.compact else MIN_ZOOM):
            yield from self._magnified(own, *window)
        else:
            yield from (tag._replace(points=self._in_units(tag.points)) for tag in _tags(own, 1))

    def _window(self, marks: Sequence[Mark], zoom: float) -> tuple[Vector, Vector] | None:
        """Its corner and its size, in shares of the main plot, if it can magnify by `zoom`."""
        spans = []
        for room in sorted(set(ROOM.values())):
            if not (lines := [mark.points for mark in marks if ROOM.get(mark.role) == room]):
                continue
            points = np.concatenate(lines)
            if len(points := points[np.isfinite(points).all(axis=1)]):
                low, high = points.min(axis=0), points.max(axis=0)  # At the last, the move's own.
                spans.append(room * max((high - low)[self._zooms].tolist()))
        if not 0 < (needed := float(max(spans, default=0))) <= SIZE / zoom:
            return None
        # In a few fixed sizes, so that one step can be compared with the next.
        side = SIZE / zoom * 2 ** (math.ceil(2 * math.log2(needed * zoom / SIZE)) / 2)
        corner = np.where(self._zooms, (low + high - side) / 2, 0)
        return corner, np.where(self._zooms, side, 1)

    def _magnified(self, marks: Sequence[Mark], corner: Vector, size: Vector) -> Iterator[Mark]:
        def moved(mark: Mark) -> Mark:
            return mark._replace(plot=CLOSE_UP, points=(mark.points - corner) / size)

        yield Mark(MAIN, "window", self._in_units(corner + size * SQUARE))
        yield Mark(CLOSE_UP, "inset", SQUARE)
        if size.min() * FARTHEST > 1:
            yield moved(Mark(MAIN, "lens", xy([0, 1], [0, 1])))
        shown = [moved(mark) for mark in marks]
        yield from (mark._replace(text="") for mark in shown)
        yield from _tags(shown, 1 / SIZE)
        yield Mark(CLOSE_UP, "window", 0.006 + 0.988 * SQUARE)
        yield Mark(CLOSE_UP, "note", xy(0.03, 0.975), text="close-up")

    def _in_shares(self, marks: Sequence[Mark]) -> list[Mark]:
        shares = unit_points([self._main], marks)
        ends = itertools.accumulate(len(mark.points) for mark in marks)
        pairs = zip(marks, ends, strict=True)
        return [mark._replace(points=shares[end - len(mark.points) : end]) for mark, end in pairs]

    def _in_units(self, shares: Array) -> Array:
        return np.array([[self._main.x.at(u), self._main.y.at(v)] for u, v in shares])


def _is_of_the_step(mark: Mark) -> bool:
    style = STYLES[mark.role]
    return mark.plot == MAIN and style.kind not in ("text", "trail") and not style.lags


def _tags(marks: Sequence[Mark], scale: float) -> Iterator[Mark]:
    """The name of each arrow, on its side away from the others. Points are in shares of a plot."""
    arrows = [mark for mark in marks if mark.role in TAGGED_ROLES]
    for mark in arrows:
        way = mark.points[1] - mark.points[0]
        if mark.text and (length := np.hypot(*way)) > MIN_TAGGED:
            middle = mark.points.mean(axis=0)
            centre = np.mean([arrow.points.mean(axis=0) for arrow in arrows], axis=0)
            side = way[::-1] * [-1, 1] / length
            side *= math.copysign(1, side @ (middle - centre + [0, 1e-9]))
            half = scale * LETTER * np.array([len(mark.text) / 2, 1.3])
            style = STYLES[mark.role]
            if (np.abs(middle - 0.5) < 0.5).all():
                place = np.clip(middle + side * (half + scale * LETTER), half, 1 - half)
                colour = mark.colour or style.colour
                yield Mark(mark.plot, "tag", place[None], colour, mark.text, style.span)
