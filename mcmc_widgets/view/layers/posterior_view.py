"""What the layers of the main chart share."""

import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.graphics.marks import Axis, xy
from mcmc_widgets.model.model import Model
from mcmc_widgets.view.kinds import kind_view
from mcmc_widgets.view.layers.layer import Layer
from mcmc_widgets.view.moment import Moment
from mcmc_widgets.view.projection import Projection

MAIN = "posterior"
MARGINALS = ("top marginal", "right marginal")
NUDGE = 1e-4
"""A distance in the sampler's coordinates over which the map to the plot is straight."""
HEADROOM = 1.4
LATTICE_HEADROOM = 2.4
"""A walk between neighbours lingers, so its bars overshoot for longer."""


class PosteriorView:
    """A projection with the heights of its density axes, which an envelope may raise."""

    def __init__(self, projection: Projection, moment: Moment) -> None:
        self.projection, self.axes = projection, projection.axes
        self.marginals = MARGINALS if projection.is_plane else (MAIN,)
        """The name of the plot that has each plotted parameter's density."""
        self.has_probabilities = projection.has_lattice and not projection.is_plane
        """Whether its one parameter is an integer, whose bars are on an axis of probability."""
        first = moment.trace.preview(min(kind_view(moment.trace).previewed_steps, 1))
        self.envelope = first[0].steps[0].envelope if first else None
        """The log of the sampler's envelope, as a function of the position."""
        self.ceiling = self._ceiling(moment.trace.info.target)
        """The envelope's height on the density curve's scale, if there is one parameter."""
        self.peaks = [self._peak(k) for k in range(len(self.axes))]
        up = projection.axis(1, 1) if projection.is_plane else Axis(0, self.peaks[0])
        self.sides = projection.axis(0, 1), up
        """The main plot's ranges, across and up."""

    def plotted(self, positions: Array) -> Array:
        """Return the plotted values at these positions."""
        return self.projection.space.values(positions).take(self.axes, -1)

    def widest_moves(
        self, to_user: Callable[[Array], Array], centre: Vector, factor: Array
    ) -> Array:
        """Return, as rows, the moves of one sd from `centre` that go farthest on screen.

        `factor` turns standard Normal noise into a move, in the coordinates that `to_user` takes.
        """
        if factor.shape[1] <= len(self.axes):
            return factor.T
        near = self.plotted(to_user(np.vstack([centre, centre + NUDGE * factor.T])))
        slopes = np.nan_to_num((near[1:] - near[0]) / np.diff(self.projection.limits)[:, 0])
        return np.asarray((factor @ np.linalg.qr(slopes)[0]).T)

    def on_curve(self, values: Array) -> Array:
        """Return the points of `(n, axis)` values. With one parameter, they ride on its curve."""
        if self.projection.is_plane:
            return values
        grid, density = self.projection.curves[0]
        return xy(
            values[:, 0], 0 if density is None else np.interp(values[:, 0], grid, density, 0, 0)
        )

    def at(self, shares: Iterable[Sequence[float]]) -> Array:
        """Return the points that lie at these shares across and up the main plot."""
        across, up = self.sides
        return np.array([[across.at(u), up.at(v)] for u, v in shares])

    def pointer_to(self, point: Vector, origin: Vector | None = None) -> Array | None:
        """Return a label's place, and the tail and the tip of an arrow at the edge of the view
        that points to `point` from `origin` or the middle. Return None if the point is in view."""
        end = self._shares(point)
        if not 0.5 < max(map(abs, end[: len(self.axes)])) < math.inf:
            return None
        start = np.zeros(2) if origin is None else np.clip(self._shares(origin), -0.45, 0.45)
        way = np.subtract(end, start) / np.abs(np.subtract(end, start)).max()
        edge = start + way * np.nanmin((0.47 - start * np.sign(way)) / np.abs(way))
        return self.at(0.5 + edge - back * way for back in (0.09, 0.07, 0))

    def _shares(self, point: Vector) -> list[float]:
        """Return how far a point is from the middle of the main plot, in shares of its sides."""
        return [side.share(at) - 0.5 for side, at in zip(self.sides, point.tolist(), strict=True)]

    def _ceiling(self, target: Model | None) -> Callable[[Vector], Vector] | None:
        envelope, (values, density) = self.envelope, self.projection.curves[0]
        if not envelope or target is None or target.space.aligned_dim != 1:
            return None
        if density is None or not density.max() > 0:
            return None
        top, jacobian = int(density.argmax()), self.projection.jacobian
        height = density[top] / jacobian(0, values[top])
        log_evidence = target.fork().probe(values[[top]]) - math.log(height)
        return lambda x: np.exp(envelope(x[:, None]) - log_evidence) * jacobian(0, x)

    def _peak(self, k: int) -> float:
        values, density = self.projection.curves[k]
        flat = 1 / self.projection.spans[k]
        if density is None or not density.max() > 0:
            return 6 * flat
        if self.has_probabilities:
            return min(LATTICE_HEADROOM * float(density.max()), 1.08)
        # A spike, as in a funnel, would leave no room for the rest of the curve.
        shoulder = float(np.sort(density)[-6 if self.projection.is_plane else -2])
        peak = HEADROOM * min(float(density.max()), 2 * shoulder + 2 * flat)
        if self.ceiling is None:
            return peak
        return float(np.clip(1.08 * self.ceiling(values).max(), peak, 8 * peak))


class PosteriorLayer(Layer):
    """A layer of the main chart."""

    def __init__(self, view: PosteriorView) -> None:
        self.view, self.projection, self.axes = view, view.projection, view.axes
