"""The distribution that particles start from: the prior, or a proposal in its place."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arrays import Array, Flags, Indices, Vector
from mcmc_widgets.base.errors import SettingError, TargetError
from mcmc_widgets.base.formatting import count
from mcmc_widgets.model.adapters.scipy import draw_from
from mcmc_widgets.model.coerce import Distribution
from mcmc_widgets.model.maps.transforms import Coordinates
from mcmc_widgets.model.model import Model
from mcmc_widgets.model.prior import log_priors
from mcmc_widgets.samplers.independent.candidates import MAX_THIN_SHARE, checked_proposal
from mcmc_widgets.samplers.independent.proposals import (
    MAX_REFITS,
    TOO_WIDE,
    Mixture,
    fitted_t,
    log_pdf,
    refitted,
)
from mcmc_widgets.survey.fit import StudentT
from mcmc_widgets.survey.laplace import Laplace
from mcmc_widgets.survey.prior import supported_draws

WIDENING = 3.0
"""The factor by which the fitted t is widened, to reach modes that the search has not seen."""
MIN_INSIDE = 8
"""The fewest particles in the support from which moves can be built."""
RESTART = " They have spread beyond the proposal, so they will start again from a wider one."


class Particles(NamedTuple):
    """Points, each with the target's log-density split into a prior and a likelihood."""

    points: Array
    log_prior: Vector
    """The log-density of the source."""
    log_likelihood: Vector
    """The target's log-density minus `log_prior`."""

    @property
    def log_density(self) -> Vector:
        return self.log_prior + self.log_likelihood

    @property
    def highest(self) -> tuple[Vector, float]:
        """The point of highest density, and its log-density."""
        log_density = self.log_density
        return self.points[top := log_density.argmax()], float(log_density[top])

    def take(self, which: Indices | Flags | slice) -> "Particles":
        return Particles(*(each[which] for each in self))

    def joined(self, others: "Particles") -> "Particles":
        return Particles(*(np.concatenate(pair) for pair in zip(self, others, strict=True)))


class Cauchys:
    """An independent Cauchy for each parameter, as wide as `fit`.

    A multivariate t is far out in all its parameters at once, and hardly ever in one alone.
    """

    def __init__(self, fit: Coordinates) -> None:
        assert fit.shift is not None
        sds = np.linalg.norm(np.reshape(np.asarray(fit.scale), (len(fit.shift), -1)), axis=1)
        self._axes, self._dim = fit.with_affine(fit.shift, sds), len(sds)

    def rvs(self, size: int, random_state: Generator) -> Array:
        with np.errstate(over="ignore"):
            return self._axes.to_user(random_state.standard_cauchy((size, self._dim)))

    def logpdf(self, points: Array) -> Vector:
        z = self._axes.from_user(points)
        log_stretch = self._axes.log_volume + self._axes.log_jacobian(z)
        return np.asarray(-np.log(math.pi * (1 + z**2)).sum(axis=1) - log_stretch)


class Source:
    """The starting distribution: `proposal` if given, else the prior, else a wide Student t.

    The Student t is only a guess, so it is compared with the final particles. If it was too narrow,
    the sampler starts again, from a mixture that also has a t fitted to those particles. `refits`
    holds the fits that have been made so far.
    """

    def __init__(
        self, target: Model, proposal: Distribution | None, refits: tuple[Coordinates, ...] = ()
    ) -> None:
        self.target, self.refits, model = target, refits, target.data_model
        self.is_prior = proposal is None and model is not None and model.sample_prior is not None
        parts: list[Distribution] = []
        needs_t = not self.is_prior
        if proposal is not None:
            given, thin_share = checked_proposal(target, proposal)
            # With light tails, the particles would never fill those of the target.
            parts, needs_t = [given], thin_share > MAX_THIN_SHARE or isinstance(proposal, Laplace)
        self._ts = [fitted_t(target, math.inf), *map(StudentT, refits)] if needs_t else []
        parts += [*(t.widened(WIDENING) for t in self._ts), *map(Cauchys, refits[-1:])]
        self._proposal = parts[0] if len(parts) == 1 else Mixture(*parts)

    def wider(self, points: Array) -> Coordinates | None:
        """Return a better t if `points` from the target show that this one was too narrow."""
        if not self._ts:
            return None
        # The spread of heavy tails differs from run to run, and the Cauchys cover those anyway.
        t = self._ts[-1].widened(WIDENING / TOO_WIDE) if self.refits else self._ts[-1]
        return refitted(t.coordinates, points)

    @property
    def can_refit(self) -> bool:
        return len(self.refits) < MAX_REFITS

    def draw(self, rng: Generator, size: int) -> Particles:
        if self.is_prior:
            points = supported_draws(self.target, rng, size)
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
        """Evaluate `points`. Where either density is zero, the likelihood is said to be zero."""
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
