"""Weighted draws from a proposal, and the checks that a proposal is usable."""

import math
import sys
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.base.errors import SettingError
from mcmc_widgets.base.formatting import count, percent
from mcmc_widgets.model.adapters.scipy import can_be_drawn_from, draw_from
from mcmc_widgets.model.calling.far_out import negligible
from mcmc_widgets.model.coerce import Distribution
from mcmc_widgets.model.model import Model
from mcmc_widgets.samplers.independent.proposals import (
    MAX_REFITS,
    Mixture,
    fitted_t,
    log_pdf,
    refitted,
)
from mcmc_widgets.samplers.protocol.population import kish_ess, systematic
from mcmc_widgets.survey.fit import StudentT, fit_normal, log_sum, normalised
from mcmc_widgets.survey.laplace import Laplace
from mcmc_widgets.survey.prior import ERRORS

TRIAL_DRAWS = 1000
"""The number of draws with which a proposal is checked."""
MAX_UNCOVERED = 0.002
"""The largest share of the target's mass that may lie outside the proposal's support."""
THIN, MAX_THIN_SHARE = 100, 0.01
"""A proposal's tails are too light if 1% of the target has 100 times the usual weight.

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


def _tried(target: Model, proposal: Distribution, seed: int = 0) -> Candidates:
    """Return weighted trial draws that lie in the support. An error at a draw counts as zero."""
    points = draw_from(proposal, np.random.default_rng(seed), TRIAL_DRAWS)
    with np.errstate(all="ignore"):
        log_p = np.array(target.try_batch(points))
        points, log_p = points[log_p > -math.inf], log_p[log_p > -math.inf]
        return Candidates(points, log_p, log_p - log_pdf(proposal, points))


class Checked(NamedTuple):
    proposal: Distribution
    """The distribution to draw from, in the coordinates of positions."""
    thin_share: float
    """The share of the target's mass that lies where the proposal hardly ever goes."""


def checked_proposal(target: Model, given: Distribution | None) -> Checked:
    """Return the proposal to use, or refuse one whose weighted draws cannot be the target's."""
    if given is None:
        return Checked(target.shared(_default_proposal), 0.0)
    require_proposal(target, given)
    # Laplace's Normal knows only the peak, and nearly every posterior has heavier tails.
    if isinstance(given, Laplace):
        return Checked(Mixture(given.of_positions, fitted_t(target)), 0.0)
    return Checked(given, target.shared(_thin_share, given))


def _default_proposal(target: Model) -> Distribution:
    """Return the fitted t. If its weighted draws show it to be too narrow, mix in wider ones."""
    ts = [fitted_t(target)]
    for attempt in range(0 if target.exact else MAX_REFITS):
        points, _, log_weights = _tried(target, ts[-1], attempt)
        if kish_ess(weights := normalised(log_weights)) < 2 * target.dim:
            break
        chosen = points[systematic(weights, TRIAL_DRAWS, 0.5)]
        if (wider := refitted(ts[-1].coordinates, chosen)) is None:
            break
        ts.append(StudentT(wider))
    return Mixture(*ts) if ts[1:] else ts[0]


def require_proposal(target: Model, given: Distribution) -> None:
    """Refuse anything but a distribution of the right dimension that draws from its own density."""
    if not (hasattr(given, "logpdf") and can_be_drawn_from(given)):
        raise SettingError(
            "proposal must be a continuous SciPy distribution, such as stats.t(4, 0, 2), or what "
            f"laplace gives, not {type(given).__name__}."
        )
    target.shared(_require_fit, given)


def _require_fit(target: Model, given: Distribution) -> None:
    families = vars(sys.modules["scipy.stats"]) if "scipy.stats" in sys.modules else {}
    for name in (name for name, family in families.items() if family is given):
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
    if not (isinstance(given, Laplace) or _draws_from_its_density(target, given)):
        raise SettingError(
            "The proposal's draws do not follow its logpdf where the target has mass. SciPy's "
            "vonmises, for one, wraps its draws to (-pi, pi). Use another proposal, such as "
            "stats.vonmises_line, or leave it out."
        )


def _draws_from_its_density(target: Model, q: Distribution) -> bool:
    """Estimate the integral of `q t / (q + t)` twice: from draws of `q`, and of a Student t."""
    # The t is fitted to other draws, since it would fit these better than it fits their source.
    t = StudentT(fit_normal(draw_from(q, np.random.default_rng(2), TRIAL_DRAWS)))
    trials, shares = (_tried(target, q), _tried(target, t, 1)), np.zeros((2, TRIAL_DRAWS))
    lowest = max(each.log_p.max(initial=-math.inf) for each in trials) - negligible(target.dim)
    for row, (points, log_p, _), sign in zip(shares, trials, (1, -1), strict=True):
        points = points[log_p > lowest]
        with np.errstate(all="ignore"):
            log_odds = sign * (log_pdf(q, points) - t.logpdf(points))
            row[: len(points)] = np.nan_to_num(1 / (1 + np.exp(log_odds)))
    # The 1 allows for a large term that happened not to be drawn.
    error = math.sqrt(shares.var(axis=1).sum() * TRIAL_DRAWS + 1)
    return bool(np.ptp(shares.sum(axis=1)) <= ERRORS * error)


def _thin_share(target: Model, proposal: Distribution) -> float:
    """Return the share of the target's mass that `proposal` hardly reaches, or refuse it.

    A proposal's own weights say nothing about places where it never draws. So this looks at the
    target with draws from the default proposal.
    """
    points, log_p, log_weights = _tried(target, target.shared(_default_proposal))
    if not len(points):
        return 0.0
    with np.errstate(all="ignore"):
        log_ratios = log_p - log_pdf(proposal, points)
        weights, beyond = normalised(log_weights), log_ratios == math.inf
    if (share := float(weights[beyond].sum())) > MAX_UNCOVERED:
        where = target.describe(points[np.where(beyond, log_p, -math.inf).argmax()])
        raise SettingError(
            f"The proposal does not cover the target: it has no mass at {where}, nor where about "
            f"{percent(share)} of the target's mass lies. Use a wider one, or leave it out."
        )
    # A proposal that is merely wide has large weights too, but has its largest near the peak.
    usual = max(log_sum(log_weights) - math.log(TRIAL_DRAWS), log_ratios[log_p.argmax()])
    return float(weights[log_ratios > usual + math.log(THIN)].sum())
