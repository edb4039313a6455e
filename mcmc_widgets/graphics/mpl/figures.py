"""Matplotlib figures that show themselves in a notebook, once, as a small image."""

import io
import sys
from functools import cache
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from PIL import Image

from mcmc_widgets.graphics.style import COLOURS


def literal(text: str) -> str:
    """Escape dollar signs, which matplotlib would read as mathematics."""
    return text.replace("$", r"\$")


@cache
def _tints() -> Image.Image:
    hues = np.array([to_rgb(pair[0]) for name, pair in COLOURS.items() if name != "paper"])
    # A palette has 256 colours: white, and some tints and two shades of each hue.
    count = 255 // len(hues) - 2
    tints = 1 + np.linspace(0, 1, count + 1)[1:, None, None] ** 1.2 * (hues - 1)
    colours = np.vstack([[1, 1, 1], tints.reshape(-1, 3), 0.6 * hues, 0.8 * hues])
    # Pillow compares six bits a channel, and would confuse a very pale tint with white.
    colours = colours[(colours.min(axis=1) < 0.97) | (colours.min(axis=1) == 1)]
    palette = Image.new("P", (1, 1))
    palette.putpalette(np.rint(255 * colours).astype(np.uint8).tobytes())
    return palette


def in_tints(rgba: Any) -> Image.Image:
    """Convert to a fixed palette of the kit's colours: a third of the bytes, and no flicker."""
    image = Image.fromarray(rgba).convert("RGB")
    return image.quantize(palette=_tints(), dither=Image.Dither.NONE)


class Picture(Figure):
    """A `Figure` that needs no pyplot to be displayed."""

    def png(self, *, tinted: bool = False) -> bytes:
        own, file = self.canvas, io.BytesIO()
        canvas: Any = FigureCanvasAgg(self)
        canvas.draw()
        self.set_canvas(own)
        rgba = np.asarray(canvas.buffer_rgba())
        (in_tints(rgba) if tinted else Image.fromarray(rgba)).save(file, "png")
        return file.getvalue()

    def _ipython_display_(self) -> None:
        from IPython.display import display

        if pyplot := sys.modules.get("matplotlib.pyplot"):
            pyplot.close(self)  # Otherwise pyplot shows it again at the end of the cell.
        display({"image/png": self.png(), "text/plain": "<Figure>"}, raw=True)
