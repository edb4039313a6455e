"""What is drawn, in terms that say nothing of samplers or of how it will be painted."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from mcmc_widgets.model.arrays import Array

Edge: TypeAlias = tuple[float, float]
"""A place across or down a sheet: a share of its size, plus so many font sizes."""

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
    """A rectangle with axes. The first on a sheet is the main one."""

    box: tuple[Edge, Edge, Edge, Edge]
    """Left, top, right, bottom."""
    x: Axis
    y: Axis
    framed: bool = True


class Mark(NamedTuple):
    """Points, `(n, 2)` in the units of a plot, with the look that `STYLES` gives their role."""

    plot: int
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
    """Whether it starts from a blank sheet, or keeps the ink of the drawings before it."""
    ink: Sequence[Mark]
    """These stay."""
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


def xy(x: Any, y: Any) -> Array:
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


def keys(marks: Sequence[Mark]) -> list[Key]:
    """The legend for those of `marks` that have a name."""
    named = (m for m in marks if m.text and m.role not in ("label", "note"))
    return list(dict.fromkeys(Key(mark.role, mark.colour, mark.text) for mark in named))
