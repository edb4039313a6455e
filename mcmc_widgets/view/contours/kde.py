"""Kernel density estimates that stay right at bounds, spikes, heavy tails and separate modes.

Draws are split into clusters at wide gaps. Each cluster is transformed to a compact shape, binned,
and smoothed with a linear boundary kernel (Jones, 1993). The bandwidth is chosen by cross-
validation.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.model.grid import Grid
from mcmc_widgets.view.contours.reference import HUGE, LONG_TAIL, ContourGrid, slant

FEWEST = 10
"""A cluster needs this many distinct draws for its density to be estimated."""
NODES = 256
"""The number of bins for one parameter. With two parameters, each axis has half as many."""
NARROWEST = 1.3
"""The smallest bandwidth, in bins. With a smaller one, the bins would be visible in the contours.
"""


class Warp(NamedTuple):
    """An increasing transformation that removes a spike at an end of the draws, or a long tail."""

    forward: Callable[[Array], Array]
    backward: Callable[[Array], Array]
    slope: Callable[[Array], Array]

    @classmethod
    def of(cls, column: Vector) -> "Warp":
        low, high = column.min(), column.max()
        below, above = _pile(column - low), _pile(high - column)
        if below or above:
            # This is a logit. If one end is moved far away, it acts as a logarithm.
            below, above = (each or 10 * (high - low) for each in (below, above))
            return cls(
                lambda x: np.log((x - low + below) / (high - x + above)),
                lambda z: low - below + (high - low + below + above) / (1 + np.exp(-z)),
                lambda x: 1 / (x - low + below) + 1 / (high - x + above),
            )
        first, median, third = np.quantile(column, [0.25, 0.5, 0.75])
        scale = max(2 * (third - first) or high - low, (high - low) / HUGE)
        return cls(
            lambda x: np.arcsinh((x - median) / scale),
            lambda z: median + scale * np.sinh(z),
            lambda x: 1 / np.hypot(x - median, scale),
        )


def density(column: Vector, values: Vector) -> Vector | None:
    """Estimate the density of `column` at `values`. Return None if it takes too few values."""
    parts = []
    for cluster in _clusters(column[:, None]):
        warp = Warp.of(cluster[:, 0])
        (nodes,), heights, _ = _smoothed(warp.forward(cluster))
        found = np.interp(warp.forward(values), nodes, heights) * warp.slope(values)
        inside = (values >= cluster.min()) & (values <= cluster.max())
        parts.append(np.where(inside, found * len(cluster) / column.size, 0))
    return np.asarray(np.sum(parts, axis=0)) if parts else None


def contour_grid(draws: Array) -> ContourGrid | None:
    """Estimate from `(n, 2)` draws. Each cluster has a patch of the grid, bordered by `-inf`."""
    patches = [patch for cluster in _clusters(draws) if (patch := _patch(cluster))]
    sides = [np.concatenate(each) for each in zip(*patches, strict=True)]
    return ContourGrid.holding(*sides) if patches else None


def smooth_columns(counts: Array) -> Array:
    """Smooth each column of a histogram, by Scott's rule for a typical column."""
    bins, totals = np.arange(len(counts))[:, None], np.maximum(counts.sum(axis=0), 1 / HUGE)
    means = (bins * counts).sum(axis=0) / totals
    sd = math.sqrt((counts * (bins - means) ** 2).sum() / totals.sum())
    width = max(sd * (totals @ totals / totals.sum()) ** -0.2, NARROWEST)
    return np.maximum(_kernel(width, counts.sum(axis=1)) @ counts, 0)


def _patch(cluster: Array) -> tuple[Array, Array, Array, Vector] | None:
    shear = Grid(cluster[:, 0], cluster[:, 1], slant(np.cov(cluster.T)), np.median(cluster[:, 0]))
    columns = cluster[:, 0], cluster[:, 1] - shear.shear(cluster[:, 0])
    if np.ptp(columns[1]) <= 1e-9 * np.ptp(cluster[:, 1]):
        return None  # One parameter is a multiple of the other.
    across, up = map(Warp.of, columns)
    warped = np.column_stack([across.forward(columns[0]), up.forward(columns[1])])
    nodes, heights, own = _smoothed(warped)
    grid = shear._replace(xs=across.backward(nodes[0]), ts=up.backward(nodes[1]))
    jacobian = len(cluster) * np.outer(across.slope(grid.xs), up.slope(grid.ts))
    # Leave out each draw's own kernel, so that the levels also suit new draws.
    others = np.log(np.maximum(heights - own, 0.01 * heights) * jacobian)
    at_draws = Grid(nodes[0], nodes[1]).interpolate(others, warped)
    (x, y), border = grid.points(), ((1, 1), (0, 0))
    # Stop at the range of the draws, so that no contour crosses a bound.
    y = np.clip(y, cluster[:, 1].min(), cluster[:, 1].max())
    log_density = np.pad(np.log(heights * jacobian), border, constant_values=-math.inf)
    return np.pad(x, border, "edge"), np.pad(y, border, "edge"), log_density, at_draws


def _pile(distances: Vector) -> float:
    """Return the width of a spike of draws at one end of their range, or 0 if there is no spike.

    `distances` are measured from that end.
    """
    tenth, third, median, far = np.quantile(distances, [0.1, 0.3, 0.5, 0.95])
    piled = tenth > 0 and (third > LONG_TAIL * tenth or far > LONG_TAIL * median)
    return float(max(tenth, distances.max() / HUGE)) if piled else 0.0


def _clusters(draws: Array) -> list[Array]:
    """Split `draws` wherever a gap is much wider than a cluster beside it. Keep their order."""
    if any(np.unique(column).size < FEWEST or np.ptp(column) < 1 / HUGE for column in draws.T):
        return []
    least = max(2 * FEWEST, len(draws) // 200)
    for column in draws.T if len(draws) > 2 * least else ():
        ordered = np.sort(column)
        cut = least + int(np.diff(ordered)[least - 1 : -least].argmax())
        sides = ordered[:cut], ordered[cut:]
        narrower = min(np.ptp(np.quantile(side, [0.1, 0.9])) for side in sides)
        # In a heavy tail the gaps are wide too, but no wider than their neighbours.
        nearby = max(np.ptp(sides[0][-FEWEST:]), np.ptp(sides[1][:FEWEST]))
        if ordered[cut] - ordered[cut - 1] > max(narrower, nearby):
            lower = column < ordered[cut]
            return _clusters(draws[lower]) + _clusters(draws[~lower])
    return [draws]


def _smoothed(points: Array) -> tuple[list[Vector], Array, float]:
    """Estimate the density of `points` on an even grid that spans them.

    Return the grid's lines, the density there, and the height of one point's own kernel.
    """
    count, dim = points.shape
    size, steps = NODES // dim, np.ptp(points, axis=0) / (NODES // dim - 1)
    cells = np.rint((points - points.min(axis=0)) / steps).astype(int)
    margins = [np.bincount(column, minlength=size).astype(float) for column in cells.T]
    # Cross-validation uses long blocks, because neighbouring draws of a chain are correlated.
    halves = np.zeros((2, *[size] * dim))
    np.add.at(halves, (np.arange(count) * 8 // count % 2, *cells.T), 1)
    areas = Grid(np.arange(size, dtype=float), np.arange(size ** (dim - 1), dtype=float)).areas()

    def smooth(counts: Array, widths: Vector) -> Array:
        """Smooth each of a stack of histograms, and normalise it."""
        by = [_kernel(width, along) for width, along in zip(widths, margins, strict=True)]
        heights = by[0] @ counts @ by[1].T if dim == 2 else counts @ by[0].T
        heights = np.maximum(heights, 1e-12 * heights.max())
        return np.array([each / (each.ravel() @ areas.ravel()) for each in heights])

    def score(widths: Vector) -> float:
        # The added constant stops a few outliers from deciding the bandwidth.
        return float((np.log(smooth(halves, widths) + 0.03 / size**dim) * halves[::-1]).sum())

    scott = 1.06 * points.std(axis=0) / steps * count ** (-1 / (dim + 4))
    widths = max(np.maximum(np.outer(0.7 ** np.arange(7), scott), NARROWEST), key=score)
    # Binning and interpolation add a quarter of a bin's square to a kernel's variance.
    own = 1 / (count * np.prod(np.sqrt(2 * math.pi * (widths**2 + 0.25)) * steps))
    nodes = [np.linspace(column.min(), column.max(), size) for column in points.T]
    return nodes, smooth(halves.sum(axis=0, keepdims=True), widths)[0] / steps.prod(), float(own)


def _kernel(width: float, counts: Array) -> Array:
    """Return the matrix that smooths the histogram `counts` with a bandwidth of `width` bins.

    At an end with many draws, which may be a bound, the kernel is locally linear, so the estimate
    does not drop there. An end with few draws is treated as a tail.
    """
    bins, reach = np.arange(len(counts)), math.ceil(width)
    distances = np.arange(-bins[-1], len(bins)) / width
    offsets, bell = (
        np.lib.stride_tricks.sliding_window_view(each, len(bins))[::-1]
        for each in (distances, np.exp(-np.minimum(distances**2, 200) / 2))
    )
    trapezoid = np.where((bins == 0) | (bins == bins[-1]), 0.5, 1)[:, None]
    zeroth, first, second = (each @ trapezoid for each in (bell, bell * offsets, bell * offsets**2))
    at_end = np.where(bins < len(bins) / 2, counts[:reach].sum(), counts[-reach:].sum())
    sloped = bell * (second - first * offsets) / (zeroth * second - first**2)
    return np.asarray(np.where(at_end[:, None] >= FEWEST, sloped, bell / zeroth.max()))
