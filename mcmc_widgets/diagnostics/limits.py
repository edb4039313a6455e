"""Which columns fail the limits on R-hat and ESS, by more than chance among so many explains.

Both are estimates. Of a thousand columns that each have a true ESS of 800, dozens show an R-hat
above 1.01, and a few an ESS under 400.
"""

import math
from typing import NamedTuple

import numpy as np

from mcmc_widgets.base.arrays import Flags, Indices
from mcmc_widgets.trace.statistics.analysis import Analysis, once
from mcmc_widgets.trace.statistics.convergence import (
    FAR_APART,
    MAX_R_HAT,
    MIN_ESS,
    PIECE,
    Convergence,
    Measure,
)
from mcmc_widgets.trace.statistics.estimators import chi_squared_limit, plain_ess, r_hat_scores

FEW_COLUMNS = 20
"""Up to so many, the limits hold as they stand."""
FALSE_ALARMS = 0.001
"""The nominal share of healthy runs in which some column's R-hat is taken to be real."""
ESS_ERROR = 0.6
"""About the least share of its true value that an ESS near the limit is estimated at."""
CROWD = 3
"""Low ESSs are the tail of a crowd if so many times more pass, by under so many times the limit."""


class Failing(NamedTuple):
    """The columns that fail one measure, worst first."""

    measure: Measure
    columns: Indices


@once
def disagreeing(analysis: Analysis) -> Indices:
    """The columns whose R-hat is too high, worst first."""
    r_hats = analysis.of_moving["r_hat"]
    columns = np.flatnonzero((r_hats > MAX_R_HAT) & ~by_chance(analysis))
    return columns[np.argsort(-r_hats[columns], kind="stable")]


@once
def shortfall(analysis: Analysis) -> Failing:
    """The columns whose bulk ESS is too low, or if there are none, those whose tail ESS is."""
    convergence = analysis.of_moving
    measures: tuple[Measure, ...] = ("ess_bulk", "ess_tail")
    for measure in measures:
        sizes = convergence[measure]
        low = sizes < MIN_ESS * len(convergence.draws)
        if (low & ~by_chance(analysis)).any():
            columns = np.flatnonzero(low)
            return Failing(measure, columns[np.argsort(sizes[columns], kind="stable")])
    return Failing("ess_bulk", np.empty(0, np.intp))


@once
def by_chance(analysis: Analysis) -> Flags:
    """The columns that miss a limit, but no further than the worst of so many healthy ones do."""
    convergence = analysis.of_moving
    r_hats, limit = convergence["r_hat"], MIN_ESS * len(convergence.draws)
    excused, tested = np.zeros(len(r_hats), bool), int(np.isfinite(r_hats).sum())
    if tested <= FEW_COLUMNS:
        return excused
    sizes, hopeless = convergence["ess_bulk"], ESS_ERROR**2 * limit
    # Once a bulk ESS fails for certain, no finding reads the tails, which are costly to measure.
    if not (sizes < hopeless).any():
        sizes = np.fmin(sizes, convergence["ess_tail"])
    low = sizes < limit
    crowd = np.count_nonzero(~low & (sizes < CROWD * limit))
    in_a_crowd = crowd >= max(CROWD * int(low.sum()), FEW_COLUMNS)
    missing = np.where(low, in_a_crowd, r_hats > MAX_R_HAT)
    doubtful = np.flatnonzero(missing & (r_hats < FAR_APART) & (sizes >= hopeless))
    doubtful = doubtful[np.argsort(-r_hats[doubtful], kind="stable")]
    size = max(PIECE // max(convergence.draws[..., 0].size, 1), 1)
    for start in range(0, len(doubtful), size):
        # When so many are real, the rest are not given the benefit of the doubt.
        if start - excused.sum() > FEW_COLUMNS:
            break
        columns = doubtful[start : start + size]
        excused[columns] = _mix_and_agree(convergence, columns, FALSE_ALARMS / tested)
    return excused


def _mix_and_agree(convergence: Convergence, columns: Indices, level: float) -> Flags:
    """An analysis of variance of the half chains, each worth as many draws as its own ESS.

    The usual ESS will not do here, since it falls whenever R-hat rises, by chance or not.
    """
    limit, passed = MIN_ESS * len(convergence.draws), np.ones(len(columns), bool)
    values = convergence.columns(columns)
    for scores in r_hat_scores(values):
        means, freedom = scores.mean(axis=2), scores.shape[1] - 1
        within = plain_ess(scores - means[..., None])
        statistic = within * means.var(axis=1) / scores.var(axis=2).mean(axis=1)
        passed &= (within > ESS_ERROR * limit) & ~(statistic > chi_squared_limit(freedom, level))
    return passed


def lone_chain(analysis: Analysis, column: int) -> int | None:
    """The chain without which the others agree about `column`, if they are far apart with it."""
    convergence = analysis.of_moving
    values, r_hat = convergence.draws[..., [column]], float(convergence["r_hat"][column])
    if len(values) < 3 or not r_hat >= FAR_APART:
        return None
    scores = r_hat_scores(np.moveaxis(values, 2, 0))
    # The first halves of all the chains come before the second halves.
    means = np.concatenate([each[0].mean(axis=1).reshape(2, -1) for each in scores])
    odd = int(np.argmax(np.square(means - np.median(means, axis=1, keepdims=True)).sum(axis=0)))
    rest = float(Convergence(np.delete(values, odd, axis=0))["r_hat"][0])
    agree = not math.isnan(rest) and rest < min(FAR_APART, 1 + (r_hat - 1) / 4)
    return int(analysis.moving[odd]) if agree else None
