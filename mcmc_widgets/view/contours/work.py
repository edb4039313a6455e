"""Work that is done a little at a time, between the frames of a widget."""

import time
from collections.abc import Callable, Generator, Sequence
from typing import TypeAlias, TypeVar, cast

import numpy as np

from mcmc_widgets.base.arrays import Array

T = TypeVar("T")
Work: TypeAlias = Generator[bool, None, T]
"""It yields after each piece, to say whether the picture changed, and returns its result."""

PIECE_SECONDS = 0.01


def in_pieces(function: Callable[[Array], Array | Sequence[float]], points: Array) -> Work[Array]:
    """`function(points)`. The clock decides only how many rows go into each piece."""
    results, done, size = [], 0, 1
    while done < len(points):
        began = time.perf_counter()
        results.append(np.asarray(function(points[done : done + size]), float))
        pace = (time.perf_counter() - began) / size
        done, size = done + size, max(int(min(PIECE_SECONDS / (pace + 1e-9), 8 * size)), 1)
        yield False
    return np.concatenate(results) if results else np.empty(0)


def quietly(stages: Generator[None, None, T]) -> Work[T]:
    """Work that pauses, but never changes the picture."""
    try:
        while True:
            next(stages)
            yield False
    except StopIteration as end:
        return cast(T, end.value)


class Pacer:
    """Says when an interim picture is due: less and less often, as each costs time to draw."""

    def __init__(self) -> None:
        self._wait, self._last = 0.5, time.perf_counter()

    def is_due(self) -> bool:
        if time.perf_counter() < self._last + self._wait:
            return False
        self._wait, self._last = 2 * self._wait, time.perf_counter()
        return True
