"""Work that is done a little at a time, between the frames of a widget."""

import time
from collections.abc import Callable, Generator
from typing import TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from mcmc_widgets.base.arrays import Array

T = TypeVar("T")
Work: TypeAlias = Generator[bool | None, None, T]
"""A generator that yields after each piece (True if the picture changed) and returns its result."""

PIECE_SECONDS = 0.01


def in_pieces(function: Callable[[Array], ArrayLike], points: Array) -> Work[Array]:
    """Compute `function(points)`. The clock decides only how many rows go into each piece."""
    results, done, size = [], 0, 1
    while done < len(points):
        began = time.perf_counter()
        results.append(np.asarray(function(points[done : done + size]), float))
        pace = (time.perf_counter() - began) / size
        done, size = done + size, max(int(min(PIECE_SECONDS / (pace + 1e-9), 8 * size)), 1)
        yield False
    return np.concatenate(results) if results else np.empty(0)
