"""Findings on whether the draws cover the mass that the survey found, and whether it is finite."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from mcmc_widgets.base.formatting import number, percent
from mcmc_widgets.diagnostics.finding import Severity, Symptom, check
from mcmc_widgets.diagnostics.focus import worst_first
from mcmc_widgets.diagnostics.geometry import causes
from mcmc_widgets.diagnostics.geometry.sample import MIN_ENTRIES
from mcmc_widgets.diagnostics.limits import low_ess_columns
from mcmc_widgets.diagnostics.mode_visits import ModeVisits
from mcmc_widgets.survey.improper import IMPROPER, eighths
from mcmc_widgets.survey.results import Region, Unreached
from mcmc_widgets.survey.search import LEAST_SHARE
from mcmc_widgets.trace.kinds.particles import last_rows
from mcmc_widgets.trace.statistics.analysis import Analysis, pooled

MISSED = 1 / 20
"""A region with less than this part of its due share of the draws is missed."""
WRONG_SHARE = 0.1
WRONG_ODDS = 2.5
"""A share that is short by both of these is beyond Monte Carlo error at an ESS of 100."""
FEWEST_VISITS = 10
"""A region that is due fewer independent draws than this may be missed by chance."""


@check("multimodal", Severity.MISSED)
def missed_modes(analysis: Analysis) -> Iterator[Symptom]:
    survey = analysis.info.survey
    if not analysis.draws.size:
        return
    if survey.unreached:
        yield from _unreached_states(analysis, survey.unreached)
    elif survey.modes and (fault := _misweighed_mode(analysis)):
        cause, advice = causes.of_modes(analysis), analysis.info.declaration.mode_advice
        apart = _farthest_apart(analysis, survey.modes)
        yield Symptom(fault if cause else f"{fault} {advice}.", apart, cause=cause)
    elif survey.regions and not analysis.segment.bias:
        yield from _missed_region(analysis)


def _smallest_ess(analysis: Analysis) -> float:
    """Return the smallest bulk ESS. If nothing ever moved, return the number of draws."""
    return float(
        np.fmin.reduce(analysis.convergence["ess_bulk"], initial=analysis.draws[..., 0].size)
    )


def _unreached_states(analysis: Analysis, missed: Unreached) -> Iterator[Symptom]:
    is_beyond_chance = missed.share**2 * _smallest_ess(analysis) > FEWEST_VISITS * missed.variance
    if missed.share > LEAST_SHARE and is_beyond_chance and not analysis.segment.bias:
        yield Symptom(
            f"The draws miss states such as {missed.label}, which together may hold "
            f"{percent(missed.share)} of the mass that was found. A chain that changes one "
            "parameter at a time cannot get there. Sum the integers out of the model, or use gibbs "
            "to draw the parameters that depend on each other as one block.",
            _farthest_apart(analysis, [missed]),
        )


def _misweighed_mode(analysis: Analysis) -> str:
    survey = analysis.info.survey
    visits = ModeVisits(survey.modes, analysis.column("position"), survey.typical_log_density)
    if len(homes := visits.homes()) > 1:
        return (
            f"The chains keep to different modes, at {homes[0].label} and at {homes[1].label}, so "
            "each mode's share of the draws only reflects where the chains began."
        )
    for index, region in enumerate(survey.modes):
        due, seen = visits.due_and_seen(index)
        where = (
            f"a mode at {region.label}, which may hold {percent(due)} of the mass that was found"
        )
        if due > LEAST_SHARE and seen < due * MISSED:
            return f"The draws miss {where}."
        short = due - seen > WRONG_SHARE and due * (1 - seen) > WRONG_ODDS * seen * (1 - due)
        # On a rough density, curvature weighs a peak too poorly to contradict chains that visit it.
        if short and not survey.roughness:
            return f"Only {percent(seen, due)} of the draws are in {where}."
    return ""


def _missed_region(analysis: Analysis) -> Iterator[Symptom]:
    """Report any place with real mass that draws miss although their ESS says that they cannot."""
    survey, ess = analysis.info.survey, np.fmin.reduce(analysis.convergence["ess_bulk"])
    visits = ModeVisits(survey.regions, analysis.column("position"), survey.typical_log_density)
    for index, region in enumerate(survey.regions):
        due, seen = visits.due_and_seen(index)
        if due > LEAST_SHARE and due * ess > FEWEST_VISITS and seen < due * MISSED:
            yield Symptom(
                f"The draws miss the region around {region.label}, which may hold {percent(due)} "
                "of the mass that was found. Compare with a run that starts there, or with smc "
                "and a proposal that covers it.",
                _farthest_apart(analysis, [region]),
            )
            return


def _farthest_apart(analysis: Analysis, regions: Sequence[Region | Unreached]) -> tuple[str, ...]:
    """Name the two columns in which the regions and the draws differ most, in the chains' sds."""
    draws = analysis.draws[..., : len(regions[0].values)]
    places = np.vstack([*(region.values for region in regions), np.median(pooled(draws), axis=0)])
    gaps = np.nan_to_num(np.ptp(places, axis=0) / draws.std(axis=1).mean(axis=0))
    return analysis.named(np.argsort(-gaps, kind="stable")[:2].tolist())


@check("drift", Severity.IMPROPER)
def drift(analysis: Analysis) -> Iterator[Symptom]:
    survey = analysis.info.survey
    if analysis.info.runaway or survey.endless == "" or analysis.draws.shape[1] < 8:
        return
    seen = f"the density does not fall off {survey.endless}"
    if survey.endless is None:  # The density was not called, so there are only the draws to go by.
        columns = low_ess_columns(analysis)[:3]
        changes = np.sign(np.diff(eighths(analysis.draws[..., columns]), axis=1))
        steady = columns[(np.abs(changes.sum(axis=1)) == 7).all(axis=0)]
        if not len(steady) or survey.unfinished or analysis.info.interrupted:
            return
        seen = f"{analysis.names[steady[0]]} heads one way from the first draw to the last"
    yield Symptom(
        f"The chain is running off: {seen}. {IMPROPER}", analysis.named(worst_first(analysis)[:2])
    )


@check("drift", Severity.IMPROPER)
def endless(analysis: Analysis) -> Iterator[Symptom]:
    """Report an improper posterior from draws that have no order, in which no drift can show."""
    if direction := analysis.info.survey.endless:
        yield Symptom(f"The density does not fall off {direction}. {IMPROPER}")


@check("not_converged", Severity.MISSED)
def misplaced_approximation(analysis: Analysis) -> Iterator[Symptom]:
    """Report a fit that would be closer to the target, in Kullback-Leibler divergence, if moved."""
    if (gain := analysis.info.survey.gain_at_mode) > math.log(1 / MISSED):
        yield Symptom(
            "The fit has not reached its optimum: if it were centred on the mode that find_map "
            f"gives, its mean log-density would be higher by {number(gain)}. Start from that mode. "
            "If the parameters are strongly correlated, centre and scale the predictors.",
        )


@check("weights", Severity.MISSED)
def narrow_source(analysis: Analysis) -> Iterator[Symptom]:
    trace = analysis.trace
    if "too_narrow" not in trace or not trace.steps:
        return
    if (trace["too_narrow"][np.arange(trace.chains), last_rows(trace)] == 1).any():
        yield Symptom(
            "The particles spread beyond the distribution that they started from, however often "
            "it was widened, so the tails and the evidence may be too small. Give a proposal with "
            "heavier tails, or a prior with sample_prior."
        )


@check("not_converged", Severity.MISSED)
def narrow_neck(analysis: Analysis) -> Iterator[Symptom]:
    """Report a hierarchy's funnel. Populations agree about it, since all miss the same neck."""
    for funnel in causes.funnels(analysis):
        if len(funnel.effects) >= MIN_ENTRIES:
            yield Symptom(
                "The particles' moves have one size, which is too large for the narrowest part of "
                "the posterior. They may miss that part, however well the runs agree.",
                cause=funnel.cause(analysis),
            )
            return
