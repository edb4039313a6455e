"""Populations that are carried to the target, or to an approximation of it, and then end."""

import math
from collections.abc import Iterator

import numpy as np

from mcmc_widgets.base.arrays import Array, Indices, Vector
from mcmc_widgets.base.formatting import number, to_resolution
from mcmc_widgets.diagnostics import coverage, incidents
from mcmc_widgets.diagnostics.finding import Finding, gravest_first
from mcmc_widgets.diagnostics.normalisation import faulty_prior
from mcmc_widgets.samplers.protocol.captions import Say
from mcmc_widgets.samplers.protocol.population import Population, kish_ess, log_sum, normalised
from mcmc_widgets.trace.held import POPULATION, Held
from mcmc_widgets.trace.kinds.kind import Status
from mcmc_widgets.trace.kinds.resampled import Resampled
from mcmc_widgets.trace.statistics.analysis import Analysis, Check
from mcmc_widgets.trace.statistics.convergence import MIN_ESS
from mcmc_widgets.trace.statistics.weighted import Estimate, WeightedConvergence, combined
from mcmc_widgets.trace.trace import Trace

DRAWS_OF_A_NORMAL = 1000
"""How many points stand for a fitted Normal, where no number of draws has been asked for."""
MORE = "Use more particles or live points."


def last_rows(trace: Trace) -> Indices:
    """For each chain, the last step at which it held a population, or 0."""
    rows = np.full(trace.chains, trace.steps)
    for chain, column in enumerate(trace[POPULATION]):
        while rows[chain] and column[rows[chain]] is None:
            rows[chain] -= 1
    return rows


def last_held(trace: Trace) -> list[Held]:
    """What each chain holds now, or ended with."""
    held = trace[POPULATION][np.arange(trace.chains), last_rows(trace)]
    return [each for each in held if each is not None]


def _log_evidences(trace: Trace) -> tuple[Vector, Estimate] | None:
    """Each chain's latest, and what is known of the error of their average."""
    if "log_evidence_error" not in trace or not trace.steps:
        return None
    at = np.arange(trace.chains), last_rows(trace)
    logs, errors = trace["log_evidence"][at], trace["log_evidence_error"][at]
    with np.errstate(all="ignore"):
        return logs, combined(logs[:, None], errors[:, None] ** 2)


def disagreement(analysis: Analysis) -> Iterator[Finding]:
    convergence, known = analysis.convergence, _log_evidences(analysis.trace)
    assert isinstance(convergence, WeightedConvergence)
    excess = np.nan_to_num(convergence.of_means.excess, nan=1)
    columns = [int(k) for k in np.argsort(-excess, kind="stable") if excess[k] > 1]
    gaps = {f"the mean of {analysis.names[k]}": float(excess[k]) for k in columns[:1]}
    if known and known[1].excess[0] > 1:
        gaps["the log evidence"] = float(known[1].excess[0])
    if gaps:
        yield Finding(
            "not_converged",
            f"The {analysis.trace.chains} independent runs disagree about {' and '.join(gaps)}, by "
            f"{number(max(gaps.values()))} times their own errors, which have been widened to "
            f"match. The moves are not mixing, or some runs miss a mode. {MORE}",
            analysis.named(columns),
        )


def low_ess(analysis: Analysis) -> Iterator[Finding]:
    sizes = analysis.convergence["ess_bulk"]
    columns = [int(k) for k in np.argsort(sizes, kind="stable") if sizes[k] < MIN_ESS]
    if columns:
        few_draws = analysis.draws[..., 0].size < 2 * MIN_ESS
        yield Finding(
            "low_ess",
            f"{analysis.names[columns[0]]} has an ESS of {int(sizes[columns[0]])}, under "
            f"{MIN_ESS}. {'Ask for more draws.' if few_draws else MORE}",
            analysis.named(columns),
        )


class Particles(Resampled):
    """Each chain is a whole population, and only its last state stands for the target."""

    layers: tuple[str, ...] = ("particles", "weighted_histograms")
    trace_layers = ("particles_in_turn",)
    charts: tuple[str, ...] = ("weights", "progress")
    columns = (POPULATION,)
    incident_checks = (incidents.stopped_early, incidents.bad_values, incidents.bias)
    mixing_checks: tuple[Check, ...] = (disagreement, low_ess)
    density_checks: tuple[Check, ...] = (coverage.endless, coverage.missed_modes)
    formula_checks: tuple[Check, ...] = (faulty_prior,)
    draws_for_findings = 0  # It is judged at its end, and has no more to come.
    previewed_steps = 1
    ends = True
    has_weights = True

    def repeats(self, trace: Trace, first: int) -> list[Population]:
        rng = np.random.default_rng(trace.info.seed)
        count = trace.info.resampled or DRAWS_OF_A_NORMAL
        return [_as_positions(held, count, rng) for held in last_held(trace)]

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

    def can_assess(self, analysis: Analysis) -> bool:
        return self.has_ended(analysis.trace)

    def diagnose(self, analysis: Analysis) -> list[Finding]:
        if self.has_ended(analysis.trace):
            return super().diagnose(analysis)
        if analysis.info.runaway:
            return gravest_first(self.incidents(analysis))
        early = "It has not reached its end, so these points are still on their way. Let it finish."
        return gravest_first([Finding("not_converged", early), *self.incidents(analysis)])

    def log_evidence(self, analysis: Analysis) -> tuple[float, float] | None:
        return _pooled_evidence(analysis.trace) if self.has_ended(analysis.trace) else None

    def weight_phrases(self, trace: Trace, first: int) -> list[str]:
        weights = self.pool(trace, first).weights
        return [f"{weights.size:,} points, worth {kish_ess(weights):,.0f} of equal weight"]

    def phrases(self, status: Status, analysis: Analysis) -> list[str]:
        known = self.log_evidence(analysis)
        return [f"log evidence {_with_error(*known)}"] if known else []

    def caption(self, trace: Trace, say: Say) -> str:
        if not trace.steps:
            return "Nothing has been drawn yet."
        if self.has_ended(trace):
            known = _pooled_evidence(trace)
            result = f" The log evidence is {_with_error(*known)}." if known else ""
            return f"Finished.{result}"
        if trace[POPULATION][0, -1] is None:
            return "Chain 0 has finished, and waits for the others."
        return "" if trace.source else f"The population after step {trace.steps:,}."


class Approximation(Particles):
    """What it ends with only resembles the target, so its points have no ESS or error."""

    layers = ("followed", "forces", "particles", "fitted", "others", "weighted_histograms")
    charts = ("progress",)
    mixing_checks = density_checks = formula_checks = ()
    measures = ()
    previewed_steps = 0
    has_weights = False
    may_run_off = True

    def ess(self, analysis: Analysis) -> float:
        return math.nan

    def weighted(self, trace: Trace, first: int) -> tuple[Array, Vector] | None:
        return None

    def phrases(self, status: Status, analysis: Analysis) -> list[str]:
        return ["an approximation"]


def _as_positions(held: Held, count: int, rng: np.random.Generator) -> Population:
    """In the user's coordinates, with `count` draws in place of a Normal."""
    whole = held.population.whole()
    if whole.spread is not None:
        means = np.resize(whole.points, (count, whole.points.shape[1]))
        whole = Population(means + rng.standard_normal(means.shape) @ whole.spread.T)
    heights = whole.log_densities
    if heights is not None:
        heights = heights - held.coordinates.log_jacobian(whole.points)
    return whole._replace(points=held.coordinates.to_user(whole.points), log_densities=heights)


def _pooled_evidence(trace: Trace) -> tuple[float, float] | None:
    """The evidence itself is averaged, not its log. A chain that dominates brings its own error."""
    if (known := _log_evidences(trace)) is None:
        return None
    logs, estimate = known
    variance = float(estimate.variance[0]) * len(logs) / kish_ess(normalised(logs))
    return log_sum(logs) - math.log(len(logs)), math.sqrt(variance)


def _with_error(value: float, error: float) -> str:
    return " ± ".join(to_resolution(each, max(error, 1e-3) / 3) for each in (value, error))
