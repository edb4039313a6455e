"""Get an old step back in full, by running the sampler again from shortly before it."""

import bisect
from typing import Any

import numpy as np

from mcmc_widgets.inference.history import Row
from mcmc_widgets.inference.stepper import Stepper
from mcmc_widgets.model.arrays import Array

SPACING_SECONDS = 0.03
"""How much work lies between two bookmarks of a single chain, and so what a replay costs."""
STREAM_BYTES = 1500


class Bookmarks:
    """Copies of a stepper from along the way. Only columns are kept for most steps."""

    def __init__(self) -> None:
        self.nbytes = 0
        self._marks: list[tuple[Stepper, int]] = []
        self._unmarked = 0.0
        self._replayed: dict[int, Row] = {}
        self._replaying: tuple[Stepper, Stepper] | None = None
        """The bookmark last used, and its copy that has moved on through `_replayed`."""

    def restart(self, stepper: Stepper) -> None:
        """Forget the future, and mark where `stepper` begins."""
        while self._marks and self._marks[-1][0].step >= stepper.step:
            self.nbytes -= self._marks.pop()[1]
        self._replayed, self._replaying = {}, None
        self._mark(stepper)

    def offer(self, stepper: Stepper, seconds: float, tuning: bool) -> None:
        """Hear of `seconds` of work. Warm-up is not replayed, so its end is always marked."""
        self._unmarked += seconds
        due = tuning or self._unmarked > SPACING_SECONDS * min(len(stepper.states), 20)
        if due and stepper.warm_up is None and stepper.failure is None:
            self._mark(stepper)

    def replay(self, step: int, expected: Array) -> Row | None:
        """The row at `step`, unless the sampler does not retrace its way to `expected`."""
        at = bisect.bisect_left(self._marks, step, key=lambda mark: mark[0].step)
        if at == 0 or self._marks[at - 1][0].warm_up is not None:
            return None
        mark = self._marks[at - 1][0]
        if self._replaying is None or self._replaying[0] is not mark:
            self._replaying, self._replayed = (mark, mark.bookmark()), {}
        stepper = self._replaying[1]
        while stepper.step < step and (batch := stepper.take(step - stepper.step)):
            self._replayed.update(enumerate(batch.rows, stepper.step - len(batch.rows) + 1))
        row = self._replayed.get(step)
        if row is None:
            return None
        reached = mark.setup.coordinates.to_user(np.array([each.position for each in row]))
        return row if np.array_equal(reached, expected) else None

    def _mark(self, stepper: Stepper) -> None:
        method = stepper.method
        cloud_without_memory = len(stepper.states) > 20 and not method.signature.has_memory
        if cloud_without_memory or not (method.resumable or method.signature.has_memory):
            return
        size = len(stepper.states) * (STREAM_BYTES + _weight(stepper.states[0]))
        self._marks.append((stepper.bookmark(), size))
        self.nbytes, self._unmarked = self.nbytes + size, 0.0


def _weight(state: Any) -> int:
    """Roughly the bytes that a sampler's state keeps alive."""
    if isinstance(state, tuple):
        return 60 + sum(map(_weight, state))
    return 100 + state.nbytes if isinstance(state, np.ndarray) else 30
