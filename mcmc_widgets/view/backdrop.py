"""What lies behind the chains: contours, exact curves, and any envelope or prior."""

import math
from collections.abc import Callable

import numpy as np

from mcmc_widgets.inference.timeline import Timeline
from mcmc_widgets.model.arrays import Array, Vector
from mcmc_widgets.model.surface import Grid, Surface
from mcmc_widgets.view.landscape import Relief, padded
from mcmc_widgets.view.layout import MAIN, Layout
from mcmc_widgets.view.marks import Mark, pieces, xy
from mcmc_widgets.view.viewport import Viewport

HEADROOM = 1.4


class Backdrop:
    """For one timeline, in one state of the viewport."""

    def __init__(self, timeline: Timeline, view: Viewport) -> None:
        self._view = view
        self.roof: Callable[[Vector], Vector] | None = None
        """With one parameter, the height of the envelope, on the density curve's own scale."""
        self._extras: list[Mark] = []
        if timeline.declaration.independent:
            self._find_source(timeline)
        self.peaks = [self._peak(k) for k in range(len(view.axes))]

    def marks(self, layout: Layout) -> list[Mark]:
        view, marks = self._view, []
        for rings in view.contours:
            marks.append(Mark(MAIN, "mass", pieces(rings)))
            marks.append(Mark(MAIN, "contour", pieces(rings), text="50, 80, 95, 99% of mass"))
        for k, (values, density) in enumerate(view.curves):
            if density is not None:
                points = xy(density, values) if k else xy(values, density)
                marks.append(Mark(layout.marginals[k], "curve", points, text=view.landscape.curve))
        if note := view.landscape.note:
            main = layout.plots[MAIN]
            marks.append(Mark(MAIN, "note", xy(main.x.at(0.015), main.y.at(0.985)), text=note))
        return marks + self._extras

    def _peak(self, k: int) -> float:
        values, density = self._view.curves[k]
        flat = 1 / float(values[-1] - values[0])
        if density is None or not density.max() > 0:
            return 6 * flat
        # A spike, as in a funnel, would leave no room for the rest of the curve.
        peak = HEADROOM * min(
            float(density.max()),
            2 * float(np.sort(density)[-6 if len(self._view.axes) == 2 else -2]) + 2 * flat,
        )
        return (
            peak
            if self.roof is None
            else float(np.clip(1.08 * self.roof(values).max(), peak, 8 * peak))
        )

    def _find_source(self, timeline: Timeline) -> None:
        """Where independent candidates come from: an envelope, or else the prior."""
        view, target = self._view, timeline.target
        timeline.extend(1)
        known = timeline.detail(timeline.history.steps) if timeline.history.steps else None
        envelope = known and known[0][0].envelope
        if target is None or target.outputs is not None:
            return
        values, density = view.curves[0]
        if envelope and target.dim == len(view.axes) == 2:
            self._extras = [Mark(MAIN, "reference", self._rings(envelope), text="envelope")]
        elif envelope and target.dim == 1 and density is not None and density.max() > 0:
            top = int(density.argmax())
            log_evidence = target.fork().probe(values[[top]]) - math.log(density[top])
            self.roof = lambda x: np.exp(envelope(x[:, None]) - log_evidence)
            self._extras = [Mark(MAIN, "reference", xy(values, self.roof(values)), text="envelope")]
        elif not envelope and len(view.axes) == 1 and target.exact and target.exact.prior:
            prior = target.exact.prior(view.axes[0], values)
            self._extras = [Mark(MAIN, "reference", xy(values, prior), text="prior")]

    def _rings(self, envelope: Callable[[Array], Vector]) -> Array:
        view = self._view
        grid = Grid.over(padded(view.limits, 0.3), 121)
        x, y = grid.points()
        heights = envelope(xy(x.ravel(), y.ravel())[:, np.argsort(view.axes)]).reshape(x.shape)
        if not heights.max() > -math.inf:
            return pieces([])
        relief = Relief(x, y, heights, Surface(grid, heights).levels(np.array([0.5, 0.9])))
        return pieces([ring for rings in relief.lines() for ring in rings])
