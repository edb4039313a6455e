"""Test candidate symmetries against the density, for the survey's closing pass.

This is the only part of the diagnostics that evaluates a density, and only the one that it is
given. No check calls it: checks read the stored result.
"""

import math
from collections import Counter
from collections.abc import Callable

import numpy as np

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.diagnostics.geometry import symmetry
from mcmc_widgets.diagnostics.geometry.sample import MIN_DRAWS, sampled
from mcmc_widgets.diagnostics.geometry.symmetry import Candidate, Regions, Symmetry
from mcmc_widgets.trace.statistics.analysis import Analysis, pooled

TRIALS = 8
"""The number of draws at which a transformation is tried, and of columns tried as angles."""
EDGE = 0.02
"""Draws within this share of a column's range from one of its bounds are at that bound."""

LogDensity = Callable[[Vector], float]


def tested_symmetries(
    analysis: Analysis, log_density: LogDensity, modes: Array
) -> tuple[Symmetry, ...] | None:
    """Return the symmetries that the draws or the modes suggest and the density confirms.

    `log_density` takes a position, and `modes` has a position in each row. The result is None if
    no test can be made.
    """
    analysis, space = analysis.by_chain, analysis.info.space
    if analysis.of_moving.draws.shape[1] < MIN_DRAWS / 4:
        return None

    def of_values(values: Vector) -> float:
        position = space.positions(values)
        if not np.isfinite(position).all():
            return -math.inf
        return log_density(position) - space.log_jacobian(position)

    try:
        with np.errstate(all="ignore"):
            peaks = space.values(modes) if len(modes) > 1 else np.empty((0, len(space.names)))
            found = (
                seen := _between_stretches(analysis, of_values),
                _between_modes(analysis, of_values, peaks, seen),
                _angles(analysis, of_values, peaks),
            )
    except TargetError:  # The model cannot turn values back into a position.
        return None
    return tuple(each for each in found if each)


def _between_stretches(analysis: Analysis, log_density: LogDensity) -> Symmetry | None:
    """Prefer a candidate that leaves the density exactly as it was.

    The draws cannot show whether to transform a column that is much the same in every stretch.
    Leaving it out changes the density at random, whereas a false symmetry raises or lowers it.
    """
    likely, points = None, symmetry.stretches(analysis)
    for candidate in symmetry.candidates(analysis):
        if candidate.symmetry.name != "angle":
            changes = _changes(analysis, log_density, candidate, symmetry.regions(analysis), points)
            if not changes.any():
                return candidate.symmetry._replace(is_exact=True)
            if not likely and abs(changes.mean()) < 2 * changes.std():
                likely = candidate.symmetry
    return likely


def _between_modes(
    analysis: Analysis, log_density: LogDensity, peaks: Array, seen: Symmetry | None
) -> Symmetry | None:
    """Find a symmetry that takes every mode to the first, and is exact or `seen` in the draws."""
    if not len(peaks):
        return None
    # A mode is located far more precisely than a draw.
    widths = symmetry.regions(analysis).widths.min(axis=0) / 10
    places = Regions(peaks, np.broadcast_to(widths, peaks.shape))
    draws = pooled(analysis.draws, TRIALS)
    points = np.broadcast_to(draws, (len(peaks), *draws.shape))
    for candidate in symmetry.matched(analysis, places, 0, list(range(len(peaks)))):
        joins_all = len(candidate.to_base) == len(peaks) and candidate.symmetry.name != "angle"
        if joins_all and seen and seen[:2] == candidate.symmetry[:2]:
            return seen._replace(joins_modes=True)
        if joins_all and not _changes(analysis, log_density, candidate, places, points).any():
            return candidate.symmetry._replace(is_exact=True, joins_modes=True)
    return None


def _changes(
    analysis: Analysis,
    log_density: LogDensity,
    candidate: Candidate,
    places: Regions,
    points: Array,
) -> Vector:
    """Transform a few of the `(region, point, column)`, and give the changes in log-density."""
    away = places.distances(places.centres, candidate.base)[:, candidate.symmetry.constrain]
    moved = [k for k in candidate.to_base if away[k].max() > symmetry.APART]
    changes = []
    for trial in range(TRIALS):
        region = moved[trial * len(moved) // TRIALS]
        before = points[region, trial * points.shape[1] // TRIALS]
        after = candidate.to_base[region](before)
        for _, columns in analysis.variables:
            if symmetry.label_columns(analysis)[columns].all():
                old, new = places.centres[[region, candidate.base]][:, columns.ravel()].tolist()
                pairs = Counter(zip(old, new, strict=True)).most_common()
                renamed = dict(pair for pair, _ in reversed(pairs))
                after[columns.ravel()] = [renamed.get(z, z) for z in before[columns.ravel()]]
        changes.append(_change(log_density(before), log_density(after)))
    return np.array(changes)


def _change(before: float, after: float) -> float:
    """Subtract two log-densities, and give 0 for a difference that 32-bit rounding could make."""
    return 0.0 if math.isclose(before, after, rel_tol=1e-5, abs_tol=1e-4) else after - before


def _angles(analysis: Analysis, log_density: LogDensity, peaks: Array) -> Symmetry | None:
    """Find the parameters in which the density is periodic, though they are not declared so."""
    places, draws = symmetry.regions(analysis), pooled(analysis.draws, 3)[:3]
    low, high = analysis.info.space.value_bounds.T
    centres = np.vstack([places.centres, peaks])
    # An unbounded angle shows as regions that are a turn apart, and a bounded one at its bounds.
    wanders = np.ptp(centres, axis=0) > np.maximum(math.pi, np.median(places.widths, axis=0))
    is_bounded, space = np.isfinite(high - low), analysis.info.space
    suspects = np.where(np.isinf(low) & np.isinf(high), wanders, at_bounds(analysis).any(axis=0))
    free = sampled(analysis) & ~space.integer_values & ~np.isin(analysis.names, list(space.circles))

    def is_angle(column: int) -> bool:
        here = np.arange(len(low)) == column
        curves = (lambda x, draw=draw: log_density(np.where(here, x, draw)) for draw in draws)
        return all(_is_periodic(curve, low[column], high[column]) for curve in curves)

    angles = tuple(filter(is_angle, np.flatnonzero(free & suspects)[:TRIALS].tolist()))
    if not angles:
        return None
    # Angles often come together, and the draws need not reach the bounds of all of them.
    angles += tuple(
        filter(is_angle, np.flatnonzero(free & is_bounded & ~suspects)[:TRIALS].tolist())
    )
    others = (
        np.delete(np.ptp(peaks, axis=0) / places.widths.max(axis=0), angles) if len(peaks) else 0
    )
    return Symmetry(
        "angle", angles, is_exact=True, joins_modes=bool(np.all(others < symmetry.APART))
    )


def _is_periodic(log_density: Callable[[float], float], low: float, high: float) -> bool:
    if math.isinf(high):
        here = log_density(1.0)
        repeats = not _change(here, log_density(1 + math.tau))
        return repeats and bool(_change(here, log_density(2.0)))
    # The curve must be as smooth across the join of its two ends as it is beside the join.
    offsets = (high - low) / 1000 * np.array([0.5, 1.5, 2.5])
    heights = [log_density(x) for x in (*(high - offsets[::-1]), *(low + offsets))]
    curvatures = np.abs(np.diff(heights, 2))
    return bool(curvatures[1:3].max() < 1.5 * curvatures[[0, 3]].max() < math.inf)


def at_bounds(analysis: Analysis) -> Array:
    """Return `(2, column)`: the shares of the draws that are at each of two finite bounds."""
    low, high = analysis.info.space.value_bounds.T
    shares = (symmetry.stretches(analysis) - low) / np.where(high < np.inf, high - low, np.nan)
    return np.asarray(np.mean([shares < EDGE, shares > 1 - EDGE], axis=(1, 2)))
