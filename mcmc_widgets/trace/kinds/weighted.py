"""Importance sampling: independent candidates, each with a weight."""

import math

import numpy as np

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.samplers.protocol.population import Population, log_sum, normalised
from mcmc_widgets.trace.kinds.resampled import Resampled
from mcmc_widgets.trace.statistics.analysis import Analysis
from mcmc_widgets.trace.trace import Trace


def log_weights(trace: Trace, first: int) -> Vector:
    return trace["log_weight"][:, max(first, trace.segment.start) + 1 :].ravel()


class Weighted(Resampled):
    """The column `log_weight` holds the log of the target's density divided by the proposal's."""

    def repeats(self, trace: Trace, first: int) -> list[Population]:
        """Return one set for all the chains, since their weights are on the same scale."""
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
