"""Label switching: stretches of a run that agree once some columns trade places."""

import numpy as np

from mcmc_widgets.base.arrays import Array, Flags, Indices
from mcmc_widgets.diagnostics.finding import Cause
from mcmc_widgets.diagnostics.limits import disagreeing, low_ess_columns
from mcmc_widgets.diagnostics.wording import grouped, variable_name
from mcmc_widgets.trace.statistics.analysis import Analysis, once

STRETCHES = 16
"""A run is cut into about so many, since labels may also switch within a chain."""
MIN_LENGTH = 25
SAME, APART = 1.0, 3.0
"""Distances between the medians of two stretches, in standard deviations within a stretch."""
DETOUR = 0.3
"""What a move adds to a distance: about the noise in one, so that noise moves nothing."""
MOST = 0.7
"""The share of stretches that must agree. One chain in four may be somewhere else altogether."""
MAX_COLUMNS = 600
"""Matching takes the cube of this in time. Small variables come first."""


@once
def label_switching(analysis: Analysis) -> Cause | None:
    columns = _suspects(analysis)
    draws = analysis.of_moving.draws[:STRETCHES]
    pieces = min(max(STRETCHES // len(draws), 2), draws.shape[1] // MIN_LENGTH)
    if len(columns) < 2 or not pieces:
        return None
    stretches = [part for chain in draws for part in np.array_split(chain[:, columns], pieces)]
    lower, medians, upper = np.stack(
        [np.quantile(s, [0.16, 0.5, 0.84], axis=0) for s in stretches], 1
    )
    widths, variables = (upper - lower) / 2, analysis.variable_of[columns]
    # The first chain may be the one that is somewhere else.
    for base in (0, len(stretches) - 1):
        far = np.abs(medians - medians[base]) > APART * np.minimum(widths, widths[base])
        if np.count_nonzero(far.sum(axis=0) >= 2) < 2:
            continue
        matches = [
            _match(medians[[base, i]], widths[[base, i]], variables) for i in range(len(widths))
        ]
        places, agree, moves = (np.stack(each) for each in zip(*matches, strict=True))
        swapped = (agree.mean(axis=0) >= MOST) & ((moves > APART).sum(axis=0) >= 2)
        if swapped.sum() >= 2:
            order = np.flatnonzero(swapped)[np.argsort(-moves.max(axis=0)[swapped], kind="stable")]
            first = order[0]
            partners = places[np.argsort(-moves[:, first]), first][: (moves[:, first] > 0).sum()]
            return _cause(analysis, columns[[first, *partners]], columns[order])
    return None


def _suspects(analysis: Analysis) -> Indices:
    columns = np.union1d(disagreeing(analysis), low_ess_columns(analysis))
    variables = analysis.variable_of[columns]
    sizes = np.bincount(variables)[variables]
    return np.asarray(columns[np.argsort(sizes, kind="stable")[:MAX_COLUMNS]])


def _match(medians: Array, widths: Array, variables: Indices) -> tuple[Indices, Flags, Array]:
    """For each column of one stretch: its place in another, whether it agrees, how far it moved."""
    from scipy.optimize import linear_sum_assignment

    distances = np.abs(medians[0][:, None] - medians[1]) / np.minimum(widths[0][:, None], widths[1])
    distances = np.where(medians[0][:, None] == medians[1], 0, distances)
    own = np.arange(len(variables))
    # Other things equal, a column stays where it is, or else within its variable.
    detours = (own[:, None] != own) * DETOUR + (variables[:, None] != variables) * DETOUR
    _, places = linear_sum_assignment(np.where(distances < SAME, distances + detours, APART))
    # A chain that is merely shifted also matches many columns, but those do not close a cycle.
    agree, ahead = distances[own, places] < SAME, places
    for _ in range(len(own).bit_length()):
        agree, ahead = agree & agree[ahead], ahead[ahead]
    return places, agree, np.where(agree & (places != own), distances[own, own], 0)


def _cause(analysis: Analysis, labels: Indices, swapped: Indices) -> Cause:
    """`labels` are the columns that are told apart best, and so the ones to put in order."""
    labels = np.array(list(dict.fromkeys(labels.tolist())))
    entries = analysis.variables[analysis.variable_of[labels[0]]].columns
    is_vector = entries.ndim == 1 and np.isin(labels, entries).all()
    whole = is_vector and np.isin(entries, swapped).all()
    name = variable_name(analysis, labels[0]) if whole else grouped(analysis, labels)
    columns = tuple(dict.fromkeys([*labels.tolist(), *swapped.tolist()]))
    return Cause(
        "label_switching",
        columns,
        f"This is label switching: the fit stays the same while {grouped(analysis, columns)} "
        f"swap labels. Constrain {name} to be in order.",
    )
