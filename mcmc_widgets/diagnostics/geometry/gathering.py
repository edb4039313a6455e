"""Where among the draws some events lie."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from mcmc_widgets.base.arrays import Array, Flags, Indices, Vector
from mcmc_widgets.diagnostics.geometry.sample import MAX_DRAWS
from mcmc_widgets.diagnostics.limits import FEW_COLUMNS
from mcmc_widgets.trace.statistics.analysis import Analysis, once, pooled

OFF_CENTRE = 0.2
"""Events gather in a tail if their median is beyond the draws' 30% or 70% quantile."""
BY_CHANCE = 0.05
"""How often events that are scattered at random may seem to gather in one of many columns."""
MAX_EVENTS = 200
"""Enough to place their median."""


class Gathering(NamedTuple):
    """For each column: the median of the events, and the share of the draws below it."""

    where: Vector
    ranks: Vector
    events: int

    @property
    def columns(self) -> Indices:
        """Those in whose tails the events lie, the farthest out first."""
        offsets, least = np.abs(self.ranks - 0.5), OFF_CENTRE
        if len(offsets) > FEW_COLUMNS:
            # A few events are in the tail of some column or other. On the logit scale, the rank of
            # their median is about Normal, with a variance of 4 / events.
            z = -NormalDist().inv_cdf(BY_CHANCE / 2 / len(offsets))
            least = max(least, math.tanh(z / math.sqrt(max(self.events, 1))) / 2)
            if self.events < 3:  # A rank is not known precisely enough to be that extreme.
                least = 1
        order = np.argsort(-offsets, kind="stable")
        return order[: np.count_nonzero(offsets >= least)]


def gathering(draws: Array, events: Array) -> Gathering:
    """`draws` are `(chain, draw, column)`, and `events` `(event, column)`."""
    if not len(events) or not draws.size:
        return Gathering(np.full(draws.shape[2], np.nan), np.full(draws.shape[2], 0.5), 0)
    some = pooled(draws) if draws.shape[2] <= FEW_COLUMNS else pooled(draws, MAX_DRAWS)
    where = np.median(events[:: max(len(events) // MAX_EVENTS, 1)], axis=0)
    ranks = (some < where).mean(axis=0) + (some == where).mean(axis=0) / 2
    ranks[~np.isfinite(some).all(axis=0) | np.isnan(where)] = 0.5
    return Gathering(where, ranks, min(len(events), MAX_EVENTS))


@once
def of_divergences(analysis: Analysis) -> Gathering:
    return gathering(analysis.draws, analysis.divergences.values)


def marked_by(analysis: Analysis, marks: Flags) -> Indices:
    """The columns that set apart the `(chain, draw)` which are marked."""
    chain, draw = np.nonzero(marks)
    stride = max(len(chain) // MAX_EVENTS, 1)
    return gathering(analysis.draws, analysis.draws[chain[::stride], draw[::stride]]).columns
