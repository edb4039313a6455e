"""The oldest and the newest of what `pyproject.toml` allows, and kernels that differ."""

import tomllib

import pytest

from tests.browser.driver import Notebook, wiretap
from tests.browser.hammer import hammer
from tests.browser.server import Server
from tests.environments.conftest import NEWEST_PYTHON, ROOT

pytestmark = pytest.mark.environment

TOOLS = ["pytest", "pytest-xdist", "hypothesis", "nbval", "playwright", "selenium", "ruff"]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
LOWEST = [each.replace(">=", "==") for each in PROJECT["dependencies"]]
NEWEST = ["bambi", "emcee", "h5netcdf", "h5py", "jax", "numpyro", "nutpie", "pymc"]
QUICK = "not (browser or integration or environment or slow)"


def passes(environment, *arguments):
    """Return pytest's report. Some optional libraries are absent here, so a skip is no failure."""
    command = ("-m", "pytest", "-q", "-rs", "-n", "2", "--dist", "worksteal", *arguments)
    report = environment.run(*command, cwd=ROOT, env={"CI": ""})
    assert " passed" in report
    return report


def test_the_lowest_versions_which_are_colabs(fresh):
    environment = fresh()
    environment.install(
        "--editable", ROOT, *LOWEST, "ipykernel==6.17.1", "arviz==0.22.0", "h5py", *TOOLS
    )
    versions = [
        environment.version(name) for name in ("ipywidgets", "anywidget", "numpy", "pandas")
    ]
    assert versions == ["7.7.1", "0.9.21", "2.1.0", "2.2.2"]
    passes(environment, "-m", QUICK)
    report = passes(environment, "-m", "not slow", "tests/trace/interchange/test_arviz.py")
    assert "skipped" not in report


def test_the_newest_python_and_libraries(fresh):
    environment = fresh(NEWEST_PYTHON)
    # Without the last two, the resolver takes an old beta of Numba that claims to suit any NumPy.
    libraries = [*NEWEST, "numba", "--prerelease=disallow"]
    environment.install("--editable", f"{ROOT}[arviz]", *TOOLS, *libraries)
    assert int(environment.version("arviz").split(".")[0]) >= 1
    assert int(environment.version("pymc").split(".")[0]) >= 6
    passes(environment, "-m", QUICK)
    report = passes(
        environment,
        *("-m", "integration or slow", "-k", "not (torch or tensorflow)"),
        *("tests/model/adapters", "tests/trace/interchange"),
    )
    assert not [name for name in NEWEST if f"could not import '{name}" in report]
    (lesson,) = ROOT.glob("tests/notebooks/lessons/*other_libraries.py")
    assert "skipped" not in passes(environment, "--dist", "loadfile", lesson)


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
