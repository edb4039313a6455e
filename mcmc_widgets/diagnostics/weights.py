"""Findings about draws that were resampled from weighted candidates or particles."""

from collections.abc import Iterator

import numpy as np

from mcmc_widgets.base.formatting import beside, count, number, percent
from mcmc_widgets.diagnostics.finding import Severity, Symptom, check
from mcmc_widgets.samplers.independent.candidates import MAX_THIN_SHARE
from mcmc_widgets.samplers.protocol.population import kish_ess, normalised
from mcmc_widgets.trace.kinds.particles import log_evidences
from mcmc_widgets.trace.kinds.weighted import log_weights
from mcmc_widgets.trace.statistics.analysis import Analysis, once
from mcmc_widgets.trace.statistics.convergence import MIN_ESS
from mcmc_widgets.trace.statistics.estimators import pareto_k
from mcmc_widgets.trace.statistics.weighted import WeightedConvergence

MAX_PARETO_K = 0.7
"""Past this, no practical number of draws gives a reliable estimate (Vehtari et al. 2024)."""
MIN_EFFICIENCY = 0.01
"""The least that the ESS of the weights may be, as a share of their number."""
MORE_PARTICLES = "Use more particles or live points."


@check("weights", Severity.MISSED)
def uneven_weights(analysis: Analysis) -> Iterator[Symptom]:
    if fault := _fault_of_weights(analysis):
        yield Symptom(
            f"{fault} The estimates and their errors cannot be trusted. Use a proposal that is "
            "nearer to the target and has heavier tails, or use smc."
        )


@once
def _fault_of_weights(analysis: Analysis) -> str:
    trace = analysis.trace
    logs = log_weights(trace, analysis.first)
    if not (weights := normalised(logs)).any():
        return ""
    ess, k = kish_ess(weights), pareto_k(logs)
    if k > MAX_PARETO_K or ess < MIN_EFFICIENCY * weights.size:
        heaviest = 1 + int(np.cumsum(np.sort(weights)[::-1]).searchsorted(0.5))
        tail = f" Pareto k is {beside(k, MAX_PARETO_K)}, above {MAX_PARETO_K}."
        return (
            f"The {weights.size:,} candidates have an ESS of {ess:,.0f}, and half of the weight is "
            f"on {count(heaviest, 'candidate')}.{tail if k > MAX_PARETO_K else ''}"
        )
    if "thin_share" in trace and (share := float(trace["thin_share"][0, -1])) > MAX_THIN_SHARE:
        return (
            f"The proposal's tails are too light: about {percent(share)} of the target's mass is "
            "in places that it hardly ever proposes."
        )
    return ""


@check("low_ess", Severity.MIXING)
def few_candidates(analysis: Analysis) -> Iterator[Symptom]:
    weights = normalised(log_weights(analysis.trace, analysis.first))
    if weights.any() and (ess := kish_ess(weights)) < MIN_ESS and not _fault_of_weights(analysis):
        yield Symptom(
            f"The {weights.size:,} candidates have an ESS of {int(ess)}, under {MIN_ESS}. Ask for "
            "more draws, or use a proposal that is nearer to the target."
        )


@check("not_converged", Severity.MIXING)
def populations_disagree(analysis: Analysis) -> Iterator[Symptom]:
    convergence, known = analysis.convergence, log_evidences(analysis.trace)
    assert isinstance(convergence, WeightedConvergence)
    excess = np.nan_to_num(convergence.of_means.excess, nan=1)
    columns = [int(k) for k in np.argsort(-excess, kind="stable") if excess[k] > 1]
    gaps = {f"the mean of {analysis.names[k]}": float(excess[k]) for k in columns[:1]}
    if known and known[1].excess[0] > 1:
        gaps["the log evidence"] = float(known[1].excess[0])
    if gaps:
        yield Symptom(
            f"The {analysis.trace.chains} independent runs disagree about {' and '.join(gaps)}, by "
            f"{number(max(gaps.values()))} times their own standard errors. The reported errors "
            f"have been increased to match. {MORE_PARTICLES}",
            analysis.named(columns),
        )


@check("low_ess", Severity.MIXING)
def few_particles(analysis: Analysis) -> Iterator[Symptom]:
    sizes = analysis.convergence["ess_bulk"]
    if columns := [int(k) for k in np.argsort(sizes, kind="stable") if sizes[k] < MIN_ESS]:
        few_draws = analysis.draws[..., 0].size < 2 * MIN_ESS
        yield Symptom(
            f"{analysis.names[columns[0]]} has an ESS of {int(sizes[columns[0]])}, under "
            f"{MIN_ESS}. {'Ask for more draws.' if few_draws else MORE_PARTICLES}",
            analysis.named(columns),
        )
