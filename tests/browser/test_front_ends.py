"""Reloads, restarts, themes, and front ends other than JupyterLab."""

import sys

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import opened
from tests.browser.driver import Notebook, Widget, quiet, write_notebook
from tests.browser.server import free_port, private_settings, serving

pytestmark = pytest.mark.browser

CELL = "import mcmc_widgets as mw\ne = mw.explore(mw.targets.banana(), seed=1, speed=200)\ne"
HAS_PALE_INK = """() => {
  const canvas = document.querySelector("canvas[data-step]");
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  return new Uint32Array(data.buffer).filter((pixel) => pixel === 0xfff1efec).length > 200;
}"""


def plays(widget):
    widget.press("Play")
    widget.wait_for_step(widget.step + 100)
    widget.press("Pause")
    expect(widget.caption).to_contain_text("Proposed")


def test_reload_then_restart_then_reopen(browser, server):
    with opened(browser, server) as notebook:
        page = notebook.page
        notebook.run(CELL)
        widget = Widget(page)
        plays(widget)
        quiet(page)
        step, caption = widget.step, widget.caption.inner_text()
        notebook.command("docmanager:save")
        page.reload()
        notebook.wait_until_idle()
        expect(widget.canvas).to_have_attribute("data-step", str(step), timeout=30_000)
        expect(widget.caption).to_have_text(caption)
        plays(widget)

        widget.press("Play")
        page.evaluate("() => jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
        expect(widget.error).to_contain_text("Disconnected", timeout=30_000)

        notebook.command("docmanager:save")
        page.reload()
        expect(page.locator(".jp-RenderedImage img")).to_be_visible(timeout=60_000)
        notebook.wait_until_idle()


def test_it_is_sharp_fits_a_narrow_cell_and_follows_the_theme(browser, server):
    narrow = {"viewport": {"width": 560, "height": 900}, "device_scale_factor": 2}
    with opened(browser, server, **narrow) as notebook:
        notebook.run(CELL)
        widget = Widget(notebook.page)
        quiet(notebook.page)
        assert widget.canvas.evaluate("(canvas) => canvas.width / canvas.clientWidth") == 2
        assert widget.root.evaluate("(root) => root.scrollWidth <= root.clientWidth")
        assert not notebook.page.evaluate(HAS_PALE_INK)
        try:
            notebook.command("apputils:change-theme", theme="JupyterLab Dark")
            notebook.page.wait_for_function(HAS_PALE_INK, polling=200)
        finally:
            notebook.command("apputils:change-theme", theme="JupyterLab Light")


def test_off_screen_it_plays_on_but_does_not_draw(notebook):
    notebook.run(CELL, "print('\\n' * 200)")
    widget = Widget(notebook.page)
    widget.press("Play")
    widget.wait_for_step(10)
    notebook.page.locator(".jp-Cell").last.evaluate("(cell) => cell.scrollIntoView(false)")
    notebook.page.wait_for_timeout(1000)
    drawn = widget.step
    notebook.page.wait_for_timeout(3000)
    assert widget.step == drawn < notebook.python("e.run.draws.shape[1]")
    widget.canvas.scroll_into_view_if_needed()
    widget.wait_for_step(drawn + 200)


def test_closed_widgets_leave_no_listener(notebook):
    page = notebook.page
    devtools = page.context.new_cdp_session(page)

    def alive():
        """The canvases that something in the page still holds."""
        devtools.send("HeapProfiler.collectGarbage")
        kind = devtools.send("Runtime.evaluate", {"expression": "HTMLCanvasElement.prototype"})
        found = devtools.send(
            "Runtime.queryObjects", {"prototypeObjectId": kind["result"]["objectId"]}
        )
        call = {
            "objectId": found["objects"]["objectId"],
            "functionDeclaration": "function () { return this.length }",
        }
        count = devtools.send("Runtime.callFunctionOn", call)["result"]["value"]
        devtools.send("Runtime.releaseObject", {"objectId": call["objectId"]})
        return count

    before = alive()
    for _ in range(10):
        notebook.run(CELL)
        Widget(page)
        notebook.python(after="e.close()")
    notebook.run("")
    quiet(page)
    # Each explorer has three. The front end may hold on to the last view.
    assert alive() <= before + 3


def test_notebook_7(browser, server):
    write_notebook(server.folder / "seven.ipynb", "")
    notebook = Notebook(browser, server, path="notebooks/seven.ipynb")
    notebook.run(CELL)
    plays(Widget(notebook.page))
    notebook.close()


def test_voila(browser, tmp_path):
    write_notebook(tmp_path / "app.ipynb", CELL)
    port = free_port()
    command = [sys.executable, "-m", "voila", "app.ipynb", "--no-browser", f"--port={port}"]
    command += ["--Voila.ip=127.0.0.1"]
    with serving(command, tmp_path, port, private_settings(tmp_path)), browser.new_page() as page:
        page.goto(f"http://127.0.0.1:{port}/")
        plays(Widget(page))
        expect(page.locator(".jp-RenderedImage img")).to_be_hidden()
