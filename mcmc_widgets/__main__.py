"""Copy the lessons into a folder, and open the tour in JupyterLab."""

import argparse
import contextlib
import itertools
import json
import sys
from importlib.util import find_spec
from pathlib import Path

TOUR = "00_tour.ipynb"
PACKAGE = Path(__file__).parent
SOLUTION = "<details>"
"""How a cell that holds a solution begins."""
LAB_OPTIONS = ("port", "ip", "browser")
"""Those of JupyterLab's whose value may follow after a space."""


def lessons() -> list[Path]:
    # A wheel has them inside the package, and a checkout beside it.
    source = next(each for each in (PACKAGE, PACKAGE.parent) if (each / "notebooks").is_dir())
    return sorted(source.glob("notebooks/*.ipynb"))


def without_solutions(notebook: str) -> str:
    content = json.loads(notebook)
    cells = content["cells"]
    content["cells"] = [cell for cell in cells if not "".join(cell["source"]).startswith(SOLUTION)]
    return json.dumps(content, indent=1, ensure_ascii=False) + "\n"


def copy_lessons(folder: Path, *, student: bool) -> list[Path]:
    """Returns those that were there already, and so were left alone."""
    folder.mkdir(parents=True, exist_ok=True)
    kept = [path for lesson in lessons() if (path := folder / lesson.name).exists()]
    for lesson in lessons():
        text, path = lesson.read_text(encoding="utf-8"), folder / lesson.name
        with contextlib.suppress(FileExistsError), path.open("x", encoding="utf-8") as copy:
            copy.write(without_solutions(text) if student else text)
    return kept


def _parse(argv: list[str]) -> tuple[argparse.Namespace, list[str]]:
    """Our own options, and those for JupyterLab."""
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
    parser.add_argument("--student", action="store_true", help="leave out the solutions")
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
    if for_lab and options.no_launch:
        parser.error(f"with --no-launch, there is no JupyterLab to take {' '.join(for_lab)}")
    return options, for_lab


def main(argv: list[str] | None = None) -> None:
    options, for_lab = _parse(sys.argv[1:] if argv is None else argv)
    folder = Path(options.folder).expanduser().resolve()
    try:
        kept = copy_lessons(folder, student=options.student)
        solved = [
            path for path in kept if options.student and SOLUTION.encode() in path.read_bytes()
        ]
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
