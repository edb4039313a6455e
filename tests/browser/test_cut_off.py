"""No text is cut off, at any size."""

import pytest

from mcmc_widgets.widgets.presets import PRESETS
from tests.browser.driver import quiet

pytestmark = pytest.mark.browser

WINDOWS = [(1366, 650), (900, 700), (600, 800), (1920, 1080)]
SCREENS = [(1920, 1080), (1280, 720), (1024, 768)]
FOUR = "[samplers.random_walk, samplers.mala, samplers.hmc, samplers.nuts]"
# Each line of each text must lie within every box around it that clips, and within the widget.
CUT_OFF = """async (root) => {
  for (const _ of [1, 2, 3]) await new Promise(requestAnimationFrame);
  const [texts, cut] = [document.createTreeWalker(root, NodeFilter.SHOW_TEXT), []];
  const clips = (box) => box === root || getComputedStyle(box).overflow !== "visible";
  for (let text; (text = texts.nextNode()); ) {
    const range = new Range();
    range.selectNode(text);
    const boxes = [];
    for (let box = text.parentElement; root.contains(box); box = box.parentElement) {
      if (box.clientWidth && clips(box)) boxes.push(box.getBoundingClientRect());
    }
    const outside = (line) => boxes.some((box) => line.left < box.left - 2
      || line.right > box.right + 2 || line.top < box.top - 4 || line.bottom > box.bottom + 4);
    if (text.data.trim() && [...range.getClientRects()].some(outside)) cut.push(text.data);
  }
  return cut;
}"""


def cut_off(widget, sizes):
    """Return the texts that are cut off, by the size of the window."""
    found = {}
    for width, height in sizes:
        widget.page.set_viewport_size({"width": width, "height": height})
        found[width, height] = widget.root.evaluate(CUT_OFF)
    return {size: texts for size, texts in found.items() if texts}


def cut_off_in_present(widget):
    # A window that is in full screen cannot be resized.
    widget.root.evaluate("(root) => { root.requestFullscreen = () => Promise.reject() }")
    widget.press("Present")
    found = cut_off(widget, SCREENS)
    widget.press("Exit")
    return found


def test_every_preset(notebook, show):
    widget = show("mw.explore(seed=1)")
    for name, preset in PRESETS.items():
        steps = min(int(5 * preset.speed), 600)
        notebook.python(after=f"choose(e, preset={name!r}); e.advance({steps})")
        widget.root.scroll_into_view_if_needed()
        quiet(notebook.page)
        assert cut_off(widget, WINDOWS) == {}, name
        assert cut_off_in_present(widget) == {}, name


def test_a_race_of_four(notebook, show):
    widget = show(f"mw.compare(targets.banana(), {FOUR}, seed=1)")
    for evaluations in (7, 400, 1500):
        notebook.python(after=f"e.seek({evaluations})")
        quiet(notebook.page)
        assert cut_off_in_present(widget) == {}
        assert cut_off(widget, WINDOWS) == {}


def test_long_names_and_many_findings(notebook, show):
    names = "['the concentration of the drug in the blood', 'its rate of elimination by the liver']"
    target = f"mw.Target(lambda x: -(x @ x - 9) ** 2, [3, 0], names={names})"
    starts = "[[3, 0], [-3, 0]] * 6"
    widget = show(f"mw.explore({target}, chains=12, start={starts}, step_size=2); e.advance(600)")
    quiet(notebook.page)
    assert cut_off(widget, WINDOWS) == {}
    assert cut_off_in_present(widget) == {}
