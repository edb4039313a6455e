"""Which shape, if any, accounts for a symptom."""

from collections.abc import Sequence

import numpy as np

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.diagnostics.geometry.funnel import Funnel, funnel_of
from mcmc_widgets.diagnostics.geometry.gathering import of_divergences
from mcmc_widgets.diagnostics.geometry.labels import label_switching
from mcmc_widgets.diagnostics.geometry.pinning import pinning_of
from mcmc_widgets.diagnostics.geometry.sample import MIN_DRAWS, MIN_ENTRIES, Cause, sample
from mcmc_widgets.trace.statistics.analysis import Analysis, once

MAX_SUSPECTS = 8
"""Columns that are tried as a scale, from each of the lists in `_scales`."""
WORST = 3
"""A shape accounts for slow columns if it has one of the worst so many."""
GAP = 0.25
"""An empty stretch with this share of a column's range parts two modes, which are no funnel."""
NECK = 0.4
"""A funnel's divergences have their median below this quantile of its scale."""


def of_divergent(analysis: Analysis) -> Cause | None:
    """A funnel is to blame only if they lie towards its neck."""
    ranks = of_divergences(analysis).ranks
    for funnel in funnels(analysis):
        if (ranks[funnel.scale] if funnel.falls else 1 - ranks[funnel.scale]) < NECK:
            return funnel.cause(analysis)
    return pinning(analysis)


def of_slow(analysis: Analysis, columns: Sequence[int]) -> Cause | None:
    """For columns that mix badly, the worst first."""
    if not (worst := columns[:WORST]):
        return None
    if (swap := label_switching(analysis)) and worst[0] in swap.columns:
        return swap
    shapes = [*(funnel.cause(analysis) for funnel in funnels(analysis)), pinning(analysis)]
    for column in worst:
        for cause in filter(None, shapes):
            if column in cause.columns:
                return cause
    return None


@once
def funnels(analysis: Analysis) -> list[Funnel]:
    """The deepest first. A column that only follows the true scale shows a shallower one."""
    found = filter(None, (funnel_of(analysis, scale) for scale in _scales(analysis)))
    deepest: dict[int, Funnel] = {}
    for funnel in sorted(found, key=lambda each: -each.narrowing):
        deepest.setdefault(int(analysis.variable_of[funnel.effects[0]]), funnel)
    return list(deepest.values())


@once
def pinning(analysis: Analysis) -> Cause | None:
    scales = _scales(analysis)
    found = pinning_of(analysis, scales) if scales else None
    return found.cause(analysis) if found else None


@once
def _scales(analysis: Analysis) -> list[int]:
    """A scale that gives trouble mixes slowly, or has the divergences in one of its tails."""
    if analysis.of_moving.draws[..., 0].size < MIN_DRAWS or len(analysis.names) < 2:
        return []
    slowest = np.argsort(analysis.of_moving["ess_bulk"], kind="stable")
    alone = np.bincount(analysis.variable_of)[analysis.variable_of[slowest]] < MIN_ENTRIES
    lists = (slowest, slowest[alone], of_divergences(analysis).columns)
    suspects = sorted({int(column) for each in lists for column in each[:MAX_SUSPECTS]})
    rows = sample(analysis)
    if any(_has_gap(rows[column]) for column in slowest[:WORST]):
        return []
    return [column for column in suspects if np.ptp(rows[column]) > 0]


def _has_gap(values: Vector) -> bool:
    middle = np.sort(values)[len(values) // 20 : -len(values) // 20]
    return bool(np.diff(middle).max() > GAP * np.ptp(middle))
