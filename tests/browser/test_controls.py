"""Each control of the explorer, checked in the picture and in Python."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

import mcmc_widgets as mw
from mcmc_widgets import targets
from tests.browser.driver import Widget, quiet

pytestmark = pytest.mark.browser

WALK = "mw.explore(targets.gaussian_mixture(), seed=1, step_size=0.59, speed={})"
STEPS = "e.run.draws.shape[1]"


def settled(widget, tween=0):
    """Return the picture, once a tween of up to that many seconds has ended."""
    quiet(widget.page, 0.16 + tween)
    return widget.pixels()


def test_showing_it_changes_nothing_and_the_still_is_hidden(notebook, show):
    widget = show(WALK.format(10))
    quiet(notebook.page)
    assert notebook.python("[len(log()), e.controls['step_size'].value]") == [
        0, pytest.approx(0.59),
    ]  # fmt: skip
    assert widget.step == 0
    still = notebook.page.locator(".jp-RenderedImage img")
    expect(still).to_have_count(1)
    expect(still).to_be_hidden()


def test_pause_stops_at_once_even_while_the_kernel_is_busy(notebook, show, tmp_path):
    widget = show(WALK.format(2000))
    quiet(notebook.page)
    widget.press("Play")
    widget.wait_for_step(1000)
    gate = tmp_path / "gate"
    try:
        stopped = widget.button("Pause").evaluate(
            """(button, code) => {
              jupyterapp.shell.currentWidget.sessionContext.session.kernel.requestExecute({ code });
              button.click();
              return Number(document.querySelector("canvas[data-step]").dataset.step);
            }""",
            f"import os\nwhile not os.path.exists({str(gate)!r}): time.sleep(0.05)",
        )
        expect(widget.button("Play")).to_be_visible()
        notebook.page.wait_for_timeout(500)
        assert widget.step == stopped
    finally:
        gate.touch()
    quiet(notebook.page)
    assert notebook.python(STEPS) == widget.step == stopped
    assert widget.caption.inner_text() == notebook.python("e.caption")


def test_step_back_scrubber_and_reset_show_the_same_pictures(notebook, show):
    widget = show(WALK.format(10))
    pictures, captions = [settled(widget)], [widget.caption.inner_text()]
    for step in (1, 2, 3):
        widget.press("Step")
        widget.at_step(step)
        pictures.append(settled(widget, tween=0.6))
        captions.append(widget.caption.inner_text())
    assert len(set(pictures)) == 4
    for act, step in (
        (lambda: widget.press("Back"), 2),
        (lambda: widget.slider("step").press("ArrowLeft"), 1),
        (lambda: widget.type_into("step", 3), 3),
        (lambda: widget.press("Reset"), 0),
    ):
        act()
        widget.at_step(step)
        assert settled(widget) == pictures[step]
        assert notebook.python(f"[{STEPS}, e.caption]") == [step, captions[step]]


def test_dragging_the_scrubber_pauses_and_goes_back(notebook, show):
    widget = show(WALK.format(3000))
    widget.press("Play")
    widget.wait_for_step(6000)
    rail = widget.root.locator(".noUi-target", has=notebook.page.get_by_label("step", exact=True))
    rail.click(position={"x": 8, "y": 2})
    expect(widget.button("Play")).to_be_visible()
    quiet(notebook.page)
    assert notebook.python(STEPS) == widget.step < 3000


@pytest.mark.parametrize(("speed", "lag"), [(20, 0), (5000, 0), (500, 150)])
def test_a_slider_acts_from_the_step_on_screen_at_any_speed(notebook, show, speed, lag):
    widget = show(WALK.format(speed))
    quiet(notebook.page)
    notebook.page.evaluate("(lag) => { window.lag = lag }", lag)
    widget.press("Play")
    widget.wait_for_step(speed)
    on_screen = widget.slider("step_size").evaluate(
        """(handle) => {
          handle.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowLeft", bubbles: true }));
          return Number(document.querySelector("canvas[data-step]").dataset.step);
        }"""
    )
    widget.wait_for_step(on_screen + speed)
    widget.press("Pause")
    quiet(notebook.page)
    ((step, settings),) = notebook.python("log()")
    assert step == on_screen
    assert settings["step_size"] < 0.59
    twin = mw.explore(targets.gaussian_mixture(), seed=1, step_size=0.59)
    twin.advance(step)
    twin.set(**settings)
    twin.seek(widget.step)
    assert np.array_equal(notebook.python("e.run.draws.tolist()"), twin.run.draws)


def test_speed_and_burn_in(notebook, show):
    widget = show(WALK.format(1))
    widget.press("Play")
    widget.type_into("speed", 5000)
    widget.wait_for_step(3000, seconds=30)
    widget.press("Pause")
    before = settled(widget)
    widget.type_into("burn-in", 2500)
    assert settled(widget) != before
    steps, rate = notebook.python(f"[{STEPS}, e.run.acceptance_rate]")
    assert steps == widget.step - 2500
    expect(widget.status).to_contain_text(f"accepted {rate:.0%}")


def test_tune_plays_warm_up_and_moves_the_slider(notebook, show):
    widget = show(WALK.format(10))
    widget.press("Tune")
    expect(widget.status).to_contain_text("tuning")
    widget.at_step(500)
    expect(widget.button("Play")).to_be_visible()
    quiet(notebook.page)
    twin = mw.explore(targets.gaussian_mixture(), seed=1, step_size=0.59)
    twin.tune()
    assert np.array_equal(notebook.python("e.run.draws.tolist()"), twin.run.draws)
    assert notebook.python("[len(log()), e.controls['step_size'].value]") == [
        1, pytest.approx(twin.controls["step_size"].value),
    ]  # fmt: skip


def test_zoom_pan_double_click_and_click(notebook, show):
    widget, page = show(WALK.format(10)), notebook.page
    notebook.python(after="e.advance(30)")
    whole = settled(widget)

    def limits():
        quiet(page, 0.3)  # Python hears of a zoom only when the wheel has rested.
        return np.array(notebook.python("e.animation.projection.limits.tolist()"))

    first, box = limits(), widget.canvas.bounding_box()
    x, y = box["x"] + 0.45 * box["width"], box["y"] + 0.4 * box["height"]
    page.mouse.move(x, y)
    page.keyboard.down("Control")
    page.mouse.wheel(0, -300)
    page.keyboard.up("Control")
    zoomed = limits()
    assert (np.diff(zoomed) < 0.9 * np.diff(first)).all()
    page.mouse.down()
    page.mouse.move(x + 100, y, steps=4)
    page.mouse.up()
    panned = limits()
    assert (panned[0] < zoomed[0]).all()
    assert panned[1] == pytest.approx(zoomed[1])
    assert widget.pixels() != whole
    page.mouse.dblclick(x, y)
    assert np.array_equal(limits(), first)
    assert (widget.pixels(), widget.step) == (whole, 30)
    page.mouse.click(x, y)
    widget.at_step(0)
    # Zooming kept the point under the pointer still, which says where that is.
    under = (first[:, 0] * zoomed[:, 1] - first[:, 1] * zoomed[:, 0]) / (
        np.diff(zoomed) - np.diff(first)
    )[:, 0]
    assert notebook.python("e.animation.recordings[0].starts[0].tolist()") == pytest.approx(
        under, abs=0.02
    )


def test_two_fingers_zoom_and_a_tap_is_a_click(notebook, show):
    widget, page = show(WALK.format(10) + "; e.advance(30)"), notebook.page
    quiet(page)
    widths = "np.diff(e.animation.projection.limits).ravel().tolist()"
    before, box = np.array(notebook.python(widths)), widget.canvas.bounding_box()
    x, y = box["x"] + 0.3 * box["width"], box["y"] + 0.5 * box["height"]
    devtools = page.context.new_cdp_session(page)

    def touch(kind, *offsets):
        points = [{"x": x + offset, "y": y, "id": k} for k, offset in enumerate(offsets)]
        devtools.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})

    touch("Start", -40, 40)
    for reach in (60, 70, 80):
        touch("Move", -reach, reach)
    touch("End")
    quiet(page, 0.6)
    assert notebook.python(widths) == pytest.approx(before / 2, rel=0.01)
    assert widget.step == 30
    touch("Start", 0)
    touch("End")
    widget.at_step(0)


def test_keys(notebook, show):
    widget = show(WALK.format(100))
    for key, step in (("ArrowRight", 1), ("ArrowRight", 2), ("ArrowLeft", 1)):
        widget.canvas.press(key)
        widget.at_step(step)
    widget.canvas.press("Space")
    widget.wait_for_step(20)
    widget.canvas.press("Space")
    expect(widget.button("Play")).to_be_visible()
    whole = settled(widget)
    assert notebook.python(STEPS) == widget.step
    widget.canvas.press("+")
    assert settled(widget) != whole
    widget.canvas.press("0")
    assert settled(widget) == whole


def test_an_exception_in_the_density_shows_and_reset_works(notebook, show):
    notebook.python(
        after="def lp(x):\n if x[0] > 2: raise KeyError('<img src=x>')\n return -x @ x / 2"
    )
    widget = show("mw.explore(lp, start=[0, 0], seed=1, speed=200)")
    widget.press("Play")
    expect(widget.error).to_contain_text(re.compile("KeyError at x.*<img src=x>"), timeout=20_000)
    expect(widget.button("Play")).to_be_visible()
    quiet(notebook.page)
    assert notebook.python(STEPS) == widget.step > 0
    picture = widget.canvas.bounding_box()
    assert widget.error.bounding_box()["y"] >= picture["y"] + picture["height"]
    widget.press("Play")
    quiet(notebook.page)
    expect(widget.caption).to_have_text(notebook.python("e.caption"))
    widget.press("Reset")
    widget.at_step(0)
    expect(widget.error).to_have_count(0)


def test_two_play_at_once_and_close_stops_all_traffic(notebook):
    page = notebook.page
    notebook.run(f"e = {WALK.format(300)}; e", f"f = {WALK.format(100)}; f")
    for widget in (Widget(page, 0), Widget(page, 1)):
        widget.press("Play")
    for widget in (Widget(page, 0), Widget(page, 1)):
        widget.canvas.scroll_into_view_if_needed()
        widget.wait_for_step(widget.step + 100)
    assert min(notebook.python("[each.run.draws.shape[1] for each in (e, f)]")) > 0
    notebook.python(after="e.close(); f.close()")
    expect(page.locator(".mcmc-explorer")).to_have_count(0)
    quiet(page, 0.6)


def test_a_loop_in_python_arrives_at_its_last_step(notebook):
    loop = "for i in range(1, 5001):\n e.advance(); e.set(step_size=i / 1000)"
    notebook.run(f"e = {WALK.format(10)}; display(e)", loop)
    widget = Widget(notebook.page)
    widget.at_step(5000)
    expect(widget.root.locator(".mcmc-settings .widget-readout")).to_have_text("5.00")
    quiet(notebook.page)
    assert notebook.python("[len(log()), e.animation.recordings[0].settings['step_size']]") == [
        5000,
        5,
    ]
