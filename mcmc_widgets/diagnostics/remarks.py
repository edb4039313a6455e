"""Remarks: useful facts about a run that are no reason to doubt its draws."""

import re
from collections.abc import Iterator

import numpy as np

from mcmc_widgets.base.arrays import Indices
from mcmc_widgets.base.formatting import number
from mcmc_widgets.diagnostics.diagnose import checks_for
from mcmc_widgets.diagnostics.finding import Finding
from mcmc_widgets.diagnostics.geometry.funnel import hierarchies
from mcmc_widgets.diagnostics.geometry.sample import sample
from mcmc_widgets.diagnostics.geometry.sums import known_sums
from mcmc_widgets.diagnostics.limits import (
    by_chance,
    disagreeing,
    ess_limit,
    low_ess_columns,
    r_hat_limit,
)
from mcmc_widgets.diagnostics.wording import grouped, r_hat_text
from mcmc_widgets.trace.statistics.analysis import Analysis
from mcmc_widgets.trace.summary import finite_columns, set_aside

SCALES = 0.4
"""A global parameter is a scale if a unit of it changes a log-precision by more than this."""


def remarks(analysis: Analysis) -> list[Finding]:
    """Return the remarks on a run. They have the same fields as findings."""
    found = [*_reparameterized(analysis), *_not_finite(analysis), *_divergences_unknown(analysis)]
    if checks_for(analysis).draws and not analysis.segment.tuning:
        with np.errstate(all="ignore"):
            return [*_prior_only(analysis.by_chain), *_chance(analysis.by_chain), *found]
    return found


def _reparameterized(analysis: Analysis) -> Iterator[Finding]:
    if not (maps := hierarchies(analysis)):
        return
    scales = [
        axis
        for each in maps
        for layer in each.layers
        for axis in each.globals[np.abs(layer.exponents[:2, 1:]).max(axis=0) > SCALES * each.spread]
    ]
    mapped = _columns(analysis, np.unique(np.concatenate([each.locals for each in maps])))
    scaling = _columns(analysis, np.unique(np.array(scales, np.intp)))
    share = f" in {len(maps)} of the chains" if len(maps) < analysis.trace.chains else ""
    yield Finding(
        "reparameterized",
        f"Warm-up changed the coordinates{share}. The sampler moved "
        f"{grouped(analysis, mapped) or 'the local parameters'} in units of their own standard "
        f"deviations, given {grouped(analysis, scaling) or 'the other parameters'}. The draws are "
        "of your own parameters. To turn this off, pass reparameterize=False.",
        analysis.named([*scaling, *mapped]),
    )


def _columns(analysis: Analysis, axes: Indices) -> list[int]:
    """Find the columns of some continuous coordinates. PyMC calls that of `tau` `tau_log__`."""
    space, places = analysis.info.space, {name: k for k, name in enumerate(analysis.names)}
    own = (space.coordinate_names[axis] for axis in np.flatnonzero(~space.integers)[axes])
    names = (name if name in places else re.sub(r"_[a-z-]+__(?=\[|$)", "", name) for name in own)
    return [places[name] for name in names if name in places]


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
    """Explain figures of `summary` that are past their limits, in variables with no finding."""
    blamed = analysis.variable_of[np.append(disagreeing(analysis), low_ess_columns(analysis))]
    columns = np.flatnonzero(by_chance(analysis) & ~np.isin(analysis.variable_of, blamed))
    if not len(columns):
        return
    convergence = analysis.of_moving
    r_hat = float(convergence["r_hat"][columns].max())
    ess = float(np.fmin(convergence["ess_bulk"], convergence["ess_tail"])[columns].min())
    misses = [f"R-hat reaches {r_hat_text(r_hat)}"] if r_hat > r_hat_limit(analysis) else []
    misses += [f"bulk or tail ESS falls to {int(ess):,}"] if ess < ess_limit(analysis) else []
    yield Finding(
        "chance",
        f"In {grouped(analysis, columns)}, {' and '.join(misses)}. With "
        f"{len(analysis.names):,} columns, this is to be expected by chance.",
        analysis.named(columns),
    )


def _not_finite(analysis: Analysis) -> Iterator[Finding]:
    finite = finite_columns(analysis.draws)
    if words := set_aside(analysis.names, finite):
        yield Finding("set_aside", words, analysis.named(np.flatnonzero(~finite)))


def _divergences_unknown(analysis: Analysis) -> Iterator[Finding]:
    if analysis.is_imported and analysis.info.walkers == 1 and "divergent" not in analysis.trace:
        yield Finding(
            "divergences_unknown",
            "These draws came with no record of divergences, so their number is unknown. If they "
            "are from HMC or NUTS, import the sampler's statistics with them.",
        )
