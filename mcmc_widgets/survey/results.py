"""What a survey is told of a run, and what it finds, as plain data."""

import math
from typing import Any, NamedTuple

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.survey.climb import Mode

DRAWS_EXAMINED = 2000
"""The size of the selection from a run's draws that is examined, with up to 100 parameters."""
FEWEST_A_CHAIN = 20
"""A chain with fewer draws than this may keep to one mode by chance."""


def stride(positions: Array) -> int:
    """Return the gap between the draws of `(chain, draw, dim)` that are examined."""
    chains, length, dim = positions.shape
    wanted = DRAWS_EXAMINED * 100 // max(dim, 100)
    return max(length // max(wanted // chains, FEWEST_A_CHAIN), 1)


class Draws(NamedTuple):
    """The draws that the closing pass examines."""

    positions: Array
    """`(chain, draw, dim)`."""
    log_densities: Array
    """`(chain, draw)`, with NaN where the sampler did not report one."""
    evaluations: float
    """The calls that the chains made. This is infinite for draws from another library."""
    in_order: bool
    """Whether they are the steps of Markov chains, so that a drift can be seen in them."""
    approximate: bool = False
    """Whether they are from a distribution that was fitted to the target."""
    by_gradient: bool = False
    """Whether the sampler follows the gradient."""
    from_prior: bool = False
    """Whether the sampler started from the draws of `sample_prior`."""


class Region(NamedTuple):
    """A point where the optimiser ended, with the mass around it measured."""

    mode: Mode
    values: Vector
    """The values of the parameters there."""
    label: str
    """The place in words."""


class Unreached(NamedTuple):
    """The mass in states of the integers that the draws visit too seldom."""

    share: float
    variance: float
    """The variance of `share`, times the ESS."""
    values: Vector
    """The values of the parameters in the heaviest of those states."""
    label: str


class PriorCheck(NamedTuple):
    """How `log_prior` differs from the density of `sample_prior`."""

    mismatch: tuple[int, ...] | None = None
    """None if the two have the same shape. Otherwise the coordinate at fault, if one is known."""
    log_mass: float = 0.0
    """The log of the integral of `log_prior` if that is surely not 0, or else 0."""


class SurveyResults(NamedTuple):
    """What calls of the density have shown. The default is a survey that has found nothing."""

    evaluations: int = 0
    """The survey's calls of the density and of its gradient."""
    unfinished: tuple[str, ...] = ()
    """One sentence for each check for which there was no time."""
    names: tuple[str, ...] = ()
    """One for each coordinate of a position."""
    start: tuple[float, ...] = ()
    modes: tuple[Region, ...] = ()
    """The proper peaks, heaviest first, if the search found more than one optimum."""
    regions: tuple[Region, ...] = ()
    """Every optimum, including a lone mode, a plateau and a peak against a wall."""
    typical_log_density: float = math.nan
    """The mean log-density of the draws, with the bounds mapped away."""
    unreached: Unreached | None = None
    gain_at_mode: float = 0.0
    """How much higher an approximation's mean log-density would be if it were moved to the mode."""
    roughness: str = ""
    """How the log-density is rough, as in "jumps by 2 at a=0"."""
    ignored: tuple[int, ...] = ()
    """The coordinates on which the log-density does not depend."""
    zero_beyond: str = ""
    """A point at which a smooth log-density jumps to exactly 0.0, in words."""
    endless: str | None = None
    """A direction in which the density never falls, in words. None if none was looked for."""
    prior: PriorCheck = PriorCheck()
    symmetries: tuple[Any, ...] | None = None
    """The transformations that leave the density unchanged, or None if none was tested."""
