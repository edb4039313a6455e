"""Dots that are sized by their weights: candidates, particles and walkers."""

from collections.abc import Iterator

import numpy as np

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.graphics.marks import Mark, xy
from mcmc_widgets.graphics.style import WEIGHT_ROLES, series
from mcmc_widgets.trace.held import POPULATION, Held
from mcmc_widgets.trace.kinds.particles import last_held
from mcmc_widgets.trace.trace import Trace
from mcmc_widgets.view.kinds import MAX_FOLLOWED
from mcmc_widgets.view.layers.draws import MAX_DOTS
from mcmc_widgets.view.layers.lines import TraceLayer
from mcmc_widgets.view.layers.posterior_view import MAIN, PosteriorLayer
from mcmc_widgets.view.moment import Moment

MAX_MOVING = 2500
"""Of dots that are drawn anew in each frame. More would only hide one another."""
WEIGHT_EDGES = (0.05, 0.5, 2, 6, 24)
"""Between one size of dot and the next, in average weights."""
FOOT, GOLDEN = 0.14, 0.6180339887
"""With one parameter, dots are spread evenly over this share of the plot's height."""


class Dots(PosteriorLayer):
    def _placed(self, trace: Trace, positions: Array) -> Array:
        points = self.view.plotted(trace, positions)
        if self.projection.is_plane:
            return points
        return xy(points[:, 0], FOOT * self.view.peaks[0] * (np.arange(len(points)) * GOLDEN % 1))

    def _sized(self, points: Array, relative: Vector, colour: str, name: str) -> Iterator[Mark]:
        """`relative` are the weights over their average."""
        sizes = np.digitize(relative, WEIGHT_EDGES)
        for size, role in enumerate(WEIGHT_ROLES):
            is_average = size == np.digitize(1, WEIGHT_EDGES)
            yield Mark(MAIN, role, points[sizes == size], colour, name if is_average else "")


class WeightedDraws(Dots):
    """The candidates that count. Their sizes change, as the average weight does."""

    def current(self, moment: Moment) -> Iterator[Mark]:
        trace = moment.trace
        if moment.step <= moment.first:
            return
        rows = moment.thinned(moment.first, moment.step, MAX_MOVING // trace.chains)
        logs = trace["log_weight"][:, rows].T.ravel()
        positions = (
            trace["position"][:, rows].swapaxes(0, 1).reshape(len(logs), trace.info.space.dim)
        )
        if (some := logs > -np.inf).any():
            weights = np.exp(logs - logs.max())
            points, colour = self._placed(trace, positions), series(moment.colour)
            relative = (weights / weights.mean())[some]
            yield from self._sized(points[some], relative, colour, "candidates, sized by weight")
            if moment.slow and some[-1] and rows.step == 1:
                yield Mark(MAIN, "accepted", points[-1:], "orange", "the latest")


class ParticleDots(Dots):
    """Each chain's population now: gliding if it has just moved, with any that it has dropped."""

    def current(self, moment: Moment) -> Iterator[Mark]:
        followed = last_held(moment.trace)[:MAX_FOLLOWED]
        for chain, held in enumerate(followed):
            if held.population.spread is None:
                colour = series(moment.colour + chain)
                marks = self._marks(moment, held, colour, MAX_MOVING // len(followed))
                yield from (mark._replace(text="") if chain else mark for mark in marks)

    def _marks(self, moment: Moment, held: Held, colour: str, most: int) -> Iterator[Mark]:
        population, trace = held.population, moment.trace
        names = {"population": "particles", "culled": "culled"} | dict(
            trace.info.declaration.labels
        )
        stride = -(-len(population.points) // most)
        is_new = not moment.kind.has_ended(trace)

        def placed(points: Array, stride: int = stride) -> Array:
            return self._placed(trace, held.coordinates.to_user(points[::stride]))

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
            weights = (
                np.ones(len(now)) if population.live is not None else population.weights[::stride]
            )
            yield from self._sized(now, weights / weights.mean(), colour, name)


class WalkerDraws(PosteriorLayer):
    """A dot for each draw of each walker."""

    def added(self, moment: Moment, since: int) -> Iterator[Mark]:
        trace = moment.trace
        if not (self.projection.is_plane and moment.step):
            return
        walkers = len(trace[POPULATION][0, 1].population.points)
        for start, stop, grey in moment.stretches(since):
            rows = moment.thinned(start, stop, MAX_DOTS // (trace.chains * walkers))
            for chain, held in enumerate(trace[POPULATION][:, rows]):
                if len(held):
                    dots = self.view.plotted(trace, np.vstack([each.positions for each in held]))
                    name = "" if chain else "draws left out" if grey else "draws"
                    yield Mark(
                        MAIN, "many draws", dots, grey or series(moment.colour + chain), name
                    )


class ParticlesInTurn(TraceLayer):
    """For the trace chart: a few of the first chain's points at each step."""

    STEPS, POINTS = 100, 30

    def added(self, moment: Moment, since: int) -> Iterator[Mark]:
        trace, rows = moment.trace, moment.thinned(since, moment.step, self.STEPS)
        steps = range(rows.start, rows.stop, rows.step)
        for step, held in zip(steps, trace[POPULATION][0, rows], strict=True):
            if held is not None:
                stride = -(-len(held.population.points) // self.POINTS)
                values = trace.info.space.values(held.positions[::stride])
                for plot, axis in self._plots:
                    yield Mark(plot, "draws", xy(step, values[:, axis]), series(moment.colour))
