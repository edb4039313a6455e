"""Kernel density estimates that survive bounds, spikes, heavy tails and separate modes.

Draws are split at wide gaps. Each cluster is warped to a compact shape, binned, and smoothed with
a linear boundary kernel (Jones, 1993), whose width is the one that best predicts held-out draws.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.view.contours.interpolation import as_traced, volumes
from mcmc_widgets.view.contours.reference import ContourGrid, slant

FEWEST = 10
"""Distinct draws, below which a cluster has no density worth drawing."""
NODES = {1: 256, 2: 128}
"""A side, by the number of dimensions."""
NARROWINGS = (1.0, 0.7, 0.5, 0.35, 0.25, 0.18, 0.12)
"""The bandwidths that are tried, as shares of that of Scott's rule."""
TINY = 1e-100
"""A spread below this, or a ratio of two, is taken as this or as none, so that none underflows."""
NARROWEST = 1.3
"""In cells. Along a thinner ridge, the grid would show."""
PILED = 6.0
"""How lopsided the quantiles at an end are before it gets a log scale. Exp(1) has 4.3."""


class Warp(NamedTuple):
    """A rising map under which draws have neither a spike at an end nor a long tail."""

    forward: Callable[[Array], Array]
    backward: Callable[[Array], Array]
    slope: Callable[[Array], Array]

    @classmethod
    def of(cls, column: Vector) -> "Warp":
        low, high = column.min(), column.max()
        below, above = _pile(column - low), _pile(high - column)
        if below or above:
            # A logit. With one end moved far off, it is a log.
            below, above = (each or 10 * (high - low) for each in (below, above))
            return cls(
                lambda x: np.log((x - low + below) / (high - x + above)),
                lambda z: low - below + (high - low + below + above) / (1 + np.exp(-z)),
                lambda x: 1 / (x - low + below) + 1 / (high - x + above),
            )
        first, median, third = np.quantile(column, [0.25, 0.5, 0.75])
        scale = max(2 * (third - first) or high - low, TINY * (high - low))
        return cls(
            lambda x: np.arcsinh((x - median) / scale),
            lambda z: median + scale * np.sinh(z),
            lambda x: 1 / np.hypot(x - median, scale),
        )


def density(column: Vector, values: Vector) -> Vector | None:
    """The density of `column` at `values`, or None if it takes too few values to have one."""
    parts = []
    for cluster in _clusters(column[:, None]):
        warp, found = Warp.of(cluster[:, 0]), np.zeros(values.shape)
        (nodes,), heights, _ = _smoothed(warp.forward(cluster))
        inside = (values >= cluster.min()) & (values <= cluster.max())
        x = values[inside]
        found[inside] = np.interp(warp.forward(x), nodes, heights) * warp.slope(x)
        parts.append(found * len(cluster) / column.size)
    return np.asarray(np.sum(parts, axis=0)) if parts else None


def contour_grid(draws: Array) -> ContourGrid | None:
    """From `(n, 2)` draws. Each cluster has a patch of the grid, with a border of `-inf`."""
    patches = [patch for cluster in _clusters(draws) if (patch := _patch(cluster))]
    if not patches:
        return None
    return ContourGrid.holding(*(np.concatenate(each) for each in zip(*patches, strict=True)))


def _patch(cluster: Array) -> tuple[Array, Array, Array, Vector] | None:
    slope, centre = slant(cluster), np.median(cluster[:, 0])
    sheared = cluster - np.outer(cluster[:, 0] - centre, [0, slope])
    if np.ptp(sheared[:, 1]) <= 1e-9 * np.ptp(cluster[:, 1]):
        return None  # One parameter is a multiple of the other.
    warps = [Warp.of(column) for column in sheared.T]
    warped = np.column_stack([w.forward(c) for w, c in zip(warps, sheared.T, strict=True)])
    nodes, heights, own = _smoothed(warped)
    xs, ts = (warp.backward(each) for warp, each in zip(warps, nodes, strict=True))
    stretch = len(cluster) * np.outer(warps[0].slope(xs), warps[1].slope(ts))
    x, t = np.meshgrid(xs, ts, indexing="ij")
    # No farther than the draws went, so that no contour crosses a bound.
    y = np.clip(t + slope * (x - centre), cluster[:, 1].min(), cluster[:, 1].max())
    # Each draw is judged without its own kernel, as a fresh draw would be.
    others = np.maximum(heights - own, 0.01 * heights)
    at_draws = as_traced(nodes, np.log(others * stretch), warped)
    border = ((1, 1), (0, 0))
    log_density = np.pad(np.log(heights * stretch), border, constant_values=-math.inf)
    return np.pad(x, border, "edge"), np.pad(y, border, "edge"), log_density, at_draws


def _pile(distances: Vector) -> float:
    """If draws pile up at the end that `distances` are from, the width of the pile, or else 0."""
    tenth, third, median, far = np.quantile(distances, [0.1, 0.3, 0.5, 0.95])
    piled = tenth > 0 and (third > PILED * tenth or far > PILED * median)
    return float(max(tenth, TINY * distances.max())) if piled else 0.0


def _clusters(draws: Array) -> list[Array]:
    """`draws`, in their order, split wherever a gap is much wider than a cluster beside it."""
    if any(np.unique(column).size < FEWEST or np.ptp(column) < TINY for column in draws.T):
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
    """Nodes from end to end of `points`, the density there, and one point's part in it."""
    count, dim = points.shape
    size = NODES[dim]
    nodes = [np.linspace(column.min(), column.max(), size) for column in points.T]
    steps = np.array([each[1] - each[0] for each in nodes])
    cells = np.rint((points - points.min(axis=0)) / steps).astype(int)
    # Long blocks, since neighbouring draws of a chain would predict each other too well.
    held_out = np.arange(count) * 8 // count % 2 == 1
    halves = [_counts(cells[chosen], size) for chosen in (held_out, ~held_out)]
    margins = [np.bincount(column, minlength=size) for column in cells.T]

    def kernels(widths: Vector) -> list[Array]:
        return [_kernel(width, along) for width, along in zip(widths, margins, strict=True)]

    def smooth(counts: Array, by: list[Array]) -> Array:
        heights = by[0] @ counts @ by[1].T if dim == 2 else by[0] @ counts
        heights = np.maximum(heights, 1e-12 * heights.max())
        return np.asarray(heights / (heights * volumes([_trapezoid(size)] * dim)).sum())

    def score(widths: Vector) -> float:
        by = kernels(widths)
        # The floor keeps a few strays in the tails from choosing the bandwidth.
        fits = (np.log(smooth(half, by) + 0.03 / size**dim) for half in halves)
        return float(sum((fit * half).sum() for fit, half in zip(fits, halves[::-1], strict=True)))

    scott = 1.06 * points.std(axis=0) / steps * count ** (-1 / (dim + 4))
    widths = max((np.maximum(share * scott, NARROWEST) for share in NARROWINGS), key=score)
    # Binning and interpolation widen a kernel by a quarter of a cell's square.
    own = 1 / (count * np.prod(np.sqrt(2 * math.pi * (widths**2 + 0.25)) * steps))
    return nodes, smooth(halves[0] + halves[1], kernels(widths)) / steps.prod(), float(own)


def _counts(cells: NDArray[np.int_], size: int) -> Array:
    counts = np.zeros((size,) * cells.shape[1])
    np.add.at(counts, tuple(cells.T), 1)
    return counts


def _trapezoid(size: int) -> Vector:
    return np.asarray(np.r_[0.5, np.ones(size - 2), 0.5])


def _kernel(width: float, counts: NDArray[np.int_]) -> Array:
    """The matrix that turns `counts` into heights.

    Near a wall it fits a slope, and so has no dip. An end with few draws is only a tail, where that
    would make a wall of the last stray.
    """
    size, reach = len(counts), math.ceil(width)
    offsets = (np.arange(size) - np.arange(size)[:, None]) / width
    bell = np.exp(-np.minimum(offsets**2, 200) / 2)
    zeroth, first, second = (
        (each @ _trapezoid(size))[:, None] for each in (bell, bell * offsets, bell * offsets**2)
    )
    at_wall = np.repeat([end[:reach].sum() >= FEWEST for end in (counts, counts[::-1])], size // 2)
    sloped = bell * (second - first * offsets) / (zeroth * second - first**2)
    return np.asarray(np.where(at_wall[:, None], sloped, bell / zeroth.max()))
