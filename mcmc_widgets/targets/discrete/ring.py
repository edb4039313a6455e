"""A ring of islands, which a king must visit in proportion to their populations."""

import math
import operator
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from mcmc_widgets.base.arguments import as_vector
from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.model.exact import Exact
from mcmc_widgets.model.target import Target
from mcmc_widgets.targets.builtin import built_in
from mcmc_widgets.targets.discrete.masses import mass_at

POPULATIONS = range(1, 11)
MAX_ISLANDS = 1_000_000


def islands(populations: ArrayLike = POPULATIONS) -> Target:
    """Island `k`, counted from 1, in proportion to its population.

    With no sampler named, the chain proposes a hop to one of the two neighbours on the ring.

    Examples
    --------
    >>> islands([1, 3]).exact.marginal(0, np.array([1, 2]))
    array([0.25, 0.75])
    """
    if (size := operator.length_hint(populations)) > MAX_ISLANDS:
        raise ValueError(f"populations has {size:,} islands, past the limit of {MAX_ISLANDS:,}.")
    people = as_vector("populations", populations)
    if people.size < 2 or not (people > 0).all():
        raise ValueError(
            "populations must be two or more numbers above 0: a hop cannot cross an empty island."
        )
    logs = np.log(people)
    target = Target(
        lambda x: logs[int(x[0]) - 1],
        start=(people.size + 1) // 2,
        names="k",
        integers={"k": (1, people.size)},
    )
    source = "islands()" if populations is POPULATIONS else f"islands({people.tolist()})"
    return built_in(target, source, partial(_solve, people), moves="hop")


def _solve(people: Vector) -> Exact:
    k, masses = np.arange(1.0, people.size + 1), people / people.sum()
    mean = masses @ k
    sd = math.sqrt(masses @ (k - mean) ** 2)
    return Exact(
        mean=np.array([mean]),
        sd=np.array([sd]),
        narrowest=sd,
        limits=np.array([[0.5, people.size + 0.5]]),
        draw=lambda rng, n: rng.choice(k, (n, 1), p=masses),
        marginal=lambda axis, values: mass_at(values, masses, 1),
        log_evidence=math.log(people.sum()),
    )
