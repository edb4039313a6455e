"""The part of the build that runs inside Pyodide, under Node.

It compiles the libraries to bytecode, which saves each visitor several seconds. It also runs each
page's program once, to find its errors and to record its first picture.
"""

import base64
import importlib.util
import json
import marshal
import re
import sys
import zipfile
from pathlib import Path

UNUSED = re.compile(
    r"/(tests|testing|f2py|include|labextension|nbextension|__pycache__|pydoc_data|share)/"
    r"|_tests\.|/_simd\.|\.(pyi|a)$"
)
"""Files of the libraries that no page reads."""


def prepare(work: Path) -> None:
    """Write both archives into the site, and the first pictures into `pictures.json`."""
    runtime, libraries = work / "site" / "runtime", work / "libraries"
    with zipfile.ZipFile(next(each for each in sys.path if each.endswith(".zip"))) as standard:
        files = {name: standard.read(name) for name in standard.namelist()}
    _archive(runtime / "python_stdlib.zip", files)
    files = {
        path.relative_to(libraries).as_posix(): path.read_bytes()
        for path in sorted(libraries.rglob("*"))
        if path.is_file()
    }
    _archive(runtime / "libraries.zip", files)
    programs = json.loads((work / "programs.json").read_text())
    pictures = {name: _first_picture(name, program) for name, program in programs.items()}
    (work / "pictures.json").write_text(json.dumps(pictures))


def _archive(path: Path, files: dict[str, bytes]) -> None:
    """Write bytecode in place of source. Our own source stays too, for Show code."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            if UNUSED.search(f"/{name}"):
                continue
            ours = name.startswith("mcmc_widgets/")
            if name.endswith(".py"):
                code = compile(content, name, "exec", dont_inherit=True, optimize=0 if ours else 2)
                # The header says that the source is not to be compared with the bytecode.
                header = importlib.util.MAGIC_NUMBER + b"\1" + bytes(11)
                place = importlib.util.cache_from_source(name) if ours else f"{name}c"
                archive.writestr(place, header + marshal.dumps(code))
            if ours or not name.endswith(".py"):
                archive.writestr(name, content)


def _first_picture(name: str, program: str) -> dict[str, object]:
    from mcmc_widgets.graphics.canvas.wire import LOOKS, pack
    from mcmc_widgets.site.kernel import Kernel

    kernel = Kernel(lambda message, buffers: None)
    if failure := kernel.run(program) if program else kernel.open_link(""):
        sys.exit(f"{name}.py does not run on the site. {failure}")
    shown = [widget for widget in kernel.shown if hasattr(widget, "frame")]
    if not shown:
        return {}
    frames, buffer = pack([shown[0].frame()])
    return {
        "looks": LOOKS,
        "layout": shown[0].children[0].get_state()["_dom_classes"],
        "frames": frames,
        "points": base64.b64encode(buffer).decode(),
    }
