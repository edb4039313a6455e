"""A renderer for videos, whose words change in every frame."""

import re
from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D

from mcmc_widgets.base.arrays import Array
from mcmc_widgets.graphics.mpl.text import advance

SIMPLE = re.compile(r"[ -\u02ff\u0370-\u0482\u2010-\u2027\u2070-\u209f\u2190-\u26ff]+")
"""Text in Latin, Greek, Cyrillic and symbols, whose letters keep their shape beside any other."""
Agg: Any = RendererAgg  # Matplotlib gives it no types.


class QuickRenderer(Agg):  # type: ignore[misc]
    """A renderer that caches the outlines of letters. Text is otherwise nearly half of a frame's
    cost.
    """

    def draw_text(
        self,
        gc: Any,
        x: float,
        y: float,
        s: str,
        prop: FontProperties,
        angle: float,
        ismath: Any = False,
        mtext: Any = None,
    ) -> None:
        if ismath or angle or not SIMPLE.fullmatch(s):
            super().draw_text(gc, x, y, s, prop, angle, ismath, mtext)
            return
        outlines, codes, advances = zip(*_letters(s, prop), strict=True)
        starts = np.repeat(np.cumsum([0, *advances[:-1]]), list(map(len, codes)))
        path = Path(np.concatenate(outlines) + np.outer(starts, [1, 0]), np.concatenate(codes))
        gc.set_linewidth(0)
        gc.set_snap(False)
        place = Affine2D().scale(self._scale(prop)).translate(x, round(self.height - y))
        self.draw_path(gc, path, place, gc.get_rgb())

    def get_text_width_height_descent(self, s: str, prop: FontProperties, ismath: Any) -> Any:
        if ismath or not SIMPLE.fullmatch(s):
            return super().get_text_width_height_descent(s, prop, ismath)
        _, height, descent = super().get_text_width_height_descent("lp", prop, ismath)
        return self._scale(prop) * sum(each[2] for each in _letters(s, prop)), height, descent

    def _scale(self, prop: FontProperties) -> float:
        return float(self.points_to_pixels(prop.get_size_in_points()) / text_to_path.FONT_SCALE)


def _letters(text: str, prop: FontProperties) -> list[tuple[Array, Array, float]]:
    font = tuple(prop.get_family()), prop.get_weight()
    return [_letter(letter, *font) for letter in text]


@lru_cache(maxsize=4096)
def _letter(letter: str, family: tuple[str, ...], weight: Any) -> tuple[Array, Array, float]:
    """Return a letter's vertices, their path codes and its advance, at `text_to_path`'s size."""
    font = FontProperties(family=list(family), weight=weight, size=text_to_path.FONT_SCALE)
    vertices, codes = text_to_path.get_text_path(font, letter)
    return np.reshape(vertices, (-1, 2)), np.array(codes, Path.code_type), advance(letter, font)
