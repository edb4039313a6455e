"""Ten thousand particles playing in real JupyterLab."""

import tempfile
from collections.abc import Iterator

from benchmarks.browser import open_notebook, playing
from benchmarks.table import Row
from tests.browser.driver import chromium
from tests.browser.server import Server

SECONDS = 3
# They take few steps, each drawn over many frames, so a frame counts if the canvas was painted.
COUNT_PAINTED = """async (canvas, seconds) => {
  const pen = canvas.getContext("2d");
  let [frames, painted] = [0, false];
  pen.drawImage = (...parts) => {
    painted = true;
    CanvasRenderingContext2D.prototype.drawImage.apply(pen, parts);
  };
  const began = await new Promise(requestAnimationFrame);
  let now = began;
  while (now < began + 1000 * seconds) {
    now = await new Promise(requestAnimationFrame);
    [frames, painted] = [frames + painted, false];
  }
  return (1000 * frames) / (now - began);
}"""


def rows() -> Iterator[Row]:
    with (
        tempfile.TemporaryDirectory() as folder,
        Server.start(folder) as server,
        chromium() as browser,
    ):
        notebook = open_notebook(browser, server)
        for name, size in (("smc", "particles"), ("nested", "live")):
            call = f"mw.explore(targets.banana(), samplers.{name}, {size}=10_000, seed=1, speed=2)"
            widget = playing(notebook, f"e = {call}; e")
            frames = widget.canvas.evaluate(COUNT_PAINTED, SECONDS)
            yield Row(f"`{name}`, 10,000 points", frames, "frames/s", goal="55", met=frames >= 55)
        notebook.close()
