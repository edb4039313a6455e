"""Fresh virtual environments, outside the checkout, made with uv."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.browser.conftest import browser  # noqa: F401

ROOT = Path(__file__).parents[2]
NEWEST_PYTHON = os.environ.get("NEWEST_PYTHON") or shutil.which("python3.14")


def run(*command, cwd=None, **options):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, **options)
    assert done.returncode == 0, (done.stdout + done.stderr)[-8000:]
    return done.stdout


def uv(*arguments, **options):
    return run(sys.executable, "-m", "uv", "--quiet", *map(str, arguments), **options)


class Environment:
    def __init__(self, folder, base):
        if base is None:
            pytest.skip("Python 3.14 is not on PATH, and NEWEST_PYTHON is not set")
        run(base, "-m", "venv", "--without-pip", folder)
        self.python = str(folder / "bin" / "python")

    def install(self, *what, **options):
        uv("pip", "install", "--compile-bytecode", "--python", self.python, *what, **options)

    def run(self, *arguments, **options):
        path = os.pathsep.join([str(Path(self.python).parent), os.environ["PATH"]])
        environment = os.environ | {"PATH": path} | options.pop("env", {})
        return run(self.python, *arguments, env=environment, **options)

    def version(self, package):
        code = f"from importlib.metadata import version; print(version({package!r}))"
        return self.run("-c", code).strip()


@pytest.fixture
def fresh(tmp_path):
    yield lambda base=sys.executable: Environment(tmp_path / "environment", base)
    shutil.rmtree(tmp_path / "environment", ignore_errors=True)


@pytest.fixture
def clone(tmp_path):
    """What is committed, and nothing else."""
    run("git", "clone", "--quiet", ROOT, tmp_path / "clone")
    return tmp_path / "clone"
