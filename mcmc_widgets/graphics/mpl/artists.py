"""One mark as matplotlib artists. `js/paint.js` does the same on a canvas."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch, Polygon
from matplotlib.path import Path
from matplotlib.patheffects import withStroke
from matplotlib.text import Text

from mcmc_widgets.base.arrays import Array
from mcmc_widgets.graphics.marks import Mark
from mcmc_widgets.graphics.mpl.figures import literal
from mcmc_widgets.graphics.mpl.text import width_of
from mcmc_widgets.graphics.style import COLOURS, STYLES, Style

EM = 13
"""The font size, in pixels, that styles are given for."""
POINT = 0.72
"""Points in a pixel, at 100 dots an inch."""
LETTER = (0.6, 1.2)
"""The width of a monospace letter and the height of a line, in font sizes."""
MARKERS = {
    "": "",
    "dot": "o",
    "disc": "o",
    "hoop": "o",
    "cross": "x",
    "diamond": "D",
    "square": "s",
}


def light(colour: str) -> str:
    return COLOURS[colour][0]


def artists_of(mark: Mark, pixels: Array, unit: Array, room: Array, em: float) -> list[Artist]:
    """Make the artists of one mark.

    `pixels` are its points on the figure, `unit` the same across its plot, and `em` the font size.
    `room` is the plot's size in pixels or, for text in columns, the size of one unit of its axes.
    """
    style = STYLES[mark.role].scaled(em / EM)
    shade = light(mark.colour or style.colour)
    match style.kind:
        case "points" | "line":
            return [line(style, shade, pixels)]
        case "mover":
            return [line(style, shade, pixels[len(pixels) // 2 :])]
        case "trail":
            fade = np.linspace(0, style.alpha, len(pixels))[1:]
            segments: Any = np.stack([pixels[:-1], pixels[1:]], axis=1)
            width = style.width * POINT
            return (
                [LineCollection(segments, colors=shade, alpha=fade, lw=width)] if fade.size else []
            )
        case "area":
            return [_area(style, shade, pixels)]
        case "arrow":
            return _arrow(style, shade, pixels[0], pixels[1])
        case "ring":
            angles = np.linspace(0, np.pi / 2, 16, endpoint=False)[:, None, None]
            ends = pixels[1:] - pixels[0]
            quarters = np.cos(angles) * ends + np.sin(angles) * np.roll(ends, -1, axis=0)
            outline = pixels[0] + quarters.swapaxes(0, 1).reshape(-1, 2)
            return [_area(style, shade, np.vstack([outline, outline[:1]]))]
        case "text":
            return [_text(style, shade, mark.text, pixels[0], unit[0], room, em)]
        case "lens":
            return []  # A lens draws nothing itself. It repeats other marks.


def _text(
    style: Style, shade: str, text: str, at: Array, unit: Array, room: Array, em: float
) -> Text:
    align = style.align or ("left" if unit[0] < 0.35 else "right" if unit[0] > 0.65 else "center")
    if style.columns:
        size = min(0.9 * em, *(room / (style.columns, 1) / LETTER))
    else:
        spans = {"left": 1 - unit[0], "right": unit[0], "center": 2 * min(unit[0], 1 - unit[0])}
        width = width_of(text, bold=style.font == "bold")
        size = float(np.clip(room[0] * spans[align] / max(width, 1), 0.5 * em, 0.9 * em))
    halo = withStroke(linewidth=0.2 * em * POINT, foreground=light("paper"))
    return Text(
        at[0],
        at[1],
        literal(text),
        color=shade,
        fontsize=max(size * POINT, 1),
        family="monospace" if style.font == "mono" else None,
        weight="bold" if style.font == "bold" else "normal",
        ha=align,
        va="top" if unit[1] > 0.95 else "center_baseline",
        path_effects=[] if style.columns else [halo],
    )


def line(style: Style, shade: str, points: Array) -> Line2D:
    stroked = style.shape in ("hoop", "cross")
    joined = style.kind not in ("points", "mover")
    return Line2D(
        points[:, 0],
        points[:, 1],
        color=shade,
        alpha=style.alpha,
        linewidth=style.width * POINT,
        linestyle=("--" if style.dashed else "-") if joined else "",
        marker=MARKERS[style.shape],
        markersize=(1.4 if style.shape == "diamond" else 2) * style.size * POINT,
        markerfacecolor="none" if stroked else shade,
        markeredgecolor=light("paper") if style.shape == "disc" else shade,
        markeredgewidth=(style.width if stroked else style.shape == "disc") * POINT,
    )


def _area(style: Style, shade: str, points: Array) -> PathPatch:
    gaps = np.isnan(points[:, 0] + points[:, 1])
    codes = np.where(np.append(True, gaps[:-1]), Path.MOVETO, Path.LINETO)
    return PathPatch(
        Path(points[~gaps], codes[~gaps]),
        facecolor=(shade, style.alpha),
        edgecolor=shade if style.outlined else "none",
        linewidth=style.width * POINT,
        linestyle="--" if style.dashed else "-",
    )


def _arrow(style: Style, shade: str, tail: Array, tip: Array) -> list[Artist]:
    length = float(np.hypot(*(tip - tail)))
    if not length > 1:
        return []
    back = (tail - tip) * min(4.4 * style.width / length, 0.7)
    side = 0.42 * back[::-1] * [1, -1]
    head = Polygon([tip, tip + back + side, tip + back - side], color=shade, linewidth=0)
    return [line(style, shade, np.array([tail, tip + back])), head]
