"""What the benchmarks of effective draws share."""

import sys
from collections.abc import Sequence
from statistics import geometric_mean

import numpy as np
from arviz_stats.base import array_stats

from benchmarks.table import Row
from mcmc_widgets.base.arrays import Array
from tests import posteriors

SEEDS = (1, 2, 3)


def smallest_ess(draws: Array) -> float:
    """The smallest bulk ESS of `(chain, draw, dim)` draws, found alike for every library."""
    return float(np.min(array_stats.ess(np.moveaxis(draws, 2, 0), method="bulk")))


def has_posteriordb() -> bool:
    if not posteriors.FOLDER.is_dir():
        print("Skipping cells that need the posteriordb data.", file=sys.stderr)
    return posteriors.FOLDER.is_dir()


def overall(times: float, cell: str, rows: Sequence[Row]) -> Row:
    """The geometric mean of the rows' ratios, which should be at least `times`."""
    ratio = geometric_mean(row.ours / row.theirs for row in rows if row.theirs)
    return Row(f"{cell}, geometric mean", ratio, "times", goal=f"≥ {times:g}", met=ratio >= times)
