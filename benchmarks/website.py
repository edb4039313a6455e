"""The static site in Chromium, from a cold cache, served from this machine."""

import gzip
import tempfile
import time
from pathlib import Path
from urllib.parse import urlparse

import numpy as np

from benchmarks.table import Row
from mcmc_widgets.__main__ import main as command
from tests.browser.driver import chromium
from tests.browser.site_server import served

STEP = "Number(document.querySelector('#output canvas[data-step]')?.dataset.step ?? 0)"
RATES = f"""async () => {{
  const [first, began] = [{STEP}, performance.now()];
  let [frames, last] = [0, first];
  while (performance.now() < began + 5000) {{
    await new Promise(requestAnimationFrame);
    if ({STEP} !== last) [frames, last] = [frames + 1, {STEP}];
  }}
  return [frames / 5, (last - first) / 5];
}}"""


def visit(browser, address, folder, link):
    """Return the seconds to the first picture and to the first step, the MB, and two rates."""
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        asked, page = set(), context.new_page()
        context.on("request", lambda request: asked.add(request.url))
        began = time.perf_counter()
        page.goto(f"{address}/index.html#{link}", wait_until="commit")
        page.locator("#loading canvas").wait_for()
        picture = time.perf_counter() - began
        page.locator("#loading .mcmc-play").click()
        page.wait_for_function(f"{STEP} > 0", timeout=120_000)
        playing = time.perf_counter() - began
        page.wait_for_timeout(2000)
        rates = page.evaluate(RATES)
    files = [folder / urlparse(url).path[1:] for url in asked if url.startswith(address)]
    megabytes = sum(len(gzip.compress(file.read_bytes(), 6)) for file in files) / 1e6
    return picture, playing, megabytes, *rates


def rows():
    with tempfile.TemporaryDirectory() as folder:
        command([folder, "--site"])
        with served(folder) as address, chromium() as browser:
            usual, top = (
                np.median([visit(browser, address, Path(folder), link) for _ in range(3)], axis=0)
                for link in ("speed=100", "speed=100000")
            )
    for cell, figure, unit, limit in [
        ("first picture", usual[0], "s", 1),
        ("the chain plays", usual[1], "s", 6),
        ("download, with gzip", usual[2], "MB", 15),
    ]:
        yield Row(f"website: {cell}", figure, unit, goal=f"under {limit}", met=figure < limit)
    for cell, figure, unit, least in [
        ("100 steps a second", usual[3], "frames/s", 55),
        ("top speed", top[3], "frames/s", 55),
        ("top speed", top[4], "steps/s", 10_000),
    ]:
        yield Row(f"website: {cell}", figure, unit, goal=f"{least:,}", met=figure >= least)
