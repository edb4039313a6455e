"""One HTML file that plays a film with the widget's own painter."""

import base64
import html
import itertools
import json
import zlib
from pathlib import Path
from string import Template
from typing import TYPE_CHECKING

from mcmc_widgets.view.assets import asset, script
from mcmc_widgets.view.wire import LOOKS, pack

if TYPE_CHECKING:
    from mcmc_widgets.view.export import Film


def write_page(path: Path, film: "Film") -> None:
    """All the user's text is inside compressed JSON but the title, which is escaped."""
    frames, listed, buffers = film.frames(), [], []
    while some := list(itertools.islice(frames, 200)):
        entries, buffer = pack(some)
        listed += entries
        buffers.append(buffer)
    text = json.dumps({"looks": LOOKS, "listed": listed}, separators=(",", ":"))
    labels = [panel.title or panel.timeline.label for panel in film.stage.panels]
    page = Template(asset("page.html")).substitute(
        title=html.escape(" against ".join(labels)),
        layout=film.stage.css_classes,
        css=asset("board.css"),
        script=script("page.js"),
        frames=_deflated(text.encode()),
        points=_deflated(b"".join(buffers)),
    )
    path.write_text(page, encoding="utf-8")


def _deflated(data: bytes) -> str:
    return base64.b64encode(zlib.compress(data)).decode()
