"""Densities other than the target's: a proposal, a fit, or one that is tempered or smoothed."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.graphics.marks import Mark, pieces, xy
from mcmc_widgets.model.grid import DensityGrid, Grid
from mcmc_widgets.trace.held import Held
from mcmc_widgets.trace.kinds.particles import last_held
from mcmc_widgets.trace.trace import Trace
from mcmc_widgets.view.contours.reference import ContourGrid, padded
from mcmc_widgets.view.kinds import MAX_FOLLOWED
from mcmc_widgets.view.layers.layer import CachedLayer
from mcmc_widgets.view.layers.posterior_view import MAIN, PosteriorLayer
from mcmc_widgets.view.moment import Moment

SIDE = 61
SHARES = np.array([0.5, 0.95])
TALLEST = 0.97
"""A curve that would leave the plot is scaled down to this share of its height."""


class OtherDensity(PosteriorLayer):
    """A curve or two contours, where the plot shows all the parameters that there are."""

    role = "reference"

    def _suits(self, trace: Trace) -> bool:
        return trace.info.space.aligned_dim == len(self.axes) == len(trace.names)

    @cached_property
    def _grid(self) -> Grid:
        """A grid in the axes' even units. Contours close along its edge, so it overhangs."""
        limits = self.projection.limits
        return Grid.over(
            padded(np.array([self.projection.even(k, limits[k]) for k in (0, 1)]), 0.1), SIDE
        )

    @cached_property
    def _points(self) -> Array:
        """The positions at which to evaluate it."""
        if not self.projection.is_plane:
            return self.projection.curves[0][0][:, None]
        plain = [
            self.projection.plain(k, each.ravel()) for k, each in enumerate(self._grid.points())
        ]
        return xy(*plain)[:, np.argsort(self.axes)]

    def _mark(self, logs: Vector, name: str, *, normalised: bool = False) -> Iterator[Mark]:
        """Yield the curve or contours. Unless `normalised`, all the mass is taken to be in view."""
        logs = np.where(np.isnan(logs), -math.inf, logs)
        if not logs.max() > -math.inf:
            return
        projection, points = self.projection, self._points[:, self.axes]
        jacobian = math.prod(projection.jacobian(k, column) for k, column in enumerate(points.T))
        if projection.is_plane:
            heights = np.maximum(logs + np.log(jacobian), logs.max() - 700).reshape(SIDE, SIDE)
            levels = DensityGrid(self._grid, heights).levels(SHARES)
            x, y = points.T.reshape(2, SIDE, SIDE)
            rings = [ring for each in ContourGrid(x, y, heights, levels).lines() for ring in each]
            yield Mark(MAIN, self.role, pieces(rings), text=name)
            return
        density = np.exp(logs - (0 if normalised else logs.max())) * jacobian
        if not normalised:
            density /= np.trapezoid(density, projection.even(0, points[:, 0]))
            density *= min(1, TALLEST * self.view.peaks[0] / density.max())
        yield Mark(MAIN, self.role, xy(points[:, 0], density), text=name)


class Proposal(OtherDensity):
    """The density from which weighted candidates are drawn."""

    def backdrop(self, moment: Moment) -> Iterator[Mark]:
        first = moment.trace.preview(1)
        if first and (log_q := first[0].steps[0].envelope) and self._suits(moment.trace):
            yield from self._mark(log_q(self._points), "proposal", normalised=True)


class Source(OtherDensity):
    """The density from which independent candidates are drawn: an envelope, or else the prior."""

    def backdrop(self, moment: Moment) -> Iterator[Mark]:
        view, exact, values = self.view, moment.trace.info.exact, self.projection.curves[0][0]
        if view.ceiling is not None:
            yield Mark(MAIN, "reference", xy(values, view.ceiling(values)), text="envelope")
        elif view.envelope and self.projection.is_plane and self._suits(moment.trace):
            yield from self._mark(view.envelope(self._points), "envelope")
        elif not view.envelope and len(self.axes) == 1 and exact and exact.prior:
            prior = exact.prior(self.axes[0], values) * self.projection.jacobian(0, values)
            yield Mark(MAIN, "reference", xy(values, prior), text="prior")


class Followed(CachedLayer, OtherDensity):
    """The density that a population is moving in."""

    role = "exact reference"

    def key(self, moment: Moment) -> Callable[[Array], Vector] | None:
        held = last_held(moment.trace)
        return held[0].population.followed if held else None

    def marks(self, moment: Moment) -> Iterator[Mark]:
        if (followed := self.key(moment)) and self._suits(moment.trace):
            name = moment.trace.info.declaration.labels.get("followed", "density followed")
            yield from self._mark(followed(self._points), name)


class Tempered(OtherDensity):
    """The target to the power `1 / temperature`, for a sampler that keeps that column."""

    role = "exact reference"
    _logs: Vector | None = None

    def current(self, moment: Moment) -> Iterator[Mark]:
        trace, target = moment.trace, moment.trace.info.target
        if (
            (column := trace.info.declaration.temperature)
            and moment.step
            and target
            and self._suits(trace)
        ):
            if self._logs is None:
                self._logs = np.array(target.fork().try_batch(self._points))
            yield from self._mark(self._logs / trace[column][0, -1], "tempered density")


class Fitted(PosteriorLayer):
    """A fitted Normal: its curve, or the ellipses that hold `SHARES` of it."""

    def current(self, moment: Moment) -> Iterator[Mark]:
        for chain, held in enumerate(last_held(moment.trace)[:MAX_FOLLOWED]):
            if held.population.spread is not None:
                outline = self._outline(held, held.population.spread)
                mapped = "" if held.coordinates.bounds is None else ", bounds mapped away"
                yield Mark(MAIN, "fitted", outline, text="" if chain else f"fitted Normal{mapped}")

    def _outline(self, held: Held, spread: Array) -> Array:
        def plotted(moves: Array) -> Array:
            return self.view.plotted(to_user(centre + moves))

        centre, to_user = held.population.points[0], held.coordinates.to_user
        widest = self.view.widest_moves(to_user, centre, spread)
        if len(widest) < 2 or not self.projection.is_plane:
            z = np.linspace(-4, 4, 101)
            points = plotted(np.outer(z, widest[0]))
            if self.projection.is_plane:
                return points
            slope = np.abs(np.gradient(self.projection.even(0, points[:, 0]), z))
            return xy(points[:, 0], np.exp(-z * z / 2) / math.sqrt(2 * math.pi) / slope)
        turn = np.linspace(0, 2 * math.pi, 73)
        circle = xy(np.cos(turn), np.sin(turn)) @ widest
        return pieces([plotted(radius * circle) for radius in np.sqrt(-2 * np.log1p(-SHARES))])


class InverseCdf(PosteriorLayer):
    """The latest draw. With one parameter, the CDF too, and the way from `u` across and down."""

    def backdrop(self, moment: Moment) -> Iterator[Mark]:
        values, density = self.projection.curves[0]
        if len(moment.trace.names) == 1 and density is not None and density.max() > 0:
            areas = (density[1:] + density[:-1]) * np.diff(self.projection.even(0, values))
            shares = np.append(0, np.cumsum(areas)) / areas.sum()
            heights = TALLEST * self.view.peaks[0] * shares
            yield Mark(MAIN, "exact reference", xy(values, heights), text="CDF, from 0 to 1")

    def current(self, moment: Moment) -> Iterator[Mark]:
        trace = moment.trace
        if not (moment.step and moment.slow):
            return
        latest = trace["values"][:MAX_FOLLOWED, -1][:, self.axes]
        if not self.projection.is_plane:
            latest = xy(latest[:, 0], 0)
        if "u" in trace and not math.isnan(u := float(trace["u"][0, -1])):
            x, height = latest[0, 0], TALLEST * self.view.peaks[0] * u
            yield Mark(MAIN, "drift", xy([self.view.sides[0].low, x], height), text="u")
            yield Mark(MAIN, "jump", xy(x, [height, 0]))
        yield Mark(MAIN, "accepted", latest, text="the latest draw")
