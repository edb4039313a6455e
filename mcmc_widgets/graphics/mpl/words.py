"""The words and the legend around one sheet of a figure."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.text import Text

from mcmc_widgets.base.arrays import Array
from mcmc_widgets.graphics.marks import Drawing, Key
from mcmc_widgets.graphics.mpl.artists import POINT, light
from mcmc_widgets.graphics.mpl.figures import literal
from mcmc_widgets.graphics.mpl.text import fitted, width_of, wrapped

LEADING = 1.35
"""The height of a line, in font sizes."""
MAX_SHARE = 0.45
"""Words that would take more than this share of a panel's height are set smaller."""
LEGEND_SIZE, LEGEND_SAMPLE = 0.82, 3.0
"""The size of the legend's text, and the width of an entry without its text, in font sizes."""
WIDE = 60
"""The title and the status share a line in a panel that is this many font sizes wide."""


class Block(NamedTuple):
    size: float
    least: int
    """The fewest lines that are reserved for the text, which changes during a video."""
    colour: str = "ink"
    bold: bool = False


BLOCKS = {
    "title": Block(1.15, 1, bold=True),
    "status": Block(0.92, 1, "muted"),
    "caption": Block(1.0, 2),
    "finding": Block(0.8, 1, "muted"),
}


class Words:
    """The layout of a panel's text: title and status above the plots, and the rest below."""

    def __init__(self, drawings: Sequence[Drawing], size: Array, em: float) -> None:
        self._width = float(size[0]) - 1.6 * em
        self._beside = self._width > WIDE * em
        self.em = em
        while True:
            self._heights = self._measured(drawings)
            if self.above + self.below <= MAX_SHARE * size[1]:
                break
            self.em *= 0.93

    @property
    def above(self) -> float:
        title, status = self._heights["title"], self._heights["status"]
        return 0.7 * self.em + (max(title, status) if self._beside else title + status)

    @property
    def below(self) -> float:
        return 1.1 * self.em + sum(self._heights[name] for name in ("caption", "legend", "finding"))

    @property
    def legend_top(self) -> float:
        """The distance from the foot of the panel to the top of the legend."""
        return self.below - 0.6 * self.em - self._heights["caption"]

    def legend_columns(self, legend: Sequence[Key]) -> int:
        widths = np.array([width_of(key.text) + LEGEND_SAMPLE for key in legend])
        room = self._width / (LEGEND_SIZE * self.em)
        fit = (
            count
            for count in range(len(legend), 1, -1)
            if sum(column.max() for column in np.array_split(widths, count)) <= room
        )
        return next(fit, 1)

    def texts(self, drawing: Drawing, left: float, bottom: float, top: float) -> Iterator[Text]:
        """Place the words, in pixels, in the panel that has these sides."""
        heights, left, top = self._heights, left + 0.8 * self.em, top - 0.5 * self.em
        tops = {
            "title": top,
            "status": top - (0.2 * self.em if self._beside else heights["title"]),
            "caption": bottom + self.below - 0.4 * self.em,
            "finding": bottom + heights["finding"] + 0.3 * self.em,
        }
        for name, block in BLOCKS.items():
            size, at_right = block.size * self.em, self._beside and name == "status"
            room = self._room(name) / size, heights[name] / (LEADING * size) + 1e-6
            lines, scale = fitted(_text(drawing, name), *room, bold=block.bold)
            yield Text(
                left + self._width if at_right else left,
                tops[name],
                literal("\n".join(lines)),
                ha="right" if at_right else "left",
                va="top",
                size=size * scale * POINT,
                weight="bold" if block.bold else "normal",
                color=light(block.colour),
            )

    def _room(self, name: str) -> float:
        shares = {"title": 0.4, "status": 0.58} if self._beside else {}
        return self._width * shares.get(name, 1)

    def _measured(self, drawings: Sequence[Drawing]) -> dict[str, float]:
        heights = {}
        for name, block in BLOCKS.items():
            size = block.size * self.em
            texts = (_text(each, name) for each in drawings)
            lines = (len(wrapped(t, self._room(name) / size, bold=block.bold)) for t in texts)
            heights[name] = LEADING * size * max(block.least, *lines)
        rows = max(-(-len(each.legend) // self.legend_columns(each.legend)) for each in drawings)
        return heights | {"legend": 1.5 * LEGEND_SIZE * self.em * rows}


def _text(drawing: Drawing, name: str) -> str:
    if name == "finding":
        return "\n".join(f"⚠ {each}" for each in drawing.words.get(name, "").splitlines())
    names = ("title", "subtitle") if name == "title" else (name,)
    return " ".join(filter(None, map(drawing.words.get, names)))
