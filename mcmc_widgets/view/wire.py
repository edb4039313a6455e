"""Frames as JSON and one binary buffer. `js/wire.js` reads them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mcmc_widgets.model.arrays import Array
from mcmc_widgets.view.marks import Axis, Drawing, Frame, Mark, Plot
from mcmc_widgets.view.style import COLOURS, STYLES

GRAIN = 2048
"""Places are rounded to this many across a plot, which no eye can see and which compresses well."""
FARTHEST = 1000.0

LOOKS = {"colours": COLOURS, "styles": {role: style._asdict() for role, style in STYLES.items()}}


def unit_points(plots: Sequence[Plot], marks: Sequence[Mark]) -> Array:
    """The points of all `marks`, each from 0 to 1 across its plot.

    Subtracting the origin here is what lets float32 show a Julian date to the second.
    """
    if not marks:
        return np.empty((0, 2))
    frames = np.array([(p.x.low, p.y.low, p.x.high - p.x.low, p.y.high - p.y.low) for p in plots])
    each = frames[[mark.plot for mark in marks]].repeat([len(m.points) for m in marks], axis=0)
    with np.errstate(all="ignore"):
        unit = (np.concatenate([mark.points for mark in marks]) - each[:, :2]) / each[:, 2:]
        # A far point is drawn in along its own bearing, so a line to it keeps its direction.
        size = np.abs(unit)
        return np.asarray(unit / np.maximum(np.maximum(size[:, :1], size[:, 1:]) / FARTHEST, 1))


def pack(frames: Sequence[Frame]) -> tuple[list[Any], bytes]:
    """The buffer holds the points of every mark, in the order in which the JSON lists them."""
    drawings = [drawing for frame in frames for drawing in frame.drawings if drawing]
    points = [unit_points(each.plots, [*each.ink, *each.marks]) for each in drawings]
    rounded = np.rint(np.concatenate(points or [np.empty(0)]) * GRAIN) / GRAIN
    listed = [
        [frame.tick, round(frame.seconds, 5), [each and _drawing(each) for each in frame.drawings]]
        for frame in frames
    ]
    return listed, rounded.astype("<f4").tobytes()


def _drawing(drawing: Drawing) -> dict[str, Any]:
    return {
        "plots": [_plot(plot) for plot in drawing.plots] if drawing.fresh else None,
        "ink": [_mark(mark) for mark in drawing.ink],
        "marks": [_mark(mark) for mark in drawing.marks],
        "legend": [list(key) for key in drawing.legend],
        "tween": round(drawing.tween, 3),
        "words": dict(drawing.words),
        "step": drawing.step,
    }


def _mark(mark: Mark) -> list[Any]:
    text = mark.text if STYLES[mark.role].kind == "text" else ""
    rest = [mark.colour, text, mark.span] if mark.colour or text or mark.span else []
    return [mark.plot, mark.role, len(mark.points), *rest]


def _plot(plot: Plot) -> dict[str, Any]:
    return {"box": plot.box, "framed": plot.framed, "axes": [_axis(plot.x), _axis(plot.y)]}


def _axis(axis: Axis) -> dict[str, Any]:
    return {**axis._asdict(), "low": float(axis.low), "high": float(axis.high)}
