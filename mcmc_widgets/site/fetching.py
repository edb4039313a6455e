"""Fetch the parts of a site that are not ours, with npm and pip."""

import shutil
import subprocess
import sys
from pathlib import Path

PYODIDE = "pyodide@314.0.8"
WEB_PYTHON = ("--platform", "pyemscripten_2026_0_wasm32", "--python-version", "3.14")
"""What pip must know to choose wheels for that release of Pyodide."""


class SiteError(Exception):
    """The site cannot be built. The message says why."""


def run(what: str, *command: str | Path, cwd: Path | None = None) -> str:
    """Run a program and return its output. `what` names the job, for an error message."""
    program = shutil.which(str(command[0]))
    if program is None:
        raise SiteError(f"{what} needs {command[0]}, which comes with Node.js. Install that first.")
    done = subprocess.run(
        [program, *command[1:]], cwd=cwd, capture_output=True, encoding="utf-8", errors="replace"
    )
    if done.returncode:
        raise SiteError(f"{what} failed:\n{(done.stdout + done.stderr).strip()[-3000:]}")
    return done.stdout


def npm_package(package: str, work: Path) -> Path:
    """Unpack an npm package, without its dependencies, and return its folder."""
    archive = run(f"Fetching {package}", "npm", "pack", "--silent", package, cwd=work).strip()
    folder = work / Path(archive).stem
    shutil.unpack_archive(work / archive, folder, filter="data")
    return folder / "package"


def wheels(requirements: list[str], folder: Path) -> list[Path]:
    """Download wheels that Pyodide can use, without their dependencies."""
    options = ("--quiet", "--no-deps", "--only-binary", ":all:", "--dest", folder, *WEB_PYTHON)
    run("Fetching wheels", sys.executable, "-m", "pip", "download", *options, *requirements)
    return sorted(folder.glob("*.whl"))
