"""The numbers beside the picture."""

import math
from typing import NamedTuple

import numpy as np

from mcmc_widgets.inference.convergence import of_slowest, quick_ess, quick_r_hat
from mcmc_widgets.inference.findings import diagnose
from mcmc_widgets.inference.timeline import Timeline
from mcmc_widgets.samplers.words import number
from mcmc_widgets.view.ink import CLOUD
from mcmc_widgets.view.tally import Tally
from mcmc_widgets.view.viewport import Viewport

ENOUGH = 500
"""Draws a chain before findings about mixing mean anything."""
WATCHED = 3
"""Parameters whose ESS and R-hat are worked out live, as each takes milliseconds."""
FEWEST = 30
"""Draws a chain before an ESS is shown."""


class Verdict(NamedTuple):
    """The statistics that are too dear to work out for every frame."""

    ess: float = math.nan
    """The smallest, over the watched parameters."""
    r_hat: float = math.nan
    divergences: int = 0
    finding: str = ""


def judge(timeline: Timeline, first: int, step: int) -> Verdict:
    """Of the steps after `first`, up to `step`."""
    if timeline.is_tuning(step):
        return Verdict()
    cloud = timeline.chains > CLOUD
    run = timeline.run(step, first, searched=not cloud and step - first >= ENOUGH)
    findings = diagnose(run, enough=step + 1 if cloud else ENOUGH, seconds=0.02, most=WATCHED)
    finding = findings[0].message if findings else ""
    if cloud or run.record.optimiser or run.record.independent or step - first < FEWEST:
        return Verdict(divergences=run.divergences, finding=finding)
    ess = np.fmin.reduce(of_slowest(quick_ess, run.draws, WATCHED))
    r_hat = (
        np.fmax.reduce(of_slowest(quick_r_hat, run.draws, WATCHED))
        if timeline.chains > 1
        else math.nan
    )
    return Verdict(float(ess), float(r_hat), run.divergences, finding)


def status(timeline: Timeline, step: int, tally: Tally, verdict: Verdict) -> list[str]:
    """Short phrases, each with one figure."""
    declared, parts = timeline.declaration, [f"step {step:,}"]
    if declared.optimiser:
        return [*parts, "an optimiser: not a sample"]
    if timeline.is_tuning(step):
        parts.append("tuning")
    rate = tally.accepted / max(tally.steps, 1)
    if tally.steps and declared.independent:
        parts.append(f"kept {tally.accepted:,} ({number(100 * rate, 3)}%)")
    elif tally.steps:
        parts.append(f"accepted {rate:.{1 if 0 < rate < 0.02 else 0}%}")
    if not math.isnan(verdict.ess):
        parts.append(f"ESS {verdict.ess:,.0f}")
    if not math.isnan(verdict.r_hat):
        parts.append(f"R-hat {min(verdict.r_hat, 99):.2f}")
    if verdict.divergences:
        parts.append(f"divergences {verdict.divergences:,}")
    return parts


def spread_across(timeline: Timeline, view: Viewport, step: int) -> list[str]:
    """For a cloud: how wide it is, beside how wide it should be."""
    exact = timeline.target and timeline.target.exact
    now = timeline.history.all.values[step]
    return [
        f"sd of {view.names[axis]} {number(now[:, axis].std(), 3)}"
        + (f" (exact {number(exact.sd[axis], 3)})" if exact else "")
        for axis in view.axes
    ]


def evaluations(timeline: Timeline, step: int) -> list[str]:
    densities, gradients = timeline.history.all.cost[step]
    return [f"densities {densities:,.0f}", f"gradients {gradients:,.0f}"]
