"""The live painter: an anywidget that plays frames in the browser."""

from collections.abc import Sequence
from typing import Any

import anywidget
import traitlets

from mcmc_widgets.graphics.canvas.assets import script, style_sheet
from mcmc_widgets.graphics.canvas.wire import LOOKS, pack
from mcmc_widgets.graphics.marks import Frame


class Canvas(anywidget.AnyWidget):  # type: ignore[misc]
    """It knows only frames. `js/feed.js` says what it asks for, and when."""

    _esm = script("widget.js")
    _css = style_sheet()
    looks = traitlets.Dict(LOOKS).tag(sync=True)
    opening = traitlets.Dict().tag(sync=True)
    """The first frame, so that a view need not wait for the kernel."""
    moves = traitlets.Bool(True).tag(sync=True)
    playing = traitlets.Bool(False).tag(sync=True)
    action = traitlets.Unicode("Play").tag(sync=True)
    """What the Play button should say. The browser sets it, so that it never waits."""
    speed = traitlets.Float(10).tag(sync=True)
    asking = traitlets.Bool(False).tag(sync=True)
    """Whether each step stops before its verdict."""
    menu: "traitlets.List[list[object]]" = traitlets.List().tag(sync=True)
    """For each chart that can be shown: its name, its title, and whether it is."""

    def __init__(self, opening: Frame, **traits: Any) -> None:
        super().__init__(opening=_opening(opening), **traits)

    def open_with(self, frame: Frame) -> None:
        self.opening = _opening(frame)

    def send_frames(self, kind: str, frames: Sequence[Frame], **more: Any) -> None:
        listed, buffer = pack(frames)
        self.send({"kind": kind, "frames": listed, **more}, [buffer])

    def __repr__(self) -> str:
        return "Canvas()"


def _opening(frame: Frame) -> dict[str, Any]:
    listed, buffer = pack([frame])
    return {"frames": listed, "buffer": buffer}
