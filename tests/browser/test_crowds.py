"""Thousands of marks are painted as one image, which must look as they would one by one."""

import numpy as np
import pytest

from mcmc_widgets.graphics.canvas.assets import script
from mcmc_widgets.graphics.canvas.wire import LOOKS

pytestmark = pytest.mark.browser

PAINT = """
window.painted = (looks, role, points, perMark, scale) => {
  const canvas = Object.assign(document.createElement("canvas"), { width: 200, height: 200 });
  const pen = canvas.getContext("2d");
  let images = 0;
  pen.drawImage = (...parts) => {
    images++;
    CanvasRenderingContext2D.prototype.drawImage.apply(pen, parts);
  };
  pen.scale(scale, scale);
  const side = 200 / scale;
  const place = { left: 0, top: 0, right: side, bottom: side, x0: 0, y0: 0, dx: side, dy: side };
  const brush = { looks, em: 13, exact: true, colour: (name) => looks.colours[name][0] };
  for (let i = 0; i < points.length; i += 2 * perMark) {
    paintMark(pen, { role, points: points.slice(i, i + 2 * perMark) }, place, brush, 1);
  }
  return [images, pen.getImageData(0, 0, 200, 200).data.join()];
};
"""


def test_a_crowd_looks_like_its_members(browser):
    page = browser.new_page()
    page.add_script_tag(content=script("paint.js").replace("export ", "") + PAINT)
    points = np.random.default_rng(1).uniform(-0.1, 1.1, 1200)

    def ink(role, points, per_mark, scale):
        call = [LOOKS, role, points.tolist(), per_mark, scale]
        images, text = page.evaluate("(call) => painted(...call)", call)
        pixels = np.array(text.split(","), float).reshape(-1, 4) / 255
        return images, (1 - pixels[:, :3]) * pixels[:, 3:]

    for role, scale in (("cloud", 1), ("culled", 1), ("many draws", 2)):
        (one, crowd), (none, members) = (ink(role, points, each, scale) for each in (600, 1))
        assert (one, none) == (1, 0)
        # Each is placed to an eighth of a pixel, so it errs by far less than half a pixel would.
        shifted = ink(role, points + 0.5 / 200, 1, scale)[1]
        assert np.abs(crowd - members).sum() < 0.5 * np.abs(shifted - members).sum()
    page.close()
