"""All the frames of a page, arranged so that they compress well. `js/store.js` reads them."""

import itertools
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mcmc_widgets.graphics.canvas.wire import GRAIN, encoded, listing, marks_by_plots
from mcmc_widgets.graphics.marks import Frame, Mark, Plot

GAP_GRAINS = 2**24
"""The integer that represents NaN. It is larger than any real coordinate."""
POINT_BYTES = 8


class FrameStore:
    """The frames of a page, with nothing kept twice.

    A drawing lists only what differs from its sheet's last one, and equal points are shared.
    """

    def __init__(self) -> None:
        self._listed: list[list[object]] = []
        self._last: dict[int, Mapping[str, Any]] = {}
        self._shapes: dict[str, dict[bytes, int]] = defaultdict(dict)
        """The different arrays of points of each role, with their numbers."""
        self._repeats: dict[str, list[int]] = defaultdict(list)
        """How many shapes ago each mark's own shape was new (0 if it is new now), by role."""

    def add(self, frames: Sequence[Frame]) -> None:
        for tick, drawings, seconds in frames:
            changes = [each and self._changes(k, listing(each)) for k, each in enumerate(drawings)]
            self._listed.append([tick, round(seconds, 5), changes])
        for plots, marks in marks_by_plots(frames):
            self._share(plots, marks)

    def index(self) -> dict[str, object]:
        """Return everything but the points, for JSON."""
        roles = [
            [role, sum(map(len, shapes)) // POINT_BYTES, self._repeats[role]]
            for role, shapes in self._shapes.items()
        ]
        return {"listed": self._listed, "roles": roles, "grain": GRAIN, "gap": GAP_GRAINS}

    def points(self) -> bytes:
        """Return the points of each role in turn, as second differences of integer coordinates.

        Second differences are small along a smooth curve, so they compress well.
        """
        buffer = b"".join(shape for shapes in self._shapes.values() for shape in shapes)
        grains = np.fmin(np.frombuffer(buffer, "<f4") * GRAIN, GAP_GRAINS).astype("<i4")
        bends = np.diff(grains.reshape(-1, 2), 2, axis=0, prepend=np.zeros((2, 2), "<i4"))
        # Zigzag encoding gives small numbers zero upper bytes, and those bytes are stored together.
        folded = (bends << 1) ^ (bends >> 31)
        return bytes(folded.view(np.uint8).reshape(-1, POINT_BYTES).T.tobytes())

    def _changes(self, sheet: int, drawing: Mapping[str, Any]) -> dict[str, object]:
        """Return what differs from the sheet's last drawing, whose words have the same names."""
        last, self._last[sheet] = self._last.get(sheet, {"words": {}}), drawing
        return _changed(last, drawing) | {"words": _changed(last["words"], drawing["words"])}

    def _share(self, plots: Sequence[Plot], marks: Sequence[Mark]) -> None:
        # A mark that has not changed is the same object, and is encoded only once.
        distinct = {id(mark): mark for mark in marks}
        buffer = encoded(plots, list(distinct.values()))
        ends = itertools.accumulate(
            (POINT_BYTES * len(m.points) for m in distinct.values()), initial=0
        )
        points = dict(
            zip(distinct, (buffer[a:b] for a, b in itertools.pairwise(ends)), strict=True)
        )
        for mark in marks:
            count = len(shapes := self._shapes[mark.role])
            self._repeats[mark.role].append(count - shapes.setdefault(points[id(mark)], count))


def _changed(old: Mapping[str, object], new: Mapping[str, object]) -> dict[str, object]:
    return {name: each for name, each in new.items() if name not in old or old[name] != each}
