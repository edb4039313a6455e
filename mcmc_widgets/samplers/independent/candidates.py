"""Draws from a proposal, with all that their weights need."""

import math
from typing import NamedTuple, cast

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.base.errors import SettingError
from mcmc_widgets.base.formatting import count, percent
from mcmc_widgets.model.adapters.scipy import can_be_drawn_from, draw_from
from mcmc_widgets.model.coerce import Distribution
from mcmc_widgets.model.model import Model
from mcmc_widgets.samplers.independent.defensive import Defensive, log_pdf_far_out
from mcmc_widgets.samplers.independent.proposals import fitted_t, log_pdf
from mcmc_widgets.samplers.protocol.population import log_sum, normalised
from mcmc_widgets.survey.laplace import Laplace

COVER_DRAWS = 1000
MAX_UNCOVERED = 0.002
"""A share of the target's mass so small that no run of ordinary length could miss it."""
THIN, MAX_THIN_SHARE = 100, 0.01
"""A proposal's tails are too light if this share of the target has so many times the usual weight.

For a Normal target, that is a Normal proposal about two thirds as wide, or narrower.
"""


class Candidates(NamedTuple):
    points: Array
    log_p: Vector
    log_weights: Vector
    """The log of the target's density over the proposal's."""


def weighed(target: Model, proposal: Distribution, rng: Generator, size: int) -> Candidates:
    points = draw_from(proposal, rng, size)
    log_p = target.batch(points)
    with np.errstate(all="ignore"):
        log_weights = np.where(log_p > -math.inf, log_p - log_pdf(proposal, points), -math.inf)
    return Candidates(points, log_p, log_weights)


class Checked(NamedTuple):
    proposal: Distribution
    """In the coordinates of positions."""
    thin_share: float
    """Of the target's mass, what lies where the proposal hardly ever goes."""


def checked_proposal(target: Model, given: Distribution) -> Checked:
    """The user's proposal, if weights can turn its draws into the target's."""
    known = cast(tuple[object, Checked] | None, target.memo.get("checked proposal"))
    if known is None or known[0] is not given:
        _require_fit(target, given)
        # Laplace's Normal knows only the peak, and nearly every posterior has heavier tails.
        if isinstance(given, Laplace):
            known = given, Checked(Defensive(given.of_positions, fitted_t(target)), 0.0)
        else:
            known = given, Checked(given, _thin_share(target, given))
        target.memo["checked proposal"] = known
    return known[1]


def _require_fit(target: Model, given: Distribution) -> None:
    from scipy import stats

    if not (hasattr(given, "logpdf") and can_be_drawn_from(given)):
        raise SettingError(
            "proposal must be a continuous SciPy distribution, such as stats.t(4, 0, 2), or what "
            f"laplace gives, not {type(given).__name__}."
        )
    for name in (name for name, family in vars(stats).items() if family is given):
        raise SettingError(
            f"proposal=stats.{name} is a whole family. Give it its parameters: stats.{name}(...)."
        )
    if not (target.space.aligned_dim or isinstance(given, Laplace)):
        raise SettingError(
            "This model is sampled in coordinates that are not its own variables. Leave proposal "
            "out, or pass what laplace gives."
        )
    proposal = given.of_positions if isinstance(given, Laplace) else given
    if (dim := draw_from(proposal, np.random.default_rng(0), 2).shape[1]) != target.dim:
        raise SettingError(
            f"proposal has dimension {dim}, but the target has {count(target.dim, 'parameter')}."
        )


def _thin_share(target: Model, proposal: Distribution) -> float:
    """No weight can tell of a place where no candidate falls, so look with another proposal."""
    wide = fitted_t(target)
    points = wide.rvs(COVER_DRAWS, np.random.default_rng(0))
    with np.errstate(all="ignore"):
        log_p = np.array(target.fork().try_batch(points))
        if not (inside := log_p > -math.inf).any():
            return 0.0
        points, log_p = points[inside], log_p[inside]
        log_weights = log_p - wide.logpdf(points)
        log_ratios = log_p - log_pdf_far_out(proposal, points)
        weights, beyond = normalised(log_weights), log_ratios == math.inf
    if (share := float(weights[beyond].sum())) > MAX_UNCOVERED:
        where = target.describe(points[np.where(beyond, log_p, -math.inf).argmax()])
        raise SettingError(
            f"The proposal does not cover the target: it has no mass at {where}, nor where about "
            f"{percent(share)} of the target's lies. Use a wider one, or leave it out."
        )
    # A proposal that is merely wide has large weights too, but has its largest near the peak.
    usual = max(log_sum(log_weights) - math.log(COVER_DRAWS), log_ratios[log_p.argmax()])
    return float(weights[log_ratios > usual + math.log(THIN)].sum())
