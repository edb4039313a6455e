"""`Step`: what a sampler yields."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from mcmc_widgets.base.arrays import Array, Indices, Vector
from mcmc_widgets.samplers.protocol.population import Population


class Dynamics(NamedTuple):
    """What a particle had at each point of a `Step.path`."""

    momenta: Array
    log_densities: Sequence[float]
    energy_errors: Sequence[float]
    """The total energy, less that at the start."""


class Update(NamedTuple):
    """One part of a step, which moved a block of the coordinates and held the rest."""

    name: str
    columns: Indices
    before: Vector
    after: Vector
    """Like `before`, a whole position."""
    step: "Step | None" = None
    """If a sampler made the move, its own step, in the block's own coordinates."""


class Step(NamedTuple):
    """One step of a sampler. Only `position` is required; the rest is drawn or counted if there.

    Examples
    --------
    >>> import numpy as np
    >>> Step(np.zeros(2), -1.0, accepted=False).accepted
    False
    """

    position: Vector
    """Where the chain is after the step. A rejection repeats the last position."""
    log_density: float = math.nan
    """The log-density at `position`, or NaN if the sampler did not need it."""
    proposal: Vector | None = None
    """The point that was tried. For a divergent step, where the trajectory went wrong."""
    accepted: bool = True
    accept_prob: float = 1.0
    path: Array | None = None
    """The points of a trajectory, in order along it."""
    divergent: bool = False
    u: float = math.nan
    """The uniform number that decided the verdict."""
    log_ratio: float = math.nan
    """The log of the density at the proposal over that where the step began."""
    spread: float | Array | None = None
    """The proposal's noise: its sd, or a matrix that turns standard Normal noise into it."""
    drift: Vector | None = None
    """The deterministic part of the move, to which the noise is added."""
    arrows: Mapping[str, Vector | Callable[[], Vector]] | None = None
    """Other displacements to draw, by label. A function is called only if the step is shown."""
    stages: Sequence[int] | None = None
    """The round in which each point of `path` was added. The first point is round 0."""
    others: Sequence[Vector] | Array | None = None
    """Other points worth seeing: walkers, replicas, failed tries."""
    links: Sequence[tuple[Vector, Vector]] | None = None
    """Line segments worth seeing: a bracket, a swap."""
    envelope: Callable[[Array], Vector] | None = None
    """The log of a curve that covers the density, at each row of its argument."""
    blocked: bool = False
    """Whether a trajectory ended at a wall of `-inf`."""
    exhausted: bool = False
    """Whether a trajectory was cut off by its length limit."""
    notes: Mapping[str, float] | None = None
    """Numbers for the caption."""
    state: Any = None
    """The sampler's memory. Given back as `state=`, it resumes the sampler. Never edit it."""
    dynamics: Dynamics | None = None
    """The momenta and energies of a particle that followed `path`."""
    heights: Sequence[float] | None = None
    """The height of each slice in `links`, as a share of the density where it was drawn."""
    updates: Sequence[Update] = ()
    """The move of each block, for a step that moved one block of coordinates after another."""
    population: Population | None = None
    """All the walkers or particles, for a kind of sampler whose draws come from those."""
    ended: bool = False
    """Filled in by the kit: the generator had ended, and this only stands in for a step."""
    log_jacobian: float = 0.0
    """Filled in by the kit for captions: what a change of coordinates adds to `log_ratio`."""
    fault: str = ""
    """Filled in by the kit for captions: what the density was, such as "NaN", if not zero."""
