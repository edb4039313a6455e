"""Findings about the user's function itself, which hold even of a run that ended in warm-up."""

import itertools
import math
from collections.abc import Iterator
from typing import cast

import numpy as np

from mcmc_widgets.base.formatting import percent
from mcmc_widgets.diagnostics.coverage import search_allowance
from mcmc_widgets.diagnostics.finding import Finding
from mcmc_widgets.diagnostics.geometry.gathering import marked_by
from mcmc_widgets.diagnostics.limits import shortfall
from mcmc_widgets.model.target import Target
from mcmc_widgets.survey.roughness import roughness
from mcmc_widgets.trace.statistics.convergence import MIN_ESS
from mcmc_widgets.trace.statistics.evidence import Evidence, pooled

MAX_TRIED = 50
"""Parameters that are tried for being ignored: the last, since a start that is too long ends so."""
ZERO_SHARE = 0.01
DEEP = 5
"""A mean tree depth that a tuned run on a smooth density seldom needs."""


def ignored_parameters(evidence: Evidence) -> Iterator[Finding]:
    if (target := evidence.info.target) is None or target.data_model or target.exact:
        return
    if "ignored" not in target.memo:
        target.memo["ignored"] = _ignored(target.fork())
    if not (axes := cast(list[int], target.memo["ignored"])):
        return
    names = [target.space.coordinate_names[axis] for axis in axes]
    run = len(axes) > 2 and axes[-1] - axes[0] + 1 == len(axes)
    read = target.dim - len(axes)
    if not read:
        cause = "If the start is outside the support, where a constant stands for -inf, move it."
    elif target.dim % read == 0 and axes[0] == read:
        rows = np.reshape(target.start, (-1, read))[:4].tolist()
        cause = f"start is one point: for one start a chain, give a list each, as in start={rows}."
    else:
        cause = "Use every parameter, give it a prior, or leave it out of start."
    listed = f"{names[0]} to {names[-1]}" if run else ", ".join(names)
    yield Finding(
        "ignored",
        f"log_density ignores {listed}, so the posterior is improper. {cause}",
        tuple(name for name in names if name in evidence.names),
    )


def _ignored(target: Target) -> list[int]:
    # A parameter can be idle at the start alone, as b is in a * b at a = 0.
    jittered = target.start * 1.001 + 1e-3 * np.random.default_rng(0).random(target.dim)
    jittered = np.where(target.space.integers, target.start, jittered)
    bases = [(x, value) for x in (jittered, target.start) if (value := target.probe(x)) > -math.inf]

    def is_ignored(axis: int) -> bool:
        for (x, value), move in itertools.product(bases, (1, -1, 1e9, -1e9)):
            moved = x.copy()
            moved[axis] += move * (1 + abs(x[axis]))
            if target.probe(moved) != value:
                return False
        return True

    return list(filter(is_ignored, np.flatnonzero(~target.space.integers)[-MAX_TRIED:].tolist()))


def exact_zeros(evidence: Evidence) -> Iterator[Finding]:
    """A sum that skips NaN, as pandas' does, gives 0.0 just where the density should be zero."""
    target = evidence.info.target
    if target is None or target.space.has_integers or not evidence.draws.size:
        return
    positions = pooled(evidence.column("position"))
    # Taking the Jacobian off again leaves a rounding error.
    at_zero = np.abs(pooled(evidence.column("log_density")[..., None])[:, 0]) < 1e-9
    if at_zero.mean() < ZERO_SHARE or len(np.unique(positions[at_zero], axis=0)) < 2:
        return
    target, zero = target.fork(), positions[at_zero][0]
    other = positions[~at_zero][0] if not at_zero.all() else target.start
    away, edge = other - zero, target.probe(other)
    if target.probe(zero) != 0 or edge == 0:
        return
    for _ in range(30):
        middle = (zero + other) / 2
        if (value := target.probe(middle)) == 0:
            zero = middle
        else:
            other, edge = middle, value
    # A plateau has no jump at its edge, and a staircase no slope beyond it.
    if abs(edge) > 0.01 and target.probe(other + 1e-6 * away) != edge:
        yield Finding(
            "zero",
            f"{percent(at_zero.mean())} of the steps sit where log_density is exactly 0.0, beyond "
            f"{target.describe(zero)}, though it is smooth elsewhere. Does a sum skip NaN there, "
            "as pandas' does? Return -np.inf outside the support, or declare bounds.",
            evidence.named(marked_by(evidence, np.abs(evidence.column("log_density")) < 1e-9)),
        )


def rough_density(evidence: Evidence) -> Iterator[Finding]:
    target, trace = evidence.info.target, evidence.trace
    if target is None or not evidence.info.declaration.gradient or not evidence.draws.size:
        return
    deep = "depth" in trace and evidence.column("depth").mean() > DEEP
    scarce = (evidence.convergence["ess_bulk"] < MIN_ESS * trace.chains).any()
    struggling = deep or scarce or len(evidence.divergences.step)
    if struggling and search_allowance(evidence) and (how := roughness(target)):
        yield Finding(
            "rough",
            f"log_density {how}. Its gradient is then no guide, which makes "
            f"{evidence.info.sampler} slow. Use a sampler that needs none, such as random_walk, "
            "or make the function smooth.",
            evidence.named(shortfall(evidence).columns),
        )


def known_roughness(evidence: Evidence) -> Iterator[Finding]:
    if evidence.info.target and "roughness" in evidence.info.target.memo:
        yield from rough_density(evidence)
