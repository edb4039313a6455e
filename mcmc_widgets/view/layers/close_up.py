"""A step too small to read, drawn again and larger in a corner of the main chart."""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from mcmc_widgets.base.arrays import Array
from mcmc_widgets.graphics.layout import within
from mcmc_widgets.graphics.marks import FARTHEST, Axis, Box, Mark, Plot, unit_points, xy
from mcmc_widgets.graphics.style import STYLES
from mcmc_widgets.view.layers.layer import Layer
from mcmc_widgets.view.layers.posterior_view import MAIN, PosteriorView
from mcmc_widgets.view.moment import Moment

CLOSE_UP = "close-up"
SIZE, INSET = 0.36, 0.015
"""The close-up's side and its distance from the corner, in shares of the main plot."""
MIN_ZOOM, MIN_COMPACT_ZOOM = 2, 3
"""The least magnification for which a close-up is shown: in one panel, and in a race."""
ROOM = {"spread": 0.6, "bell": 0.8} | dict.fromkeys(("drift", "jump", "path", "link", "arrow"), 1.5)
"""The least ratio of the window's width to that of each role's marks. A ring may be cropped."""
LETTER = 0.016
"""The approximate width of a letter, in shares of the main plot."""
SQUARE = xy([0, 1, 1, 0, 0], [0, 0, 1, 1, 0])
INSET_BACK = Mark(CLOSE_UP, "inset", SQUARE)
INSET_FRAME = Mark(CLOSE_UP, "window", 0.006 + 0.988 * SQUARE)
INSET_TITLE = Mark(CLOSE_UP, "note", xy(0.03, 0.975), text="close-up")
OF_THE_STEP = {
    role for role, style in STYLES.items() if not (style.kind in ("text", "trail") or style.lags)
}
CORNERS = np.array([[1, 1], [0, 1], [1, 0], [0, 0]])


def close_up_plot(main: Plot, behind: Sequence[Mark], starts: Array) -> Plot:
    """Place the close-up in the corner that hides least of `behind`, and if possible no start."""

    def hidden_of(marks: Sequence[Mark]) -> Array:
        distances = np.abs(unit_points([main], marks)[:, None] - CORNERS).max(axis=2)
        return np.asarray(np.nansum(np.maximum(SIZE + INSET - distances, 0), axis=0))

    hidden = hidden_of([mark._replace(points=mark.points[::8]) for mark in behind])
    hidden[hidden_of([Mark(MAIN, "start", starts)]) > 0] += hidden.max() + 1
    left, bottom = (INSET + CORNERS[hidden.argmin()] * (1 - SIZE - 2 * INSET)).tolist()
    box: Box = ((left, 0), (1 - bottom - SIZE, 0), (left + SIZE, 0), (1 - bottom, 0))
    return Plot(CLOSE_UP, within(main.box, box), Axis(0, 1), Axis(0, 1), framed=False, inset=True)


class CloseUp(Layer):
    """The passing marks of `layers`, and if the step among them is small, the same magnified."""

    def __init__(self, main: Plot, view: PosteriorView, layers: Sequence[Layer]) -> None:
        self._main, self._view, self._layers = main, view, layers

    def backdrop(self, moment: Moment) -> list[Mark]:
        return [mark for layer in self._layers for mark in layer.backdrop(moment)]

    def added(self, moment: Moment, since: int) -> list[Mark]:
        return [mark for layer in self._layers for mark in layer.added(moment, since)]

    def current(self, moment: Moment) -> Iterator[Mark]:
        marks = [mark for layer in self._layers for mark in layer.current(moment)]
        yield from marks
        if not moment.slow or moment.trace.chains > 1:
            return
        own = [mark for mark in marks if mark.plot == MAIN and mark.role in OF_THE_STEP]
        if window := self._window(own, MIN_COMPACT_ZOOM if moment.compact else MIN_ZOOM):
            yield from self._magnified(own, *window)
            yield from () if moment.compact else (INSET_TITLE,)  # It would lie over the arrows.
        elif any(mark.text for mark in _arrows(own)):
            for tag in _tags(_in_shares(self._main, _arrows(own)), 1):
                yield tag._replace(plot=MAIN, points=self._view.at(tag.points))

    def _window(self, marks: Sequence[Mark], zoom: float) -> list[tuple[float, float]] | None:
        """Return its ends across and up, in shares of the main plot, if it magnifies by `zoom`."""
        by_room: dict[float, list[list[float]]] = {}
        for mark in marks:
            if mark.role in ROOM:
                by_room.setdefault(ROOM[mark.role], []).extend(mark.points.tolist())
        needed, middle, sides = 0.0, [0.5, 0.5], self._view.sides[: len(self._view.axes)]
        # The move itself has the most room, so it comes last and sets the middle.
        for room, points in sorted(by_room.items()):
            for k, side in enumerate(sides):
                if values := [point[k] for point in points if math.isfinite(point[k])]:
                    low, high = side.share(min(values)), side.share(max(values))
                    needed, middle[k] = max(needed, room * (high - low)), (low + high) / 2
            if needed > SIZE / zoom:
                break
        if not 0 < needed <= SIZE / zoom:
            return None
        # In a few fixed sizes, so that one step can be compared with the next.
        half = SIZE / zoom * 2 ** (math.ceil(2 * math.log2(needed * zoom / SIZE)) / 2) / 2
        halves = half, half if self._view.projection.is_plane else 0.5
        return [(at - each, at + each) for at, each in zip(middle, halves, strict=True)]

    def _magnified(
        self, marks: Sequence[Mark], across: tuple[float, float], up: tuple[float, float]
    ) -> Iterator[Mark]:
        (left, right), (bottom, top), (x, y) = across, up, self._view.sides
        x, y = Axis(x.at(left), x.at(right), log=x.log), Axis(y.at(bottom), y.at(top), log=y.log)
        yield Mark(MAIN, "window", np.where(SQUARE, [x.high, y.high], [x.low, y.low]))
        yield INSET_BACK
        if (right - left) * FARTHEST > 1:
            corners = [[(k - left) / (right - left), (k - bottom) / (top - bottom)] for k in (0, 1)]
            yield Mark(CLOSE_UP, "lens", np.array(corners))
        shown = _in_shares(Plot(MAIN, self._main.box, x, y), marks)
        yield from (Mark(CLOSE_UP, m.role, m.points, m.colour, "", m.span) for m in shown)
        yield from _tags(_arrows(shown), 1 / SIZE)
        yield INSET_FRAME


def _in_shares(plot: Plot, marks: Sequence[Mark]) -> list[Mark]:
    shares, ends = unit_points([plot], marks), itertools.accumulate(len(m.points) for m in marks)
    return [
        Mark(CLOSE_UP, m.role, shares[end - len(m.points) : end], m.colour, m.text, m.span)
        for m, end in zip(marks, ends, strict=True)
    ]


def _arrows(marks: Sequence[Mark]) -> list[Mark]:
    return [mark for mark in marks if mark.role in ("drift", "jump", "arrow")]


def _tags(arrows: Sequence[Mark], scale: float) -> Iterator[Mark]:
    """Yield the name of each long arrow, on its side away from the others, in shares of a plot."""
    for mark in (arrow for arrow in arrows if arrow.text):
        way, middle = mark.points[1] - mark.points[0], mark.points.mean(axis=0)
        if (length := np.hypot(*way)) > 6 * LETTER and (np.abs(middle - 0.5) < 0.5).all():
            centre = np.mean([arrow.points for arrow in arrows], axis=(0, 1))
            side = way[::-1] * [-1, 1] / length
            side *= math.copysign(1, side @ (middle - centre + [0, 1e-9]))
            half, style = scale * LETTER * np.array([len(mark.text) / 2, 1.3]), STYLES[mark.role]
            place = np.clip(middle + side * (half + scale * LETTER), half, 1 - half)
            yield Mark(
                CLOSE_UP, "tag", place[None], mark.colour or style.colour, mark.text, style.span
            )
