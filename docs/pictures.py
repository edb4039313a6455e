"""`python -m docs.pictures` makes the README's two pictures afresh, from the real widget."""

import io
import tempfile
from pathlib import Path

from PIL import Image

from tests.browser.driver import Notebook, Widget, chromium, quiet, wiretap
from tests.browser.server import Server

HERE = Path(__file__).parent
IMPORT = "import mcmc_widgets as mw\n"
STILL = "e = mw.explore(sampler=mw.samplers.mala, seed=1)\ne"
MOVING = (
    "e = mw.explore(mw.targets.gaussian_mixture(), mw.samplers.nuts, seed=1, step_size=0.06)\ne"
)
STEPS = [*range(1, 13), *range(20, 100, 10), *range(100, 2000, 200), *range(1990, 1996)]
"""One by one, then faster, then one by one again."""


def shown(notebook, cell):
    notebook.run(IMPORT + cell)
    return Widget(notebook.page)


def go_to(notebook, widget, step):
    notebook.python(after=f"e.seek({step})")
    widget.wait_for_step(step)
    quiet(notebook.page, 0.3)


def record(notebook, path):
    widget, frames = shown(notebook, MOVING), []
    widget.press("Present")
    for step in STEPS:
        go_to(notebook, widget, step)
        frames.append(Image.open(io.BytesIO(notebook.page.screenshot())).convert("RGB"))
    palette = frames[-1].quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=2)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    durations = [600 if step + 1 in STEPS else 160 for step in STEPS[:-1]]
    first.save(path, save_all=True, append_images=rest, duration=[*durations, 1500], loop=0)


with tempfile.TemporaryDirectory() as folder, Server.start(folder) as server, chromium() as browser:
    notebook = Notebook(browser, server, prepare=wiretap, viewport={"width": 1280, "height": 1200})
    widget = shown(notebook, STILL)
    go_to(notebook, widget, 3000)
    widget.root.screenshot(path=HERE / "explorer.png")
    notebook.page.set_viewport_size({"width": 1280, "height": 720})
    notebook.command("apputils:change-theme", theme="JupyterLab Dark")
    notebook.page.locator("#jupyterlab-splash").wait_for(state="detached")
    record(notebook, HERE / "nuts.gif")
