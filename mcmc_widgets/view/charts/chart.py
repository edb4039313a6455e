"""`Chart`: plots of layers, and the usual ways to place those plots on a card."""

from collections.abc import Hashable, Mapping
from typing import ClassVar

from mcmc_widgets.diagnostics.focus import Focus
from mcmc_widgets.graphics.layout import within
from mcmc_widgets.graphics.marks import Axis, Box, Gesture, Plot
from mcmc_widgets.graphics.ticks import bare, margin
from mcmc_widgets.trace.trace import Trace
from mcmc_widgets.view.layers.layer import Layer
from mcmc_widgets.view.moment import Moment
from mcmc_widgets.view.projection import Projection


class Chart:
    """One picture of a run. The panels of a comparison share it, so it stores no run's data."""

    name: ClassVar[str]
    """The name that users give in `charts=`."""
    title = ""
    """The chart's name in the Charts menu, in words that a class can read."""
    height = 1.0
    """The height that it needs, in proportion to the other charts in its column."""
    width = 1.0
    """The width that its column needs, in proportion to the other columns."""
    is_default: ClassVar[bool] = False
    """Whether it is shown, if it suits the run, when the user names no charts."""
    replaces: ClassVar[tuple[str, ...]] = ()
    """The default charts that it is then shown in place of."""
    follows_axes: ClassVar[bool] = True
    """Whether it changes with the choice of plotted parameters."""
    draws_step: ClassVar[bool] = False
    """Whether it draws a step's proposal before the verdict. Other charts wait for the verdict."""
    gestures: ClassVar[tuple[Gesture, ...]] = ()
    """The gestures that it takes: "click" for `picked`, and "drag" for `dragged`."""

    def __init__(self, projection: Projection) -> None:
        self.projection = projection

    @property
    def heading(self) -> str:
        """The words over its card."""
        return self.title

    @classmethod
    def unsuited(cls, trace: Trace) -> str:
        """Return why it cannot show this trace, or "" if it can."""
        return ""

    def picked(self, moment: Moment, x: float, y: float) -> Focus | None:
        """Take a click, in its plot's units, and return what the main chart is then to show."""
        return None

    def dragged(self, dx: float, dy: float) -> bool:
        """Take a drag, in shares of the plot, to the right and up. Return whether `key` changed."""
        return False

    def key(self, moment: Moment) -> Hashable:
        """Return all that `build` depends on. When this changes, the chart starts afresh."""
        return self.projection.version, moment.first, moment.span

    def build(self, moment: Moment) -> tuple[list[Plot], list[Layer]]:
        """Return its plots, the main one first, each within the chart's box; and their layers."""
        raise NotImplementedError


def stacked(across: Axis, ups: Mapping[str, Axis], left: float = 0) -> list[Plot]:
    """Return plots that fill a card from the share `left` on, with room for ticks and labels.

    `ups` has the upright axis of each plot by its name, from the top. They share `across`.
    """
    foot = -2.8 if across.label else -1.8
    room: Box = ((left, margin(*ups.values())), (0, -0.1), (1, -1.8), (1, foot + 0.5))
    plots = []
    for k, (name, up) in enumerate(ups.items()):
        # A line's height lies between two plots, since each may have a tick at its very edge.
        box: Box = ((0, 0), (k / len(ups), 0.5), (1, 0), ((k + 1) / len(ups), -0.5))
        plots.append(
            Plot(name, within(room, box), bare(across) if k + 1 < len(ups) else across, up)
        )
    return plots
