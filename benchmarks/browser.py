"""The widgets in real JupyterLab, beside `Play` with matplotlib and `Play` with ipycanvas."""

import compileall
import statistics
import tempfile
import time
from pathlib import Path

import psutil

import mcmc_widgets
from benchmarks import browser_peers as peers
from benchmarks.table import Row
from tests.browser.driver import Notebook, Widget, chromium, wiretap
from tests.browser.server import Server

IMPORTS = "import mcmc_widgets as mw\nfrom mcmc_widgets import samplers, targets\n"
MIXTURE = "e = mw.explore(targets.gaussian_mixture(), seed=1, step_size=0.59, speed={}); e"
STEPS = "[...document.querySelectorAll('canvas[data-step]')].map((c) => c.dataset.step).join()"
SETTLING_SECONDS = 8
IMAGE = "document.querySelector('.jupyter-widgets img')?.src"

# A frame counts only if the browser has something new to show in it.
COUNT_FRAMES = """async ([expression, seconds]) => {
  const read = new Function(`return ${expression}`);
  const began = await new Promise(requestAnimationFrame);
  const first = read();
  let [frames, last, now] = [0, first, began];
  while (now < began + 1000 * seconds) {
    now = await new Promise(requestAnimationFrame);
    const seen = read();
    frames += seen !== last;
    last = seen;
  }
  const took = (now - began) / 1000;
  return [frames / took, (parseInt(last) - parseInt(first)) / took];
}"""
# Statistics start afresh at a change, so the ESS leaves the status line when it takes effect.
MOVE_SLIDER = """async (key) => {
  const status = document.querySelector(".mcmc-status");
  while (!status.textContent.includes("ESS")) await new Promise(requestAnimationFrame);
  const began = performance.now();
  const handle = document.querySelector("[role=slider][aria-label=step_size]");
  handle.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  while (status.textContent.includes("ESS")) await new Promise(requestAnimationFrame);
  return performance.now() - began;
}"""
# The pointer moves in every frame, and a frame counts if the canvas was painted in it.
DRAG = """async (canvas, seconds) => {
  const pen = canvas.getContext("2d");
  let [frames, painted, clientX] = [0, false, 900];
  pen.drawImage = (...parts) => {
    painted = true;
    CanvasRenderingContext2D.prototype.drawImage.apply(pen, parts);
  };
  const began = await new Promise(requestAnimationFrame);
  let now = began;
  while (now < began + 1000 * seconds) {
    clientX += 3;
    canvas.dispatchEvent(new PointerEvent("pointermove", { clientX, clientY: 500 }));
    now = await new Promise(requestAnimationFrame);
    [frames, painted] = [frames + painted, false];
  }
  return (1000 * frames) / (now - began);
}"""
FIRST_FRAME = """async ([source, selector]) => {
  jupyterapp.shell.currentWidget.content.model.cells.get(0).sharedModel.setSource(source);
  const began = performance.now();
  jupyterapp.commands.execute("notebook:run-all-cells");
  while (!document.querySelector(selector)) await new Promise(requestAnimationFrame);
  return (performance.now() - began) / 1000;
}"""


def rates(notebook, expression=STEPS, seconds=4):
    """Frames and steps a second."""
    time.sleep(1.5)
    return notebook.page.evaluate(COUNT_FRAMES, [expression, seconds])


def lag(notebook, milliseconds):
    notebook.page.evaluate("(lag) => { window.lag = lag }", milliseconds)


def playing(notebook, source):
    notebook.python(after="'e' in dir() and e.close()")
    notebook.run(source)
    widget = Widget(notebook.page)
    time.sleep(1.5)
    widget.press("Play")
    return widget


def peer_rates(notebook):
    """The frames a second of each peer, without latency and with it."""
    for name, cell, expression in (
        ("Play + matplotlib", peers.MATPLOTLIB, IMAGE),
        ("Play + ipycanvas", peers.IPYCANVAS, "window.painted"),
    ):
        notebook.run(peers.DENSITY + cell)
        notebook.page.locator(".widget-play button").first.click()
        direct = rates(notebook, expression, 3)[0]
        lag(notebook, 150)
        yield name, (direct, rates(notebook, expression, 3)[0])
        notebook.page.locator(".widget-play button").first.click()
        time.sleep(1)
        lag(notebook, 0)


def frame_rates(notebook):
    theirs = dict(peer_rates(notebook))
    widget = playing(notebook, MIXTURE.format(100_000))
    frames, steps = rates(notebook)
    for name, (direct, _) in theirs.items():
        met = frames >= max(55, 2.5 * direct)
        yield Row("explorer", frames, "frames/s", name, direct, "55, and 2.5 times", met)
    yield Row("explorer, at that frame rate", steps, "steps/s", goal="30,000", met=steps >= 30_000)
    lag(notebook, 150)
    late = rates(notebook)[0]
    best = max(theirs, key=lambda name: theirs[name][1])
    yield Row(
        "explorer, 150 ms each way", late, "frames/s", best, theirs[best][1], "55", late >= 55
    )
    widget.press("Pause")
    time.sleep(1)
    lag(notebook, 0)
    notebook.python(after="e.seek(1_000_000)")
    widget.press("Play")
    frames, steps = rates(notebook)
    yield Row("explorer, past a million steps", frames, "frames/s", goal="55", met=frames >= 55)
    yield Row(
        "explorer, past a million steps", steps, "steps/s", goal="30,000", met=steps >= 30_000
    )
    widget.press("Pause")


def at_rest(notebook):
    kernel = psutil.Process(notebook.python("__import__('os').getpid()"))
    page, seconds = notebook.page, 3
    page.evaluate(
        """() => { const request = requestAnimationFrame;
        window.requestAnimationFrame = (action) => (window.asked++, request(action)); }"""
    )
    # After a pause, the numbers catch up, and a while later the notebook's still is drawn, once.
    began = sum(kernel.cpu_times()[:2])
    time.sleep(SETTLING_SECONDS)
    yield Row("just paused: work until at rest", sum(kernel.cpu_times()[:2]) - began, "CPU s")
    page.evaluate("() => { window.traffic = window.asked = 0 }")
    before = sum(kernel.cpu_times()[:2])
    time.sleep(seconds)
    used = 100 * (sum(kernel.cpu_times()[:2]) - before) / seconds
    events = page.evaluate("window.traffic + window.asked")
    yield Row("paused: messages and animation frames", events, "in 3 s", goal="0", met=events == 0)
    yield Row("paused: kernel", used, "% of a core", goal="under 1", met=used < 1)


def slider_delay(notebook):
    for speed in (30, 1000):
        widget = playing(notebook, MIXTURE.format(speed) + ".advance(1000); e")
        keys = ["ArrowLeft", "ArrowRight"] * 3
        delay = statistics.median(notebook.page.evaluate(MOVE_SLIDER, key) for key in keys)
        widget.press("Pause")
        cell = f"slider to picture at {speed:,} steps/s, round trip included"
        yield Row(cell, delay, "ms", goal="100", met=delay <= 100)


def crowds(notebook):
    four = "[samplers.random_walk, samplers.mala, samplers.hmc, samplers.nuts]"
    for name, options in (("by step", "pace='step', speed=60"), ("by cost", "speed=5000")):
        playing(notebook, f"e = mw.compare(targets.banana(), {four}, seed=1, {options}); e")
        frames = rates(notebook)[0]
        yield Row(f"four panels, {name}", frames, "frames/s", goal="55", met=frames >= 55)
    playing(notebook, "e = mw.explore(targets.banana(), chains=1000, seed=1, speed=60); e")
    frames = rates(notebook)[0]
    yield Row("cloud of 1,000 chains", frames, "frames/s", goal="50", met=frames >= 50)
    notebook.python(after="e.close()")
    notebook.run(*["mw.explore(targets.banana(), speed=1000, autoplay=True)"] * 10)
    Widget(notebook.page, 9).canvas.scroll_into_view_if_needed()
    frames = rates(notebook)[0]
    yield Row("ten explorers playing", frames, "frames/s", goal="55", met=frames >= 55)


def lattice(notebook):
    playing(notebook, "e = mw.explore(targets.ising(64), seed=1, speed=60); e")
    frames = rates(notebook)[0]
    yield Row(
        "64 × 64 Ising model, a sweep a frame", frames, "frames/s", goal="55", met=frames >= 55
    )


def presenting(notebook):
    page, usual = notebook.page, notebook.page.viewport_size
    page.set_viewport_size({"width": 1920, "height": 1080})
    four = "targets.gaussian_mixture(), charts=['posterior', 'fit', 'trace', 'estimate']"
    pairs = "targets.gaussian(10), charts='pairs'"
    for name, arguments in (("four charts", four), ("pairs of ten parameters", pairs)):
        widget = playing(notebook, f"e = mw.explore({arguments}, seed=1, speed=2000); e")
        widget.press("Present")
        frames, steps = rates(notebook)
        widget.press("Exit")
        met = frames >= 55 and steps >= 1900
        cell = f"presenting {name}, at 2,000 steps/s"
        yield Row(cell, frames, "frames/s", goal="55", met=met)
    widget = playing(notebook, "e = mw.explore(targets.banana(), charts='surface', seed=1); e")
    widget.press("Pause")
    widget.press("Present")
    time.sleep(1.5)
    page.mouse.move(900, 500)
    page.mouse.down()
    frames = widget.canvas.evaluate(DRAG, 4)
    page.mouse.up()
    widget.press("Exit")
    page.set_viewport_size(usual)
    yield Row("presenting the surface, dragged", frames, "frames/s", goal="55", met=frames >= 55)


def first_frames(browser, server):
    def seconds(source, selector):
        times = []
        for _ in range(3):
            notebook = Notebook(browser, server)
            time.sleep(1)
            times.append(notebook.page.evaluate(FIRST_FRAME, [source, selector]))
            notebook.close()
        return statistics.median(times)

    theirs = seconds(peers.DENSITY + peers.CONTOURS, ".jp-RenderedImage img")
    for name, call in (
        ("built-in mixture", "mw.explore(targets.gaussian_mixture())"),
        ("plain function", f"{peers.DENSITY}mw.explore(lp, start=[0, 0])"),
    ):
        ours = seconds(IMPORTS + call, "canvas[data-step]")
        cell = f"fresh kernel to first frame, {name}"
        yield Row(cell, ours, "s", "matplotlib contour", theirs, "no later", ours <= theirs)


def open_notebook(browser, server):
    notebook = Notebook(browser, server, prepare=wiretap)
    notebook.page.evaluate(f"() => {{ {peers.HEAR_TEXT} }}")
    notebook.python(after=IMPORTS)
    return notebook


def rows():
    # As pip does when it installs, and as it has done for the peers.
    compileall.compile_dir(Path(mcmc_widgets.__file__).parent, quiet=1)
    with (
        tempfile.TemporaryDirectory() as folder,
        Server.start(folder) as server,
        chromium() as browser,
    ):
        notebook = open_notebook(browser, server)
        for measure in (frame_rates, at_rest, slider_delay, presenting, lattice, crowds):
            yield from measure(notebook)
        notebook.close()
        yield from first_frames(browser, server)
