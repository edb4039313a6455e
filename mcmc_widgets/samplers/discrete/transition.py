"""A Markov chain that is given by its transition matrix."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.model.finite_chain import StateSpace
from mcmc_widgets.model.model import Model
from mcmc_widgets.samplers.protocol.declaration import declare
from mcmc_widgets.samplers.protocol.step import Step


@declare(strict=True, accept_test=False, integers="moved", kind="finite_chain")
def markov_chain(target: Model, x: Vector, rng: Generator) -> Iterator[Step]:
    """Lay the chances in this state's row end to end, and go to the one that `u` falls in."""
    assert isinstance(target.space, StateSpace)
    ends, state = target.space.chain.ends, int(x[0])
    while True:
        u = rng.random()
        state = int(ends[state].searchsorted(u, side="right"))
        yield Step(np.array([state], float), u=u)
