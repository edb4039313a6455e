"""What is drawn, in terms that say nothing of samplers or of how it will be painted."""

import functools
import math
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from mcmc_widgets.base.arrays import Array, Flags, Indices
from mcmc_widgets.graphics.style import STYLES

Edge: TypeAlias = tuple[float, float]
"""A place across or down a sheet: a share of its size, plus a number of font sizes."""

Box: TypeAlias = tuple[Edge, Edge, Edge, Edge]
"""A rectangle, as its left, top, right and bottom edges."""

FARTHEST = 1000.0
"""The greatest distance at which a point is drawn, in widths of its plot."""
TINY = float(np.finfo(float).tiny)
"""The value at which a log axis draws anything that is not positive."""
GAP = np.full((1, 2), np.nan)


class Axis(NamedTuple):
    """One axis of a plot. `low` is at the left, or at the bottom."""

    low: float
    high: float
    label: str = ""
    ticks: Sequence[tuple[float, str]] = ()
    follows: int | None = None
    """The number of the main plot's axis that this one zooms with."""
    log: bool = False
    """Whether the axis is logarithmic. The ends, ticks and points are still plain values."""

    def scaled(self, value: float) -> float:
        """Return the value in even units: itself, or its log10 on a log axis."""
        return math.log10(max(value, TINY)) if self.log else float(value)

    def share(self, value: float) -> float:
        """Return how far along the axis `value` is, from 0 to 1. This is the inverse of `at`."""
        if not self.log:
            return (value - self.low) / (self.high - self.low)
        low, high = self.scaled(self.low), self.scaled(self.high)
        return (self.scaled(value) - low) / (high - low)

    def at(self, share: float) -> float:
        even = self.scaled(self.low) + share * (self.scaled(self.high) - self.scaled(self.low))
        return float(10**even if self.log else even)


class Card(NamedTuple):
    """A rounded part of a sheet, which holds plots."""

    title: str
    box: Box
    tall: Box
    """The card's box on a sheet that is too narrow for cards side by side."""
    flat: Box
    """The card's box on a sheet that is too low for many cards one above another."""


Gesture: TypeAlias = Literal["zoom", "click", "drag"]


class Plot(NamedTuple):
    """A rectangle with axes, whose box is in shares of its card."""

    name: str
    """The name by which marks refer to the plot."""
    box: Box
    x: Axis
    y: Axis
    framed: bool = True
    label: str = ""
    """The label of the plot's matplotlib `Axes`."""
    card: int = 0
    aspect: float = 0.0
    """The width over the height, if that is fixed. Everything on the card then shrinks to suit."""
    inset: bool = False
    """Whether it lies over the other plots."""
    gestures: tuple[Gesture, ...] = ()
    """The gestures that the plot takes. Only the first plot of a sheet can zoom."""
    waits: bool = False
    """Whether it keeps the axes and all the marks of the drawing before, until the verdict."""


class Mark(NamedTuple):
    """A set of `(n, 2)` points in a plot's units, drawn as `STYLES` says for their role."""

    plot: str
    role: str
    points: Array
    colour: str = ""
    """A colour that replaces the role's own."""
    text: str = ""
    """The words of a text mark. For any other mark, its name in the legend."""
    span: tuple[float, float] | None = None
    """A part of the tween that replaces the role's own."""


class Key(NamedTuple):
    """An entry of the legend."""

    role: str
    colour: str
    text: str


class Drawing(NamedTuple):
    """The contents of one sheet at one moment."""

    plots: Sequence[Plot]
    fresh: bool
    """Whether it starts from a blank sheet, or keeps the lasting marks of earlier drawings."""
    lasting: Sequence[Mark]
    """The marks that stay until a drawing is fresh, or their card is renewed."""
    marks: Sequence[Mark]
    """The marks that last until the next drawing."""
    legend: Sequence[Key]
    words: Mapping[str, str]
    """Texts: `title`, `subtitle`, `status`, `finding`, `error`, `caption`, and a `question` that
    stands for the caption until the verdict."""
    step: int = 0
    tween: float = 0.0
    """The seconds over which its marks appear."""
    cards: Sequence[Card] = ()
    renewed: Sequence[int] = ()
    """The numbers of the cards that start blank, although the sheet is not fresh."""


class Frame(NamedTuple):
    """The drawings of all the sheets at one tick. A sheet that has not changed has None."""

    tick: int
    drawings: Sequence[Drawing | None]
    seconds: float = 0.0
    """The time for which the frame stays on screen during play."""


def xy(x: ArrayLike, y: ArrayLike) -> Array:
    """Return `(n, 2)` points from their coordinates, either of which may be a single number."""
    x, y = np.asarray(x), np.asarray(y)
    points = np.empty((max(x.size, y.size) if x.size and y.size else 0, 2))
    points[:, 0], points[:, 1] = x, y
    return points


def pieces(lines: Sequence[Array]) -> Array:
    """Join several lines into the points of one mark, with a gap after each."""
    return np.concatenate([part for line in lines for part in (line, GAP)] or [GAP])


def bars(edges: Array, heights: Array) -> Array:
    """Return the outline of a histogram."""
    levels = np.zeros(2 * edges.size)
    levels[1:-1] = heights.repeat(2)
    return xy(edges.repeat(2), levels)


def spaced_bars(edges: Array, heights: Array) -> Array:
    """Return the outline of a histogram with gaps between its bars: four corners for each."""
    left, right = edges[:-1, None], edges[1:, None]
    gap = 0.06 * (right - left)
    corners = np.zeros((len(left), 4, 2))
    corners[:, :2, 0], corners[:, 2:, 0] = left + gap, right - gap
    corners[:, 1:3, 1] = np.asarray(heights)[:, None]
    return corners.reshape(-1, 2)


def bar_tops(edges: Array, heights: Array) -> Array:
    """Return only the top edges of `spaced_bars`, as the pieces of a line."""
    corners = spaced_bars(edges, heights).reshape(-1, 4, 2)
    corners[:, 0] = np.nan
    return corners[:, :3].reshape(-1, 2)


def rectangles(left: ArrayLike, bottom: ArrayLike, right: ArrayLike, top: ArrayLike) -> Array:
    """Return many rectangles, as the pieces of one area."""
    left, bottom, right, top, gap = np.broadcast_arrays(left, bottom, right, top, np.nan)
    x, y = [left, right, right, left, gap], [bottom, bottom, top, top, gap]
    return xy(np.stack(x, axis=-1).ravel(), np.stack(y, axis=-1).ravel())


def runs(cells: Flags) -> tuple[Indices, Indices, Indices]:
    """Return the row, the first column and the end column of each run of true cells in a row."""
    rows, columns = np.nonzero(np.diff(cells, axis=1, prepend=False, append=False))
    return rows[::2], columns[::2], columns[1::2]


def spread_evenly(numbers: Indices) -> Array:
    """Return a point of the unit square for each number. Consecutive numbers fill it evenly."""
    plastic = 1.324717957244746  # The real root of x^3 = x + 1.
    return np.asarray(numbers[..., None] / np.array([plastic, plastic**2]) % 1)


def legend_of(marks: Sequence[Mark]) -> list[Key]:
    """Return the legend for those of `marks` that have a name."""
    named = [(mark.role, mark.colour, mark.text) for mark in marks if mark.text]
    return list(_keys(tuple(named)))


@functools.lru_cache
def _keys(named: tuple[tuple[str, str, str], ...]) -> list[Key]:
    return [Key(*each) for each in dict.fromkeys(named) if STYLES[each[0]].kind != "text"]


def unit_points(plots: Sequence[Plot], marks: Sequence[Mark]) -> Array:
    """Return the points of all `marks`, each from 0 to 1 across its plot.

    Subtracting the origin here is what lets float32 show a Julian date to the second.
    """
    if not marks:
        return np.empty((0, 2))
    used = {mark.plot for mark in marks}
    ranges = {p.name: _range(p) for p in plots if p.name in used}
    each, counts = np.array([ranges[m.plot] for m in marks]), [len(m.points) for m in marks]
    points = np.concatenate([mark.points for mark in marks], dtype=float)
    with np.errstate(all="ignore"):
        if each[:, 4:].any():
            log = each[:, 4:].repeat(counts, axis=0) > 0
            points[log] = np.log10(np.maximum(points[log], TINY))
        points -= each[:, :2].repeat(counts, axis=0)
        points /= each[:, 2:4].repeat(counts, axis=0)
        # A far point is drawn in along its own bearing, so a line to it keeps its direction.
        size = np.abs(points)
        if (size > FARTHEST).any():
            points /= np.maximum(np.maximum(size[:, :1], size[:, 1:]) / FARTHEST, 1)
        return points


def _range(plot: Plot) -> tuple[float, ...]:
    x, y = plot.x, plot.y
    left, bottom = x.scaled(x.low), y.scaled(y.low)
    return left, bottom, x.scaled(x.high) - left, y.scaled(y.high) - bottom, x.log, y.log
