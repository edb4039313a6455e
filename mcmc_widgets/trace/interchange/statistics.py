"""What samplers record beside their draws, under each library's names."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from mcmc_widgets.base.arrays import Array
from mcmc_widgets.trace.trace import Column, Columns

USUAL_MAX_DEPTH = 10
"""The default limit on a tree's depth in Stan, PyMC, nutpie, NumPyro and Turing."""


class Statistic(NamedTuple):
    """One column of a trace, as other libraries name it."""

    names: tuple[str, ...]
    """ArviZ's name, then those of nutpie, NumPyro, Stan and Turing where they differ."""
    dtype: type
    combine: Callable[..., Array] | None = None
    """Makes one value from the values of several samplers that took turns, if that makes sense."""


STATISTICS = {
    "divergent": Statistic(
        ("diverging", "divergent", "divergent__", "numerical_error"), bool, np.sum
    ),
    "exhausted": Statistic(
        ("reached_max_treedepth", "maxdepth_reached", "reached_max_tree_depth"), bool, np.max
    ),
    "log_density": Statistic(("lp", "logp", "lp__", "log_density", "logjoint"), float),
    "energy": Statistic(("energy", "energy__", "hamiltonian_energy"), float),
    "depth": Statistic(("tree_depth", "depth", "treedepth__"), int, np.max),
    "n_steps": Statistic(("n_steps", "num_steps", "n_leapfrog__"), int, np.sum),
    "step_size": Statistic(("step_size", "step_size_bar", "stepsize__"), float),
    "accept_prob": Statistic(
        ("acceptance_rate", "mean_tree_accept", "accept_prob", "accept_stat__"), float, np.mean
    ),
}
THEIR_NAMES = frozenset(name for each in STATISTICS.values() for name in each.names)


def read_statistics(recorded: Mapping[str, Column], max_depth: int | None = None) -> Columns:
    """Return columns for a trace, from `(chain, draw)` or `(chain, draw, sampler)` arrays.

    A statistic that was not recorded is unknown, and gets no column.
    """
    columns: Columns = {}
    for ours, statistic in STATISTICS.items():
        # Where a library records two of the names, the later one is the better. PyMC's
        # `step_size`, for example, is the last trial of tuning, and it draws with `step_size_bar`.
        theirs = next((name for name in reversed(statistic.names) if name in recorded), None)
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
        limit = max_depth or _usual_limit(columns)
        columns |= {"exhausted": columns["depth"] >= limit} if limit else {}
    if {"energy", "log_density"} <= columns.keys():
        columns["log_density"] = _with_right_sign(columns["log_density"], columns["energy"])
    return columns


def _usual_limit(columns: Columns) -> int | None:
    """Return the default limit on the depth, or None if some tree shows that it was raised."""
    deeper = (columns["depth"] > USUAL_MAX_DEPTH).any()
    longer = "n_steps" in columns and (columns["n_steps"] >= 2**USUAL_MAX_DEPTH).any()
    return None if deeper or longer else USUAL_MAX_DEPTH


def _with_right_sign(log_density: Array, energy: Array) -> Array:
    """Negate a log-density that was recorded as a potential energy, as PyMC's JAX samplers do.

    The energy plus the log-density is the kinetic energy. That cannot be negative, and it is
    independent of the position, so it varies less than the energy minus the log-density does.
    """
    as_given, negated = energy + log_density, energy - log_density
    with np.errstate(invalid="ignore"):
        wrong = (negated >= 0).all() and ((as_given < 0).any() or negated.var() < as_given.var())
    return -log_density if wrong else log_density


def written_statistics(columns: Columns) -> Columns:
    """Return copies under ArviZ's names, without the columns that the sampler left blank."""
    written: Columns = {}
    for ours, values in columns.items():
        statistic, blank = STATISTICS[ours], np.isnan(values)
        if not blank.all():
            written[statistic.names[0]] = values.astype(float if blank.any() else statistic.dtype)
    return written
