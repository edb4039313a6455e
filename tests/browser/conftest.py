import contextlib

import pytest

from tests.browser.driver import CHROMIUM, Notebook, Widget, chromium, wiretap
from tests.browser.server import Server

IMPORTS = """
import time
import numpy as np
import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from tests.widgets.screen import canvas_of, choose, controls

def log():
    return e.animation.recordings[0].log
"""


@pytest.fixture(scope="package")
def browser():
    if CHROMIUM is None:
        pytest.skip("Chromium is not on PATH")
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="package")
def server(browser, tmp_path_factory):
    with Server.start(tmp_path_factory.mktemp("lab")) as server:
        yield server


@contextlib.contextmanager
def opened(browser, server, **options):
    notebook = Notebook(browser, server, prepare=wiretap, **options)
    notebook.python(after=IMPORTS)
    yield notebook
    notebook.close()


@pytest.fixture(scope="package")
def shared_notebook(browser, server):
    with opened(browser, server) as notebook:
        yield notebook


@pytest.fixture
def notebook(shared_notebook):
    """After each test, its widgets are closed, and any error that they threw fails it."""
    page, usual = shared_notebook.page, shared_notebook.page.viewport_size
    yield shared_notebook
    page.evaluate(
        "() => { window.lag = 0; return document.fullscreenElement && document.exitFullscreen() }"
    )
    shared_notebook.python(after="for name in 'ef': name in dir() and globals()[name].close()")
    page.set_viewport_size(usual)
    errors = [error for error in shared_notebook.errors if "blob:" in (error or "")]
    shared_notebook.errors.clear()
    assert not errors


@pytest.fixture
def show(notebook):
    """Display what an expression gives, under the name `e`."""

    def show(expression):
        notebook.run(f"e = {expression}\ne")
        return Widget(notebook.page)

    return show
