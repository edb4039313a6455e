"""`explore` and `compare` from Python: sampling, scrubbing and memory."""

import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np

import mcmc_widgets as mw
from benchmarks import densities
from benchmarks.stopwatch import at_most, timed
from benchmarks.table import Row
from mcmc_widgets import samplers, targets
from tests.widgets.screen import Screen, controls

LEFT_PLAYING = """
import resource
import mcmc_widgets as mw
from mcmc_widgets.run import analysis_of
from tests.widgets.screen import canvas_of, controls, choose, press, text_of
from tests.widgets.screen import Screen
explorer = mw.explore(mw.targets.gaussian(10), seed=1)
explorer.figure().png()
screen = Screen(explorer)
screen.play(100_000, until=10**9)
assert "limit" in screen.error
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000)
"""


def long_history():
    explorer = mw.explore(targets.banana(), seed=1)
    tenth = timed(lambda: explorer.advance(100_000))[0]
    explorer.reset()
    whole = timed(lambda: explorer.advance(1_000_000))[0]
    yield at_most(12, "`advance`, 1,000,000 steps", whole, "s", "100,000 steps", tenth)
    size = (
        sum(column.nbytes for column in explorer.animation.recordings[0].trace.columns.values())
        / 1e6
    )
    yield Row("history in two dimensions", size, "bytes/step", goal="≤ 100", met=size <= 100)
    screen, scrubber = Screen(explorer), controls(explorer)["step"]
    times = []
    for step in (999_999, 3, 500_000, 123_456, 987_654):
        times.append(1000 * timed(lambda step=step: setattr(scrubber, "value", step))[0])
        assert screen.tick == step
    yield Row(
        "slowest scrub in a million steps", max(times), "ms", goal="≤ 200", met=max(times) <= 200
    )


def playing():
    """With frames made and packed as for a browser, but none painted."""
    pair = [samplers.random_walk, samplers.nuts]
    for name, make, steps in (
        ("`explore`, 1 parameter", lambda: mw.explore(densities.normal, start=[0]), 50_000),
        (
            "`explore`, 100 parameters",
            lambda: mw.explore(densities.normal, start=[0] * 100),
            30_000,
        ),
        (
            "`explore`, expensive density",
            lambda: mw.explore(densities.logistic(10_000, 5), start=[0] * 5),
            2000,
        ),
        ("`compare`, random walk and NUTS", lambda: mw.compare(targets.banana(), pair), 50_000),
    ):
        seconds, widget = timed(make)
        yield Row(f"{name}: to first frame", seconds, "s")
        screen = Screen(widget)
        seconds = timed(lambda screen=screen, steps=steps: screen.play(100_000, until=steps))[0]
        unit = "evaluations/s" if "compare" in name else "steps/s"
        yield Row(f"{name}: playing", screen.tick / seconds, unit)


def model_sliders():
    """From the slider's move to the frame's being packed for a browser."""
    for target, name, values in (
        ("gaussian", "correlation", (0.3, 0.9, 0.6)),
        ("gaussian", "dim", (5, 50, 2)),
        ("funnel", "centering", (0.2, 0.8, 0.5)),
        ("gaussian_mixture", "rows", (10, 99, 50)),
        ("normal_mean", "prior_sd", (0.1, 5, 1)),
    ):
        gallery = mw.explore(seed=1)
        screen = Screen(gallery)
        controls(gallery)["target"].value = target
        screen.play(1000, until=500)
        slider = gallery.controls[name]
        ms = 1000 * max(timed(partial(setattr, slider, "value", value))[0] for value in values)
        assert not screen.error
        yield Row(f"new contours: `{name}` of `{target}`", ms, "ms", goal="≤ 150", met=ms <= 150)


def fitted_rows():
    """The density ignores the data, so that only drawing is timed."""

    def milliseconds(size):
        x = np.linspace(0, 1, size)
        fit = mw.Fit(lambda x, a, b: a + b * x, x, np.random.default_rng(1).normal(x))
        explorer = mw.explore(mw.Target(densities.normal, {"a": 0, "b": 0}, fit=fit), seed=1)
        screen = Screen(explorer)
        screen.play(60, until=200)
        return 1000 * timed(lambda: screen.play(60, until=600))[0] / 400

    many, few = np.min([[milliseconds(1_000_000), milliseconds(1000)] for _ in range(3)], axis=0)
    yield at_most(1.25, "a frame of a fit to a million rows", many, "ms", "a thousand rows", few)


def rows():
    yield from model_sliders()
    yield from fitted_rows()
    yield from long_history()
    yield from playing()
    root = Path(__file__).parents[1]
    peak = float(subprocess.check_output([sys.executable, "-c", LEFT_PLAYING], cwd=root))
    yield Row("left playing until its limit", peak, "MB at peak", goal="< 1,000", met=peak < 1000)
