"""A slow model says what it is busy with, until its widget is there."""

import pytest
from playwright.sync_api import expect

from tests.browser.driver import RUN, Widget

pytestmark = pytest.mark.browser

# The gradient is first called by its check, which is held up until the test has seen the words.
HELD = """
import pathlib

def grad(x):
    while not pathlib.Path({gate!r}).exists():
        time.sleep(0.05)
    return -x

e = mw.{call}(lambda x: -x @ x / 2, {samplers}, start=[0, 0], grad=grad)
e
"""


@pytest.mark.parametrize(
    ("call", "samplers"),
    [("explore", "samplers.mala"), ("compare", "[samplers.mala, samplers.hmc]")],
)
def test_the_stage_shows_and_then_leaves_no_trace(call, samplers, notebook, tmp_path):
    page, gate = notebook.page, tmp_path / "gate"
    cell = HELD.format(gate=str(gate), call=call, samplers=samplers)
    page.evaluate(f"(cells) => {{ ({RUN})(cells) }}", [cell])
    try:
        expect(page.locator(".mcmc-waiting")).to_contain_text("Checking the model", timeout=30_000)
    finally:
        gate.touch()
    Widget(page).press("Step")
    expect(page.locator(".mcmc-waiting")).to_have_count(0)
    outputs = page.evaluate(
        "jupyterapp.shell.currentWidget.content.model.toJSON().cells[0].outputs"
    )
    assert outputs[0]["data"] == {}
