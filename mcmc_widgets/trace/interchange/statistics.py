"""What samplers record beside their draws, under each library's names."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from mcmc_widgets.base.arrays import Array
from mcmc_widgets.trace.trace import Column, Columns

USUAL_MAX_DEPTH = 10
"""The default limit on a tree's depth in Stan, PyMC, nutpie and NumPyro."""


class Statistic(NamedTuple):
    """One column of a trace, as others know it."""

    names: tuple[str, ...]
    """ArviZ's first, and then those of nutpie, NumPyro and Stan where they differ."""
    dtype: type
    combine: Callable[..., Array] | None = None
    """Makes one value of those of several samplers that took turns, if one makes sense."""


STATISTICS = {
    "divergent": Statistic(("diverging", "divergent", "divergent__"), bool, np.sum),
    "exhausted": Statistic(
        ("reached_max_treedepth", "maxdepth_reached", "reached_max_tree_depth"), bool, np.max
    ),
    "log_density": Statistic(("lp", "logp", "lp__"), float),
    "energy": Statistic(("energy", "energy__"), float),
    "depth": Statistic(("tree_depth", "depth", "treedepth__"), int, np.max),
    "n_steps": Statistic(("n_steps", "num_steps", "n_leapfrog__"), int, np.sum),
    "step_size": Statistic(("step_size", "stepsize__"), float),
    "accept_prob": Statistic(
        ("acceptance_rate", "mean_tree_accept", "accept_prob", "accept_stat__"), float, np.mean
    ),
}
THEIR_NAMES = frozenset(name for each in STATISTICS.values() for name in each.names)


def read_statistics(recorded: Mapping[str, Column], max_depth: int | None = None) -> Columns:
    """Columns for a trace, from `(chain, draw)` or `(chain, draw, sampler)` under their names."""
    columns: Columns = {}
    for ours, statistic in STATISTICS.items():
        theirs = next((name for name in statistic.names if name in recorded), None)
        if theirs is None:
            continue
        values = np.asarray(recorded[theirs], float)
        values = values.reshape(*values.shape[:2], -1)
        if statistic.dtype is bool:
            values = np.nan_to_num(values)
        if statistic.combine is not None:
            columns[ours] = statistic.combine(values, axis=2)
        elif values.shape[2] == 1:
            columns[ours] = values[..., 0]
        if statistic.dtype is bool:
            columns[ours] = columns[ours].astype(np.uint16)
    if "depth" in columns and "exhausted" not in columns:
        columns["exhausted"] = _at_the_limit(columns["depth"], max_depth)
    return columns


def _at_the_limit(depth: Array, max_depth: int | None) -> Column:
    """Where the limit is not recorded, it is the usual one, unless a tree went deeper."""
    limit = max_depth or np.nanmax(depth, initial=USUAL_MAX_DEPTH)
    return np.asarray(depth >= limit)


def written_statistics(columns: Columns) -> Columns:
    """Copies under ArviZ's names, without those that the sampler left blank."""
    written: Columns = {}
    for ours, values in columns.items():
        statistic, blank = STATISTICS[ours], np.isnan(values)
        if not blank.all():
            written[statistic.names[0]] = values.astype(float if blank.any() else statistic.dtype)
    return written
