"""The oldest and the newest of what `pyproject.toml` allows, and kernels that differ."""

import tomllib

import pytest

from tests.browser.driver import Notebook, wiretap
from tests.browser.hammer import hammer
from tests.browser.server import Server
from tests.environments.conftest import PYTHON_313, ROOT

pytestmark = pytest.mark.environment

TOOLS = ["pytest", "pytest-xdist", "hypothesis", "nbval", "playwright", "selenium", "ruff"]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
LOWEST = [each.replace(">=", "==") for each in PROJECT["dependencies"]]
QUICK = "not (browser or integration or environment or slow)"


def passes_the_tests(environment):
    # The optional libraries are absent here, so a module that skips is no failure.
    options = {"cwd": ROOT, "env": {"CI": ""}}
    report = environment.run("-m", "pytest", "-q", "-n", "2", "-m", QUICK, **options)
    assert " passed" in report
    report = environment.run(
        "-m", "pytest", "-q", "-m", "not slow", "tests/trace/interchange/test_arviz.py", **options
    )
    assert "skipped" not in report


def test_the_lowest_versions_which_are_colabs(fresh):
    environment = fresh()
    environment.install("--editable", ROOT, *LOWEST, "ipykernel==6.17.1", "arviz==0.22.0", *TOOLS)
    versions = [
        environment.version(name) for name in ("ipywidgets", "anywidget", "numpy", "pandas")
    ]
    assert versions == ["7.7.1", "0.9.21", "2.1.0", "2.2.2"]
    passes_the_tests(environment)


def test_python_313_with_the_newest_versions(fresh):
    environment = fresh(PYTHON_313)
    environment.install("--editable", f"{ROOT}[arviz]", *TOOLS)
    assert environment.version("arviz-stats")[0] != "0"
    passes_the_tests(environment)
    lessons = sorted(ROOT.glob("notebooks/*.ipynb"))
    # Without PyTorch and PyMC that lesson prints other things, but it must still run to its end.
    (optional,) = ROOT.glob("notebooks/*other_libraries.ipynb")
    lessons.remove(optional)
    command = ("-m", "pytest", "-q", "--nbval-current-env")
    environment.run(*command, "-n", "2", "--dist", "loadfile", "--nbval", *lessons, cwd=ROOT)
    environment.run(*command, "--nbval-lax", optional, cwd=ROOT)


@pytest.mark.parametrize(
    ("kernel", "lab", "threaded"), [("6.*", "4.2.*", False), ("7.3.*", "4.6.*", True)]
)
def test_controls_and_code_at_once(kernel, lab, threaded, browser, fresh, tmp_path):
    environment = fresh()
    environment.install("--editable", ROOT, f"ipykernel=={kernel}", f"jupyterlab=={lab}")
    with Server.start(tmp_path, environment.python) as server:
        notebook = Notebook(browser, server, prepare=wiretap)
        assert hammer(notebook) == threaded
        notebook.close()
