"""Slips of the hand, rounding front ends and lost kernels: no run goes without a word."""

import re

import pytest
from PIL import Image, ImageSequence
from playwright.sync_api import expect

from tests.browser.conftest import opened
from tests.browser.driver import Widget, quiet

pytestmark = pytest.mark.browser

GALLERY = "mw.explore(seed=1); e.advance(60)"
SLOW_DOUBLE_CLICK = """async (canvas, [clientX, clientY]) => {
  for (const wait of [300, 0]) {
    const rest = new Promise((done) => setTimeout(done, wait));
    for (const kind of ["pointerdown", "pointerup"]) {
      canvas.dispatchEvent(new PointerEvent(kind, { clientX, clientY, pointerId: 1 }));
    }
    await rest;
  }
}"""
# As Colab does: a value from Python is rounded to the slider's step, or floored, and sent back.
ROUND_AND_ECHO = """async (ids) => {
  const kernel = jupyterapp.shell.currentWidget.sessionContext.session.kernel;
  window.echoes = 0;
  window.echo = (_, { content: { comm_id, data } }) => {
    const value = data?.method === "update" ? data.state.value : undefined;
    if (!(comm_id in ids) || value === undefined) return;
    const stepped = 10 ** (Math.round(Math.log10(value) / 0.02) * 0.02);
    const floored = Math.max(Math.floor(value - 1e-9), 0);
    const state = { value: ids[comm_id] === "log" ? stepped : floored };
    kernel._comms.get(comm_id).send({ method: "update", state, buffer_paths: [] });
    window.echoes++;
  };
  kernel.iopubMessage.connect(window.echo);
}"""


@pytest.mark.parametrize(
    "call", ["explore(regression(), samplers.nuts", "compare(regression(), pair, pace='step'"]
)
def test_with_nothing_accepted_it_tunes_by_itself_and_says_so(notebook, show, call):
    notebook.python(after="from tests.widgets.test_steering import regression")
    notebook.python(after="pair = [samplers.nuts, samplers.mala]")
    widget = show(f"mw.{call}, seed=1, speed=300)")
    widget.press("Play")
    expect(widget.root).to_contain_text("tuned by itself", timeout=60_000)
    widget.wait_for_step(600)
    widget.press("Pause")
    expect(widget.status).to_contain_text(re.compile("moved [1-9]"))


def test_a_race_has_tune_and_the_models_sliders(notebook, show):
    model = "mw.adjustable(targets.gaussian, correlation=(-0.9, 0.9))"
    widget = show(f"mw.compare({model}, [samplers.random_walk, samplers.mala], pace='step')")
    widget.press("Tune")
    widget.at_step(500)
    quiet(notebook.page)
    before = widget.pixels()
    widget.type_into("correlation", "−0.8")
    quiet(notebook.page)
    assert widget.pixels() != before
    shown = "[e.step, e.controls['correlation'].value, e.runs['mala'].draws.shape[1]]"
    assert notebook.python(shown) == [500, pytest.approx(-0.8), 0]


def test_a_front_end_that_rounds_and_echoes_changes_nothing(notebook, show):
    widget, page = show("mw.explore(targets.banana(), seed=1, step_size=0.5)"), notebook.page
    ids = "{e.controls['step_size'].model_id: 'log', controls(e)['step'].model_id: 'whole'}"
    page.evaluate(ROUND_AND_ECHO, notebook.python(ids))
    notebook.python(after="e.advance(80); e.set(step_size=2)")
    quiet(page)
    assert notebook.python("[e.step, e.animation.recordings[0].settings['step_size']]") == [80, 2]
    notebook.python(after="e.seek(50)")
    quiet(page)
    assert notebook.python("e.step") == widget.step == 50
    widget.slider("step").press("ArrowLeft")
    widget.at_step(49)
    widget.press("Tune")
    widget.at_step(549)
    quiet(page)
    assert notebook.python("log()") == [[49, None]]
    assert page.evaluate("window.echoes") > 5


def test_slips_of_the_hand_keep_the_run(notebook, show):
    widget, page = show(GALLERY), notebook.page
    quiet(page)
    box = widget.canvas.bounding_box()
    place = box["x"] + 0.25 * box["width"], box["y"] + 0.5 * box["height"]
    # The two clicks are timed in the page, where no load on the machine can part them.
    page.mouse.move(*place)
    widget.canvas.evaluate(SLOW_DOUBLE_CLICK, place)
    quiet(page, 0.6)
    assert widget.step == 60
    expect(widget.button("Undo")).to_be_disabled()
    widget.root.get_by_label("target", exact=True).press("ArrowRight")
    widget.at_step(61)
    widget.press("Reset")
    widget.at_step(0)
    page.keyboard.press("Space")
    widget.wait_for_step(2)
    page.keyboard.press("Control+z")
    widget.at_step(61)
    for drop in (lambda: page.mouse.click(*place), lambda: widget.pick("target", "banana")):
        drop()
        widget.at_step(0)
        widget.press("Undo")
        widget.at_step(61)
    expect(widget.root.get_by_label("target", exact=True)).to_have_value("gaussian_mixture")


def test_readouts_read_what_they_print(notebook, show):
    widget = show("mw.explore(targets.banana(), seed=1); e.advance(1500)")
    widget.type_into("step", "1,000")
    widget.at_step(1000)
    widget.type_into("step_size", "0,25")
    expect(widget.readout("step_size")).to_have_text("0.250")
    notebook.run("f = mw.bayes_update([1011.2, 1015.9], prior_mean=1013.25); f")
    expect(notebook.page.locator(".widget-readout").first).to_have_text("1,013.25")


def test_a_chain_that_blew_up_under_a_slider_says_why_it_stopped(notebook, show):
    widget = show("mw.explore(targets.gaussian(), samplers.ula, seed=1, speed=500)")
    widget.press("Play")
    widget.type_into("step_size", 30)
    expect(widget.button("Play")).to_be_visible(timeout=30_000)
    expect(widget.error).to_be_visible()
    reason = widget.error.inner_text()
    for _ in range(3):
        widget.slider("step_size").press("ArrowLeft")
    quiet(notebook.page)
    expect(widget.error).to_contain_text(reason)
    widget.press("Reset")
    expect(widget.error).to_have_count(0)


def test_the_gallery_explains_itself_and_restores_a_preset(notebook, show):
    widget = show("mw.explore(seed=1)")
    widget.pick("sampler", "sgld")
    quiet(notebook.page)
    widget.pick("target", "banana")
    expect(widget.root).to_contain_text(re.compile("now random_walk.*sgld"))
    for _ in range(2):
        widget.pick("preset", "stuck in one mode")
        expect(widget.readout("step_size")).to_have_text("0.500")
        widget.type_into("step_size", 8)
        expect(widget.root.get_by_label("preset", exact=True)).to_have_value("none")


def test_tune_on_a_sampler_with_no_acceptance_rate_says_what_it_did(show):
    widget = show("mw.explore(targets.gaussian(), samplers.gibbs, seed=1); e.advance(50)")
    widget.press("Tune")
    expect(widget.root).to_contain_text("Tune set step_size to")


def test_the_legend_names_every_mark_and_show_code_is_brought_into_view(notebook, show):
    notebook.page.set_viewport_size({"width": 1280, "height": 720})
    widget = show(GALLERY)
    for name in ("draws", "last steps", "histogram"):
        expect(widget.root.locator(".mcmc-legend")).to_contain_text(name)
    widget.press("Show code")
    expect(widget.root.locator("pre").first).to_be_in_viewport(ratio=0.9)


def test_a_gif_plays_at_the_rate_asked_for(notebook, show, server):
    show("mw.explore(targets.normal_mean(), seed=1); e.advance(6)")
    notebook.python(after="e.animate('a.gif', fps=35, dpi=40, progress=False)")
    with Image.open(server.folder / "a.gif") as gif:
        assert sum(frame.info["duration"] for frame in ImageSequence.Iterator(gif)) == 200


def test_after_a_shutdown_it_says_so_and_reopens_on_the_last_picture(browser, server):
    with opened(browser, server) as notebook:
        page = notebook.page
        notebook.run("e = mw.explore(targets.banana(), seed=1, speed=200); e")
        widget, still = Widget(page), page.locator(".mcmc-still img")
        expect(still).to_have_count(1, timeout=30_000)
        first = still.get_attribute("src")
        notebook.python(after="e.advance(300)")
        expect(still).not_to_have_attribute("src", first, timeout=30_000)
        expect(still).to_be_hidden()
        last = still.get_attribute("src")
        widget.press("Play")
        widget.wait_for_step(350)
        page.evaluate("() => jupyterapp.shell.currentWidget.sessionContext.shutdown()")
        expect(widget.error).to_contain_text("Disconnected", timeout=30_000)
        expect(widget.button("Play")).to_be_visible()
        notebook.command("docmanager:save")
        page.reload()
        notebook.wait_until_idle()
        expect(page.get_by_text("Run the cell to bring it back")).to_be_visible(timeout=30_000)
        assert still.get_attribute("src") == last
        expect(page.locator(".jp-OutputArea-child:visible")).to_have_count(1)
