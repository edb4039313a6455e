"""From a large `InferenceData` to its findings and first frame: the time, and the memory."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import signal

import mcmc_widgets as mw
from benchmarks.stopwatch import at_most, best_times, installed, timed
from benchmarks.table import Row
from tests.widgets.screen import canvas_of, controls

CHAINS, DRAWS = 4, 1000
STATUS = Path("/proc/self/status")
"""It has a process's own peak of memory, where `getrusage` may give that of its parent."""


def hierarchy(columns: int, *, bad: bool) -> Any:
    """A centred hierarchy. In a bad run its scale mixes slowly, and has divergences at its neck."""
    import arviz as az
    import xarray as xr

    rng = np.random.default_rng(1)

    def chains(rho: float, *shape: int) -> np.ndarray:
        white = rng.standard_normal((CHAINS, DRAWS, *shape))
        return signal.lfilter([np.sqrt(1 - rho**2)], [1, -rho], white, axis=1)

    tau, theta = np.exp(0.7 * chains(0.97 if bad else 0.3)), chains(0.2, columns - 1)
    theta *= tau[..., None]
    axes = ("chain", "draw")
    groups = {
        "posterior": xr.Dataset({"theta": ((*axes, "group"), theta), "tau": (axes, tau)}),
        "sample_stats": xr.Dataset({"diverging": (axes, (tau < 0.3) & bad)}),
    }
    old = az.__version__.startswith("0.")
    return az.InferenceData(**groups) if old else xr.DataTree.from_dict(groups)


def opened(data: Any) -> Any:
    """The widget, once it has sent the snapshot that a browser asks for first."""
    explorer = mw.Run.from_arviz(data).explore()
    canvas_of(explorer)._handle_custom_msg({"kind": "hello", "revision": -1, "tick": 0}, [])
    assert "overview" in explorer.charts
    return explorer


def seconds_to_change_pair(explorer: Any) -> float:
    """The median, from a name arriving in a search box to the new picture having been sent."""
    picker = controls(explorer)["up"]
    laps = [timed(partial(picker.set_state, {"value": f"theta[{k}]"}))[0] for k in range(900, 907)]
    assert explorer.axes[1] == "theta[906]"
    return float(np.median(laps))


def peak_gigabytes(columns: int) -> float:
    """Of a fresh process, with the `InferenceData` itself and every library."""
    code = (
        "from benchmarks.detective import STATUS, hierarchy, opened\n"
        f"data = hierarchy({columns}, bad=True)\n"
        "explorer = opened(data)\n"
        "assert explorer.axes[0] == 'tau' and explorer._png()\n"
        "print(STATUS.read_text().partition('VmHWM:')[2].split()[0])"
    )
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=Path(__file__).parents[1], check=True, capture_output=True
    )
    return int(done.stdout) * 1024 / 1e9


def _pair_row(columns: str, explorer: Any) -> Row:
    lap = 1000 * seconds_to_change_pair(explorer)
    cell = f"4 × 1,000 × {columns} draws, a funnel: changing the pair"
    return Row(cell, lap, "ms", goal="< 200", met=lap < 200)


def rows() -> Iterator[Row]:
    if not installed("arviz"):
        return
    import arviz as az

    for name, bad in (("healthy", False), ("a funnel", True)):
        data = hierarchy(1000, bad=bad)
        explorer = opened(data)
        assert bool(explorer.status["findings"]) == bad
        ours, theirs = best_times(partial(opened, data), partial(az.summary, data), rounds=2)
        cell = f"4 × 1,000 × 1,000 draws, {name}: to findings and a first frame"
        yield at_most(0.5, cell, ours, "s", "`az.summary`", theirs)
    yield _pair_row("1,000", explorer)
    seconds, explorer = timed(partial(opened, hierarchy(10_000, bad=True)))
    yield Row("4 × 1,000 × 10,000 draws, a funnel: to findings and a first frame", seconds, "s")
    yield _pair_row("10,000", explorer)
    if STATUS.exists():
        peak = peak_gigabytes(10_000)
        cell = "4 × 1,000 × 10,000 draws, a funnel: peak memory"
        yield Row(cell, peak, "GB", goal="< 2", met=peak < 2)
