"""Plain Monte Carlo: independent draws from a distribution that knows how to make them."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.base.formatting import number
from mcmc_widgets.model.adapters.scipy import draw_from
from mcmc_widgets.model.exact import Exact
from mcmc_widgets.model.model import Model
from mcmc_widgets.samplers.protocol.captions import Say
from mcmc_widgets.samplers.protocol.declaration import caption_of, declare
from mcmc_widgets.samplers.protocol.step import Step

AT_ONCE = 250
"""Draws are made 250 at a time, which is far quicker than one by one."""
GRID_POINTS = 4001
"""The points of a CDF by the trapezoid rule, over three times the range that frames the mass."""


@declare(
    strict=True, kind="independent", integers="moved", accept_test=False, needs=lambda t: _needs(t)
)
def direct(
    target: Model, x: Vector, rng: Generator, *, state: "Memory | None" = None
) -> Iterator[Step]:
    """Make independent draws. With one parameter, put a uniform number through the inverse CDF.

    Devroye (1986), chapter 2. This is the standard that a Markov chain's ESS is measured against.

    Examples
    --------
    >>> from scipy import stats
    >>> step = next(direct(stats.expon(), 1, np.random.default_rng(1)))
    >>> bool(np.isclose(step.position, -np.log(1 - step.u)))
    True
    """
    while True:
        if state is None or state.used == AT_ONCE:
            state = Memory(*_draws(target, rng), used=0)
        x, u = state.points[state.used], float(state.uniforms[state.used])
        state = state._replace(used=state.used + 1)
        yield Step(x, u=u, state=state)


class Memory(NamedTuple):
    points: Array
    uniforms: Vector
    used: int


def _draws(target: Model, rng: Generator) -> tuple[Array, Vector]:
    """Return points, and the uniform numbers that they came from, or NaN."""
    source, exact = target.distribution, target.exact
    inverse = getattr(source, "ppf", None) or getattr(source, "icdf", None)
    u = rng.random(AT_ONCE)
    if target.dim == 1 and inverse is not None:
        points = np.reshape(inverse(u), (-1, 1)).astype(float)
    elif source is not None:
        points, u = draw_from(source, rng, AT_ONCE), u * math.nan
    else:
        assert exact is not None
        if target.dim > 1 or target.space.has_integers:
            return exact.draw(rng, AT_ONCE), u * math.nan
        points = _quantiles(exact, u)[:, None]
    # A draw may round to a bound, which itself is not in the support.
    low, high = target.space.low, target.space.high
    return np.clip(points, np.nextafter(low, high), np.nextafter(high, low)), u


def _quantiles(exact: Exact, u: Vector) -> Vector:
    low, high = exact.limits[0]
    x = np.linspace(2 * low - high, 2 * high - low, GRID_POINTS)
    density = exact.marginal(0, x)
    cdf = np.append(0, np.cumsum(density[1:] + density[:-1]))
    return np.asarray(np.interp(u, cdf / cdf[-1], x))


def _needs(target: Model) -> str:
    if target.distribution is not None or target.exact is not None:
        return ""
    return (
        "direct needs a SciPy distribution or a built-in target: a density alone does not say how "
        "to draw from it. Try importance or accept_reject, or a Markov chain."
    )


@caption_of(direct)
def caption(step: Step, say: Say) -> str:
    if math.isnan(step.u):
        return f"Drew {say(step.position)} directly from the target, independently of the rest."
    return (
        f"Drew u = {number(step.u, 3)}, uniform between 0 and 1. The CDF reaches that height at "
        f"{say(step.position)}, which is the draw."
    )
