"""A selection of the draws, and the correlations between columns, for the tests of causes."""

import numpy as np

from mcmc_widgets.base.arrays import Array, Flags, Indices, Vector
from mcmc_widgets.trace.statistics.analysis import Analysis, once, pooled
from mcmc_widgets.trace.statistics.ranks import normal_scores

MAX_DRAWS = 1000
"""About this many draws are examined. That fixes a correlation to 0.03, and bounds the cost."""
MIN_DRAWS = 200
"""No shape is claimed from fewer draws than this."""
MAX_ENTRIES = 500
MIN_ENTRIES = 3
"""An array with fewer has no useful spread across its entries."""
RELATED = 0.5
"""The rank correlation past which two columns are said to move together."""


@once
def sample(analysis: Analysis) -> Array:
    """Select `(column, draw)` from the moving chains. A column that is not finite becomes zero."""
    some = np.array(pooled(analysis.of_moving.draws, MAX_DRAWS).T, order="C")
    some[~np.isfinite(some).all(axis=1)] = 0
    return some


@once
def scores(analysis: Analysis) -> Array:
    """Return `sample`, transformed so that the product of two rows is their rank correlation."""
    return unit_scores(sample(analysis))


def unit_scores(rows: Array) -> Array:
    return unit(normal_scores(rows[:, None])[:, 0])


def unit(rows: Array) -> Array:
    """Scale rows so that the product of two is their correlation. A constant row is all zero."""
    centred = rows - rows.mean(axis=-1, keepdims=True)
    length = np.sqrt(np.einsum("...i,...i", centred, centred))[..., None]
    centred /= np.where(np.ptp(rows, axis=-1, keepdims=True) > 0, length, np.inf)
    return np.asarray(centred)


def most_related(analysis: Analysis, values: Vector) -> tuple[Indices, Vector]:
    """Return every column and its rank correlation with `values`, the strongest first."""
    correlations = scores(analysis) @ unit_scores(values[None])[0]
    order = np.argsort(-np.abs(correlations), kind="stable")
    return order, correlations[order]


def some_of(columns: Indices, *, adjacent: bool = False) -> Indices:
    """Select enough entries to judge a long array by: evenly spaced, or else the first."""
    return columns[:MAX_ENTRIES] if adjacent else columns[:: -(-len(columns) // MAX_ENTRIES)]


def sampled(analysis: Analysis) -> Flags:
    """Mark the columns that may be sampled parameters. A model knows which it only computes."""
    return analysis.info.space.sampled_values


def arrays(analysis: Analysis) -> list[Indices]:
    """Return the columns of each sampled variable that has several entries."""
    is_sampled = sampled(analysis)
    return [
        c.ravel() for _, c in analysis.variables if c.size >= MIN_ENTRIES and is_sampled[c].all()
    ]
