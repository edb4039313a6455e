"""Timing that is fair on a busy machine: rivals take turns, and each keeps its best."""

import itertools
import subprocess
import sys
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import mcmc_widgets as mw
from benchmarks.table import Row


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    """The seconds that `work` takes, and its result."""
    began = time.perf_counter()
    result = work()
    return time.perf_counter() - began, result


def best_times(*rivals: Callable[[], Any], rounds: int = 3) -> list[float]:
    laps = [[timed(work)[0] for work in rivals] for _ in range(rounds)]
    return [min(times) for times in zip(*laps, strict=True)]


def drain(steps: Iterator[Any], count: int) -> None:
    deque(itertools.islice(steps, count), maxlen=0)


def quiet_sample(*args: Any, **options: Any) -> mw.Run:
    """`sample` in full, diagnosis included, with nothing printed."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", mw.SamplingWarning)
        return mw.sample(*args, **{"seed": 1, "progress": False, **options})


def one_chain(target: Any, sampler: Any, steps: int, **settings: Any) -> mw.Run:
    return quiet_sample(target, sampler, draws=steps, warmup=0, chains=1, **settings)


def in_fresh_process(code: str) -> None:
    root = Path(__file__).parents[1]
    subprocess.run([sys.executable, "-c", code], cwd=root, check=True, capture_output=True)


def installed(*libraries: str) -> bool:
    """Whether these peers can be measured. It says so if they cannot."""
    missing = [name for name in libraries if find_spec(name) is None]
    if missing:
        print(f"Skipping cells that need {', '.join(missing)}.", file=sys.stderr)
    return not missing


def at_least(times: float, cell: str, ours: float, unit: str, peer: str, theirs: float) -> Row:
    return Row(cell, ours, unit, peer, theirs, f"≥ {times:g}", ours >= times * theirs)


def at_most(times: float, cell: str, ours: float, unit: str, peer: str, theirs: float) -> Row:
    return Row(cell, ours, unit, peer, theirs, f"≤ {times:g}", ours <= times * theirs)
