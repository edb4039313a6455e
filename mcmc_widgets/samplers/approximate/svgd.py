"""Stein variational gradient descent."""

import math
from collections.abc import Iterator
from typing import Annotated, NamedTuple

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.base.formatting import number
from mcmc_widgets.base.limits import MAX_INTERACTING, MAX_STEPS
from mcmc_widgets.model.density import Density
from mcmc_widgets.samplers.ensemble.walkers import scatter
from mcmc_widgets.samplers.protocol.captions import Say, note
from mcmc_widgets.samplers.protocol.declaration import caption_of, declare
from mcmc_widgets.samplers.protocol.population import Population
from mcmc_widgets.samplers.protocol.settings import NO_SLIDER, Range
from mcmc_widgets.samplers.protocol.step import Step

DECAY = 0.9
"""The decay of the running mean square that scales each move, as in the authors' AdaGrad."""
FIRST_SPREAD = 2.0
FARTHEST_START = 10.0
"""Both are in standard deviations. Particles that start further out would not reach the mass."""
ARROWS = 12
"""The number of particles whose forces are drawn. More arrows would overlap."""


@declare(
    strict=True,
    accept_test=False,
    gradient=True,
    centred=True,
    kind="approximation",
    walkers=lambda settings, dim: settings["particles"],
    columns=("force",),
)
def svgd(
    target: Density,
    x: Vector,
    rng: Generator,
    *,
    particles: Annotated[int, Range(10, 500, 2, MAX_INTERACTING), NO_SLIDER] = 100,
    step_size: float = 0.2,
    n_steps: Annotated[int, Range(50, 2000, most=MAX_STEPS), NO_SLIDER] = 300,
    state: "Swarm | None" = None,
) -> Iterator[Step]:
    """Move all the particles along the direction that lowers their KL divergence fastest.

    Liu and Wang (2016), with their Gaussian kernel and median bandwidth. Moves shrink from about
    `step_size`, in standard deviations, to zero over `n_steps`, where it ends.

    Examples
    --------
    >>> *_, last = svgd(targets.gaussian(), [2, 2], np.random.default_rng(1), particles=50)
    >>> last.population.points.std(axis=0).round()
    array([1., 1.])
    """
    if state is None or len(state.points) != particles:
        near = np.abs(x).max() < FARTHEST_START or target.probe(0 * x) < target(x)
        first = scatter(target, x if near else 0 * x, FIRST_SPREAD, particles, rng)
        state = Swarm(0, np.array([each.position for each in first]), None)
    done, points, mean_square = state
    log_p, gradients = target.batch_with_grad(points)
    pairs = np.tri(particles, k=-1, dtype=bool)
    for t in range(done, n_steps):
        centred = points - points.mean(axis=0)
        lengths = np.vecdot(centred, centred)
        squares = np.maximum(lengths[:, None] + lengths - 2 * centred @ centred.T, 0)
        bandwidth = np.median(squares[pairs]) / math.log(particles + 1)
        kernel = np.exp(-squares / bandwidth)
        attraction = kernel @ gradients
        repulsion = 2 / bandwidth * (points * kernel.sum(axis=1)[:, None] - kernel @ points)
        force = (attraction + repulsion) / particles
        square = force**2
        mean_square = square if mean_square is None else DECAY * mean_square + (1 - DECAY) * square
        moved = points + step_size * (1 - t / n_steps) * force / (np.sqrt(mean_square) + 1e-6)
        log_p_moved, gradients_moved = target.batch_with_grad(moved)
        inside, previous = log_p_moved > -math.inf, points
        points = np.where(inside[:, None], moved, points)
        gradients = np.where(inside[:, None], gradients_moved, gradients)
        log_p = np.where(inside, log_p_moved, log_p)
        forces = np.array([attraction[:ARROWS], repulsion[:ARROWS]])
        yield Step(
            points[log_p.argmax()],
            float(log_p.max()),
            population=Population(points, log_p, previous=previous, forces=forces),
            notes={"force": float(np.median(np.linalg.norm(force, axis=1)))},
            state=Swarm(t + 1, points, mean_square),
        )


class Swarm(NamedTuple):
    steps: int
    points: Array
    mean_square: Array | None


@caption_of(
    svgd,
    bias="SVGD arranges particles to resemble the posterior: they are not draws from it. In many "
    "dimensions they are too close together, and each mode keeps the particles that began near it. "
    "Check it against a sampler.",
    progress={"force": "net force"},
)
def caption(step: Step, say: Say) -> str:
    return (
        f"Each of {len(step.state.points):,} particles followed its neighbours' gradients, and "
        "was pushed away from those neighbours. No move is random. The particles stop where the "
        f"two forces balance. The net force is now {number(note(step, 'force'))}."
    )
