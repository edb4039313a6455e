"""The live painter: a widget that plays frames in the browser."""

from collections.abc import Sequence
from typing import Any

import anywidget
import ipywidgets as widgets
import traitlets

from mcmc_widgets.graphics.canvas.assets import script, style_sheet
from mcmc_widgets.graphics.canvas.wire import LOOKS, pack
from mcmc_widgets.graphics.marks import Frame

NOT_LOADED = (
    "The picture is still loading. If this message stays, the browser could not run the widget's "
    "JavaScript: reload the page and run the cell again."
)


class Painter(anywidget.AnyWidget):  # type: ignore[misc]
    """Brings the JavaScript and the style sheet to the browser. It is never sent a message."""

    _esm = script("widget.js")
    _css = style_sheet()
    canvas_id = traitlets.Unicode().tag(sync=True)


class Canvas(widgets.Box):  # type: ignore[misc]
    """Holds a painter, and carries its state and messages. `js/feed.js` is the other end.

    An anywidget whose module takes over two seconds to load drops every later message from the
    kernel. A stock box has no such limit, so the painter listens to this box instead.
    """

    looks = traitlets.Dict(LOOKS).tag(sync=True)
    opening = traitlets.Dict().tag(sync=True)
    """The first frame, so that a view need not wait for the kernel."""
    moves = traitlets.Bool(True).tag(sync=True)
    playing = traitlets.Bool(False).tag(sync=True)
    action = traitlets.Unicode("Play").tag(sync=True)
    """The label of the Play button. The browser sets it, so that it never waits for Python."""
    speed = traitlets.Float(10).tag(sync=True)
    asking = traitlets.Bool(False).tag(sync=True)
    """Whether Ask first is on: each step stops before it is accepted or rejected."""
    menu: "traitlets.List[list[object]]" = traitlets.List().tag(sync=True)
    """The name and title of each chart that can be shown, and whether it is shown now."""

    def __init__(self, opening: Frame, **traits: Any) -> None:
        action = "Pause" if traits.get("playing") else "Play"
        super().__init__(opening=_opening(opening), action=action, **traits)
        # The style sheet hides this message as soon as the painter has drawn.
        message = widgets.HTML(NOT_LOADED, _dom_classes=["mcmc-loading"])
        self.add_class("mcmc-canvas").children = [Painter(canvas_id=self.model_id), message]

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
