"""The sizes of things in a notebook and while presenting, and the tools that change the view."""

import re

import pytest
from playwright.sync_api import expect

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from tests.browser.driver import Widget, quiet

pytestmark = pytest.mark.browser

MALA = "mw.explore(targets.gaussian_mixture(), samplers.mala, seed=1); e.advance(40)"
RACE = "mw.compare(targets.banana(), [samplers.mala, samplers.hmc], seed=1); e.advance(400)"
FOUR = "[samplers.random_walk, samplers.mala, samplers.hmc, samplers.nuts]"
CROWDS = [f"mw.compare(targets.banana(), {FOUR}[:{n}], seed=1); e.advance(400)" for n in (3, 4)]
PRESENTING = re.compile("mcmc-presenting")
TRACKS = """(root) => [...root.querySelectorAll(".noUi-target")]
  .filter((track) => track.checkVisibility()).map((track) => track.clientWidth)"""
FONT_SIZE = "(element) => parseFloat(getComputedStyle(element).fontSize)"
HEAR_TICKS = """() => {
  const pen = CanvasRenderingContext2D.prototype;
  const original = (window.fillText ??= pen.fillText);
  window.ticks = [];
  pen.fillText = function (text, ...rest) {
    if (/^[−\\d.,]+$/.test(text)) ticks.push(parseFloat(this.font.match(/[\\d.]+px/)));
    original.call(this, text, ...rest);
  };
}"""


@pytest.fixture
def window(notebook):
    """Set the size of the window and the theme, for one test."""
    page, usual = notebook.page, notebook.page.viewport_size

    def change(size, theme):
        page.set_viewport_size(size)
        if page.locator("body").get_attribute("data-jp-theme-name") != theme:
            notebook.command("apputils:change-theme", theme=theme)
            expect(page.locator("body")).to_have_attribute("data-jp-theme-name", theme)
            expect(page.locator("#jupyterlab-splash")).to_have_count(0, timeout=30_000)

    yield lambda width, height, theme="Light": change(
        {"width": width, "height": height}, f"JupyterLab {theme}"
    )
    page.evaluate("() => document.fullscreenElement && document.exitFullscreen()")
    change(usual, "JupyterLab Light")


@pytest.mark.parametrize("theme", ["Light", "Dark"])
def test_play_and_the_main_chart_are_in_view_together(notebook, show, window, theme):
    window(1366, 650, theme)
    for source in (MALA, RACE):
        widget = show(source)
        quiet(notebook.page)
        for size in ((1366, 650), (1280, 720), (1920, 1080)):
            window(*size, theme)
            widget.root.evaluate("(root) => root.scrollIntoView()")
            for part in (widget.button("Play"), widget.canvas):
                expect(part).to_be_in_viewport(ratio=0.99)
            assert min(widget.root.evaluate(TRACKS)) >= 120
            assert widget.root.evaluate("(root) => root.scrollWidth <= root.clientWidth")
        assert ("mcmc-dark" in widget.root.get_attribute("class")) == (theme == "Dark")


@pytest.mark.parametrize("theme", ["Light", "Dark"])
def test_present_can_be_read_from_the_back_of_a_hall(notebook, show, window, theme):
    window(1920, 1080, theme)
    page = notebook.page
    for source in (MALA, RACE, *CROWDS) if theme == "Light" else (MALA, RACE):
        widget = show(source)
        quiet(page)
        page.evaluate(HEAR_TICKS)
        widget.press("Present")
        expect(widget.root).to_have_class(PRESENTING)
        quiet(page)
        boxes = [canvas.bounding_box() for canvas in widget.root.locator("canvas").all()]
        assert sum(box["width"] * box["height"] for box in boxes) >= 0.6 * 1920 * 1080, source
        assert widget.caption.evaluate(FONT_SIZE) >= 28
        assert page.evaluate("ticks.at(-1)") >= 18
        assert min(widget.root.evaluate(TRACKS)) >= 120
        for part in (widget.button("Play"), widget.button("Exit"), widget.caption):
            expect(part).to_be_in_viewport(ratio=0.99)
        page.keyboard.press("Escape")
        expect(widget.root).not_to_have_class(PRESENTING)


def test_presenting_on_a_small_screen_keeps_two_sliders_in_one_bar(notebook, show, window):
    window(1280, 720)
    widget = show("mw.explore(targets.banana(), samplers.nuts); e.advance(9); e.reset()")
    quiet(notebook.page)
    widget.press("Present")
    quiet(notebook.page)
    play = widget.button("Play").bounding_box()
    for part in (widget.slider("step_size"), widget.slider("max_depth"), widget.button("Tune")):
        assert abs(part.bounding_box()["y"] - play["y"]) < play["height"] / 2
    notebook.page.keyboard.press("Escape")


def test_five_sliders_are_in_view_with_the_chart_and_share_one_bar(notebook, show, window):
    window(1366, 650)
    widget = show("mw.explore(); choose(e, target='gaussian', sampler='hmc')")
    quiet(notebook.page)
    sliders = [
        widget.slider(name) for name in ("correlation", "dim", "step_size", "n_steps", "jitter")
    ]
    widget.root.evaluate("(root) => root.scrollIntoView()")
    for part in (*sliders, widget.canvas):
        expect(part).to_be_in_viewport(ratio=0.99)
    window(1920, 1080)
    widget.press("Present")
    quiet(notebook.page)
    play = widget.button("Play").bounding_box()
    for part in (*sliders, widget.button("Tune")):
        assert abs(part.bounding_box()["y"] - play["y"]) < play["height"]
    assert min(tracks := widget.root.evaluate(TRACKS)) >= 120
    assert len(tracks) == 2 + len(sliders)
    notebook.page.keyboard.press("Escape")


def test_nothing_moves_when_findings_appear_and_all_can_be_reached(notebook, show):
    widget = show("mw.explore(targets.funnel(), samplers.hmc, step_size=1.5, chains=2, seed=1)")
    quiet(notebook.page)
    parts = [widget.root, widget.canvas, widget.button("Tune")]
    before = [part.bounding_box() for part in parts]
    notebook.python(after="e.advance(600)")
    readout = widget.root.locator(".mcmc-readout")
    findings = notebook.python("[each.message for each in e.status['findings']]")
    assert len(findings) > 1
    for message in findings:
        expect(readout).to_contain_text(message, timeout=30_000)
    quiet(notebook.page)
    assert [part.bounding_box() for part in parts] == before
    assert readout.evaluate("(it) => it.scrollHeight <= it.clientHeight + 1")


def asks_first(widget, step):
    """From `step`, with a clicker."""
    keys = widget.page.keyboard
    widget.press("Ask first")
    widget.slider("step").focus()
    keys.press("PageDown")
    expect(widget.canvas).to_have_attribute("data-step", str(step + 1))
    expect(widget.caption).to_contain_text("Will it be accepted?")
    expect(widget.caption).not_to_contain_text(re.compile("u =|is accepted|rejected"))
    expect(widget.status).to_contain_text(f"step {step}")
    widget.page.wait_for_timeout(700)
    asked = widget.pixels()
    keys.press("PageDown")
    expect(widget.caption).to_contain_text(re.compile(r"(accepted|rejected)\.$"))
    widget.page.wait_for_timeout(400)
    assert (widget.step, widget.pixels() != asked) == (step + 1, True)
    widget.press("Play")
    expect(widget.canvas).to_have_attribute("data-step", str(step + 2), timeout=20_000)
    expect(widget.button("Play")).to_be_visible()
    expect(widget.caption).to_contain_text("Will it be accepted?")
    keys.press("PageUp")
    expect(widget.canvas).to_have_attribute("data-step", str(step + 1))


def test_ask_first_in_the_window_where_full_screen_is_forbidden(notebook, show):
    widget, page = show(MALA), notebook.page
    quiet(page)
    widget.root.evaluate("(root) => { root.requestFullscreen = () => Promise.reject() }")
    widget.canvas.press("f")
    expect(widget.root).to_have_class(PRESENTING)
    quiet(page)
    assert widget.root.bounding_box() == {"x": 0, "y": 0, **page.viewport_size}
    asks_first(widget, 40)
    page.keyboard.press("Escape")
    expect(widget.button("Present")).to_be_visible()


def test_an_exported_page_presents_and_asks(browser, tmp_path):
    explorer = mw.explore(targets.banana(), samplers.mala, seed=1)
    explorer.advance(30)
    with browser.new_page(viewport={"width": 1920, "height": 1080}) as page:
        page.goto(explorer.animate(tmp_path / "page.html").as_uri())
        widget = Widget(page)
        widget.slider("step").fill("10")
        page.keyboard.press("F")
        expect(widget.root).to_have_class(PRESENTING)
        assert widget.caption.evaluate(FONT_SIZE) >= 28
        asks_first(widget, 10)


def test_the_charts_menu(notebook, show):
    widget = show("mw.explore(targets.banana(), charts=['posterior'], seed=1); e.advance(200)")
    quiet(notebook.page)
    widget.press("Charts")
    expect(widget.root.get_by_role("checkbox", name=re.compile("fit$"))).to_have_count(0)
    widget.root.get_by_role("checkbox", name=re.compile("autocorrelation$")).check()
    quiet(notebook.page)
    assert notebook.python("e.charts") == ["posterior", "autocorrelation"]
    exact, shown = widget.root.get_by_label("Exact curves"), widget.pixels()
    exact.uncheck()
    assert widget.pixels() != shown
    expect(widget.root.locator(".mcmc-legend")).not_to_contain_text("exact density")
    exact.check()
    assert widget.pixels() == shown
    notebook.python(after="e.charts = ['trace']")
    expect(widget.root.get_by_role("checkbox", name=re.compile("trace$"))).to_be_checked()


def test_a_chart_takes_drags_and_clicks(notebook, show):
    widget, page = show("mw.explore(targets.banana(), charts='surface', seed=1)"), notebook.page
    quiet(page)
    box, before = widget.canvas.bounding_box(), widget.pixels()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"] + 0.7 * box["width"], box["y"] + box["height"] / 2, steps=12)
    page.mouse.up()
    quiet(page)
    assert widget.pixels() != before
    notebook.python(after="e.close()")
    widget = show("mw.explore(targets.gaussian(4), charts='pairs', seed=1)")
    quiet(page)
    box = widget.canvas.bounding_box()
    widget.canvas.click(position={"x": 0.2 * box["width"], "y": 0.8 * box["height"]})
    quiet(page)
    assert notebook.python("e.axes[1]") == "x[3]"


def test_a_finite_chain_does_not_offer_ask_first(show):
    widget = show("mw.markov_chain([[0.9, 0.1], [0.4, 0.6]])")
    widget.press("Present")
    expect(widget.button("Exit")).to_be_visible()
    expect(widget.button("Ask first")).to_be_hidden()
    widget.press("Exit")


def test_nor_does_its_exported_page(browser, tmp_path):
    explorer = mw.markov_chain([[0.9, 0.1], [0.4, 0.6]])
    explorer.advance(5)
    with browser.new_page() as page:
        page.goto(explorer.animate(tmp_path / "page.html").as_uri())
        widget = Widget(page)
        widget.press("Present")
        expect(widget.button("Exit")).to_be_visible()
        expect(widget.button("Ask first")).to_be_hidden()
