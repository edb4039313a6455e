"""Draws from a proposal, with all that their weights need."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.base.errors import SettingError
from mcmc_widgets.base.formatting import count, percent
from mcmc_widgets.model.adapters.scipy import draw_from
from mcmc_widgets.model.density import Density
from mcmc_widgets.samplers.independent.proposals import fitted_t, log_pdf
from mcmc_widgets.samplers.protocol.population import normalised

COVER_DRAWS = 1000
MAX_UNCOVERED = 0.002
"""A share of the target's mass so small that no run of ordinary length could miss it."""


class Candidates(NamedTuple):
    points: Array
    log_p: Vector
    log_weights: Vector
    """The log of the target's density over the proposal's."""


def weighed(target: Density, proposal: Any, rng: Generator, size: int) -> Candidates:
    points = draw_from(proposal, rng, size)
    log_p = target.each(points)
    with np.errstate(all="ignore"):
        log_weights = np.where(log_p > -math.inf, log_p - log_pdf(proposal, points), -math.inf)
    return Candidates(points, log_p, log_weights)


def checked_proposal(target: Density, proposal: Any) -> Any:
    """The user's proposal, if weights can turn its draws into the target's."""
    if target.memo.get("checked proposal") is not proposal:
        _check(target, proposal)
        target.memo["checked proposal"] = proposal
    return getattr(proposal, "of_positions", proposal)


def _check(target: Density, given: Any) -> None:
    if not (hasattr(given, "logpdf") and (hasattr(given, "rvs") or hasattr(given, "sample"))):
        raise SettingError(
            "proposal must be a continuous SciPy distribution, such as stats.t(4, 0, 2), or what "
            f"laplace gives, not {type(given).__name__}."
        )
    if not (target.space.aligned_dim or hasattr(given, "of_positions")):
        raise SettingError(
            "This model is sampled in coordinates that are not its own variables. Leave proposal "
            "out, or pass what laplace gives."
        )
    proposal, rng = getattr(given, "of_positions", given), np.random.default_rng(0)
    if (dim := draw_from(proposal, rng, 2).shape[1]) != target.dim:
        raise SettingError(
            f"proposal has dimension {dim}, but the target has {count(target.dim, 'parameter')}."
        )
    # No weight can tell of a place where no candidate ever falls, so look with another proposal.
    wide = fitted_t(target)
    points = wide.rvs(COVER_DRAWS, rng)
    with np.errstate(all="ignore"):
        if not (beyond := ~(log_pdf(proposal, points) > -math.inf)).any():
            return
        log_p = np.array(target.fork().many(points))
        weights = normalised(np.where(log_p > -math.inf, log_p - wide.logpdf(points), -math.inf))
    if (share := float(weights[beyond].sum())) > MAX_UNCOVERED:
        where = target.describe(points[np.where(beyond, log_p, -math.inf).argmax()])
        raise SettingError(
            f"The proposal does not cover the target: it has no mass at {where}, nor where about "
            f"{percent(share)} of the target's lies. Use a wider one, or leave it out."
        )
