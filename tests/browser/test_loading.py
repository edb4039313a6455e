"""A widget comes to life however slow the browser is, or else it says what is wrong."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.driver import Notebook, Widget, quiet

pytestmark = pytest.mark.browser

WALK = "mw.explore(targets.banana(), seed=1, speed=200)"
# anywidget makes a URL of each widget's module just before it imports the module.
WHEN_LOADING = """() => {
  const original = URL.createObjectURL;
  URL.createObjectURL = (blob) => {
    if (blob.type !== "text/javascript") return original(blob);
    URL.createObjectURL = original;
    %s
    return original(blob);
  };
}"""
BLOCK = "for (const end = performance.now() + 3000; performance.now() < end; );"
BREAK = """blob = new Blob(["export default null;"], { type: blob.type });"""
LOSE_ONE = """
def lose_one(kind):
    canvas = canvas_of(e)
    def send(message, buffers=None):
        if message["kind"] == kind:
            del canvas.send
        else:
            type(canvas).send(canvas, message, buffers)
    canvas.send = send
"""


def test_it_plays_after_the_page_was_blocked_as_it_loaded(notebook, show):
    notebook.page.evaluate(WHEN_LOADING % BLOCK)
    widget = show(WALK)
    widget.press("Play")
    widget.wait_for_step(100)
    # Python's changes of state arrive too, and not only its frames.
    notebook.python(after="e.reset()")
    widget.at_step(0)
    expect(widget.button("Play")).to_be_visible()
    expect(notebook.page.get_by_text("still loading")).to_be_hidden()


def test_if_its_javascript_cannot_run_it_says_what_to_do(notebook):
    notebook.page.evaluate(WHEN_LOADING % BREAK)
    notebook.run(f"e = {WALK}; e")
    expect(notebook.page.get_by_text("reload the page and run the cell again")).to_be_visible()


def test_it_plays_on_after_a_lost_answer(notebook, show):
    widget = show(WALK)
    quiet(notebook.page)
    notebook.python(after=f"{LOSE_ONE}\nlose_one('batch')")
    widget.press("Play")
    widget.wait_for_step(100)
    assert notebook.python("'send' not in vars(canvas_of(e))")


def test_it_says_when_the_kernel_keeps_it_waiting(notebook, show, tmp_path):
    widget, gate = show(WALK), tmp_path / "gate"
    quiet(notebook.page)
    notebook.start(f"import os\nwhile not os.path.exists({str(gate)!r}): time.sleep(0.05)")
    try:
        widget.press("Play")
        expect(widget.root.get_by_role("status")).to_contain_text("Waiting for the kernel")
    finally:
        gate.touch()
    widget.wait_for_step(100)
    expect(widget.root.get_by_role("status")).to_have_count(0)


def test_lesson_1_with_run_all_on_a_slow_machine(browser, server):
    (lesson,) = (Path(__file__).parents[2] / "notebooks").glob("01_*.ipynb")
    shutil.copy(lesson, server.folder)
    notebook = Notebook(browser, server, path=f"lab/tree/{lesson.name}?reset")
    try:
        page = notebook.page
        page.context.new_cdp_session(page).send("Emulation.setCPUThrottlingRate", {"rate": 6})
        notebook.command("notebook:run-all-cells")
        expect(page.locator(".mcmc-explorer")).to_have_count(2, timeout=120_000)
        for widget in (Widget(page, 0), Widget(page, 1)):
            widget.type_into("seen", 0)
            expect(widget.caption).to_contain_text("the posterior is the prior", timeout=120_000)
    finally:
        notebook.close()
