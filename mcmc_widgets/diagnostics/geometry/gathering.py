"""Find where events, such as divergences, lie among the draws."""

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


class Gathering(NamedTuple):
    """Where some events lie among the draws."""

    where: Vector
    """The median of the events, in each column."""
    ranks: Vector
    """The share of the draws that are below that median."""
    columns: Indices
    """The columns in whose tails the events lie, the farthest out first."""


def gathering(draws: Array, events: Array) -> Gathering:
    """Place `(event, column)` among `(chain, draw, column)`."""
    dim, some = draws.shape[2], pooled(draws, MAX_DRAWS)
    if not len(events) or not draws.size:
        return Gathering(np.full(dim, np.nan), np.full(dim, 0.5), np.empty(0, np.intp))
    where = np.median(pooled(events[None], MAX_DRAWS), axis=0)
    ranks = (some < where).mean(axis=0) + (some == where).mean(axis=0) / 2
    ranks[~np.isfinite(some).all(axis=0) | np.isnan(where)] = 0.5
    offsets, least = np.abs(ranks - 0.5), OFF_CENTRE
    if len(events) <= 2:  # One or two events show no pattern.
        least = 1
    elif dim > FEW_COLUMNS:
        # A few events are in the tail of some column or other. On the logit scale, the rank of
        # their median is about Normal, with a variance of 4 / events.
        z = -NormalDist().inv_cdf(BY_CHANCE / 2 / dim) / math.sqrt(len(events))
        least = max(least, math.tanh(z) / 2)
    return Gathering(where, ranks, np.argsort(-offsets, kind="stable")[: (offsets >= least).sum()])


@once
def of_divergences(analysis: Analysis) -> Gathering:
    return gathering(analysis.draws, analysis.divergences.values)


def marked_by(analysis: Analysis, marks: Flags) -> Indices:
    """Return the columns that set apart the `(chain, draw)` which are marked."""
    chain, draw = np.argwhere(marks)[:: max(marks.sum() // MAX_DRAWS, 1)].T
    return gathering(analysis.draws, analysis.draws[chain, draw]).columns
