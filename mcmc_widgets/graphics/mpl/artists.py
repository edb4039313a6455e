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
from mcmc_widgets.graphics.mpl.figures import literal
from mcmc_widgets.graphics.style import COLOURS, STYLES, Style

EM = 13
"""The font size in pixels."""
POINT = 0.72
"""Points in a pixel, at 100 dots an inch."""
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


def artists_of(
    role: str, colour: str, text: str, pixels: Array, unit: Array, room: Array
) -> list[Artist]:
    """`pixels` are the mark's points on the figure, `unit` the same across its plot, and `room`
    the plot's size."""
    style = STYLES[role]
    shade = light(colour or style.colour)
    match style.kind:
        case "points" | "line":
            return [line(style, shade, pixels)]
        case "mover":
            return [line(style, shade, pixels[1:])]
        case "trail":
            fade = np.linspace(0, style.alpha, len(pixels))[1:]
            segments: Any = np.stack([pixels[:-1], pixels[1:]], axis=1)
            width = style.width * POINT
            return (
                [LineCollection(segments, colors=shade, alpha=fade, lw=width)] if fade.size else []
            )
        case "area":
            return [PathPatch(_rings(pixels), facecolor=shade, alpha=style.alpha, linewidth=0)]
        case "arrow":
            return _arrow(style, shade, pixels[0], pixels[1])
        case "ring":
            angles = np.linspace(0, np.pi / 2, 16, endpoint=False)[:, None, None]
            ends = pixels[1:] - pixels[0]
            quarters = np.cos(angles) * ends + np.sin(angles) * np.roll(ends, -1, axis=0)
            outline = pixels[0] + quarters.swapaxes(0, 1).reshape(-1, 2)
            return [Polygon(outline, fc=(shade, style.alpha), ec=shade, lw=style.width * POINT)]
        case "text":
            (x, y), (u, v) = pixels[0], unit[0]
            size = 0.9 * EM
            if style.grid:
                size = min(size, *(room / style.grid / (0.6, 1.2)))
            return [
                Text(
                    x,
                    y,
                    literal(text),
                    color=shade,
                    fontsize=size * POINT,
                    family="monospace" if style.font == "mono" else None,
                    weight="bold" if style.font == "bold" else "normal",
                    ha=style.align or ("left" if u < 0.35 else "right" if u > 0.65 else "center"),
                    va="top" if v > 0.95 else "center",
                    path_effects=[withStroke(linewidth=2, foreground=light("paper"))],
                )
            ]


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


def _rings(points: Array) -> Path:
    gaps = np.isnan(points[:, 0])
    codes = np.where(np.append(True, gaps[:-1]), Path.MOVETO, Path.LINETO)
    return Path(points[~gaps], codes[~gaps])


def _arrow(style: Style, shade: str, tail: Array, tip: Array) -> list[Artist]:
    length = float(np.hypot(*(tip - tail)))
    if not length > 1:
        return []
    back = (tail - tip) * min((6 + 2 * style.width) / length, 0.7)
    side = 0.42 * back[::-1] * [1, -1]
    head = Polygon([tip, tip + back + side, tip + back - side], color=shade, linewidth=0)
    return [line(style, shade, np.array([tail, tip + back])), head]
