"""`Chart`: plots of layers."""

from collections.abc import Hashable
from typing import ClassVar

from mcmc_widgets.graphics.marks import Plot
from mcmc_widgets.view.layers.layer import Layer
from mcmc_widgets.view.moment import Moment
from mcmc_widgets.view.projection import Projection


class Chart:
    """One picture of a run. The panels of a comparison share it, so it keeps nothing of any."""

    name: ClassVar[str]
    """As users give it in `charts=`."""
    height = 1.0
    """In proportion to the other charts on screen."""

    def __init__(self, projection: Projection) -> None:
        self.projection = projection
        """That of the main chart, unless this one makes its own."""

    def key(self, moment: Moment) -> Hashable:
        """All that `build` depends on. When this changes, the chart starts from a blank sheet."""
        return self.projection.version, moment.first, moment.span

    def build(self, moment: Moment) -> tuple[list[Plot], list[Layer]]:
        """Its plots, the main one first, each within the chart's own box; and what is on them."""
        raise NotImplementedError
