"""Dots that are sized by their weights: candidates, particles and walkers."""

from collections.abc import Iterator

import numpy as np

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.graphics.marks import Mark, spread_evenly, xy
from mcmc_widgets.graphics.style import WEIGHT_ROLES, series
from mcmc_widgets.trace.held import POPULATION, Held
from mcmc_widgets.trace.kinds.particles import last_held
from mcmc_widgets.view.kinds import MAX_FOLLOWED
from mcmc_widgets.view.layers.draws import MAX_SHAPES, Draws
from mcmc_widgets.view.layers.lines import TraceLayer
from mcmc_widgets.view.layers.posterior_view import MAIN, PosteriorLayer
from mcmc_widgets.view.moment import Moment

WEIGHT_EDGES = (0.05, 0.5, 2, 6, 24)
"""The weights at which a dot becomes one size larger, as multiples of the average weight."""
FOOT = 0.14
"""The share of a one-parameter plot's height over which dots are spread."""


class Dots(PosteriorLayer):
    def _placed(self, positions: Array) -> Array:
        points = self.view.plotted(positions)
        if self.projection.is_plane:
            return points
        return xy(
            points[:, 0], FOOT * self.view.peaks[0] * spread_evenly(np.arange(len(points)))[:, 0]
        )

    def _sized(self, points: Array, relative: Vector, colour: str, name: str) -> Iterator[Mark]:
        """Yield dots sized by `relative`: each weight divided by the average weight."""
        sizes = np.digitize(relative, WEIGHT_EDGES)
        for size, role in enumerate(WEIGHT_ROLES):
            is_average = size == np.digitize(1, WEIGHT_EDGES)
            yield Mark(MAIN, role, points[sizes == size], colour, name if is_average else "")


class WeightedDraws(Dots):
    """The candidates that count. Their sizes change, as the average weight does."""

    def current(self, moment: Moment) -> Iterator[Mark]:
        trace = moment.trace
        for rows, _ in moment.new_rows(moment.first, MAX_SHAPES // trace.chains):
            yield from self._marks(moment, rows)

    def _marks(self, moment: Moment, rows: slice) -> Iterator[Mark]:
        trace = moment.trace
        logs = trace["log_weight"][:, rows].T.ravel()
        positions = np.concatenate(trace["position"][:, rows].swapaxes(0, 1))
        if (some := logs > -np.inf).any():
            weights = np.exp(logs - logs.max())
            points, colour = self._placed(positions), series(moment.colour)
            relative = (weights / weights.mean())[some]
            yield from self._sized(points[some], relative, colour, "candidates, sized by weight")
            if moment.slow and some[-1] and rows.step == 1:
                yield Mark(MAIN, "accepted", points[-1:], "orange", "the latest")


class ParticleDots(Dots):
    """The current particles of each chain, gliding if they just moved, and any just dropped."""

    def current(self, moment: Moment) -> Iterator[Mark]:
        followed = last_held(moment.trace)[:MAX_FOLLOWED]
        for chain, held in enumerate(followed):
            if held.population.spread is None:
                colour = series(moment.colour + chain)
                marks = self._marks(moment, held, colour, MAX_SHAPES // len(followed))
                yield from (mark._replace(text="") if chain else mark for mark in marks)

    def _marks(self, moment: Moment, held: Held, colour: str, most: int) -> Iterator[Mark]:
        population, trace = held.population, moment.trace
        names = {"population": "particles", "culled": "culled", **trace.info.declaration.labels}
        stride = -(-len(population.points) // most)
        is_new = not moment.kind.has_ended(trace)

        def placed(points: Array, stride: int = stride) -> Array:
            return self._placed(held.coordinates.to_user(points[::stride]))

        if population.retired:
            whole, active = population.whole(), len(population.points)
            gap = -(-(len(whole.points) - active) // most)
            relative = (whole.weights * len(whole.points))[:-active:gap]
            yield from self._sized(
                placed(whole.points[:-active], gap), relative, "muted", "retired, sized by weight"
            )
        if population.culled is not None and is_new:
            yield Mark(MAIN, "culled", placed(population.culled), text=names["culled"])
        now, name = placed(population.points), names["population"]
        if population.previous is not None and moment.slow and is_new:
            yield Mark(MAIN, "gliding", np.vstack([placed(population.previous), now]), colour, name)
        else:
            # Beside retired points, these are the sampler's tool, and their weights come later.
            weights = population.weights[::stride] if population.live is None else np.ones(len(now))
            yield from self._sized(now, weights / weights.mean(), colour, name)


class WalkerDraws(Draws):
    """A dot for each draw of each walker."""

    def per_step(self, moment: Moment) -> int:
        return moment.trace.chains * moment.trace.info.walkers

    def dots(self, moment: Moment, rows: slice) -> Array:
        held = moment.trace[POPULATION][:, rows]
        positions = [np.vstack([each.positions for each in chain]) for chain in held]
        return self.view.plotted(np.array(positions))


class ParticlesInTurn(TraceLayer):
    """A few of the first chain's points at each step, for the trace chart."""

    STEPS, POINTS = 100, 30

    def added(self, moment: Moment, since: int) -> Iterator[Mark]:
        trace, steps = moment.trace, range(moment.step + 1)
        for step in (k for rows, _ in moment.new_rows(since, self.STEPS) for k in steps[rows]):
            if (held := trace[POPULATION][0, step]) is not None:
                stride = -(-len(held.population.points) // self.POINTS)
                values = trace.info.space.values(held.positions[::stride])
                for plot, axis in self._plots:
                    yield Mark(plot, "draws", xy(step, values[:, axis]), series(moment.colour))
