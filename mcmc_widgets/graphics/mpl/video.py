"""GIF and MP4 files, written a frame at a time so that memory does not grow with their length."""

import contextlib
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
        self._lasting: list[list[tuple[Mark, list[Artist]]]] = [[] for _ in last]
        self._laid_out: list[object] = [None for _ in last]
        self._passing: list[list[Artist]] = [[] for _ in last]
        self._blanks: dict[tuple[int, int], list[Any]] = {}
        """The pixels of each card's plots with no marks on them, by sheet and card."""
        self._background: Any = None
        """The pixels of the axes, and of the lasting marks that lie under the others."""

    def paint(self, drawings: Sequence[Drawing | None]) -> Pixels:
        """Return RGBA pixels, which the next frame overwrites."""
        renderer, figure = self._renderer, self._layout.figure
        new = [a for sheet, each in enumerate(drawings) if each for a in self._take(sheet, each)]
        lasting = [artist for sheet in self._lasting for _, made in sheet for artist in made]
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
        layout, plots, marks = self._layout, drawing.plots, list(drawing.lasting)
        stay = {each.name for each in plots if not (drawing.fresh or each.card in drawing.renewed)}
        kept = [each for each in self._lasting[sheet] if each[0].plot in stay]
        # Making axes costs more than all the rest, and a side chart seldom needs new ones.
        if plots[0].name not in stay or (drawing.cards, plots) != self._laid_out[sheet]:
            layout.set_up(sheet, drawing._replace(legend=self._legends[sheet]))
            self._laid_out[sheet], self._background = (drawing.cards, plots), None
            kept, marks = [], [mark for mark, _ in kept] + marks
        added = [(mark, layout.artists(sheet, plots, [mark])) for mark in marks]
        self._lasting[sheet] = kept + added
        self._passing[sheet] = layout.artists(sheet, plots, drawing.marks) + layout.words(
            sheet, drawing
        )
        return [artist for _, made in added for artist in made]

    def _draw(self, artists: Sequence[Artist], zorder: int) -> None:
        for artist in artists:
            if artist.zorder == zorder:
                artist.draw(self._renderer)


def write_video(
    path: Path, frames: Iterator[Frame], last: Frame, size: Size, fps: float, dpi: float
) -> None:
    """Write `frames` as a GIF or an MP4. The complete frame `last` sets the layout."""
    painter = VideoPainter([drawing for drawing in last.drawings if drawing], size, dpi)
    pictures = (painter.paint(frame.drawings) for frame in frames)
    (_write_gif if path.suffix == ".gif" else _write_mp4)(path, pictures, fps)


def _write_gif(path: Path, pictures: Iterator[Pixels], fps: float) -> None:
    """Write a GIF one frame at a time. `Image.save` would hold all the frames in memory."""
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
    source = f"-f rawvideo -pix_fmt rgba -s {first.shape[1]}x{first.shape[0]} -r {fps} -i pipe:"
    # Even sides and this pixel format are what slide programs can play.
    output = "-vf pad=ceil(iw/2)*2:ceil(ih/2)*2:color=white -pix_fmt yuv420p"
    command = [ffmpeg, "-loglevel", "error", *source.split(), *output.split(), str(path.resolve())]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as encoder:
        assert encoder.stdin is not None
        with contextlib.suppress(BrokenPipeError):
            encoder.stdin.write(first.data)
            encoder.stdin.writelines(picture.data for picture in pictures)
        complaint = encoder.communicate()[1].decode(errors="replace")
    if encoder.returncode:
        raise RuntimeError(f"ffmpeg failed: {complaint}")
