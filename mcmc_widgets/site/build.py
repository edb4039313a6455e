"""Write the site: the live gallery, a page for each script, and the lessons."""

import ast
import html
import json
import shutil
import sys
import tempfile
import tokenize
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from string import Template

from mcmc_widgets.graphics.canvas.assets import script, style_sheet
from mcmc_widgets.site.fetching import PYODIDE, npm_package, run, wheels
from mcmc_widgets.site.fetching import SiteError as SiteError
from mcmc_widgets.site.lessons import write_lessons

HERE = Path(__file__).parent
LIBRARIES = [
    "anywidget==0.11.*", "comm", "contourpy", "ipywidgets==8.1.*", "numpy==2.6.*", "psygnal",
    "traitlets", "typing_extensions",
]  # fmt: skip
"""All that a playing widget imports."""
IMPORTABLE = {"mcmc_widgets", "numpy", "ipywidgets", "IPython", *sys.stdlib_module_names}
PYODIDE_FILES = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "pyodide-lock.json")
RUNTIME = "runtime"
"""The folder with all that the pages share."""


def write_site(
    folder: Path, scripts: Sequence[Path], copy_lessons: Callable[[Path], object]
) -> None:
    """Build the site, and then copy it into `folder`, so that a failure leaves that unchanged."""
    programs = {"index": ""}
    for path in scripts:
        if path.stem in programs:
            raise SiteError(f"The site already has a page {path.stem}.html. Rename {path}.")
        programs[path.stem] = _program(path)
    if (folder / "index.html").exists() and not (folder / RUNTIME / "libraries.zip").exists():
        raise SiteError(f"{folder} holds another site's index.html. Choose an empty folder.")
    with_lessons = all(map(find_spec, ("jupyterlite_core", "jupyterlite_pyodide_kernel")))
    with tempfile.TemporaryDirectory() as scratch:
        work, site = Path(scratch), Path(scratch) / "site"
        pictures = _write_runtime(site / RUNTIME, programs, work)
        for name, program in programs.items():
            page = _page(name, program, pictures[name], with_lessons)
            (site / f"{name}.html").write_text(page, encoding="utf-8")
        if with_lessons:
            copy_lessons(work / "lessons")
            write_lessons(work, site / "lessons", site / RUNTIME)
        shutil.copytree(site, folder, dirs_exist_ok=True)
    print(f"Wrote the site. To try it, run: python -m http.server --directory {folder}")
    if not with_lessons:
        print("The lessons are left out. They need: pip install jupyterlite-pyodide-kernel")


def _program(path: Path) -> str:
    """Read a script, and refuse it if any line of it imports what the site does not have."""
    try:
        with tokenize.open(path) as file:
            tree = ast.parse(text := file.read(), path.name)
    except (OSError, SyntaxError, ValueError) as error:
        raise SiteError(f"Cannot read {path} as a Python script: {error}") from None
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            names = [getattr(node, "module", None) or each.name for each in node.names]
            for name in sorted({name.partition(".")[0] for name in names} - IMPORTABLE):
                raise SiteError(
                    f"{path}, line {node.lineno}, imports {name}, which the site does not have. "
                    "A page can import mcmc_widgets, NumPy, ipywidgets and the standard library."
                )
    return text or "pass"


def _write_runtime(runtime: Path, programs: dict[str, str], work: Path) -> dict[str, object]:
    """Write Python, its libraries and the widgets' front end. Return each page's first picture."""
    pyodide, unpacked = npm_package(PYODIDE, work), work / "libraries"
    shutil.copytree(HERE / "web", runtime, ignore=shutil.ignore_patterns("page.*", "prepare.*"))
    for name in PYODIDE_FILES:
        shutil.copy(pyodide / name, runtime)
    front_end = npm_package("@jupyter-widgets/html-manager@1.0.15", work)
    shutil.copy(front_end / "dist" / "libembed-amd.js", runtime)
    shutil.copy(npm_package("requirejs@2.3.7", work) / "require.js", runtime)
    for wheel in wheels(LIBRARIES, work / "wheels"):
        shutil.unpack_archive(wheel, unpacked, "zip")
    shutil.copy(unpacked / "anywidget" / "nbextension" / "index.js", runtime / "anywidget.js")
    not_needed = shutil.ignore_patterns("__pycache__", "notebooks", "web")
    shutil.copytree(HERE.parent, unpacked / "mcmc_widgets", ignore=not_needed)
    (work / "programs.json").write_text(json.dumps(programs), encoding="utf-8")
    run("Preparing the pages", "node", HERE / "web" / "prepare.mjs", pyodide, work)
    return dict(json.loads((work / "pictures.json").read_text(encoding="utf-8")))


def _page(name: str, program: str, picture: object, with_lessons: bool) -> str:
    """Fill in the template. A page with no program of its own is the gallery."""

    def part(file: str) -> str:
        return (HERE / "web" / file).read_text(encoding="utf-8")

    lessons = '<a href="lessons/lab/index.html?path=00_tour.ipynb">Lessons</a>' * with_lessons
    return Template(part("page.html")).substitute(
        title=html.escape(name) if program else "mcmc-widgets",
        css=style_sheet() + part("page.css"),
        header="" if program else Template(part("page.header.html")).substitute(lessons=lessons),
        editor="" if program else part("page.editor.html"),
        # JSON may write "<" as an escape, so that no text of the user's can end the element.
        data=json.dumps({"program": program, "picture": picture}).replace("<", "\\u003c"),
        first_picture=script("first_picture.js"),
    )
