"""Copy the lessons into a folder, and open the tour in JupyterLab."""

import argparse
import contextlib
from importlib.util import find_spec
from pathlib import Path

TOUR = "00_tour.ipynb"
PACKAGE = Path(__file__).parent


def copy_lessons(folder: Path) -> tuple[int, int]:
    """How many were copied, and how many were there already and so were left alone."""
    # A wheel has them inside the package, and a checkout beside it.
    source = next(each for each in (PACKAGE, PACKAGE.parent) if (each / "notebooks").is_dir())
    lessons, copied = sorted(source.glob("notebooks/*.ipynb")), 0
    folder.mkdir(parents=True, exist_ok=True)
    for lesson in lessons:
        with contextlib.suppress(FileExistsError), (folder / lesson.name).open("xb") as copy:
            copy.write(lesson.read_bytes())
            copied += 1
    return copied, len(lessons) - copied


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        prog="python -m mcmc_widgets",
        description=__doc__,
        epilog="Other options, written as --port=8890, go to JupyterLab.",
        allow_abbrev=False,
    )
    parser.add_argument(
        "folder", nargs="?", default="mcmc-lessons", metavar="DIR", help="default: %(default)s"
    )
    parser.add_argument("--no-launch", action="store_true", help="only copy")
    options, for_lab = parser.parse_known_args(argv)
    if for_lab and options.no_launch:
        parser.error(f"unrecognized arguments: {' '.join(for_lab)}")
    folder = Path(options.folder).expanduser().resolve()
    try:
        copied, kept = copy_lessons(folder)
    except OSError as error:
        parser.exit(1, f"Cannot copy the lessons into {folder}: {error.strerror}.\n")
    print(f"Copied {copied} notebooks into {folder}.")
    if kept:
        print(f"Left {kept} that were there already. Delete one to get it afresh.")
    if options.no_launch:
        return
    if find_spec("jupyterlab") is None:
        parser.exit(1, f"To open {TOUR} there, pip install jupyterlab, or use your own Jupyter.\n")
    from jupyterlab.labapp import LabApp

    LabApp.launch_instance(
        [f"--ServerApp.root_dir={folder}", f"--LabApp.default_url=/lab/tree/{TOUR}", *for_lab]
    )


if __name__ == "__main__":
    main()
