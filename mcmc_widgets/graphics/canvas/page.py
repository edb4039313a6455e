"""One HTML file that plays frames with the widget's own painter."""

import base64
import html
import itertools
import json
import zlib
from collections.abc import Iterator
from pathlib import Path
from string import Template

import numpy as np

from mcmc_widgets.graphics.canvas.assets import asset, script, style_sheet
from mcmc_widgets.graphics.canvas.wire import GRAIN, LOOKS, pack
from mcmc_widgets.graphics.marks import Frame

GAP_GRAINS = 2**24
"""Stands for NaN, being farther out than any point."""


def write_page(path: Path, frames: Iterator[Frame], *, title: str, layout: str, unit: str) -> None:
    """All the user's text is inside compressed JSON but the title, which is escaped.

    `layout` holds the style sheet's classes, and `unit` is what a tick is called.
    """
    listed, buffers = [], []
    while some := list(itertools.islice(frames, 200)):
        entries, buffer = pack(some)
        listed += entries
        buffers.append(buffer)
    text = json.dumps(
        {"looks": LOOKS, "listed": listed, "grain": GRAIN, "gap": GAP_GRAINS}, separators=(",", ":")
    )
    page = Template(asset("page.html")).substitute(
        title=html.escape(title),
        layout=layout,
        unit=unit,
        css=style_sheet(),
        script=script("page.js"),
        frames=_deflated(text.encode()),
        points=_deflated(_as_differences(b"".join(buffers))),
    )
    path.write_text(page, encoding="utf-8")


def _as_differences(buffer: bytes) -> bytes:
    """Each point as its step from the last, in whole grains, and byte by byte. Curves and trails
    then deflate to a fraction. `js/page.js` undoes this."""
    grains = np.nan_to_num(np.frombuffer(buffer, "<f4") * GRAIN, nan=GAP_GRAINS).astype("<i4")
    steps = np.diff(grains.reshape(-1, 2), axis=0, prepend=np.zeros((1, 2), "<i4"))
    # Small steps of either sign then have zeros for their upper bytes.
    folded = (steps << 1) ^ (steps >> 31)
    return bytes(folded.view(np.uint8).reshape(-1, 8).T.tobytes())


def _deflated(data: bytes) -> str:
    return base64.b64encode(zlib.compress(data)).decode()
