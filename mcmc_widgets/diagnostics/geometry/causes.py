"""Which cause, if any, accounts for a symptom."""

from collections.abc import Sequence

import numpy as np

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.base.formatting import number
from mcmc_widgets.diagnostics.finding import Cause
from mcmc_widgets.diagnostics.geometry.funnel import Funnel, funnels_of_arrays, funnels_of_columns
from mcmc_widgets.diagnostics.geometry.gathering import of_divergences
from mcmc_widgets.diagnostics.geometry.pinning import pinning_of
from mcmc_widgets.diagnostics.geometry.sample import MIN_DRAWS, MIN_ENTRIES, sample, sampled
from mcmc_widgets.diagnostics.geometry.symmetry import APART, candidates, cause_of, is_crossed
from mcmc_widgets.diagnostics.limits import disagreeing, lone_chain
from mcmc_widgets.trace.statistics.analysis import Analysis, once

MAX_SUSPECTS = 8
"""The number of columns that are tried as a scale, from each of the lists in `_scales`."""
WORST = 3
"""A shape accounts for slow columns if it has one of this many worst columns."""
GAP = 0.25
"""A gap with this share of a column's range separates two modes, so no funnel is looked for."""
CAUGHT = 0.25
"""A chain that diverges in this share of its steps is slowed by that, and not by another mode."""
NECK = 0.4
"""A funnel's divergences have their median below this quantile of its scale."""


def of_divergent(analysis: Analysis, chains: Sequence[int]) -> Cause | None:
    """Explain the divergences. `chains` holds the chain that has most of them, if one does."""
    if cause := _funnel_around(analysis, of_divergences(analysis).ranks, NECK) or pinning(analysis):
        return cause
    stands_out = chains and (chains[0] == lone_chain(analysis) or chains[0] not in analysis.moving)
    return _one_chain(analysis, chains[0]) if stands_out else None


def of_stuck(analysis: Analysis, chains: Sequence[int]) -> Cause | None:
    """Explain why these chains never moved, while others did."""
    ranks = (sample(analysis) < analysis.draws[chains[0], 0, :, None]).mean(axis=1)
    if funnel := _funnel_around(analysis, ranks, NECK / 4):
        return funnel
    return _one_chain(analysis, chains[0]) if len(chains) == 1 < len(analysis.moving) else None


def of_slow(analysis: Analysis, columns: Sequence[int]) -> Cause | None:
    """Explain why these columns, given worst first, mix badly."""
    if not (worst := columns[:WORST]):
        return None
    shapes = [
        *symmetries(analysis),
        *(funnel.cause(analysis) for funnel in funnels(analysis)),
        pinning(analysis),
    ]
    for column in worst:
        for cause in filter(None, shapes):
            if column in cause.columns:
                return cause
    lone = lone_chain(analysis) if worst[0] in disagreeing(analysis) else None
    return None if lone is None else _one_chain(analysis, lone)


def of_modes(analysis: Analysis) -> Cause | None:
    """Explain why the survey found several modes."""
    joining = (each for each in analysis.info.survey.symmetries or () if each.joins_modes)
    return next((cause_of(analysis, each) for each in joining), None)


@once
def symmetries(analysis: Analysis) -> list[Cause]:
    """Return the symmetries that set parts of the run apart. A target must confirm them."""
    found = analysis.info.survey.symmetries
    if found is None:
        found = tuple(each.symmetry for each in candidates(analysis)[:1])
    return [cause_of(analysis, each) for each in found if is_crossed(analysis, each)]


def _funnel_around(analysis: Analysis, ranks: Vector, depth: float) -> Cause | None:
    """Find a funnel whose neck holds a point, given by its quantile in each column."""
    for funnel in funnels(analysis):
        if (ranks[funnel.scale] if funnel.falls else 1 - ranks[funnel.scale]) < depth:
            return funnel.cause(analysis)
    return None


def _one_chain(analysis: Analysis, chain: int) -> Cause:
    """Advise on a chain that stands out. It may be the only one that found the mass."""
    gap = _log_density_gap(analysis, chain)
    divergences = np.count_nonzero(analysis.divergences.chain == chain)
    if chain not in analysis.moving:
        advice = "Start it where the others are."
    elif divergences > CAUGHT * analysis.draws.shape[1]:
        advice = "It is caught in a region where it diverges, so take smaller steps."
    elif gap < 0:
        advice = f"Its log-density is lower by {number(-gap)}. Start it where the others are."
    elif gap > 0:
        advice = f"Its log-density is higher by {number(gap)}. Start the others where it is."
    else:
        advice = "It may be in another mode, so look at the traces before you leave it out."
    return Cause("one_chain", (), f"Only chain {chain} behaves in this way. {advice}")


def _log_density_gap(analysis: Analysis, chain: int) -> float:
    """Return the chain's log-density minus that of the others, or 0 if it is not clearly apart."""
    if "log_density" not in analysis.trace:
        return 0
    heights = analysis.column("log_density")
    others = heights[analysis.moving[analysis.moving != chain]]
    gap = float(np.median(heights[chain]) - np.median(others))
    return gap if abs(gap) > APART * others.std() else 0


@once
def funnels(analysis: Analysis) -> list[Funnel]:
    """Return the strongest funnel of each variable, the strongest first."""
    if not (scales := _scales(analysis)):
        return []
    found = [*funnels_of_arrays(analysis), *funnels_of_columns(analysis, scales)]
    strongest: dict[int, Funnel] = {}
    for funnel in sorted(found, key=lambda each: -each.strength):
        strongest.setdefault(int(analysis.variable_of[funnel.effects[0]]), funnel)
    return list(strongest.values())


@once
def pinning(analysis: Analysis) -> Cause | None:
    return pinning_of(analysis, scales) if (scales := _scales(analysis)) else None


@once
def _scales(analysis: Analysis) -> list[int]:
    """List the possible scales: columns that mix slowly, or have the divergences in a tail."""
    if analysis.of_moving.draws[..., 0].size < MIN_DRAWS or len(analysis.names) < 2:
        return []
    slowest = np.argsort(analysis.of_moving["ess_bulk"], kind="stable")
    alone = np.bincount(analysis.variable_of)[analysis.variable_of[slowest]] < MIN_ENTRIES
    lists = (slowest, slowest[alone], of_divergences(analysis).columns)
    suspects = sorted({int(column) for each in lists for column in each[:MAX_SUSPECTS]})
    rows = sample(analysis)
    if any(_has_gap(rows[column]) for column in slowest[:WORST]):
        return []
    return [column for column in suspects if np.ptp(rows[column]) > 0 and sampled(analysis)[column]]


def _has_gap(values: Vector) -> bool:
    middle = np.sort(values)[len(values) // 20 : -len(values) // 20]
    return bool(np.diff(middle).max() > GAP * np.ptp(middle))
