"""Which columns fail the limits on R-hat and ESS, by more than chance can explain.

Both are estimates. Of a thousand columns that each have a true ESS of 800, dozens show an R-hat
above 1.01, and a few an ESS under 400.
"""

import numpy as np

from mcmc_widgets.base.arrays import Array, Flags, Indices
from mcmc_widgets.trace.statistics.analysis import Analysis, once
from mcmc_widgets.trace.statistics.convergence import (
    FAR_APART,
    MAX_R_HAT,
    MIN_ESS,
)
from mcmc_widgets.trace.statistics.estimators import (
    chi_squared_limit,
    plain_ess,
    r_hat,
    r_hat_scores,
)
from mcmc_widgets.trace.statistics.weighted import FALSE_ALARMS

FEW_COLUMNS = 20
"""Up to this number of columns, no miss is put down to chance."""
ESS_ERROR = 0.6
"""The least share of its true value at which an ESS near the limit is likely to be estimated."""
CROWD = 3
"""A low ESS may be chance if this many times more columns pass, by less than this factor."""


def ess_limit(analysis: Analysis) -> int:
    """Return the least ESS that passes. An imported ensemble is asked for that of four chains."""
    chains = len(analysis.of_moving.draws)
    return MIN_ESS * (min(chains, 4) if _has_walkers_as_chains(analysis) else chains)


def r_hat_limit(analysis: Analysis) -> float:
    """Return the largest R-hat that passes. The usual limit needs an ESS of 100 for each chain."""
    return FAR_APART if _has_walkers_as_chains(analysis) else MAX_R_HAT


def _has_walkers_as_chains(analysis: Analysis) -> bool:
    return analysis.is_imported and analysis.info.walkers > 1


@once
def disagreeing(analysis: Analysis) -> Indices:
    """Return the columns whose R-hat is too high, worst first."""
    r_hats = analysis.of_moving["r_hat"]
    columns = np.flatnonzero((r_hats > r_hat_limit(analysis)) & ~by_chance(analysis))
    return columns[np.argsort(-r_hats[columns], kind="stable")]


@once
def low_ess_columns(analysis: Analysis) -> Indices:
    """Return the columns whose bulk ESS is too low, then those whose tail ESS is, worst first."""
    columns: list[int] = []
    for sizes in (analysis.of_moving["ess_bulk"], analysis.of_moving["ess_tail"]):
        low = sizes < ess_limit(analysis)
        if (low & ~by_chance(analysis)).any():
            columns += np.argsort(sizes, kind="stable")[: low.sum()].tolist()
    return np.array(list(dict.fromkeys(columns)), np.intp)


@once
def by_chance(analysis: Analysis) -> Flags:
    """Mark the columns that miss a limit, but no further than the worst of many healthy ones do."""
    convergence = analysis.of_moving
    r_hats, limit = convergence["r_hat"], ess_limit(analysis)
    excused, tested = np.zeros(len(r_hats), bool), int(np.isfinite(r_hats).sum())
    if tested <= FEW_COLUMNS:
        return excused
    sizes = np.fmin(convergence["ess_bulk"], convergence["ess_tail"])
    low = sizes < limit
    crowd = np.count_nonzero(~low & (sizes < CROWD * limit))
    in_a_crowd = crowd >= max(CROWD * int(low.sum()), FEW_COLUMNS)
    missing = np.where(low, in_a_crowd, r_hats > r_hat_limit(analysis))
    doubtful = np.flatnonzero(missing & (r_hats < FAR_APART) & (sizes >= ESS_ERROR**2 * limit))
    for column in doubtful:
        excused[column] = _mix_and_agree(convergence.draws[..., column], limit, tested)
    return excused


def _mix_and_agree(values: Array, limit: int, columns: int) -> bool:
    """Run an analysis of variance on the half chains, each worth as many draws as its own ESS.

    The usual ESS will not do here, since it falls whenever R-hat rises, by chance or not.
    """
    for scores in r_hat_scores(values):
        means = scores.mean(axis=1)
        within = plain_ess(scores - means[:, None])
        largest = chi_squared_limit(len(means) - 1, FALSE_ALARMS / columns)
        if (
            within <= ESS_ERROR * limit
            or within * means.var() > largest * scores.var(axis=1).mean()
        ):
            return False
    return True


@once
def lone_chain(analysis: Analysis) -> int | None:
    """Return the chain without which the others agree, if they are far apart with it."""
    convergence, columns = analysis.of_moving, disagreeing(analysis)[:FEW_COLUMNS]
    if len(convergence.draws) < 3 or not len(columns):
        return None
    values, before = convergence.columns(columns), convergence["r_hat"][columns[0]]
    # The first halves of all the chains come before the second halves.
    means = np.concatenate([each.mean(axis=1).reshape(2, -1) for each in r_hat_scores(values[0])])
    odd = int(np.argmax(np.square(means - np.median(means, axis=1, keepdims=True)).sum(axis=0)))
    after = r_hat(np.delete(values, odd, axis=1)).max()
    agree = after < FAR_APART <= before and after - 1 < (before - 1) / 4
    return int(analysis.moving[odd]) if agree else None
