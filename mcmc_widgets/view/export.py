"""`animate`: a stage as a GIF, an MP4 or a web page."""

import math
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from mcmc_widgets.inference.run import Run
from mcmc_widgets.inference.timeline import Timeline
from mcmc_widgets.model.arguments import as_count, as_number
from mcmc_widgets.view.ink import CLOUD
from mcmc_widgets.view.marks import Frame
from mcmc_widgets.view.stage import Stage

MOST_FRAMES = {".gif": 10_000, ".mp4": 10_000, ".html": 50_000}
MOST_DOTS = 10_000_000
"""Over all the frames of a cloud, which are held in memory."""
VERDICTS = 25
"""How often the ESS and the findings are brought up to date."""


def animate(
    stage: Stage,
    end: int,
    path: str | Path,
    *,
    frames: int | None = None,
    fps: float = 10,
    dpi: float = 100,
    progress: bool = True,
) -> Path:
    """Write ticks 0 to `end`. The file appears whole or not at all."""
    path, fps = Path(path).expanduser(), as_number("fps", fps, positive=True)
    kind, dpi = path.suffix.lower(), as_number("dpi", dpi, positive=True)
    if kind not in MOST_FRAMES:
        raise ValueError(f"path must end in .gif, .mp4 or .html, not {path.name!r}.")
    if not path.parent.is_dir() or path.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: it must be a file in a folder that exists.")
    if fps > 100 or not 30 <= dpi <= 400:
        raise ValueError(f"fps must be at most 100 and dpi 30 to 400, not {fps:g} and {dpi:g}.")
    if end == 0:
        raise ValueError("There are no steps to animate yet. Call advance(n), or press Play.")
    count = end if frames is None else min(as_count("frames", frames, 2) - 1, end)
    chains = stage.timelines[0].chains
    most = min(MOST_FRAMES[kind], MOST_DOTS // chains if chains > CLOUD else math.inf)
    if count > most:
        raise ValueError(
            f"{count:,} frames are past the limit of {most:,} for this {kind}. Pass frames=, such "
            "as frames=300, to put several steps in each."
        )
    stage.view.refine(10)
    ticks = np.linspace(0, end, count + 1).round().astype(int).tolist()
    if kind == ".html":
        from mcmc_widgets.view.page import write_page as write
    else:
        from mcmc_widgets.view.video import write_video as write
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".animate-") as folder:
        draft = Path(folder, f"draft{kind}")
        write(draft, Film(stage, ticks, fps, dpi, progress))
        draft.replace(path)
    return path


class Film:
    """The frames at `ticks`, each made as it is wanted."""

    def __init__(
        self, stage: Stage, ticks: list[int], fps: float, dpi: float, progress: bool
    ) -> None:
        self.stage, self.ticks, self.fps, self.dpi = stage, ticks, fps, dpi
        self._progress = progress

    def frames(self) -> Iterator[Frame]:
        from tqdm.auto import tqdm

        ticks, beat = self.ticks, max(len(self.ticks) // VERDICTS, 20)
        bar = tqdm(ticks, unit="frame", delay=1, leave=False) if self._progress else ticks
        for i, tick in enumerate(bar):
            judge = i % beat == 0 or tick == ticks[-1]
            before = ticks[i - 1] if i else None
            frame = self.stage.frame(before, tick, speed=min(self.fps, 10), judge=judge)
            yield frame._replace(seconds=1 / self.fps)


def animate_run(run: Run, path: str | Path, *, axes: Any = None, **options: Any) -> Path:
    timeline = Timeline.of(run)
    return animate(Stage({"": timeline}, axes), timeline.history.steps, path, **options)
