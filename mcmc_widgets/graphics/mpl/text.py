"""Text that is measured, so that none is cut off or overlaps."""

from collections.abc import Iterator
from functools import cache

from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

HINTING = 1.04
"""The largest factor by which hinting, which fits letters to pixels, widens small text."""


def advance(letter: str, font: FontProperties) -> float:
    """Return how far a letter moves the pen, in points."""
    between, bare = (
        text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]
        for text in (f"|{letter}|", "||")
    )
    return float(between - bare)


@cache
def _advance(letter: str, bold: bool) -> float:
    font = FontProperties(size=text_to_path.FONT_SCALE, weight="bold" if bold else "normal")
    return HINTING * advance(letter, font) / text_to_path.FONT_SCALE


def width_of(text: str, *, bold: bool = False) -> float:
    """Return the width of `text` in font sizes."""
    return sum(_advance(letter, bold) for letter in text)


def wrapped(text: str, ems: float, *, bold: bool = False) -> list[str]:
    """Break text into lines of up to `ems` font sizes. A word that is longer is broken too."""
    return [line for paragraph in text.splitlines() for line in _lines(paragraph, ems, bold)]


def fitted(text: str, ems: float, lines: float, *, bold: bool = False) -> tuple[list[str], float]:
    """Return the lines of `text`, and the scale at which they fit in the height of `lines`."""
    scale = 1.0
    while len(made := wrapped(text, ems / scale, bold=bold)) * scale > lines:
        scale *= 0.93
    return made, scale


def _lines(paragraph: str, ems: float, bold: bool) -> Iterator[str]:
    line, used = "", 0.0
    for letter in paragraph:
        if line and letter != " " and used + _advance(letter, bold) > ems:
            whole, space, rest = line.rpartition(" ")
            yield whole if space else line
            line = rest if space else ""
            used = width_of(line, bold=bold)
        line, used = line + letter, used + _advance(letter, bold)
    yield line
