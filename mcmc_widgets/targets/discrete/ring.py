"""A ring of islands, which a king must visit in proportion to their populations."""

import math
import operator

import numpy as np
from numpy.typing import ArrayLike

from mcmc_widgets.base.arguments import as_vector
from mcmc_widgets.model.target import Target
from mcmc_widgets.targets.builtin import built_in
from mcmc_widgets.targets.discrete.masses import exact_integer

POPULATIONS = range(1, 11)
MAX_ISLANDS = 1_000_000


def islands(populations: ArrayLike = POPULATIONS) -> Target:
    """Return the distribution of an island `k`, counted from 1, in proportion to its population.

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
    exact = exact_integer(people / people.sum(), 1)._replace(log_evidence=math.log(people.sum()))
    return built_in(target, source, lambda: exact, moves="hop")
