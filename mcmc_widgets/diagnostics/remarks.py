"""Remarks: what is worth knowing about a run, but is no reason to doubt its draws."""

from collections.abc import Iterator

import numpy as np

from mcmc_widgets.base.formatting import beside, number
from mcmc_widgets.diagnostics.finding import Finding
from mcmc_widgets.diagnostics.geometry.sample import sample
from mcmc_widgets.diagnostics.geometry.sums import known_sums
from mcmc_widgets.diagnostics.limits import by_chance, shortfall
from mcmc_widgets.diagnostics.wording import grouped
from mcmc_widgets.trace.kinds import kind_of
from mcmc_widgets.trace.statistics.analysis import Analysis
from mcmc_widgets.trace.statistics.convergence import MAX_R_HAT, MIN_ESS
from mcmc_widgets.trace.summary import finite_columns, set_aside


def remarks(analysis: Analysis) -> list[Finding]:
    """They have the fields of a finding, and the codes `prior_only`, `chance` and `set_aside`."""
    found = list(_not_finite(analysis))
    kind = kind_of(analysis.trace)
    if kind.mixing_checks and not analysis.segment.tuning:
        analysis = kind.by_chain(analysis)
        with np.errstate(all="ignore"):
            found = [*_prior_only(analysis), *_chance(analysis), *found]
    return found


def _prior_only(analysis: Analysis) -> Iterator[Finding]:
    for terms, members in known_sums(analysis):
        rows = sample(analysis)[terms]
        yield Finding(
            "prior_only",
            f"{' + '.join(analysis.named(terms))} has an sd of {number(rows.sum(axis=0).std())}, "
            f"but each term has one of {number(rows.std(axis=1).min())} or more. If the model uses "
            f"just such sums, only the prior separates {grouped(analysis, members)}. Report sums "
            "or differences, or else drop a term or have the effects sum to zero.",
            analysis.named([*terms, *members]),
        )


def _chance(analysis: Analysis) -> Iterator[Finding]:
    """Why `summary` shows figures past the limits that no finding mentions."""
    columns = np.setdiff1d(np.flatnonzero(by_chance(analysis)), shortfall(analysis).columns)
    if not len(columns):
        return
    convergence = analysis.of_moving
    r_hat, limit = float(convergence["r_hat"][columns].max()), MIN_ESS * len(analysis.moving)
    ess = float(np.fmin(convergence["ess_bulk"], convergence["ess_tail"])[columns].min())
    misses = [f"R-hat reaches {beside(r_hat, MAX_R_HAT, least=3)}"] if r_hat > MAX_R_HAT else []
    misses += [f"bulk or tail ESS falls to {int(ess):,}"] if ess < limit else []
    yield Finding(
        "chance",
        f"In {grouped(analysis, columns)}, {' and '.join(misses)}. Among "
        f"{len(analysis.names):,} columns, chance alone does that.",
        analysis.named(columns),
    )


def _not_finite(analysis: Analysis) -> Iterator[Finding]:
    finite = finite_columns(analysis.draws)
    if words := set_aside(analysis.names, finite):
        yield Finding("set_aside", words, analysis.named(np.flatnonzero(~finite)))
