"""GIF and MP4 files, written a frame at a time so that memory does not grow with their length."""

import contextlib
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias

import matplotlib
import numpy as np
from numpy.typing import NDArray
from PIL import GifImagePlugin, Image

from mcmc_widgets.graphics.marks import Frame
from mcmc_widgets.graphics.mpl.figures import in_tints
from mcmc_widgets.graphics.mpl.still import VideoPainter

UNCHANGED = 255
"""The GIF's transparent colour."""


Pixels: TypeAlias = NDArray[np.uint8]


def write_video(path: Path, frames: Iterator[Frame], last: Frame, fps: float, dpi: float) -> None:
    """The legend and the room for words are taken from `last`, which must be whole."""
    painter = VideoPainter([drawing for drawing in last.drawings if drawing], dpi)
    pictures = (painter.paint(frame.drawings) for frame in frames)
    (_write_gif if path.suffix == ".gif" else _write_mp4)(path, pictures, fps)


def _write_gif(path: Path, pictures: Iterator[Pixels], fps: float) -> None:
    """`Image.save` would hold every frame at once, so Pillow's frame encoder is called here."""
    options: Any = {"duration": max(1000 / fps, 20), "transparency": UNCHANGED, "disposal": 1}
    previous = None
    with path.open("wb") as file:
        for rgba in pictures:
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
