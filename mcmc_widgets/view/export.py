"""`animate`: an animation as a GIF, an MP4 or a web page."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import TypedDict, cast

import numpy as np

from mcmc_widgets.base.arguments import as_count, as_number
from mcmc_widgets.graphics.marks import Frame
from mcmc_widgets.view.animation import Animation
from mcmc_widgets.view.options import ViewKeywords

MAX_FRAMES = {".gif": 10_000, ".mp4": 10_000, ".html": 50_000}
MAX_EXPORTED_DOTS = 10_000_000
"""The limit on chains times frames. It exists because a page's frames are held in memory."""
REFERENCE_SECONDS = 20
"""How long a still or an export waits for the reference density."""


class ExportOptions(TypedDict, total=False):
    """The keywords of `animate`."""

    frames: int | None
    fps: float
    dpi: float
    figsize: tuple[float, float] | None
    font_size: float | None
    progress: bool


class ReplayOptions(ExportOptions, ViewKeywords, total=False):
    """The keywords of `Run.animate`."""


def split(options: ReplayOptions) -> tuple[ViewKeywords, ExportOptions]:
    view = {name: each for name, each in options.items() if name in ViewKeywords.__annotations__}
    export = {name: each for name, each in options.items() if name not in view}
    return cast(ViewKeywords, view), cast(ExportOptions, export)


def animate(
    animation: Animation,
    end: int,
    path: str | Path,
    *,
    frames: int | None = None,
    fps: float = 10,
    dpi: float = 100,
    figsize: tuple[float, float] | None = None,
    font_size: float | None = None,
    progress: bool = True,
) -> Path:
    """Write ticks 0 to `end` to a file. If the export fails, no partial file is left."""
    path, fps = Path(path).expanduser(), as_number("fps", fps, positive=True)
    kind, dpi = path.suffix.lower(), as_number("dpi", dpi, positive=True)
    if kind not in MAX_FRAMES:
        raise ValueError(f"path must end in .gif, .mp4 or .html, not {path.name!r}.")
    if not path.parent.is_dir() or path.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: it must be a file in a folder that exists.")
    if fps > 100 or not 30 <= dpi <= 400:
        raise ValueError(f"fps must be at most 100 and dpi 30 to 400, not {fps:g} and {dpi:g}.")
    if kind == ".html" and (figsize is not None or font_size is not None):
        raise ValueError("figsize and font_size are for videos. A page fits its window.")
    if end == 0:
        raise ValueError("There are no steps to animate yet. Call advance(n), or press Play.")
    if frames is None and animation.by_cost:
        ticks = np.array(animation.changing_ticks(end))
    else:
        count = end if frames is None else min(as_count("frames", frames, 2) - 1, end)
        ticks = np.linspace(0, end, count + 1).round().astype(int)
    most = min(MAX_FRAMES[kind], MAX_EXPORTED_DOTS // animation.recordings[0].trace.chains)
    if len(ticks) - 1 > most:
        raise ValueError(
            f"{len(ticks) - 1:,} frames are past the limit of {most:,} for this {kind}. Pass "
            "frames=, such as frames=300, to put several steps in each."
        )
    animation.hold_reference(end)
    animation.projection.refine(REFERENCE_SECONDS)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".animate-") as folder:
        draft = Path(folder, f"draft{kind}")
        made = _frames(animation, ticks.tolist(), fps, progress)
        if kind == ".html":
            from mcmc_widgets.graphics.canvas.page import write_page

            labels = [each.title or each.recording.trace.info.sampler for each in animation.panels]
            title, layout = " against ".join(labels), animation.css_classes
            write_page(draft, made, title=title, layout=layout, unit=animation.unit)
        else:
            from mcmc_widgets.graphics.mpl.still import Size
            from mcmc_widgets.graphics.mpl.video import write_video

            last = animation.frame(None, end)
            write_video(draft, made, last, Size(figsize, font_size), fps, dpi)
        draft.replace(path)
    return path


def _frames(animation: Animation, ticks: list[int], fps: float, progress: bool) -> Iterator[Frame]:
    """Make each frame when it is wanted."""
    from tqdm.auto import tqdm

    before = None
    for tick in tqdm(ticks, unit="frame", delay=1, leave=False) if progress else ticks:
        frame = animation.frame(before, tick, speed=min(fps, 10))
        animation.raise_failure()
        yield frame._replace(seconds=1 / fps)
        before = tick
