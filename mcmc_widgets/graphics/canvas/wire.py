"""Frames as JSON and one binary buffer. `js/wire.js` reads them."""

from collections.abc import Mapping, Sequence

import numpy as np

from mcmc_widgets.graphics.layout import FLAT, TALL
from mcmc_widgets.graphics.marks import Axis, Drawing, Frame, Mark, Plot, unit_points
from mcmc_widgets.graphics.style import COLOURS, STYLES, VERDICT

GRAIN = 2048
"""Places are rounded to this many across a plot, which no eye can see and which compresses well."""

LOOKS = {
    "colours": COLOURS,
    "styles": {role: style._asdict() for role, style in STYLES.items()},
    "verdict": VERDICT,
    "tall": TALL,
    "flat": FLAT,
}


def pack(frames: Sequence[Frame]) -> tuple[list[list[object]], bytes]:
    """The buffer holds the points of every mark, in the order in which the JSON lists them."""
    drawings = [drawing for frame in frames for drawing in frame.drawings if drawing]
    points = [unit_points(each.plots, [*each.lasting, *each.marks]) for each in drawings]
    rounded = np.rint(np.concatenate(points or [np.empty(0)]) * GRAIN) / GRAIN
    listed = [
        [frame.tick, round(frame.seconds, 5), [each and _drawing(each) for each in frame.drawings]]
        for frame in frames
    ]
    return listed, rounded.astype("<f4").tobytes()


def _drawing(drawing: Drawing) -> dict[str, object]:
    places = {plot.name: place for place, plot in enumerate(drawing.plots)}
    laid_out = drawing.fresh or drawing.renewed
    return {
        "fresh": drawing.fresh,
        "renewed": list(drawing.renewed),
        "cards": [card._asdict() for card in drawing.cards] if laid_out else None,
        "plots": [_plot(plot) for plot in drawing.plots] if laid_out else None,
        "lasting": [_mark(mark, places) for mark in drawing.lasting],
        "marks": [_mark(mark, places) for mark in drawing.marks],
        "legend": [list(key) for key in drawing.legend],
        "tween": round(drawing.tween, 3),
        "words": dict(drawing.words),
        "step": drawing.step,
    }


def _mark(mark: Mark, places: Mapping[str, int]) -> list[object]:
    text = mark.text if STYLES[mark.role].kind == "text" else ""
    rest = [mark.colour, text, mark.span] if mark.colour or text or mark.span else []
    return [places[mark.plot], mark.role, len(mark.points), *rest]


def _plot(plot: Plot) -> dict[str, object]:
    fields = {name: value for name, value in plot._asdict().items() if name not in ("x", "y")}
    return {**fields, "axes": [_axis(plot.x), _axis(plot.y)]}


def _axis(axis: Axis) -> dict[str, object]:
    """In even units, so that the browser need know nothing of logarithms."""
    return {
        "low": axis.scaled(axis.low),
        "high": axis.scaled(axis.high),
        "label": axis.label,
        "ticks": [(axis.scaled(value), text) for value, text in axis.ticks],
        "follows": axis.follows,
    }
