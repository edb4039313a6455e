"""Annealed Langevin dynamics, the sampler of score-based generative models."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, NamedTuple

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.base.errors import SamplerError
from mcmc_widgets.base.formatting import number
from mcmc_widgets.base.limits import MAX_INTERACTING, MAX_STEPS
from mcmc_widgets.model.calling.far_out import negligible
from mcmc_widgets.model.maps.transforms import Coordinates
from mcmc_widgets.model.model import Model
from mcmc_widgets.samplers.independent.candidates import weighed
from mcmc_widgets.samplers.independent.proposals import fitted_t
from mcmc_widgets.samplers.protocol.captions import Say, note
from mcmc_widgets.samplers.protocol.declaration import caption_of, declare, dense_limit
from mcmc_widgets.samplers.protocol.population import Population, normalised, systematic
from mcmc_widgets.samplers.protocol.settings import NO_SLIDER, Range
from mcmc_widgets.samplers.protocol.step import Step
from mcmc_widgets.survey.fit import fit_normal

NOISE = np.geomspace(2, 0.03, 10)
"""The noise at each level, in standard deviations of the examples."""
CANDIDATES, EXAMPLES = 10_000, 500
PACE = 0.2
"""The step size over the noise's variance, which the paper holds the same at every level."""


@declare(
    strict=True,
    accept_test=False,
    kind="approximation",
    walkers=lambda settings, dim: settings["particles"],
    needs=partial(dense_limit, "annealed_langevin"),
    columns=("noise",),
)
def annealed_langevin(
    target: Model,
    x: Vector,
    rng: Generator,
    *,
    particles: Annotated[int, Range(10, 1000, 2, MAX_INTERACTING), NO_SLIDER] = 250,
    n_steps: Annotated[int, Range(1, 100, most=MAX_STEPS // len(NOISE)), NO_SLIDER] = 20,
    state: "Memory | None" = None,
) -> Iterator[Step]:
    """Run Langevin dynamics on the target blurred by noise, for `n_steps` at each falling level.

    Song and Ermon (2019), algorithm 1. Heavy noise joins the modes, so each gets its share of the
    particles. They train a network on examples to give the blurred density's score. Here the
    examples come from importance resampling, and the score is the one that a perfect network
    would learn from them. It ends after the last level.

    Examples
    --------
    >>> *_, last = annealed_langevin(targets.gaussian(), [0, 0], np.random.default_rng(1))
    >>> last.population.points.std(axis=0).round()
    array([1., 1.])
    """
    if state is None or len(state.z) != particles:
        z = NOISE[0] * rng.standard_normal((particles, x.size))
        state = Memory(0, z, _learned(target, rng))
    done, z, smoothed = state
    points = smoothed.coordinates.to_user(z)
    for t in range(done, n_steps * len(NOISE)):
        level = t // n_steps
        if smoothed.noise != NOISE[level]:
            smoothed = replace(smoothed, noise=float(NOISE[level]))
        h = PACE * smoothed.noise**2
        z = z + h * smoothed.score(z) + math.sqrt(2 * h) * rng.standard_normal(z.shape)
        previous, points = points, smoothed.coordinates.to_user(z)
        yield Step(
            smoothed.coordinates.to_user(np.median(z, axis=0)),
            population=Population(points, previous=previous, followed=smoothed),
            notes={"level": level + 1, "noise": smoothed.noise},
            state=Memory(t + 1, z, smoothed),
        )


@dataclass(frozen=True, eq=False)
class Smoothed:
    """The density of an example plus Normal noise, in coordinates where the examples are round."""

    examples: Array
    coordinates: Coordinates
    noise: float

    def score(self, z: Array) -> Array:
        """Return the gradient of the log-density. It points to the expected example behind `z`."""
        logs = self._log_kernels(z)
        shares = self._kernels(logs - logs.max(axis=1, keepdims=True))
        expected = shares @ self.examples / shares.sum(axis=1, keepdims=True)
        return np.asarray((expected - z) / self.noise**2)

    def __call__(self, points: Array) -> Vector:
        """Return the log-density, up to a constant, at points in the user's coordinates."""
        z = self.coordinates.from_user(points)
        logs = self._log_kernels(z)
        top = logs.max(axis=1)
        total = top + np.log(self._kernels(logs - top[:, None]).sum(axis=1))
        total -= np.vecdot(z, z) / (2 * self.noise**2) + self.coordinates.log_jacobian(z)
        return np.asarray(np.where(np.isnan(total), -math.inf, total))

    def _kernels(self, logs: Array) -> Array:
        """Exponentiate with a floor, since an exponential that underflows is many times slower."""
        return np.exp(np.maximum(logs, -negligible(self.examples.shape[1])))

    def _log_kernels(self, z: Array) -> Array:
        """Return the log kernels, `(point, example)`, up to a constant for each point."""
        nearness = z @ self.examples.T - np.vecdot(self.examples, self.examples) / 2
        return np.asarray(nearness / self.noise**2)


class Memory(NamedTuple):
    steps: int
    z: Array
    smoothed: Smoothed


def _learned(target: Model, rng: Generator) -> Smoothed:
    points, _, log_weights = weighed(target, fitted_t(target), rng, CANDIDATES)
    chosen = systematic(normalised(log_weights), EXAMPLES, rng.random())
    if len(np.unique(chosen)) <= target.dim + 1:
        raise SamplerError(
            "annealed_langevin needs examples of the target, and importance sampling found too "
            "few that differ. Use smc, or a Markov chain."
        )
    coordinates = fit_normal(points[chosen], plain=Coordinates.unbounded(target.space))
    return Smoothed(coordinates.from_user(points[chosen]), coordinates, float(NOISE[0]))


@caption_of(
    annealed_langevin,
    bias="Annealed Langevin follows a smoothed copy of a few hundred examples of the target, "
    "with no Metropolis test. It is only as accurate as those examples. Check it against a "
    "sampler.",
    progress={"noise": "noise"},
    labels={"followed": "smoothed density"},
)
def caption(step: Step, say: Say) -> str:
    return (
        f"Level {note(step, 'level'):.0f} of {len(NOISE)}: the target is smoothed with noise of "
        f"{number(note(step, 'noise'))} times its standard deviation. Each particle took a "
        "Langevin step on the smoothed density."
    )
