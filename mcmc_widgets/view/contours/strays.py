"""Which draws of a run lie where a reference's own draws do not, judged without the density."""

import numpy as np
from numpy.typing import NDArray

from mcmc_widgets.base.arrays import Array
from mcmc_widgets.view.contours.reference import padded

NEIGHBOURS = 20
"""A point is in a hole if it is twice as far from the nearest draw as that is from so many."""
CELLS, CROWD = 200, 0.05
"""Of so many cells that hold about equal mass, one with this share of a run is crowded."""


def strays(draws: Array, values: Array) -> NDArray[np.bool_]:
    """Which of `values` lie well outside the range of `draws`, or in a hole among them."""
    from scipy.spatial import KDTree

    draws, values = _standardised(draws, values)
    low, high = padded(np.column_stack([draws.min(axis=0), draws.max(axis=0)]), 0.15).T
    tree = KDTree(draws[:: max(len(draws) // 2000, 1)])
    distance, nearest = tree.query(values)
    spacing = tree.query(tree.data[nearest], [NEIGHBOURS])[0][:, 0]
    return np.asarray(((values < low) | (values > high)).any(axis=1) | (distance > 2 * spacing))


def crowded(draws: Array, values: Array) -> NDArray[np.bool_]:
    """Which of `values` lie where there are far more of them than of `draws`."""
    from scipy.spatial import KDTree

    draws, values = _standardised(draws, values)
    _, cells = KDTree(draws[:: max(len(draws) // CELLS, 1)]).query(values)
    return np.asarray(np.bincount(cells)[cells] > max(CROWD * len(values), NEIGHBOURS))


def _standardised(draws: Array, values: Array) -> tuple[Array, Array]:
    """Both in units of the draws' spread, with zeros for a column that is not all finite."""
    usable = np.isfinite(draws).all(axis=0) & np.isfinite(values).all(axis=0)
    draws, values = np.where(usable, draws, 0), np.where(usable, values, 0)
    width = np.diff(padded(np.quantile(draws, [0.1, 0.9], axis=0).T, 0.1))[:, 0]
    with np.errstate(over="ignore"):
        return np.clip(draws / width, -1e100, 1e100), np.clip(values / width, -1e100, 1e100)
