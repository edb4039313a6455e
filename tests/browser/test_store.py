"""A page's frames are stored otherwise than a widget's are sent, and must come out the same."""

import json

import pytest

import mcmc_widgets as mw
from mcmc_widgets import samplers, targets
from mcmc_widgets.graphics.canvas.assets import script
from mcmc_widgets.graphics.canvas.store import FrameStore
from mcmc_widgets.graphics.canvas.wire import pack

pytestmark = pytest.mark.browser

BOTH = """(text) => {
  const [index, points, listed, buffer] = JSON.parse(text);
  const frames = [restore(index, Uint8Array.from(points)), unpack(listed, Uint8Array.from(buffer))];
  return frames.map((each) => JSON.stringify(each));
}"""


def test_stored_frames_are_those_that_were_sent(browser):
    page = browser.new_page()
    page.add_script_tag(content=script("store.js").replace("export ", ""))
    for widget in (
        mw.explore(targets.line(), seed=1),
        mw.compare(targets.banana(), [samplers.random_walk, samplers.hmc], seed=1),
    ):
        widget.advance(60)
        frames = [widget.animation.frame(None, 0)]
        frames += [widget.animation.frame(tick, tick + 1, speed=10) for tick in range(60)]
        store = FrameStore()
        store.add(frames[:20])
        store.add(frames[20:])
        listed, buffer = pack(frames)
        assert len(store.points()) < len(buffer)
        text = json.dumps([store.index(), list(store.points()), listed, list(buffer)])
        stored, sent = map(json.loads, page.evaluate(BOTH, text))
        assert len(stored) == 61
        assert stored == sent
    page.close()
