"""The picture that a saved notebook keeps of a widget, for when its kernel has gone."""

import base64
from collections.abc import Callable
from typing import Any

from mcmc_widgets.graphics.marks import Frame

# JupyterLab has only an error to show for a widget whose kernel is gone, and this takes its place.
GONE = """<style>
.jp-OutputArea-child:not(:has(.mcmc-explorer)):has(+ * .mcmc-still) { display: none; }
</style>
<div class="mcmc-still jp-RenderedImage">
<img alt="The widget, as it last stood" src="data:image/png;base64,{png}">
<p>This is a picture of the widget as it last stood. Run the cell to bring it back.</p>
</div>"""


def still_png(picture: Callable[[], Frame]) -> bytes | None:
    """Paint the frame that `picture` returns. Without matplotlib, return None and do no work."""
    try:
        import matplotlib  # noqa: F401
    except ImportError:
        return None
    from mcmc_widgets.graphics.mpl.still import Size, still

    return still(picture().drawings, Size()).png(tinted=True)


class SavedStill:
    """A picture of a widget in a second output, which is hidden while the live widget is shown."""

    def __init__(self) -> None:
        self._outputs: list[Any] = []

    @property
    def is_shown(self) -> bool:
        return bool(self._outputs)

    def show(self, png: bytes | None) -> None:
        """Add an output that holds `png`, if there is one."""
        from IPython.display import display

        if png and (output := display({"image/png": png}, raw=True, display_id=True)):
            self._outputs.append(output)

    def renew(self, png: bytes | None) -> None:
        """Put `png` into every output that has been shown."""
        if png:
            page = GONE.replace("{png}", base64.b64encode(png).decode())
            for output in self._outputs:
                output.update({"text/html": page}, raw=True)
