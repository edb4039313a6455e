"""The base of every widget: a box around a canvas, with a still for the saved notebook."""

import sys
import threading
from collections.abc import Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import ipywidgets as widgets

from mcmc_widgets.graphics.canvas.canvas import Canvas
from mcmc_widgets.graphics.marks import Frame
from mcmc_widgets.view.export import REFERENCE_SECONDS
from mcmc_widgets.widgets.controls.sliders import EchoProof
from mcmc_widgets.widgets.saved_still import SavedStill, still_png

if TYPE_CHECKING:
    from mcmc_widgets.graphics.mpl.figures import Picture

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
STILL_SECONDS = 2
"""The seconds that the notebook's saved still waits for unfinished contours."""


def box(children: list[Any], classes: str) -> Any:
    return widgets.Box(children, _dom_classes=classes.split())


def view_of(widget: Any) -> dict[str, object]:
    """Return the output that shows a widget."""
    return {WIDGET_VIEW: {"version_major": 2, "version_minor": 0, "model_id": widget.model_id}}


def close_all(widget: Any) -> None:
    """Close a widget together with its layout, its style and its children."""
    for part in list(_parts(widget)):
        widgets.Widget.close(part)
        part.unobserve_all()


def _parts(widget: Any) -> Iterator[Any]:
    yield widget
    for name in ("layout", "style"):
        if widget.has_trait(name):
            yield getattr(widget, name)
    for child in getattr(widget, "children", ()):
        yield from _parts(child)


class CanvasWidget(widgets.Box):  # type: ignore[misc]
    """A box around a canvas. Subclasses implement `_picture`."""

    def __init__(
        self, canvas: Canvas, parts: list[Any], classes: str, lock: threading.RLock
    ) -> None:
        self._canvas, self._lock = canvas, lock
        super().__init__([box(parts, f"mcmc-grid {classes}")], _dom_classes=["mcmc-explorer"])
        self._still = SavedStill()
        canvas.on_msg(lambda _canvas, message, _buffers: self._hear(message))

    def frame(self, seconds: float = STILL_SECONDS) -> Frame:
        """Return what is on screen as plain data: the plots, marks and words of each drawing.

        Parameters
        ----------
        seconds
            The longest time to spend on contours that are not finished yet.
        """
        with self._lock:
            return self._picture(seconds)

    def figure(
        self, figsize: tuple[float, float] | None = None, font_size: float | None = None
    ) -> "Picture":
        """Return what is on screen as a matplotlib `Figure`.

        Parameters
        ----------
        figsize
            Its width and height in inches.
        font_size
            In points. Marks scale to match. By default it follows `figsize`.
        """
        from mcmc_widgets.graphics.mpl.still import Size, still

        with self._lock:
            frame = self._picture(REFERENCE_SECONDS)
            self._raise_failure()
            return still(frame.drawings, Size(figsize, font_size))

    def close(self) -> None:
        """Remove the widget from the page, and stop all its messages."""
        if self.comm is not None:
            close_all(self)

    def _hear(self, message: Mapping[str, Any]) -> None:
        if message["kind"] == "touch":
            for part in _parts(self):
                if isinstance(part, EchoProof) and part.description == message["slider"]:
                    part.touched = True
        elif message["kind"] == "rest" and self._still.is_shown:
            self._still.renew(self._png(patience=0))

    def _picture(self, patience: float) -> Frame:
        """Draw all that is on screen, after up to `patience` seconds of work on it."""
        raise NotImplementedError

    def _raise_failure(self) -> None:
        """Raise the error of any chart in the last picture. On screen, it is only shown."""

    def _png(self, patience: float = STILL_SECONDS) -> bytes | None:
        return still_png(partial(self.frame, patience))

    def _ipython_display_(self, **_: Any) -> None:
        from IPython import get_ipython
        from IPython.display import display

        if self.comm is None:
            display({"text/plain": f"{self!r}, closed"}, raw=True)
            return
        live = view_of(self) | {"text/plain": repr(self)}
        with self._lock:
            self._canvas.open_with(self._picture(patience=0))
        # When the kernel is gone, JupyterLab hides the widget's whole output. So the still is a
        # second output, which our CSS hides. That CSS does not work in Colab or VS Code.
        names = getattr(get_ipython(), "user_ns", {})
        if "google.colab" in sys.modules or "__vsc_ipynb_file__" in names:
            display(live | ({"image/png": png} if (png := self._png()) else {}), raw=True)
        else:
            self.add_class("mcmc-with-still")
            display(live, raw=True)
            self._still.show(self._png())
