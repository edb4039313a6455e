"""`animate`, beside matplotlib's `FuncAnimation` of the same path."""

import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.animation import FuncAnimation

import mcmc_widgets as mw
from benchmarks.stopwatch import at_most, timed
from benchmarks.table import Row
from mcmc_widgets import targets

GIF_STEPS = 60


def plain_animation(target, path, *, whole):
    """Contours and the path. With `whole`, also the marginals, traces and caption."""
    figure = plt.figure(figsize=(7.2, 6.1))
    layout = "aaaaa.;mmmmmb;mmmmmb;mmmmmb;mmmmmb;cccddd" if whole else "m"
    axes = figure.subplot_mosaic(layout)
    xs, ys = (np.linspace(*ends, 80) for ends in target.exact.limits)
    axes["m"].contour(xs, ys, np.exp(target.exact.joint(0, 1, *np.meshgrid(xs, ys)) + 192), 4)
    (line,) = axes["m"].plot([], [], ".-")
    if whole:
        axes["a"].plot(xs, target.exact.marginal(0, xs))
        axes["b"].plot(target.exact.marginal(1, ys), ys)
        bars = [
            axes["a"].stairs(np.zeros(39), xs[::2], fill=True),
            axes["b"].stairs(np.zeros(39), ys[::2], fill=True, orientation="horizontal"),
        ]
        traces = [axes[name].plot(path[:, k])[0] for k, name in enumerate("cd")]
        caption = figure.text(0.02, 0.02, "")

    def draw(step):
        line.set_data(*path[: step + 1].T)
        for k in range(2 * whole):
            edges = bars[k].get_data().edges
            bars[k].set_data(np.histogram(path[: step + 1, k], edges, density=True)[0])
            traces[k].set_data(np.arange(step + 1), path[: step + 1, k])
            caption.set_text(f"Step {step}: proposed {path[step].round(2)}, and tested it.")

    plt.close(figure)
    return FuncAnimation(figure, draw, frames=len(path))


def rows():
    target = targets.gaussian_mixture()
    explorer = mw.explore(target, seed=1, step_size=0.59)
    explorer.advance(200)
    path = explorer.run.draws[0]
    with tempfile.TemporaryDirectory() as folder:
        page, gif = Path(folder, "walk.html"), Path(folder, "walk.gif")
        explorer.animate(gif, frames=2, progress=False)  # So that neither side pays for imports.
        ours = timed(lambda: explorer.animate(page, progress=False))[0]
        theirs, text = timed(plain_animation(target, path, whole=False).to_jshtml)
        yield at_most(0.1, "HTML of 200 steps", ours, "s", "`to_jshtml`", theirs)
        size = page.stat().st_size / 1e6
        yield at_most(0.02, "HTML of 200 steps", size, "MB", "`to_jshtml`", len(text) / 1e6)

        explorer.seek(GIF_STEPS)
        ours = timed(lambda: explorer.animate(gif, progress=False))[0]
        animation = plain_animation(target, path[:GIF_STEPS], whole=True)
        theirs = timed(lambda: animation.save(gif, writer="pillow"))[0]
        yield at_most(1, f"GIF of {GIF_STEPS} steps", ours, "s", "`FuncAnimation.save`", theirs)

        explorer.seek(10_000)
        for charts in (explorer.charts, ["posterior", "trace"]):
            explorer.charts, cell = charts, f"HTML of 10,000 steps: {', '.join(charts)}"
            yield Row(cell, timed(lambda: explorer.animate(page, progress=False))[0], "s")
            size = page.stat().st_size / 1e6
            yield Row(cell, size, "MB", goal="≤ 2", met=size <= 2)
