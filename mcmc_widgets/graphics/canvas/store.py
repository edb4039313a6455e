"""All the frames of a page, arranged so that they deflate well. `js/store.js` undoes this."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import cast

import numpy as np

from mcmc_widgets.graphics.canvas.wire import GRAIN, pack
from mcmc_widgets.graphics.marks import Drawing, Frame

GAP_GRAINS = 2**24
"""Stands for NaN, being farther out than any point."""
POINT_BYTES = 8


class FrameStore:
    """It keeps nothing twice: a drawing lists only what differs from its sheet's last one, and
    marks of one role share their points where those are the same."""

    def __init__(self) -> None:
        self._listed: list[list[object]] = []
        self._last: dict[int, Mapping[str, object]] = {}
        self._shapes: dict[str, dict[bytes, int]] = defaultdict(dict)
        """By role, each different array of points, with its number."""
        self._repeats: dict[str, list[int]] = defaultdict(list)
        """By role, for each mark, how many shapes ago its own was new, or 0 if it is now."""

    def add(self, frames: Sequence[Frame]) -> None:
        listed, buffer = pack(frames)
        for tick, seconds, drawings in listed:
            sheets = enumerate(cast(list[dict[str, object] | None], drawings))
            self._listed.append(
                [tick, seconds, [each and self._news(k, each) for k, each in sheets]]
            )
        self._share([each for frame in frames for each in frame.drawings if each], buffer)

    def index(self) -> dict[str, object]:
        """All but the points, for JSON."""
        roles = [
            [role, sum(map(len, shapes)) // POINT_BYTES, self._repeats[role]]
            for role, shapes in self._shapes.items()
        ]
        return {"listed": self._listed, "roles": roles, "grain": GRAIN, "gap": GAP_GRAINS}

    def points(self) -> bytes:
        """Role by role, in whole grains, as second differences, which are tiny along a curve."""
        buffer = b"".join(shape for shapes in self._shapes.values() for shape in shapes)
        grains = np.nan_to_num(np.frombuffer(buffer, "<f4") * GRAIN, nan=GAP_GRAINS).astype("<i4")
        bends = np.diff(grains.reshape(-1, 2), 2, axis=0, prepend=np.zeros((2, 2), "<i4"))
        # Small numbers of either sign then have zeros for their upper bytes, which go together.
        folded = (bends << 1) ^ (bends >> 31)
        return bytes(folded.view(np.uint8).reshape(-1, POINT_BYTES).T.tobytes())

    def _news(self, sheet: int, drawing: Mapping[str, object]) -> dict[str, object]:
        """A sheet's words have the same names in every drawing."""
        last, self._last[sheet] = self._last.get(sheet, {}), drawing
        words = (cast(Mapping[str, object], each.get("words", {})) for each in (last, drawing))
        return _changed(last, drawing) | {"words": _changed(*words)}

    def _share(self, drawings: Sequence[Drawing], buffer: bytes) -> None:
        end = 0
        for mark in (mark for each in drawings for mark in (*each.lasting, *each.marks)):
            start, end = end, end + POINT_BYTES * len(mark.points)
            shapes = self._shapes[mark.role]
            count = len(shapes)
            self._repeats[mark.role].append(count - shapes.setdefault(buffer[start:end], count))


def _changed(old: Mapping[str, object], new: Mapping[str, object]) -> dict[str, object]:
    return {name: each for name, each in new.items() if name not in old or old[name] != each}
