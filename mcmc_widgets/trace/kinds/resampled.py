"""The base of the kinds whose draws are resampled from weighted points."""

import numpy as np

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.samplers.protocol.population import Population, log_sum, systematic
from mcmc_widgets.trace.kinds.kind import Kind
from mcmc_widgets.trace.statistics.analysis import Analysis
from mcmc_widgets.trace.statistics.convergence import Convergence, Measure
from mcmc_widgets.trace.statistics.weighted import WeightedConvergence
from mcmc_widgets.trace.trace import Column, Trace


class Resampled(Kind):
    """A kind whose draws are copies of its points, in proportion to their weights.

    Code that reads the draws then needs no weights. The copies depend on the seed alone.
    """

    draws_are_steps = False
    warms_up = False
    may_run_off = False
    asks_for_many = True
    has_weights = True
    measures: tuple[Measure, ...] = ("ess_bulk",)

    def repeats(self, trace: Trace, first: int) -> list[Population]:
        """Return independent sets of weighted positions. Each set represents the whole target."""
        raise NotImplementedError

    def length(self, trace: Trace, first: int, points: int) -> int:
        """Return the number of draws a chain that are made from `points` points in all."""
        return points // trace.chains

    def pool(self, trace: Trace, first: int) -> Population:
        """Join the positions that have any weight. Each repeat gets the same total weight."""
        parts = [Population(np.empty((0, trace.info.space.dim)), np.empty(0), np.empty(0))]
        for each in self.repeats(trace, first):
            size = len(each.points)
            logs = np.zeros(size) if each.log_weights is None else each.log_weights
            heights = np.full(size, np.nan) if each.log_densities is None else each.log_densities
            some = each.weights > 0
            parts.append(Population(each.points[some], heights[some], logs[some] - log_sum(logs)))
        whole = parts[-1]._replace(retired=tuple(parts[:-1])).whole()
        assert whole.log_weights is not None
        return whole._replace(log_weights=whole.log_weights - log_sum(whole.log_weights))

    def weighted(self, trace: Trace, first: int) -> tuple[Array, Vector] | None:
        if not self.has_weights:
            return None
        pool = self.pool(trace, first)
        assert pool.log_weights is not None
        return trace.info.space.values(pool.points), pool.log_weights

    def select(self, trace: Trace, first: int, column: str) -> Column:
        pool, rng = self.pool(trace, first), np.random.default_rng(trace.info.seed)
        length = self.length(trace, first, len(pool.points)) if len(pool.points) else 0
        chosen = np.empty((trace.chains, 0), np.intp)
        if length:
            chosen = systematic(pool.weights, trace.chains * length, rng.random())
            chosen = chosen.reshape(trace.chains, length)
            # Copies of a point stay together, so that any estimate of the ESS sees the repeats.
            order = np.argsort(rng.random(len(pool.points))[chosen], axis=1)
            chosen = np.take_along_axis(chosen, order, axis=1)
        if column in ("position", "values"):
            points = trace.info.space.values(pool.points) if column == "values" else pool.points
            return points[chosen]
        if column == "log_density" and pool.log_densities is not None:
            return pool.log_densities[chosen]
        # What is counted of a step belongs to no one draw.
        dtype = trace[column].dtype
        return np.full(chosen.shape, np.nan if dtype.kind == "f" else 0, dtype)

    def convergence(self, analysis: Analysis, draws: Array) -> Convergence:
        with np.errstate(all="ignore"):
            repeats = [
                each._replace(points=analysis.unwrapped(analysis.info.space.values(each.points)))
                for each in self.repeats(analysis.trace, analysis.first)
            ]
        return WeightedConvergence(draws, repeats if self.measures else [])
