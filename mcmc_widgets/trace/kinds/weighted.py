"""Independent candidates, each of which counts by its weight."""

import math
from collections.abc import Iterator

import numpy as np

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.base.formatting import beside, count, percent
from mcmc_widgets.diagnostics import coverage, incidents
from mcmc_widgets.diagnostics.finding import Finding
from mcmc_widgets.samplers.independent.candidates import MAX_THIN_SHARE
from mcmc_widgets.samplers.protocol.captions import Say
from mcmc_widgets.samplers.protocol.population import Population, kish_ess, log_sum, normalised
from mcmc_widgets.trace.kinds.kind import Status
from mcmc_widgets.trace.kinds.resampled import Resampled
from mcmc_widgets.trace.statistics.analysis import Analysis
from mcmc_widgets.trace.statistics.convergence import MIN_ESS
from mcmc_widgets.trace.statistics.estimators import MIN_WEIGHTS, pareto_k
from mcmc_widgets.trace.trace import Trace

MAX_PARETO_K = 0.7
"""Past this, no practical number of draws gives a reliable estimate (Vehtari et al. 2024)."""
FEW = 0.01
"""Weights that are worth less than this share of their number are carried by a few."""


def log_weights(trace: Trace, first: int) -> Vector:
    return trace["log_weight"][:, max(first, trace.segment.start) + 1 :].ravel()


def uneven_weights(analysis: Analysis) -> Iterator[Finding]:
    logs = log_weights(analysis.trace, analysis.first)
    weights, k = normalised(logs), pareto_k(logs)
    if not weights.any():
        return
    ess = kish_ess(weights)
    worth = f"The {weights.size:,} candidates are worth {ess:,.0f}"
    thin_share = float(analysis.trace["thin_share"][0, -1]) if "thin_share" in analysis.trace else 0
    if k > MAX_PARETO_K or ess < FEW * weights.size:
        heaviest = 1 + int(np.cumsum(np.sort(weights)[::-1]).searchsorted(0.5))
        tail = f" Pareto k is {beside(k, MAX_PARETO_K)}, above {MAX_PARETO_K}."
        yield Finding(
            "weights",
            f"{worth}: half of the weight is on {count(heaviest, 'candidate')}."
            f"{tail if k > MAX_PARETO_K else ''} The estimates and their errors cannot be trusted. "
            "Use a proposal that is nearer to the target and has heavier tails, or use smc.",
        )
    elif thin_share > MAX_THIN_SHARE:
        yield Finding(
            "weights",
            f"The proposal's tails are too light: about {percent(thin_share)} of the target's mass "
            "lies where it hardly ever goes. The estimates and their errors cannot be trusted. Use "
            "a wider proposal with heavier tails, or leave it out.",
        )
    elif ess < MIN_ESS:
        yield Finding("low_ess", f"{worth}, under {MIN_ESS}. Draw more, or use a nearer proposal.")


class Weighted(Resampled):
    """The column `log_weight` holds the target's density over the proposal's, at each step."""

    layers = ("proposal", "weighted_draws", "weighted_histograms")
    charts = ("weights", "progress")
    incident_checks = (incidents.none_kept, incidents.bad_values, incidents.bias)
    mixing_checks = (uneven_weights,)
    density_checks = (coverage.endless, coverage.missed_modes)
    trace_layers = ("candidates_in_turn",)
    draws_for_findings = MIN_WEIGHTS
    has_weights = True

    def repeats(self, trace: Trace, first: int) -> list[Population]:
        """One for all the chains, whose weights are on the same scale."""
        rows = slice(max(first, trace.segment.start) + 1, None)
        points = trace["position"][:, rows].reshape(-1, trace.info.space.dim)
        heights = trace["log_density"][:, rows].ravel()
        return [Population(points, heights, log_weights(trace, first))] if len(points) else []

    def length(self, trace: Trace, first: int, points: int) -> int:
        return trace.steps - max(first, trace.segment.start)

    def log_evidence(self, analysis: Analysis) -> tuple[float, float] | None:
        logs = log_weights(analysis.trace, analysis.first)
        if not (weights := normalised(logs)).any():
            return None
        error = math.sqrt(np.square(weights - 1 / weights.size).sum())
        return log_sum(logs) - math.log(weights.size), error

    def weight_phrases(self, trace: Trace, first: int) -> list[str]:
        logs = log_weights(trace, first)
        ess, k = kish_ess(normalised(logs)), pareto_k(logs)
        worth = f"ESS {ess:,.0f} of {logs.size:,} ({percent(ess / logs.size)})"
        return [worth] if math.isnan(k) else [worth, f"Pareto k {k:.2f}".replace("-", "−")]

    def phrases(self, status: Status, analysis: Analysis) -> list[str]:
        return []

    def caption(self, trace: Trace, say: Say) -> str:
        return "" if trace.steps else "No candidate has been drawn yet."
