"""Frames as JSON and one binary buffer. `js/wire.js` reads them."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from mcmc_widgets.graphics.layout import FLAT, TALL
from mcmc_widgets.graphics.marks import Axis, Drawing, Frame, Mark, Plot, unit_points
from mcmc_widgets.graphics.style import COLOURS, STYLES, VERDICT

GRAIN = 2048
"""Coordinates are rounded to this many steps across a plot. That is invisible, and compresses well.
"""

LOOKS = {
    "colours": COLOURS,
    "styles": {role: style._asdict() for role, style in STYLES.items()},
    "verdict": VERDICT,
    "tall": TALL,
    "flat": FLAT,
}
TEXT_ROLES = {role for role, style in STYLES.items() if style.kind == "text"}


def pack(frames: Sequence[Frame]) -> tuple[list[list[object]], bytes]:
    """Return the frames for JSON, and the points of all their marks in the same order."""
    listed: list[list[object]] = [
        [frame.tick, round(frame.seconds, 5), [each and listing(each) for each in frame.drawings]]
        for frame in frames
    ]
    return listed, b"".join(itertools.starmap(encoded, marks_by_plots(frames)))


def marks_by_plots(frames: Sequence[Frame]) -> Iterator[tuple[Sequence[Plot], list[Mark]]]:
    """Join the marks of neighbouring drawings that have the same plots, to encode them at once."""
    drawings = (drawing for frame in frames for drawing in frame.drawings if drawing)
    for plots, alike in itertools.groupby(drawings, lambda drawing: drawing.plots):
        yield plots, [mark for each in alike for mark in (*each.lasting, *each.marks)]


def encoded(plots: Sequence[Plot], marks: Sequence[Mark]) -> bytes:
    """Return the points of `marks` as float32 shares of their plots."""
    return (np.rint(unit_points(plots, marks) * GRAIN) / GRAIN).astype("<f4").tobytes()


def listing(drawing: Drawing) -> dict[str, Any]:
    """Return all of a drawing but its points, for JSON."""
    places = {plot.name: place for place, plot in enumerate(drawing.plots)}
    laid_out = drawing.fresh or drawing.renewed
    return {
        "fresh": drawing.fresh,
        "renewed": list(drawing.renewed),
        "cards": [card._asdict() for card in drawing.cards] if laid_out else None,
        "plots": [_plot(plot) for plot in drawing.plots] if laid_out else None,
        "lasting": _marks(drawing.lasting, places),
        "marks": _marks(drawing.marks, places),
        "legend": list(drawing.legend),
        "tween": round(drawing.tween, 3),
        "words": dict(drawing.words),
        "step": drawing.step,
    }


def _marks(marks: Sequence[Mark], places: Mapping[str, int]) -> list[tuple[object, ...]]:
    return [
        (places[plot], role, len(points), colour, text if role in TEXT_ROLES else "", span)
        if colour or span or role in TEXT_ROLES
        else (places[plot], role, len(points))
        for plot, role, points, colour, text, span in marks
    ]


def _plot(plot: Plot) -> dict[str, object]:
    fields = {name: value for name, value in plot._asdict().items() if name not in ("x", "y")}
    return {**fields, "axes": [_axis(plot.x), _axis(plot.y)]}


def _axis(axis: Axis) -> dict[str, object]:
    """Describe an axis for JSON. A log axis is in log10, so the browser treats it as linear."""
    return {
        "low": axis.scaled(axis.low),
        "high": axis.scaled(axis.high),
        "label": axis.label,
        "ticks": [(axis.scaled(value), text) for value, text in axis.ticks],
        "follows": axis.follows,
    }
