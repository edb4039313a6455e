"""Whether every notebook suits a small hosted machine: under 30 seconds and 1 GB."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.table import Row

FOLDER = Path(__file__).parents[1] / "notebooks"
SECONDS, MEGABYTES = 30, 1000

# On Linux, getrusage would also count the memory of the process that started the kernel.
PRINT_PEAK_BYTES = """
import pathlib, re, resource
status = pathlib.Path("/proc/self/status")
if status.exists():
    print(1024 * int(re.search(r"VmHWM:\\s*(\\d+)", status.read_text())[1]))
else:
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""


class Cost(NamedTuple):
    lesson: str
    seconds: float
    megabytes: float


def measure(path: Path) -> Cost:
    """From starting the kernel to shutting it down."""
    import nbformat
    from nbclient import NotebookClient

    notebook = nbformat.read(path, as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(PRINT_PEAK_BYTES))
    began = time.perf_counter()
    NotebookClient(notebook, store_widget_state=False).execute()
    seconds = time.perf_counter() - began
    return Cost(path.stem, seconds, int(notebook.cells[-1].outputs[0].text) / 1e6)


def costs() -> Iterator[Cost]:
    for path in sorted(FOLDER.glob("*.ipynb")):
        yield measure(path)


def rows() -> Iterator[Row]:
    measured = list(costs())
    lesson, seconds, _ = max(measured, key=lambda cost: cost.seconds)
    yield Row(
        f"Slowest lesson ({lesson})", seconds, "s", goal=f"< {SECONDS}", met=seconds < SECONDS
    )
    lesson, _, peak = max(measured, key=lambda cost: cost.megabytes)
    cell = f"Largest peak memory of a lesson ({lesson})"
    yield Row(cell, peak, "MB", goal=f"< {MEGABYTES:,}", met=peak < MEGABYTES)
