"""Cells that animate the random walk on the mixture without the kit's widget."""

DENSITY = """
import numpy as np
from importlib.util import find_spec
from pathlib import Path
package = Path(find_spec("mcmc_widgets").origin).parent
data = np.loadtxt(package / "targets/data/mixture.csv", skiprows=1)
def lp(t):
    rows = np.logaddexp(-((data - t[0]) ** 2) / 4, -((data - t[0] - t[1]) ** 2) / 4)
    return rows.sum() - t[0] ** 2 / 20 - t[1] ** 2 / 2
"""

CONTOURS = """
import matplotlib.pyplot as plt
xs, ys = np.linspace(-1.5, 2.5, 100), np.linspace(-3, 3, 100)
heights = np.array([[lp([x, y]) for x in xs] for y in ys])
figure, axes = plt.subplots()
axes.contour(xs, ys, np.exp(heights - heights.max()));
"""

STEPS = """
import ipywidgets as widgets
from mcmc_widgets import samplers, targets
rng = np.random.default_rng(1)
steps = samplers.random_walk(targets.gaussian_mixture(), [0, 0], rng, step_size=0.59)
path, play = [], widgets.Play(max=10**9, interval=1)
"""

MATPLOTLIB = f"""{STEPS}{CONTOURS}
plt.close(figure)
(line,), output = axes.plot([], [], ".-"), widgets.Output()
def draw(change):
    path.append(next(steps).position)
    line.set_data(*np.transpose(path))
    axes.set_title(len(path))
    with output:
        output.clear_output(wait=True)
        display(figure)
play.observe(draw, "value")
widgets.VBox([play, output])
"""

IPYCANVAS = f"""{STEPS}
from ipycanvas import MultiCanvas, hold_canvas
canvas = MultiCanvas(2, width=600, height=450)
def draw(change):
    x, y = next(steps).position
    path.append(x)
    with hold_canvas():
        canvas[0].fill_circle(150 * (x + 1.5), 75 * (3 - y), 2)
        canvas[1].clear()
        canvas[1].fill_text(f"frame {{len(path)}}", 10, 10)
play.observe(draw, "value")
widgets.VBox([play, canvas])
"""

HEAR_TEXT = """
const fillText = CanvasRenderingContext2D.prototype.fillText;
CanvasRenderingContext2D.prototype.fillText = function (text, ...place) {
  if (text.startsWith("frame ")) window.painted = text;
  fillText.call(this, text, ...place);
};
"""
