"""The trace's `population` column: what each chain held at each step, or None once it ended."""

from dataclasses import dataclass

from mcmc_widgets.base.arrays import Array
from mcmc_widgets.model.maps.transforms import Coordinates
from mcmc_widgets.samplers.protocol.population import Population

POPULATION = "population"
OVERHEAD_BYTES = 600
"""Of the Python objects around one population's arrays."""


@dataclass(frozen=True, slots=True, eq=False)
class Held:
    """A population as the sampler yielded it, so that steps go on sharing their arrays."""

    population: Population
    coordinates: Coordinates
    """Those that it is in."""

    @property
    def positions(self) -> Array:
        """Its points, in the user's coordinates."""
        return self.coordinates.to_user(self.population.points)

    @property
    def nbytes(self) -> int:
        """Roughly what it adds to the steps before it."""
        own = self.population._replace(previous=None)
        return OVERHEAD_BYTES + sum(getattr(each, "nbytes", 0) for each in own)
