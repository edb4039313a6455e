"""Which checks apply to which kind of sampler, and the functions that run them.

A check reads the trace and the survey's stored results. It never calls the user's functions.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from mcmc_widgets.diagnostics import coverage, finite_chain, formula, weights
from mcmc_widgets.diagnostics import incidents as events
from mcmc_widgets.diagnostics import mixing as chains
from mcmc_widgets.diagnostics.energy import low_bfmi
from mcmc_widgets.diagnostics.finding import Check, Finding, gravest_first
from mcmc_widgets.trace.info import NamesOnly
from mcmc_widgets.trace.statistics.analysis import Analysis


class Checks(NamedTuple):
    """The checks for one kind of sampler. Within a severity, findings come in the order listed."""

    incidents: tuple[Check, ...] = ()
    """Checks that count events. They are cheap enough for every frame of a widget."""
    draws: tuple[Check, ...] = ()
    """Checks of how well the draws mix."""
    survey: tuple[Check, ...] = ()
    """Checks that compare the draws with the survey."""
    model: tuple[Check, ...] = ()
    """Checks of the user's function. They also apply to a run that stopped in warm-up."""


BAD_VALUES = (events.errors, events.nans)
CONVERGENCE = (chains.disagreement, chains.low_ess, chains.short_of_goal)
MARKOV_CHAIN = Checks(
    (events.divergences, *BAD_VALUES, events.walls, events.max_depth),
    (chains.stuck_chains, chains.same_seed, chains.burn_in_left, *CONVERGENCE, low_bfmi),
    (coverage.drift, chains.undeclared_angles, coverage.missed_modes),
    (formula.ignored_parameters, formula.exact_zeros, formula.rough_density),
)
UNORDERED_SURVEY = (coverage.endless, chains.undeclared_angles, coverage.missed_modes)
CHECKS = {
    "markov_chain": MARKOV_CHAIN,
    "ensemble": MARKOV_CHAIN._replace(draws=(chains.stuck_walkers, *CONVERGENCE)),
    "candidates": Checks(
        (events.none_kept, *BAD_VALUES), (chains.low_ess,), (coverage.missed_modes,)
    ),
    "independent": Checks(BAD_VALUES, (chains.low_ess,)),
    "weighted": Checks(
        (events.none_kept, *BAD_VALUES),
        (weights.uneven_weights, weights.few_candidates),
        UNORDERED_SURVEY,
    ),
    "particles": Checks(
        BAD_VALUES,
        (
            weights.populations_disagree,
            weights.few_particles,
            coverage.narrow_source,
            coverage.narrow_neck,
        ),
        UNORDERED_SURVEY,
        (formula.faulty_prior, formula.unnormalised_prior),
    ),
    "approximation": Checks(BAD_VALUES, survey=(coverage.misplaced_approximation,)),
    "optimiser": Checks(),
    "finite_chain": Checks((finite_chain.reducible, finite_chain.periodic)),
}


def checks_for(analysis: Analysis) -> Checks:
    return CHECKS[analysis.info.declaration.kind]


def uses_survey(kind: str) -> bool:
    """Say whether the draws of this kind of sampler are compared with the survey."""
    return bool(CHECKS[kind].survey)


def can_place_modes(analysis: Analysis) -> bool:
    """Say whether the draws are in the survey's coordinates. Without its model, a run's are not."""
    return not isinstance(analysis.info.space, NamesOnly)


def diagnose(analysis: Analysis, earlier: Iterable[Finding] = ()) -> list[Finding]:
    """Return all the findings of a run, the gravest first.

    `earlier` are those of the run that it was made from. They stand in for the check of modes.
    """
    found = incidents(analysis, analysis) + [each for each in earlier if each.code == "multimodal"]
    if analysis.kind.ends and not analysis.kind.has_ended(analysis.trace):
        return gravest_first([*_run([events.unfinished], analysis), *found])
    return gravest_first([*found, *mixing(analysis)])


def incidents(analysis: Analysis, judged: Analysis | None = None) -> list[Finding]:
    """Return the findings that count events. In warm-up such events are normal, and are left out.

    Causes are costly to find, so they are read from `judged`: an analysis of the same draws, now
    or a little earlier, that keeps its results. Without it, no cause is given.
    """
    own = (*checks_for(analysis).incidents, events.cut_short, events.bias)
    checks = (events.unfinished,) if analysis.segment.tuning else own
    return _run((events.runaway, *checks), analysis.explained_by(judged))


def mixing(analysis: Analysis) -> list[Finding]:
    """Return the findings that need statistics of the draws, or the survey."""
    checks = checks_for(analysis)
    of_draws = () if analysis.segment.tuning else checks.draws + checks.survey
    if not can_place_modes(analysis):
        of_draws = tuple(each for each in of_draws if each is not coverage.missed_modes)
    return _run(of_draws + checks.model, analysis.by_chain)


def _run(checks: Iterable[Check], analysis: Analysis) -> list[Finding]:
    with np.errstate(all="ignore"):
        return [finding for check in checks for finding in check(analysis)]
