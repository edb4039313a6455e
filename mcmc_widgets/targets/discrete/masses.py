"""The mass function of one integer."""

import numpy as np

from mcmc_widgets.base.arrays import Array, Vector


def mass_at(values: Array, masses: Vector, first: int = 0) -> Array:
    """Elementwise. `masses` are those of `first`, `first + 1`, ...; any other value has none."""
    places = np.asarray(values, float) - first
    possible = (places == np.rint(places)) & (places >= 0) & (places < len(masses))
    return np.where(possible, masses[np.where(possible, places, 0).astype(int)], 0.0)
