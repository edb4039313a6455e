"""A log-density between the lines of a grid, and how far that can be trusted.

A log-density is smooth even where the density is a thin ridge, so a few lines describe it. Each
interval takes the smoothest quartic through five neighbouring lines, which keeps a jump or a wall
from ringing (the ENO scheme of Harten et al., 1987).
"""

import numpy as np
from numpy.typing import NDArray

from mcmc_widgets.base.arrays import Array, Vector

DEGREE = 4
TRUSTED = 1.0
"""The error in a log-density past which a straight line is safer than a quartic."""
AT_A_WALL = 1.5
"""The error that is assumed where the density falls to zero."""


class Interpolant:
    """Piecewise quartics along the first axis of `heights`, which is `(line, column)`."""

    def __init__(self, lines: Vector, heights: Array) -> None:
        self._lines, self._heights = lines, heights
        differences = [heights]
        for order in range(1, DEGREE + 1):
            spans = lines[order:] - lines[:-order]
            differences.append(np.diff(differences[-1], axis=0) / spans[:, None])
        middles, intervals = (lines[1:] + lines[:-1]) / 2, np.arange(lines.size - 1)
        least = np.full((intervals.size, heights.shape[1]), np.inf)
        first = np.zeros(least.shape, int)
        for shift in range(DEGREE):
            start = np.clip(intervals - shift, 0, lines.size - DEGREE - 1)
            distances = np.abs(middles[:, None] - lines[start[:, None] + np.arange(DEGREE + 1)])
            # The farthest lines, since the nearest would understate a jump between them.
            farthest = np.sort(distances, axis=1)[:, 1:].prod(axis=1)
            last_term = np.abs(differences[DEGREE][start]) * farthest[:, None]
            smoother = last_term < least
            least = np.where(smoother, last_term, least)
            first = np.where(smoother, start[:, None], first)
        self.error = np.where(np.isfinite(least), least, AT_A_WALL)
        """`(interval, column)`: about how wrong the log-density may be."""
        self._terms = [np.take_along_axis(each, first, axis=0) for each in differences]
        self._knots = [lines[first + order] for order in range(DEGREE)]
        # Where a straight line stands in, it is also wrong by all that the quartic bends.
        bulge = np.abs(self._quartic(middles, intervals) - (heights[1:] + heights[:-1]) / 2)
        self.error += np.where(np.isfinite(least) & (least >= TRUSTED), bulge, 0)

    def __call__(self, points: Vector) -> Array:
        lines = self._lines
        cell = np.clip(np.searchsorted(lines, points, "right") - 1, 0, lines.size - 2)
        share = ((points - lines[cell]) / np.diff(lines)[cell])[:, None]
        before, after = self._heights[cell], self._heights[cell + 1]
        straight = before + share * (after - before)
        straight = np.where(np.isfinite(straight), straight, np.where(share < 0.5, before, after))
        return np.where(self.error[cell] < TRUSTED, self._quartic(points, cell), straight)

    def _quartic(self, points: Vector, cell: NDArray[np.intp]) -> Array:
        """In Newton's form, by Horner's rule."""
        total = self._terms[DEGREE][cell]
        for order in reversed(range(DEGREE)):
            total *= points[:, None] - self._knots[order][cell]
            total += self._terms[order][cell]
        return total


def along(axis: int, lines: Vector, heights: Array) -> Interpolant:
    """The interpolant along one axis of a grid of one or two dimensions."""
    return Interpolant(lines, np.moveaxis(heights, axis, 0).reshape(lines.size, -1))


def resampled(lines: list[Vector], heights: Array, wanted: list[Vector]) -> Array:
    """`heights`, which lie on `lines`, on the lines `wanted`."""
    heights = along(0, lines[0], heights)(wanted[0])
    return heights[:, 0] if len(lines) == 1 else along(1, lines[1], heights)(wanted[1]).T


def bends(lines: Vector, heights: Array) -> tuple[Array, Array]:
    """Along the first axis: how wide each point's cell is in sds, squared, and a fair height.

    A ridge that is thinner than the cells passes between the points, which miss its mass. The
    point nearest to it is raised to the mean density of its cell, from a parabola.
    """
    widths = np.gradient(lines)[:, None]
    slopes = np.diff(heights, axis=0) / np.diff(lines)[:, None]
    curvature = np.pad(-np.diff(slopes, axis=0) / widths[1:-1], ((1, 1), (0, 0)), "edge")
    bend, fair = np.nan_to_num(np.abs(curvature) * widths**2, posinf=0), heights.copy()
    i, j = np.nonzero((slopes[:-1] > 0) & (slopes[1:] < 0) & (bend[1:-1] > 2 * np.pi))
    before, here, after = (curvature[i + k, j] for k in range(3))
    rise = (slopes[i, j] - here * np.diff(lines)[i] / 2) ** 2 / (2 * here)
    # Beside a cliff or a cusp the curvature changes abruptly, and a parabola means nothing.
    steady = np.abs(before + after - 2 * here) < here / 2
    crest = np.minimum(heights[i + 1, j] + rise, heights.max())
    mean = crest - np.log(bend[i + 1, j] / (2 * np.pi)) / 2
    fair[i[steady] + 1, j[steady]] = mean[steady]
    return bend, fair


def subdivided(lines: Vector, parts: Array | int) -> Vector:
    """`lines`, with each interval cut into so many equal parts."""
    ends = np.r_[0, np.cumsum(np.broadcast_to(parts, lines.size - 1))]
    return np.asarray(np.interp(np.arange(ends[-1] + 1), ends, lines))


def middles(lines: Array) -> Array:
    """Half way between each two neighbours along the first axis."""
    return (lines[1:] + lines[:-1]) / 2


def volumes(widths: list[Vector]) -> Array:
    """Of each cell of a grid, from the widths along each axis."""
    return widths[0] if len(widths) == 1 else np.outer(*widths)


def linear(lines: list[Vector], heights: Array, points: Array) -> Array:
    """`heights` at `(..., dim)` points, by straight lines, and `-inf` off the grid."""
    from scipy.interpolate import interpn

    # A finite floor, since a weight of zero times -inf is NaN.
    found = interpn(lines, np.fmax(heights, -1e300), points, "linear", False, -np.inf)
    return np.asarray(found).reshape(points.shape[:-1])


def as_traced(lines: list[Vector], heights: Array, points: Array) -> Vector:
    """The level of the contour through each of `(n, 2)` points, as marching squares draws it.

    That cuts a cell with straight chords, which enclose more of a slanted ridge than `linear` does.
    """
    places = [
        np.interp(p, each, np.arange(each.size)) for p, each in zip(points.T, lines, strict=True)
    ]
    i, j = (np.minimum(p.astype(int), n - 2) for p, n in zip(places, heights.shape, strict=True))
    s, t = places[0] - i, places[1] - j
    a, b, c, d = heights[i, j], heights[i + 1, j], heights[i + 1, j + 1], heights[i, j + 1]
    plane, twist = a + s * (b - a) + t * (d - a), a + c - b - d
    # Two ways to fold the cell into triangles. Chords cut off its lowest corner.
    on_ac, on_bd = plane + twist * np.minimum(s, t), plane + twist * np.maximum(s + t - 1, 0)
    folded = np.where(np.minimum(b, d) < np.minimum(a, c), on_ac, on_bd)
    saddle = (np.minimum(a, c) > np.maximum(b, d)) | (np.minimum(b, d) > np.maximum(a, c))
    centre = np.clip((a + b + c + d) / 4, np.minimum(on_ac, on_bd), np.maximum(on_ac, on_bd))
    return np.asarray(np.where(saddle, centre, folded))
