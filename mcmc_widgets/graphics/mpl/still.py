"""The matplotlib painter: a frame as a `Figure`, or frame after frame as pixels."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.patches import Patch
from matplotlib.text import Text
from matplotlib.transforms import Affine2D
from numpy.typing import NDArray

from mcmc_widgets.graphics.marks import Drawing, Key, Mark, Plot, unit_points
from mcmc_widgets.graphics.mpl.artists import EM, POINT, artists_of, light, line
from mcmc_widgets.graphics.mpl.figures import Picture, literal
from mcmc_widgets.graphics.style import STYLES

BOLD = ("title", "status")
LINE = 17
"""The height of a line of words, in pixels."""


class FigureLayout:
    """A figure with room for the sheets of a frame: panels side by side, and any charts below."""

    def __init__(self, drawings: Sequence[Drawing], dpi: float = 100) -> None:
        """It has room for the words of `drawings`. Longer ones that come later are set smaller."""
        count = len(drawings)
        panels = max(count - 1, 1)
        wide, high = (720, 610) if count == 1 else (420 if panels == 2 else 330, 600)
        usual = (1, 2, 2) if count == 1 else (2, 5, 3)
        self._lines = [
            max(least, *(len(_wrapped(each.words.get(name, ""), name, wide)) for each in drawings))
            for name, least in zip(("status", "caption", "finding"), usual, strict=True)
        ]
        high += LINE * (sum(self._lines) - sum(usual))
        below = 0 if count == 1 else 220
        self._size = np.array([wide * panels, high + below])
        self._cells = [(wide * k, below, wide, high) for k in range(panels)]
        self._cells += [(0, 0, wide * panels, below)] * (count - panels)
        self.figure = Picture(figsize=tuple(self._size / 100), dpi=dpi, facecolor=light("paper"))
        # From pixels at 100 dots an inch, so that the figure can be saved at any resolution.
        self._transform = Affine2D().scale(0.01) + self.figure.dpi_scale_trans
        self._axes: list[dict[str, Axes]] = [{} for _ in range(count)]

    def set_up(self, sheet: int, drawing: Drawing) -> None:
        """Put in the axes and the legend."""
        for old in self._axes[sheet].values():
            old.remove()
        left, bottom, wide, high = self._cells[sheet]
        legend_lines = 2.4 if wide > 600 else 4.2
        above = LINE * (1.4 * bool(drawing.words.get("title")) + 0.4)
        under = LINE * (0.5 + (sum(self._lines) + legend_lines if drawing.words else 1))
        room = (left + 4, bottom + under, wide - 8, high - above - under)
        self._axes[sheet] = {plot.name: self._axes_for(plot, room) for plot in drawing.plots}
        if drawing.legend:
            self._axes[sheet][drawing.plots[0].name].legend(
                [_handle(key) for key in drawing.legend],
                [literal(key.text) + " " for key in drawing.legend],
                loc="upper left",
                bbox_to_anchor=(left + 8, bottom + under - 3),
                bbox_transform=self._transform,
                frameon=False,
                fontsize=0.8 * EM * POINT,
                ncols=max(wide // 140, 2),
                borderpad=0,
                borderaxespad=0,
                columnspacing=0.9,
                labelspacing=0.35,
                handletextpad=0.4,
                handlelength=1.6,
            )

    def artists(self, sheet: int, plots: Sequence[Plot], marks: Sequence[Mark]) -> list[Artist]:
        """Ready to be drawn or added, each with a `zorder` of 1, or of 2 if it lies on top."""
        made, ends = [], np.cumsum([len(mark.points) for mark in marks], dtype=int)
        for mark, unit in zip(marks, np.split(unit_points(plots, marks), ends), strict=False):
            if STYLES[mark.role].until <= 1 or not np.isfinite(unit).any():
                continue
            axes = self._axes[sheet][mark.plot]
            box = axes.get_position(original=True)
            pixels = (box.p0 + unit * box.size) * self._size
            for artist in artists_of(
                mark.role, mark.colour, mark.text, pixels, unit, np.multiply(box.size, self._size)
            ):
                artist.set_clip_box(axes.bbox)
                made.append(self._adopt(artist, 1 + STYLES[mark.role].top))
        return made

    def words(self, sheet: int, drawing: Drawing) -> list[Artist]:
        if not drawing.words:
            return []
        left, bottom, wide, high = self._cells[sheet]
        status, caption, finding = self._lines
        made = []
        for name, top, most in (
            ("title", bottom + high - 4, 1),
            ("status", bottom + LINE * (status + caption + finding) + 4, status),
            ("caption", bottom + LINE * (caption + finding) + 4, caption),
            ("finding", bottom + LINE * finding + 4, finding),
        ):
            text, scale = drawing.words.get(name, ""), 1.0
            while len(lines := _wrapped(text, name, wide / scale)) * scale > most:
                scale *= 0.9
            size, weight = 0.88 * EM * POINT * scale, "bold" if name in BOLD else "normal"
            text = literal("\n".join(lines))
            words = Text(left + 12, top, text, va="top", size=size, weight=weight)
            words.set_color(light("red" if name == "finding" else "ink"))
            made.append(self._adopt(words, 2))
        return made

    def _adopt(self, artist: Artist, zorder: int) -> Artist:
        artist.set_figure(self.figure)
        artist.set_transform(self._transform)
        artist.set_zorder(zorder)
        return artist

    def _axes_for(self, plot: Plot, room: tuple[float, ...]) -> Axes:
        x, y, wide, high = room
        left, right = (x + share * wide + ems * EM for share, ems in plot.box[::2])
        top, bottom = (y + (1 - share) * high - ems * EM for share, ems in plot.box[1::2])
        box = np.array([[left, bottom], [right - left, top - bottom]]) / self._size
        axes = self.figure.add_axes(tuple(box.ravel()), facecolor="none", frame_on=plot.framed)
        axes.set_label(plot.label)
        axes.spines[:].set_color(light("rule"))
        axes.tick_params(colors=light("muted"), labelsize=0.85 * EM * POINT, length=3, pad=2)
        for drawn, axis in ((axes.xaxis, plot.x), (axes.yaxis, plot.y)):
            drawn.set_ticks([value for value, _ in axis.ticks], [text for _, text in axis.ticks])
            drawn.set_label_text(literal(axis.label), fontsize=0.95 * EM * POINT)
            drawn.labelpad = 2
        axes.set(xlim=(plot.x.low, plot.x.high), ylim=(plot.y.low, plot.y.high))
        return axes


def _wrapped(text: str, name: str, pixels: float) -> list[str]:
    width = int((pixels - 20) / (6.9 if name in BOLD else 6.1))
    return [line for part in text.splitlines() for line in textwrap.wrap(part, width)]


def _handle(key: Key) -> Artist:
    style = STYLES[key.role]
    shade = light(key.colour or style.colour)
    if style.kind in ("area", "ring"):
        return Patch(facecolor=(shade, style.alpha), edgecolor=shade if style.top else "none")
    return line(style._replace(size=min(style.size, 5)), shade, np.empty((0, 2)))


def still(drawings: Sequence[Drawing | None]) -> Picture:
    """A frame whose every sheet is fresh."""
    whole = [drawing for drawing in drawings if drawing]
    layout = FigureLayout(whole)
    for sheet, drawing in enumerate(whole):
        layout.set_up(sheet, drawing)
        marks = layout.artists(sheet, drawing.plots, [*drawing.lasting, *drawing.marks])
        for artist in marks + layout.words(sheet, drawing):
            layout.figure.add_artist(artist)
    return layout.figure


class VideoPainter:
    """Paints frames in turn. Axes and lasting marks are painted once, the rest each time."""

    def __init__(self, last: Sequence[Drawing], dpi: float) -> None:
        self._layout, count = FigureLayout(last, dpi), len(last)
        self._legends = [drawing.legend for drawing in last]
        self._canvas: Any = FigureCanvasAgg(self._layout.figure)
        self._lasting: list[list[Artist]] = [[] for _ in range(count)]
        self._passing: list[list[Artist]] = [[] for _ in range(count)]
        self._background: Any = None

    def paint(self, drawings: Sequence[Drawing | None]) -> NDArray[np.uint8]:
        """RGBA pixels, which the next frame overwrites."""
        layout, canvas, new = self._layout, self._canvas, []
        for sheet, drawing in enumerate(drawings):
            if drawing is None:
                continue
            if drawing.fresh:
                layout.set_up(sheet, drawing._replace(legend=self._legends[sheet]))
                self._lasting[sheet], self._background = [], None
            added = layout.artists(sheet, drawing.plots, drawing.lasting)
            self._lasting[sheet] += added
            new += added
            passing = layout.artists(sheet, drawing.plots, drawing.marks)
            self._passing[sheet] = passing + layout.words(sheet, drawing)
        lasting = [artist for sheet in self._lasting for artist in sheet]
        if self._background is None:
            canvas.draw()
            new = lasting
        else:
            canvas.restore_region(self._background)
        self._draw(new, 1)
        self._background = canvas.copy_from_bbox(layout.figure.bbox)
        passing = [artist for sheet in self._passing for artist in sheet]
        self._draw(passing, 1)
        self._draw(lasting + passing, 2)
        return np.asarray(canvas.buffer_rgba())

    def _draw(self, artists: Sequence[Artist], zorder: int) -> None:
        renderer = self._canvas.get_renderer()
        for artist in artists:
            if artist.zorder == zorder:
                artist.draw(renderer)
