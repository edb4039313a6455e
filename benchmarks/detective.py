"""From a large `InferenceData` to its findings: the time beside `az.summary`'s, and the memory."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import signal

import mcmc_widgets as mw
from benchmarks.stopwatch import at_most, best_times, installed
from benchmarks.table import Row

CHAINS, DRAWS = 4, 1000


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


def findings(data: Any) -> list[Any]:
    return mw.Run.from_arviz(data).diagnose()


def peak_gigabytes(columns: int) -> float:
    """Of a fresh process, with the `InferenceData` itself and every library."""
    code = (
        "import resource; from benchmarks.detective import findings, hierarchy\n"
        f"assert findings(hierarchy({columns}, bad=True))[0].parameters[0] == 'tau'\n"
        "print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)"
    )
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=Path(__file__).parents[1], check=True, capture_output=True
    )
    return int(done.stdout) * (1 if sys.platform == "darwin" else 1024) / 1e9


def rows() -> Iterator[Row]:
    if not installed("arviz"):
        return
    import arviz as az

    for name, bad in (("healthy", False), ("a funnel", True)):
        data = hierarchy(1000, bad=bad)
        assert bool(findings(data)) == bad
        ours, theirs = best_times(partial(findings, data), partial(az.summary, data), rounds=2)
        cell = f"4 × 1,000 × 1,000 draws, {name}: `from_arviz` and `diagnose`"
        yield at_most(0.5, cell, ours, "s", "`az.summary`", theirs)
    if installed("resource"):
        peak = peak_gigabytes(10_000)
        cell = "4 × 1,000 × 10,000 draws, a funnel: peak memory"
        yield Row(cell, peak, "GB", goal="< 2", met=peak < 2)
