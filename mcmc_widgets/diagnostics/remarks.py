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
from mcmc_widgets.trace.statistics.convergence import MAX_R_HAT, MIN_ESS
from mcmc_widgets.trace.statistics.evidence import Evidence
from mcmc_widgets.trace.summary import finite_columns, set_aside


def remarks(evidence: Evidence) -> list[Finding]:
    """They have the fields of a finding, and the codes `prior_only`, `chance` and `set_aside`."""
    found = list(_not_finite(evidence))
    kind = kind_of(evidence.trace)
    if kind.mixing_checks and not evidence.segment.tuning:
        evidence = kind.by_chain(evidence)
        with np.errstate(all="ignore"):
            found = [*_prior_only(evidence), *_chance(evidence), *found]
    return found


def _prior_only(evidence: Evidence) -> Iterator[Finding]:
    for terms, members in known_sums(evidence):
        rows = sample(evidence)[terms]
        yield Finding(
            "prior_only",
            f"{' + '.join(evidence.named(terms))} has an sd of {number(rows.sum(axis=0).std())}, "
            f"but each term has one of {number(rows.std(axis=1).min())} or more. If the model uses "
            f"just such sums, only the prior separates {grouped(evidence, members)}. Report sums "
            "or differences, or else drop a term or have the effects sum to zero.",
            evidence.named([*terms, *members]),
        )


def _chance(evidence: Evidence) -> Iterator[Finding]:
    """Why `summary` shows figures past the limits that no finding mentions."""
    columns = np.setdiff1d(np.flatnonzero(by_chance(evidence)), shortfall(evidence).columns)
    if not len(columns):
        return
    convergence = evidence.of_moving
    r_hat, limit = float(convergence["r_hat"][columns].max()), MIN_ESS * len(evidence.moving)
    ess = float(np.fmin(convergence["ess_bulk"], convergence["ess_tail_if_low"])[columns].min())
    misses = [f"R-hat reaches {beside(r_hat, MAX_R_HAT, least=3)}"] if r_hat > MAX_R_HAT else []
    misses += [f"bulk or tail ESS falls to {int(ess):,}"] if ess < limit else []
    yield Finding(
        "chance",
        f"In {grouped(evidence, columns)}, {' and '.join(misses)}. Among "
        f"{len(evidence.names):,} columns, chance alone does that.",
        evidence.named(columns),
    )


def _not_finite(evidence: Evidence) -> Iterator[Finding]:
    finite = finite_columns(evidence.draws)
    if words := set_aside(evidence.names, finite):
        yield Finding("set_aside", words, evidence.named(np.flatnonzero(~finite)))
