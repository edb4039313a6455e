"""What every test and doctest shares."""

import os
import sys

import matplotlib
import numpy as np
import pytest
from hypothesis import settings
from scipy import stats

import mcmc_widgets as mw

matplotlib.use("agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

# Each of these imports its library, and `tests/model/adapters` covers it where that is installed.
collect_ignore_glob = ["mcmc_widgets/model/adapters/*"]
# Bambi needs the newest libraries, and `make environments` runs its tests on those.
collect_ignore = ["tests/model/adapters/test_bambi.py"] * (sys.version_info < (3, 12))
# This runs only in a browser, with libraries that the site brings.
collect_ignore += ["mcmc_widgets/site/kernel.py"]


@pytest.fixture(autouse=True)
def _doctest_names(doctest_namespace):
    doctest_namespace.update(np=np, mw=mw, targets=mw.targets, samplers=mw.samplers, stats=stats)


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    if "matplotlib.pyplot" in sys.modules:
        sys.modules["matplotlib.pyplot"].close("all")


def _no_skips_in_ci(report):
    """CI installs everything, so there a skip means that something went untested."""
    # posteriordb's data are not ours to ship, so a clone on its own must pass without them.
    excused = hasattr(report, "wasxfail") or "posteriordb" in str(report.longrepr)
    if os.environ.get("BEFORE_OPTIONAL_LIBRARIES"):
        excused |= report.when == "collect" or ".ipynb" in report.nodeid
    if report.skipped and os.environ.get("CI") and not excused:
        report.outcome, report.longrepr = "failed", f"Skipped in CI: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _no_skips_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _no_skips_in_ci((yield))
