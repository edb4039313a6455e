"""GIF and MP4 files, written a frame at a time so that memory does not grow with their length."""

import contextlib
import itertools
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from numpy.typing import NDArray
from PIL import GifImagePlugin, Image

from mcmc_widgets.graphics.marks import Drawing, Frame, Mark
from mcmc_widgets.graphics.mpl.figures import in_tints
from mcmc_widgets.graphics.mpl.renderer import QuickRenderer
from mcmc_widgets.graphics.mpl.still import INSET, OVER, UNDER, FigureLayout, Size

UNCHANGED = 255
"""The GIF's transparent colour."""
MAX_GIF_FPS = 50
"""A GIF counts in hundredths of a second, and viewers slow down a frame that lasts only one."""

Pixels: TypeAlias = NDArray[np.uint8]


class VideoPainter:
    """Paints frames in turn. Axes and lasting marks are painted once, the rest each time."""

    def __init__(self, last: Sequence[Drawing], size: Size, dpi: float) -> None:
        self._layout = FigureLayout(last, size, dpi)
        self._legends = [drawing.legend for drawing in last]
        width, height = self._layout.figure.canvas.get_width_height()
        self._renderer: Any = QuickRenderer(width, height, dpi)
        self._marks: list[list[Mark]] = [[] for _ in last]
        self._lasting: list[list[tuple[int, Artist]]] = [[] for _ in last]
        """Each with its card."""
        self._laid_out: list[object] = [None for _ in last]
        self._passing: list[list[Artist]] = [[] for _ in last]
        self._blanks: dict[tuple[int, int], list[Any]] = {}
        """For each sheet and card, the pixels of its plots with no marks on them."""
        self._background: Any = None
        """The pixels of the axes, and of the lasting marks that lie under the others."""

    def paint(self, drawings: Sequence[Drawing | None]) -> Pixels:
        """Return RGBA pixels, which the next frame overwrites."""
        renderer, figure = self._renderer, self._layout.figure
        new = [a for sheet, each in enumerate(drawings) if each for a in self._take(sheet, each)]
        lasting = [artist for sheet in self._lasting for _, artist in sheet]
        if self._background is None:
            figure.draw(renderer)
            self._blanks, new = {}, lasting
            for card, box in self._layout.plot_boxes():
                self._blanks.setdefault(card, []).append(renderer.copy_from_bbox(box.padded(1)))
        else:
            renewed = [
                (k, card) for k, each in enumerate(drawings) if each for card in each.renewed
            ]
            for region in (
                self._background,
                *(r for c in renewed for r in self._blanks.get(c, ())),
            ):
                renderer.restore_region(region)
        self._draw(new, UNDER)
        self._background = renderer.copy_from_bbox(figure.bbox)
        passing = [artist for sheet in self._passing for artist in sheet]
        self._draw(passing, UNDER)
        self._draw(lasting + passing, OVER)
        self._draw(passing, INSET)
        return np.asarray(renderer.buffer_rgba())

    def _take(self, sheet: int, drawing: Drawing) -> list[Artist]:
        """Make a drawing's artists, and return the lasting ones that are new."""
        layout, marks = self._layout, list(drawing.lasting)
        plan, card_of = (drawing.cards, drawing.plots), {p.name: p.card for p in drawing.plots}
        # Making axes costs more than all the rest, and a side chart seldom needs new ones.
        if drawing.fresh or 0 in drawing.renewed or plan != self._laid_out[sheet]:
            layout.set_up(sheet, drawing._replace(legend=self._legends[sheet]))
            kept = {plot.name for plot in drawing.plots if plot.card not in drawing.renewed}
            if not drawing.fresh:
                marks = [mark for mark in self._marks[sheet] if mark.plot in kept] + marks
            self._marks[sheet], self._lasting[sheet], self._background = [], [], None
            self._laid_out[sheet] = plan
        elif renewed := drawing.renewed:
            self._marks[sheet] = [m for m in self._marks[sheet] if card_of[m.plot] not in renewed]
            self._lasting[sheet] = [each for each in self._lasting[sheet] if each[0] not in renewed]
        added = [
            (card, artist)
            for card, group in itertools.groupby(marks, lambda mark: card_of[mark.plot])
            for artist in layout.artists(sheet, drawing.plots, list(group))
        ]
        self._marks[sheet] += marks
        self._lasting[sheet] += added
        passing = layout.artists(sheet, drawing.plots, drawing.marks)
        self._passing[sheet] = passing + layout.words(sheet, drawing)
        return [artist for _, artist in added]

    def _draw(self, artists: Sequence[Artist], zorder: int) -> None:
        for artist in artists:
            if artist.zorder == zorder:
                artist.draw(self._renderer)


def write_video(
    path: Path, frames: Iterator[Frame], last: Frame, size: Size, fps: float, dpi: float
) -> None:
    """The legend and the room for words are taken from `last`, which must be whole."""
    painter = VideoPainter([drawing for drawing in last.drawings if drawing], size, dpi)
    pictures = (painter.paint(frame.drawings) for frame in frames)
    (_write_gif if path.suffix == ".gif" else _write_mp4)(path, pictures, fps)


def _write_gif(path: Path, pictures: Iterator[Pixels], fps: float) -> None:
    """`Image.save` would hold every frame at once, so Pillow's frame encoder is called here."""
    options: Any = {"transparency": UNCHANGED, "disposal": 1}
    previous, fps = None, min(fps, MAX_GIF_FPS)
    with path.open("wb") as file:
        for k, rgba in enumerate(pictures):
            # Each frame ends at the hundredth nearest its time, so rounding does not add up.
            options["duration"] = 10 * (round(100 * (k + 1) / fps) - round(100 * k / fps))
            image = in_tints(rgba)
            indices = np.array(image)
            if previous is None:
                file.writelines(GifImagePlugin.getheader(image.copy(), info={"loop": 0})[0])
            else:
                image = Image.fromarray(np.where(indices == previous, UNCHANGED, indices))
            file.writelines(GifImagePlugin.getdata(image, **options))
            previous = indices
        file.write(b";")


def _write_mp4(path: Path, pictures: Iterator[Pixels], fps: float) -> None:
    ffmpeg = shutil.which(matplotlib.rcParams["animation.ffmpeg_path"])
    if ffmpeg is None:
        raise RuntimeError(
            "MP4 needs the program ffmpeg. Install it (apt install ffmpeg, brew install ffmpeg, "
            "winget install ffmpeg or conda install ffmpeg), or write a .gif or .html."
        )
    first = next(pictures)
    command = [
        ffmpeg,
        "-loglevel",
        "error",
        "-f",
        "rawvideo",
        "-pix_fmt",
        "rgba",
        "-s",
        f"{first.shape[1]}x{first.shape[0]}",
        "-r",
        str(fps),
        "-i",
        "pipe:",
        # Even sides and this pixel format are what slide programs can play.
        "-vf",
        "pad=ceil(iw/2)*2:ceil(ih/2)*2:color=white",
        "-pix_fmt",
        "yuv420p",
        str(path.resolve()),
    ]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as encoder:
        assert encoder.stdin is not None
        with contextlib.suppress(BrokenPipeError):
            encoder.stdin.write(first.data)
            encoder.stdin.writelines(picture.data for picture in pictures)
        complaint = encoder.communicate()[1].decode(errors="replace")
    if encoder.returncode:
        raise RuntimeError(f"ffmpeg failed: {complaint}")
