"""The trace's `population` column: what each chain held at each step, or None once it ended."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from mcmc_widgets.base.arrays import Array
from mcmc_widgets.model.maps.transforms import Coordinates
from mcmc_widgets.samplers.protocol.population import Population
from mcmc_widgets.trace.info import RunInfo, if_picklable

POPULATION = "population"
DRAWS_OF_A_NORMAL = 1000
"""The number of draws from a fitted Normal, if the user has not given `draws`."""


@dataclass(frozen=True, slots=True, eq=False)
class Held:
    """A population as the sampler yielded it. It is not copied, so steps can share arrays."""

    population: Population
    coordinates: Coordinates
    """The coordinate system of its points."""

    def __reduce__(self) -> tuple[type["Held"], tuple[Population, Coordinates]]:
        """Leave out the density that the points follow if pickle cannot hold it."""
        followed = if_picklable(self.population.followed)
        return Held, (self.population._replace(followed=followed), self.coordinates)

    def sampled(self, count: int | None, rng: Generator) -> Population:
        """Return all the points in the user's coordinates, with `count` draws for a Normal."""
        whole = self.population.whole()
        if whole.spread is not None:
            means = np.resize(whole.points, (count or DRAWS_OF_A_NORMAL, whole.points.shape[1]))
            whole = Population(means + rng.standard_normal(means.shape) @ whole.spread.T)
        heights = whole.log_densities
        if heights is not None:
            heights = heights - self.coordinates.log_jacobian(whole.points)
        return whole._replace(points=self.coordinates.to_user(whole.points), log_densities=heights)

    @property
    def positions(self) -> Array:
        """The points, in the user's coordinates."""
        return self.coordinates.to_user(self.population.points)

    @property
    def nbytes(self) -> int:
        """The approximate size, without the arrays that it shares with earlier steps."""
        return rough_bytes(self.population._replace(previous=None, retired=()))


def rough_bytes(value: object) -> int:
    """Estimate the memory that tuples, dicts, arrays and numbers keep alive."""
    if isinstance(value, tuple | dict):
        return 60 + sum(map(rough_bytes, value.values() if isinstance(value, dict) else value))
    return 100 + value.nbytes if isinstance(value, np.ndarray) else 30


def in_values(column: NDArray[Any], info: RunInfo) -> NDArray[Any]:
    """Return a `population` column whose points are the named values, and so need no model.

    A chain's last population is converted whole, as the draws are made from it. The earlier ones
    keep only their own points.
    """
    converted, rng = np.full(column.shape, None), np.random.default_rng(info.seed)
    for chain, row in enumerate(column):
        steps = [step for step, held in enumerate(row) if held]
        for step in steps:
            held = row[step]
            own = held.population._replace(points=held.positions, retired=(), spread=None)
            own = held.sampled(info.resampled, rng) if step == steps[-1] else own
            points = info.space.values(own.points)
            own = own._replace(points=points, previous=None, culled=None, forces=None)
            converted[chain, step] = Held(own, Coordinates())
    return converted
