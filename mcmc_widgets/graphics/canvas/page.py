"""One HTML file that plays frames with the widget's own painter."""

import base64
import html
import itertools
import json
import zlib
from collections.abc import Iterator
from pathlib import Path
from string import Template

from mcmc_widgets.graphics.canvas.assets import asset, script, style_sheet
from mcmc_widgets.graphics.canvas.store import FrameStore
from mcmc_widgets.graphics.canvas.wire import LOOKS
from mcmc_widgets.graphics.marks import Frame


def write_page(path: Path, frames: Iterator[Frame], *, title: str, layout: str, unit: str) -> None:
    """Write `frames` as one HTML file.

    `layout` holds the style sheet's classes, and `unit` is the name of a tick. The title is
    escaped, and all the user's other text is inside compressed JSON.
    """
    store = FrameStore()
    while some := list(itertools.islice(frames, 200)):
        store.add(some)
    text = json.dumps({"looks": LOOKS, **store.index()}, separators=(",", ":"))
    page = Template(asset("page.html")).substitute(
        title=html.escape(title),
        layout=layout,
        unit=unit,
        css=style_sheet(),
        script=script("page.js"),
        frames=_deflated(text.encode()),
        points=_deflated(store.points()),
    )
    path.write_text(page, encoding="utf-8")


def _deflated(data: bytes) -> str:
    return base64.b64encode(zlib.compress(data)).decode()
