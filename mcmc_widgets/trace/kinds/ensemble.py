"""Ensembles: walkers that use each other's positions to move. Every position is a draw."""

from functools import cached_property

import numpy as np

from mcmc_widgets.base.arrays import Array
from mcmc_widgets.trace.held import POPULATION
from mcmc_widgets.trace.kinds.kind import Kind
from mcmc_widgets.trace.statistics.analysis import Analysis
from mcmc_widgets.trace.statistics.convergence import (
    Convergence,
)
from mcmc_widgets.trace.statistics.walkers import EnsembleConvergence, folded
from mcmc_widgets.trace.trace import Column, Trace


def walkers_at(trace: Trace, rows: slice) -> Column:
    """Return the `(chain, step)` populations since the number of walkers last changed."""
    held = trace[POPULATION][:, rows]
    if len(trace.segments) == 1 or not held.size:
        return held
    sizes = np.array([len(each.population.points) for each in held[0]])
    return held[:, 1 + np.flatnonzero(sizes != sizes[-1]).max(initial=-1) :]


def walker_values(trace: Trace, held: Column) -> Array:
    """Return the walkers' values, as `(chain, step, walker, name)`."""
    return trace.info.space.values(_positions(trace, held))


def _positions(trace: Trace, held: Column) -> Array:
    if not held.size:
        return np.empty((*held.shape, trace.info.walkers, trace.info.space.dim))
    return np.array([[each.positions for each in chain] for chain in held])


class Ensemble(Kind):
    """The draws are `(chain × walker, draw, dim)`, but only whole ensembles are independent."""

    columns = (POPULATION,)
    asks_for_many = True

    def select(self, trace: Trace, first: int, column: str) -> Column:
        """Return a column with a row for each walker. A step's statistics are repeated for each."""
        held = walkers_at(trace, slice(first + 1, None))
        if column in ("position", "values"):
            each = walker_values(trace, held) if column == "values" else _positions(trace, held)
        elif (
            column == "log_density"
            and held.size
            and held[0, 0].population.log_densities is not None
        ):
            each = np.array([[one.population.log_densities for one in chain] for chain in held])
        else:
            steps = trace[column][:, trace.steps + 1 - held.shape[1] :]
            walkers = len(held[0, 0].population.points) if held.size else trace.info.walkers
            return np.repeat(steps, walkers * trace.chains // len(steps), axis=0)
        chains, length, walkers, *rest = each.shape
        return each.swapaxes(1, 2).reshape(chains * walkers, length, *rest)

    def analysis(self, trace: Trace, first: int) -> Analysis:
        return EnsembleAnalysis(trace, first, self)

    def convergence(self, analysis: Analysis, draws: Array) -> Convergence:
        return EnsembleConvergence(draws, analysis.trace.chains)


class EnsembleAnalysis(Analysis):
    """An analysis whose draws have a row for each walker."""

    @cached_property
    def by_chain(self) -> Analysis:
        return FoldedAnalysis(self)


class FoldedAnalysis(Analysis):
    """An analysis with a row for each ensemble, in which its walkers take turns."""

    def __init__(self, walkers: Analysis) -> None:
        super().__init__(walkers.trace, walkers.start, walkers.kind)
        self.draws = folded(walkers.draws, self.trace.chains)
        self.convergence = self.of_moving = walkers.convergence

    def column(self, name: str) -> Column:
        return folded(super().column(name), self.trace.chains)
