"""The matplotlib painter: a frame as a `Figure`."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.patches import FancyBboxPatch, Patch
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, BboxBase

from mcmc_widgets.base.arguments import as_number
from mcmc_widgets.base.arrays import Array
from mcmc_widgets.graphics.layout import in_pixels
from mcmc_widgets.graphics.marks import Axis, Card, Drawing, Key, Mark, Plot, unit_points
from mcmc_widgets.graphics.mpl.artists import EM, POINT, artists_of, light, line
from mcmc_widgets.graphics.mpl.figures import Picture, literal
from mcmc_widgets.graphics.mpl.text import width_of
from mcmc_widgets.graphics.mpl.words import LEGEND_SIZE, Words
from mcmc_widgets.graphics.style import STYLES

TICK_SIZE = 0.85
CHARTS_SHARE = 0.25
"""The share of a comparison's height that the charts under its panels get."""
UNDER, OVER, INSET = 1, 2, 3
"""Values of `zorder`."""
INCHES, POINTS = (2, 50), (4, 72)


class Size(NamedTuple):
    """The size of a figure and of its font, as the user gave them."""

    figsize: tuple[float, float] | None = None
    font_size: float | None = None

    def in_pixels(self, usual: Array) -> tuple[Array, float]:
        """Return the sizes of the figure and the font, in pixels at 100 dots an inch.

        By default the font's size is in proportion to the figure's.
        """
        size = usual
        if self.figsize is not None:
            if np.shape(self.figsize) != (2,):
                raise ValueError(f"figsize must be (width, height), not {self.figsize!r}.")
            size = 100 * np.array([_between("figsize", each, INCHES) for each in self.figsize])
        if self.font_size is None:
            return size, EM * float(np.sqrt(np.prod(size / usual)))
        return size, _between("font_size", self.font_size, POINTS) / POINT


def _between(name: str, value: float, ends: tuple[float, float]) -> float:
    if not ends[0] <= (number := as_number(name, value)) <= ends[1]:
        raise ValueError(f"{name} must lie between {ends[0]} and {ends[1]}, not {number:g}.")
    return number


class FigureLayout:
    """A figure with room for the sheets of a frame: panels side by side, and any charts below."""

    def __init__(self, drawings: Sequence[Drawing], size: Size, dpi: float = 100) -> None:
        """Make room for the words of `drawings`. Longer ones that come later are set smaller."""
        panels = [each for each in drawings if each.words]
        self._size, self._em = size.in_pixels(_usual_size(panels))
        below = CHARTS_SHARE * self._size[1] if len(drawings) > len(panels) else 0
        wide, high = self._size[0] / len(panels), self._size[1]
        self._cells = [(wide * k, below, wide * (k + 1), high) for k in range(len(panels))]
        self._cells.append((0, 0.4 * self._em, self._size[0], below))
        self._words = Words(panels, np.array([wide, high - below]), self._em)
        self.figure = Picture(figsize=tuple(self._size / 100), dpi=dpi, facecolor=light("paper"))
        # From pixels at 100 dots an inch, so that the figure can be saved at any resolution.
        self._transform = Affine2D().scale(0.01) + self.figure.dpi_scale_trans
        self._axes: list[dict[str, Axes]] = [{} for _ in drawings]
        self._plots: list[Sequence[Plot]] = [() for _ in drawings]
        self._exact: list[list[tuple[Mark, Array]]] = [[] for _ in drawings]
        self._cards: list[list[Artist]] = [[] for _ in drawings]

    def set_up(self, sheet: int, drawing: Drawing) -> None:
        """Put in the cards, the axes and the legend."""
        for old in (*self._axes[sheet].values(), *self._cards[sheet]):
            old.remove()
        self._exact[sheet], self._plots[sheet] = [], drawing.plots
        left, bottom, right, top = self._cells[sheet]
        above, below = (self._words.above, self._words.below) if drawing.words else (0, 0)
        # A sheet's boxes run downwards, and a figure's pixels upwards.
        room = np.array([left, above - top, right, -bottom - below])
        room[::2] += [0.3 * self._em, -0.3 * self._em]
        cards, boxes = in_pixels(drawing.cards, drawing.plots, room, self._em)
        self._cards[sheet] = [
            self.figure.add_artist(self._adopt(artist, 0))
            for card, box in zip(drawing.cards, cards, strict=True)
            for artist in self._card(card, box)
        ]
        self._axes[sheet] = {
            plot.name: self._axes_for(plot, box, cards[plot.card])
            for plot, box in zip(drawing.plots, boxes, strict=True)
        }
        if drawing.legend:
            corner = (left + 0.8 * self._words.em, bottom + self._words.legend_top)
            self._add_legend(self._axes[sheet][drawing.plots[0].name], drawing.legend, corner)

    def artists(self, sheet: int, plots: Sequence[Plot], marks: Sequence[Mark]) -> list[Artist]:
        """Make the artists of `marks`, placed and clipped, and ready to be drawn or added to the
        figure.
        """
        made = []
        insets = {plot.name for plot in plots if plot.inset}
        for mark, unit in self._through_lenses(sheet, plots, marks):
            style, axes = STYLES[mark.role], self._axes[sheet][mark.plot]
            if style.until <= 1 or style.live or not np.isfinite(unit).any():
                continue
            box = axes.get_position(original=True)
            room = np.multiply(box.size, self._size)
            zorder = INSET if mark.plot in insets else OVER if style.top else UNDER
            pixels = box.p0 * self._size + unit * room
            if style.columns:
                room /= np.ptp([axes.get_xlim(), axes.get_ylim()], axis=1)
            for artist in artists_of(mark, pixels, unit, room, self._em):
                artist.set_clip_box(axes.bbox)
                made.append(self._adopt(artist, zorder))
        return made

    def plot_boxes(self) -> Iterator[tuple[tuple[int, int], BboxBase]]:
        """Yield the sheet and card of each plot, with the box to which its marks are clipped."""
        for sheet, plots in enumerate(self._plots):
            yield from (((sheet, each.card), self._axes[sheet][each.name].bbox) for each in plots)

    def words(self, sheet: int, drawing: Drawing) -> list[Artist]:
        left, bottom, _, top = self._cells[sheet]
        texts = self._words.texts(drawing, left, bottom, top) if drawing.words else ()
        return [self._adopt(text, OVER) for text in texts]

    def _through_lenses(
        self, sheet: int, plots: Sequence[Plot], marks: Sequence[Mark]
    ) -> Iterator[tuple[Mark, Array]]:
        """Yield each mark with its points as shares of its plot. For a lens, yield the marks it
        magnifies.
        """
        ends = np.cumsum([len(mark.points) for mark in marks], dtype=int)
        for mark, unit in zip(marks, np.split(unit_points(plots, marks), ends), strict=False):
            style = STYLES[mark.role]
            if style.exact and mark.plot == plots[0].name:
                self._exact[sheet].append((mark, unit))
            if style.kind != "lens":
                yield mark, unit
                continue
            for each, points in self._exact[sheet]:
                yield each._replace(plot=mark.plot), unit[0] + points * (unit[1] - unit[0])

    def _adopt(self, artist: Artist, zorder: int) -> Artist:
        artist.set_figure(self.figure)
        artist.set_transform(self._transform)
        artist.set_zorder(zorder)
        return artist

    def _card(self, card: Card, box: Array) -> list[Artist]:
        (left, top, right, bottom), em = box * [1, -1, 1, -1], self._em
        size = min(0.95 * em, (right - left - 2 * em) / max(width_of(card.title, bold=True), 1))
        outline = FancyBboxPatch(
            (left, bottom),
            right - left,
            top - bottom,
            boxstyle=f"round,pad=0,rounding_size={0.6 * em}",
            fill=False,
            edgecolor=light("rule"),
            linewidth=POINT * em / EM,
        )
        title = Text(left + em, top - 1.25 * em, literal(card.title), color=light("ink"))
        title.set(size=max(size * POINT, 1), weight="bold", verticalalignment="center")
        return [outline, title]

    def _axes_for(self, plot: Plot, box: Array, card: Array) -> Axes:
        (left, top, right, bottom), em = box * [1, -1, 1, -1], self._em
        size = np.maximum([right - left, top - bottom], 1)
        place = np.array([[left, bottom], size]) / self._size
        axes = self.figure.add_axes(tuple(place.ravel()), facecolor="none", frame_on=plot.framed)
        axes.set_label(plot.label)
        axes.spines[:].set_color(light("rule"))
        axes.spines[["top", "right"]].set_visible(False)
        axes.set(xscale="log" if plot.x.log else "linear", yscale="log" if plot.y.log else "linear")
        axes.minorticks_off()
        axes.tick_params(
            colors=light("muted"), labelsize=TICK_SIZE * em * POINT, length=0, pad=0.4 * em * POINT
        )
        spare = (left - card[0], card[2] - right)
        for drawn, axis, ticks, length in (
            (axes.xaxis, plot.x, _apart(plot.x, size[0], TICK_SIZE * em, spare), size[0]),
            (axes.yaxis, plot.y, _apart(plot.y, size[1], TICK_SIZE * em, None), size[1]),
        ):
            drawn.set_ticks([value for value, _ in ticks], [literal(text) for _, text in ticks])
            fitting = min(0.92 * em, length / max(width_of(axis.label), 1))
            drawn.set_label_text(literal(axis.label), size=fitting * POINT, color=light("muted"))
            drawn.labelpad = 0.15 * em * POINT
        axes.set(xlim=(plot.x.low, plot.x.high), ylim=(plot.y.low, plot.y.high))
        return axes

    def _add_legend(self, axes: Axes, legend: Sequence[Key], corner: tuple[float, float]) -> None:
        axes.legend(
            [_handle(key, self._words.em) for key in legend],
            [literal(key.text) for key in legend],
            loc="upper left",
            bbox_to_anchor=corner,
            bbox_transform=self._transform,
            frameon=False,
            fontsize=LEGEND_SIZE * self._words.em * POINT,
            labelcolor=light("muted"),
            ncols=self._words.legend_columns(legend),
            borderpad=0,
            borderaxespad=0,
            columnspacing=0.9,
            labelspacing=0.35,
            handletextpad=0.4,
            handlelength=1.6,
        )


def _usual_size(panels: Sequence[Drawing]) -> Array:
    cards = len(panels[0].cards)
    if len(panels) == 1:
        return np.array([760 if cards == 1 else 1080 if cards <= 4 else 1400, 660], float)
    return np.array([max(370 * len(panels), 940), 620 + 220 * cards], float)


def _apart(
    axis: Axis, pixels: float, size: float, spare: tuple[float, float] | None
) -> list[tuple[float, str]]:
    """Choose ticks whose labels do not overlap.

    On a horizontal axis, `spare` is the number of pixels by which a label may pass each end.
    """
    widths = [size * width_of(text) if spare else 0 for _, text in axis.ticks]
    room = max(widths, default=0) + (0.6 if spare else 1.2) * size
    before, after = spare or (1, 1)
    kept, last = [], np.inf
    for tick, width in zip(axis.ticks, widths, strict=True):
        at = pixels * axis.share(tick[0])
        if abs(at - last) >= room and width / 2 - before <= at <= pixels + after - width / 2:
            kept.append(tick)
            last = at
    return kept


def _handle(key: Key, em: float) -> Artist:
    style = STYLES[key.role]
    shade = light(key.colour or style.colour)
    if style.kind in ("area", "ring"):
        edge = shade if style.outlined else "none"
        return Patch(
            facecolor=(shade, style.alpha), edgecolor=edge, ls="--" if style.dashed else "-"
        )
    style = style._replace(size=min(style.size, 5), alpha=max(style.alpha, 0.7))
    return line(style.scaled(em / EM), shade, np.empty((0, 2)))


def still(drawings: Sequence[Drawing | None], size: Size) -> Picture:
    """Paint the drawings of one frame as a figure. Each must have all its lasting marks."""
    whole = [drawing for drawing in drawings if drawing]
    layout = FigureLayout(whole, size)
    for sheet, drawing in enumerate(whole):
        layout.set_up(sheet, drawing)
        marks = layout.artists(sheet, drawing.plots, [*drawing.lasting, *drawing.marks])
        for artist in marks + layout.words(sheet, drawing):
            layout.figure.add_artist(artist)
    return layout.figure
