"""What is drawn, in terms that say nothing of samplers or of how it will be painted."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from mcmc_widgets.base.arrays import Array
from mcmc_widgets.graphics.style import STYLES

Edge: TypeAlias = tuple[float, float]
"""A place across or down a sheet: a share of its size, plus so many font sizes."""

Box: TypeAlias = tuple[Edge, Edge, Edge, Edge]
"""Left, top, right, bottom."""

FARTHEST = 1000.0
"""In widths of its plot: how far out a point is drawn."""
GAP = np.full((1, 2), np.nan)


class Axis(NamedTuple):
    """`low` is at the left, or at the bottom."""

    low: float
    high: float
    label: str = ""
    ticks: Sequence[tuple[float, str]] = ()
    follows: int | None = None
    """Which axis of the main plot it zooms with."""

    def at(self, share: float) -> float:
        return self.low + share * (self.high - self.low)


class Plot(NamedTuple):
    """A rectangle with axes. The first on a sheet is the one that zooms and takes clicks."""

    name: str
    """By which marks refer to it."""
    box: Box
    x: Axis
    y: Axis
    framed: bool = True
    label: str = ""
    """What its matplotlib `Axes` can be found by."""


class Mark(NamedTuple):
    """Points, `(n, 2)` in the units of a plot, with the look that `STYLES` gives their role."""

    plot: str
    role: str
    points: Array
    colour: str = ""
    """In place of the role's own."""
    text: str = ""
    """What a `text` mark says, from its point towards the middle. For others, the legend's name."""
    span: tuple[float, float] | None = None
    """In place of the role's own."""


class Key(NamedTuple):
    """An entry of the legend."""

    role: str
    colour: str
    text: str


class Drawing(NamedTuple):
    """One sheet at one moment."""

    plots: Sequence[Plot]
    fresh: bool
    """Whether it starts from a blank sheet, or keeps the lasting marks of earlier drawings."""
    lasting: Sequence[Mark]
    """These stay until a drawing is fresh."""
    marks: Sequence[Mark]
    """These last until the next drawing."""
    legend: Sequence[Key]
    words: Mapping[str, str]
    """Any of `title`, `status`, `finding` and `caption`."""
    step: int = 0
    tween: float = 0.0
    """The seconds over which its marks appear."""


class Frame(NamedTuple):
    """Every sheet at one tick. A sheet that has not changed is None."""

    tick: int
    drawings: Sequence[Drawing | None]
    seconds: float = 0.0
    """How long it stays, when played."""


def xy(x: ArrayLike, y: ArrayLike) -> Array:
    """Points from their coordinates, either of which may be a single number."""
    points = np.empty((max(np.size(x), np.size(y)) if np.size(x) and np.size(y) else 0, 2))
    points[:, 0], points[:, 1] = x, y
    return points


def pieces(lines: Sequence[Array]) -> Array:
    """Several lines as the points of one mark."""
    return np.concatenate([part for line in lines for part in (line, GAP)] or [GAP])


def bars(edges: Array, heights: Array) -> Array:
    """The outline of a histogram."""
    levels = np.zeros(2 * edges.size)
    levels[1:-1] = heights.repeat(2)
    return xy(edges.repeat(2), levels)


def legend_of(marks: Sequence[Mark]) -> list[Key]:
    """The legend for those of `marks` that have a name."""
    named = (m for m in marks if m.text and STYLES[m.role].kind != "text")
    return list(dict.fromkeys(Key(mark.role, mark.colour, mark.text) for mark in named))


def unit_points(plots: Sequence[Plot], marks: Sequence[Mark]) -> Array:
    """The points of all `marks`, each from 0 to 1 across its plot.

    Subtracting the origin here is what lets float32 show a Julian date to the second.
    """
    if not marks:
        return np.empty((0, 2))
    ranges = {p.name: (p.x.low, p.y.low, p.x.high - p.x.low, p.y.high - p.y.low) for p in plots}
    each = np.array([ranges[m.plot] for m in marks]).repeat([len(m.points) for m in marks], axis=0)
    with np.errstate(all="ignore"):
        unit = (np.concatenate([mark.points for mark in marks]) - each[:, :2]) / each[:, 2:]
        # A far point is drawn in along its own bearing, so a line to it keeps its direction.
        size = np.abs(unit)
        return np.asarray(unit / np.maximum(np.maximum(size[:, :1], size[:, 1:]) / FARTHEST, 1))
