"""Copy the lessons into a folder, and open the tour in JupyterLab."""

import argparse
import contextlib
import itertools
import json
import re
import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeAlias

TOUR = "00_tour.ipynb"
PACKAGE = Path(__file__).parent
SOLUTION = re.compile(rb"<summary>Solution|### BEGIN SOLUTION")
"""The pattern that finds a solution in a notebook's file."""
LAB_OPTIONS = ("port", "ip", "browser")
"""JupyterLab's options whose value may follow after a space."""

Cell: TypeAlias = dict[str, Any]


def lessons() -> list[Path]:
    # A wheel has them inside the package, and a checkout beside it.
    source = next(each for each in (PACKAGE, PACKAGE.parent) if (each / "notebooks").is_dir())
    return sorted(source.glob("notebooks/*.ipynb"))


def _tags(cell: Cell) -> list[str]:
    return list(cell["metadata"].get("tags", []))


def student_edition(cells: list[Cell]) -> list[Cell]:
    """Leave out the solutions, and the lesson's own tests."""
    return [cell for cell in cells if not {"solution", "assertions"} & set(_tags(cell))]


def nbgrader_edition(cells: list[Cell]) -> list[Cell]:
    """Move each solution into its answer cell, and turn each check into a test worth one point."""
    roles = ("answer", "check", "solution")
    exercises = zip(*([c for c in cells if role in _tags(c)] for role in roles), strict=True)
    for number, (answer, check, solution) in enumerate(exercises, 1):
        code = "".join(solution["source"]).split("```python\n")[1].partition("```")[0]
        answer["source"] = (
            f"{''.join(answer['source'])}\n\n# Complete the code above, and delete what follows.\n"
            f"### BEGIN SOLUTION\n{code}### END SOLUTION"
        )
        # nbgrader takes marks away only for an error, and a failed check raises none.
        before, call, rest = "".join(check["source"]).rpartition("mw.check_")
        check["source"] = f"{before}report = {call}{rest}\nassert report, report"
        check["outputs"] = []
        plain = {"schema_version": 3, "grade": False, "solution": False, "locked": False}
        answer["metadata"]["nbgrader"] = plain | {"grade_id": f"answer-{number}", "solution": True}
        graded = {"grade_id": f"check-{number}", "grade": True, "locked": True, "points": 1}
        check["metadata"]["nbgrader"] = plain | graded
    return student_edition(cells)


def copy_lessons(folder: Path, edition: Callable[[list[Cell]], list[Cell]]) -> list[Path]:
    """Write each lesson into `folder`. Return the files that existed, which are left alone."""
    folder.mkdir(parents=True, exist_ok=True)
    kept = [path for lesson in lessons() if (path := folder / lesson.name).exists()]
    for lesson in lessons():
        notebook, path = json.loads(lesson.read_text(encoding="utf-8")), folder / lesson.name
        notebook["cells"] = edition(notebook["cells"])
        with contextlib.suppress(FileExistsError), path.open("x", encoding="utf-8") as copy:
            copy.write(json.dumps(notebook, indent=1, ensure_ascii=False) + "\n")
    return kept


def _parse(argv: list[str]) -> tuple[argparse.Namespace, list[str]]:
    """Return our own options, and those for JupyterLab."""
    parser = argparse.ArgumentParser(
        prog="python -m mcmc_widgets",
        description=__doc__,
        epilog="Other options, written as --name=value, go to JupyterLab.",
        allow_abbrev=False,
    )
    parser.add_argument(
        "folder", nargs="?", default="mcmc-lessons", metavar="DIR", help="default: %(default)s"
    )
    parser.add_argument("--no-launch", action="store_true", help="only copy")
    edition = parser.add_mutually_exclusive_group()
    edition.add_argument("--student", action="store_true", help="leave out the solutions")
    edition.add_argument(
        "--nbgrader", action="store_true", help="only write nbgrader's source notebooks"
    )
    parser.add_argument(
        "--site",
        nargs="*",
        metavar="SCRIPT",
        help="write a static website, with a page for each script, and exit",
    )
    for name in LAB_OPTIONS:
        parser.add_argument(f"--{name}", help="for JupyterLab")
    options, for_lab = parser.parse_known_args(argv)
    for option, word in itertools.pairwise(argv):
        if option in for_lab and "=" not in option and word == options.folder:
            parser.error(
                f"Is {word} the folder, or the value of {option}? Put the folder first, or write "
                f"{option}={word}."
            )
    for_lab += [f"--{name}={value}" for name in LAB_OPTIONS if (value := vars(options)[name])]
    options.no_launch |= options.nbgrader
    if for_lab and options.no_launch:
        parser.error(f"this only copies, so there is no JupyterLab to take {' '.join(for_lab)}")
    return options, for_lab


def main(argv: list[str] | None = None) -> None:
    options, for_lab = _parse(sys.argv[1:] if argv is None else argv)
    folder = Path(options.folder).expanduser().resolve()
    edition = nbgrader_edition if options.nbgrader else student_edition if options.student else list
    if options.site is not None:
        from mcmc_widgets.site.build import SiteError, write_site

        scripts = [Path(each) for each in options.site]
        try:
            return write_site(folder, scripts, lambda into: copy_lessons(into, edition))
        except SiteError as error:
            sys.exit(str(error))
    try:
        kept = copy_lessons(folder, edition)
        solved = [path for path in kept if options.student and SOLUTION.search(path.read_bytes())]
    except OSError as error:
        sys.exit(f"Cannot copy the lessons into {folder}: {error.strerror}.")
    print(f"Copied {len(lessons()) - len(kept)} notebooks into {folder}.")
    if kept:
        print(f"Left {len(kept)} that were there already. Delete one to get it afresh.")
    if solved:
        sys.exit(f"Solutions remain in those, such as {solved[0].name}. Choose an empty folder.")
    if options.no_launch:
        return
    if find_spec("jupyterlab") is None:
        sys.exit(f"To open {TOUR} there, pip install jupyterlab, or use your own Jupyter.")
    from jupyterlab.labapp import LabApp

    LabApp.launch_instance(
        [f"--ServerApp.root_dir={folder}", f"--LabApp.default_url=/lab/tree/{TOUR}", *for_lab]
    )


if __name__ == "__main__":
    main()
