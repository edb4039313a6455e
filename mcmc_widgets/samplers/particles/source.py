"""Where particles come from: the prior, or a proposal that stands in for one."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arrays import Array, Flags, Indices, Vector
from mcmc_widgets.base.errors import SettingError, TargetError
from mcmc_widgets.base.formatting import count
from mcmc_widgets.model.adapters.scipy import draw_from
from mcmc_widgets.model.coerce import Distribution
from mcmc_widgets.model.model import Model
from mcmc_widgets.model.prior import log_priors, prior_draws
from mcmc_widgets.samplers.independent.candidates import MAX_THIN_SHARE, checked_proposal
from mcmc_widgets.samplers.independent.defensive import Defensive
from mcmc_widgets.samplers.independent.proposals import fitted_t, log_pdf

WIDENING = 3.0
"""Of the default proposal's scale, so that it reaches modes that the search has not seen."""
MIN_INSIDE = 8
"""Fewer particles than this in the support cannot guide one another."""


class Particles(NamedTuple):
    """Points, with the target's log-density at each split in two."""

    points: Array
    log_prior: Vector
    """That of the source."""
    log_likelihood: Vector
    """All the rest."""

    @property
    def log_density(self) -> Vector:
        return self.log_prior + self.log_likelihood

    @property
    def highest(self) -> tuple[Vector, float]:
        """The point of highest density, and the log of that."""
        log_density = self.log_density
        return self.points[top := log_density.argmax()], float(log_density[top])

    def take(self, which: Indices | Flags | slice) -> "Particles":
        return Particles(*(each[which] for each in self))

    def joined(self, others: "Particles") -> "Particles":
        return Particles(*(np.concatenate(pair) for pair in zip(self, others, strict=True)))


class Source:
    """`proposal` if there is one, else the prior if it can be drawn from, else a wide Student t."""

    def __init__(self, target: Model, proposal: Distribution | None) -> None:
        self.target, model = target, target.data_model
        self.is_prior = proposal is None and model is not None and model.sample_prior is not None
        if proposal is not None:
            self._proposal, thin_share = checked_proposal(target, proposal)
            if thin_share > MAX_THIN_SHARE:  # The particles would never fill the target's tails.
                self._proposal = Defensive(self._proposal, fitted_t(target))
        elif not self.is_prior:
            self._proposal = fitted_t(target).widened(WIDENING)

    def draw(self, rng: Generator, size: int) -> Particles:
        if self.is_prior:
            points = prior_draws(self.target, rng, size)
        else:
            points = draw_from(self._proposal, rng, size)
        particles = self.at(points)
        if (inside := int(np.isfinite(particles.log_likelihood).sum())) < MIN_INSIDE:
            error = TargetError if self.is_prior else SettingError
            raise error(
                f"Of {size:,} draws from the {'prior' if self.is_prior else 'proposal'}, only "
                f"{count(inside, 'point')} fell where the target has mass. Use more of them, or a "
                "proposal= that is nearer to the target."
            )
        return particles

    def at(self, points: Array) -> Particles:
        """Where either density is zero, it is put down to the likelihood."""
        log_density, log_prior = self.target.batch(points), np.zeros(len(points))
        if (inside := log_density > -math.inf).any():
            log_prior[inside] = (
                log_priors(self.target, points[inside])
                if self.is_prior
                else log_pdf(self._proposal, points[inside])
            )
        inside &= np.isfinite(log_prior)
        log_prior[~inside] = 0
        return Particles(points, log_prior, np.where(inside, log_density - log_prior, -math.inf))
