"""The mass function of one integer."""

import numpy as np

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.model.exact import Exact


def mass_at(values: Array, masses: Vector, first: int = 0) -> Array:
    """Return the mass of each value. `masses` belong to `first`, `first + 1`, ...; others get 0."""
    places = np.asarray(values, float) - first
    possible = (places == np.rint(places)) & (places >= 0) & (places < len(masses))
    return np.where(possible, masses[np.where(possible, places, 0).astype(int)], 0.0)


def exact_integer(masses: Vector, first: int) -> Exact:
    """Return the exact answers for an integer with these masses at `first`, `first + 1`, ..."""
    k = first + np.arange(len(masses), dtype=float)
    mean = masses @ k
    return Exact(
        mean=np.array([mean]),
        sd=np.sqrt([masses @ (k - mean) ** 2]),
        narrowest=1.0,
        limits=np.array([[k[0] - 0.5, k[-1] + 0.5]]),
        draw=lambda rng, n: rng.choice(k, (n, 1), p=masses),
        marginal=lambda axis, values: mass_at(values, masses, first),
    )
