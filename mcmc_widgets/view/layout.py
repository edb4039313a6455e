"""Where the plots of a panel go."""

from collections.abc import Sequence
from typing import NamedTuple

from mcmc_widgets.view.marks import Axis, Plot
from mcmc_widgets.view.ticks import margin, ticked
from mcmc_widgets.view.viewport import Viewport

MAIN = 0


class Layout(NamedTuple):
    """The plots, and which of them shows what, for each plotted parameter."""

    plots: list[Plot]
    marginals: list[int]
    traces: list[int]


def arrange(view: Viewport, peaks: Sequence[float], steps: int, *, compact: bool) -> Layout:
    """`peaks` are the tops of the density axes, and `steps` is the length of the time axis."""
    names = [view.names[axis] for axis in view.axes]
    (left, right), *others = view.limits.tolist()
    across = ticked(left, right, names[0], 5 if compact else 9, follows=0)
    if not others:
        return _line(across, peaks[0], steps)
    up = ticked(others[0][0], others[0][1], names[1], 6 if compact else 8, follows=1)
    sides = [ticked(a.low, a.high, a.label, 4, follows=k) for k, a in enumerate((across, up))]
    indent = (0.0, margin(up, sides[0]))
    bottom = (1.0 if compact else 0.8, -3.1)
    plots = [
        Plot((indent, (0.11, 0.3), (0.9, -0.3), bottom), across, up),
        Plot((indent, (0, 0.2), (0.9, -0.3), (0.11, 0)), _bare(across), Axis(0, peaks[0]), False),
        Plot(((0.9, 0), (0.11, 0.3), (1, -0.2), bottom), Axis(0, peaks[1]), _bare(up), False),
    ]
    if compact:
        return Layout(plots, [1, 2], [])
    time = ticked(0, steps, "step", 3)
    plots += [
        Plot((indent, (0.8, 0.2), (0.5, -1.6), (1, -2.8)), time, sides[0]),
        Plot(((0.5, margin(sides[1])), (0.8, 0.2), (1, -2.4), (1, -2.8)), time, sides[1]),
    ]
    return Layout(plots, [1, 2], [3, 4])


def _line(across: Axis, peak: float, steps: int) -> Layout:
    """One parameter: its density, and under it the path, running down."""
    density, time = Axis(-0.03 * peak, peak, "density"), ticked(steps, 0, "step", 5)
    indent = (0.0, margin(time))
    plots = [
        Plot((indent, (0, 0.3), (1, -1), (0.52, -0.2)), _bare(across), density),
        Plot((indent, (0.52, 0.2), (1, -1), (1, -3.1)), across, time),
    ]
    return Layout(plots, [MAIN], [1])


def _bare(axis: Axis) -> Axis:
    return axis._replace(label="", ticks=())
