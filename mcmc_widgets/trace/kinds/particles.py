"""Populations of particles that move to the target, or to an approximation of it, and then stop."""

import math

import numpy as np

from mcmc_widgets.base.arrays import Indices, Vector
from mcmc_widgets.samplers.protocol.population import Population, kish_ess, log_sum, normalised
from mcmc_widgets.trace.held import POPULATION, Held
from mcmc_widgets.trace.kinds.resampled import Resampled
from mcmc_widgets.trace.statistics.analysis import Analysis
from mcmc_widgets.trace.statistics.weighted import Estimate, combined
from mcmc_widgets.trace.trace import Trace


def last_rows(trace: Trace) -> Indices:
    """Return the last step at which each chain held a population, or 0."""
    rows = np.full(trace.chains, trace.steps)
    for chain, column in enumerate(trace[POPULATION]):
        while rows[chain] and column[rows[chain]] is None:
            rows[chain] -= 1
    return rows


def last_held(trace: Trace) -> list[Held]:
    """Return the latest population of each chain."""
    held = trace[POPULATION][np.arange(trace.chains), last_rows(trace)]
    return [each for each in held if each is not None]


def log_evidences(trace: Trace) -> tuple[Vector, Estimate] | None:
    """Return each chain's latest log evidence, and an estimate of the error of their average."""
    if "log_evidence_error" not in trace or not trace.steps:
        return None
    at = np.arange(trace.chains), last_rows(trace)
    logs, errors = trace["log_evidence"][at], trace["log_evidence_error"][at]
    with np.errstate(all="ignore"):
        return logs, combined(logs[:, None], errors[:, None] ** 2)


class Particles(Resampled):
    """Each chain is a whole population, and only its final state represents the target."""

    columns = (POPULATION,)
    ends = True

    def repeats(self, trace: Trace, first: int) -> list[Population]:
        rng = np.random.default_rng(trace.info.seed)
        return [held.sampled(trace.info.resampled, rng) for held in last_held(trace)]

    def length(self, trace: Trace, first: int, points: int) -> int:
        return trace.info.resampled or points // trace.chains

    def step_of(self, trace: Trace, first: int, draws: int) -> int:
        if draws:
            raise ValueError(
                f"The draws of {trace.info.sampler} all come from its last step, so there is no "
                "burn-in to discard."
            )
        return first

    def has_ended(self, trace: Trace) -> bool:
        return bool(trace.steps) and all(each is None for each in trace[POPULATION][:, -1])

    def last_step(self, trace: Trace) -> int:
        return min(int(last_rows(trace).max()) + 1, trace.steps)

    def log_evidence(self, analysis: Analysis) -> tuple[float, float] | None:
        """Average the evidence itself, not its log. A chain that dominates brings its own error."""
        if not self.has_ended(analysis.trace) or (known := log_evidences(analysis.trace)) is None:
            return None
        logs, estimate = known
        variance = float(estimate.variance[0]) * len(logs) / kish_ess(normalised(logs))
        return log_sum(logs) - math.log(len(logs)), math.sqrt(variance)


class Approximation(Particles):
    """The final population only approximates the target, so its points have no ESS or error."""

    measures = ()
    has_weights = False
    may_run_off = True
