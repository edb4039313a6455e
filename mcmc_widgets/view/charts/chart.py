"""`Chart`: plots of layers."""

from collections.abc import Hashable
from typing import ClassVar

from mcmc_widgets.diagnostics.focus import Focus
from mcmc_widgets.graphics.marks import Plot
from mcmc_widgets.trace.trace import Trace
from mcmc_widgets.view.layers.layer import Layer
from mcmc_widgets.view.moment import Moment
from mcmc_widgets.view.projection import Projection


class Chart:
    """One picture of a run. The panels of a comparison share it, so it keeps nothing of any."""

    name: ClassVar[str]
    """As users give it in `charts=`."""
    title = ""
    """For the Charts menu, in words that a class can read."""
    height = 1.0
    """In proportion to the other charts in its column."""
    width = 1.0
    """That its column needs, in proportion to the others."""
    replaces: ClassVar[tuple[str, ...]] = ()
    """The charts that it is shown in place of, where it suits and the user names none."""
    follows_axes: ClassVar[bool] = True
    """Whether it changes with the choice of plotted parameters."""
    takes_clicks: ClassVar[bool] = False
    takes_drags: ClassVar[bool] = False

    def __init__(self, projection: Projection) -> None:
        self.projection = projection
        """That of the main chart, unless this one makes its own."""

    @property
    def heading(self) -> str:
        """Over its card."""
        return self.title

    @classmethod
    def unsuited(cls, trace: Trace) -> str:
        """Why it cannot show this trace, or "" if it can."""
        return ""

    @classmethod
    def wanted(cls, trace: Trace) -> bool:
        """Whether it is shown when the user names no charts."""
        return False

    def picked(self, moment: Moment, x: float, y: float) -> Focus | None:
        """Hear a click, in its plot's units, and give what the main chart is then to show."""
        return None

    def dragged(self, dx: float, dy: float) -> bool:
        """Hear a drag, in shares of the plot, rightwards and upwards. Say if `key` has changed."""
        return False

    def key(self, moment: Moment) -> Hashable:
        """All that `build` depends on. When this changes, the chart starts from a blank sheet."""
        return self.projection.version, moment.first, moment.span

    def build(self, moment: Moment) -> tuple[list[Plot], list[Layer]]:
        """Its plots, the main one first, each within the chart's own box; and what is on them."""
        raise NotImplementedError
