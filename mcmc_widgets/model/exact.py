"""The exact moments, draws and marginals of a built-in target."""

from collections.abc import Callable
from typing import NamedTuple

from numpy.random import Generator

from mcmc_widgets.base.arrays import Array, Vector


class Exact(NamedTuple):
    """The right answers, for a posterior that has them."""

    mean: Vector
    sd: Vector
    narrowest: float
    """The standard deviation in the narrowest continuous direction. It sets default step sizes."""
    limits: Array
    """`(dim, 2)`: for each parameter, a range that frames its mass on a plot."""
    draw: Callable[[Generator, int], Array]
    """`draw(rng, n)`: `(n, dim)` independent draws."""
    marginal: Callable[[int, Vector], Vector]
    """`marginal(axis, values)`: the normalised density of one parameter, or an integer's mass."""
    joint: Callable[[int, int, Array, Array], Array] | None = None
    """`joint(i, j, x, y)`: the log-density of two parameters, elementwise, up to a constant."""
    prior: Callable[[int, Vector], Vector] | None = None
    """`prior(axis, values)`: like `marginal`, before the data."""
    log_evidence: float | None = None
