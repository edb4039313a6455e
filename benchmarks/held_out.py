"""As `gradients`, on posteriors that had no part in choosing the constants of warm-up."""

from collections.abc import Iterator

from benchmarks.gradients import compared
from benchmarks.stopwatch import installed
from benchmarks.table import Row


def rows() -> Iterator[Row]:
    if installed("pymc", "nutpie"):
        from benchmarks.pymc_models import HELD_OUT

        yield from compared("NUTS beside nutpie, held out", HELD_OUT)
