"""A finite chain's stationary distribution, as the target that its draws are held against."""

import math

import numpy as np

from mcmc_widgets.model.calling.functions import Functions
from mcmc_widgets.model.calling.guarded import GuardedModel
from mcmc_widgets.model.exact import Exact
from mcmc_widgets.model.finite_chain import FiniteChain, StateSpace
from mcmc_widgets.targets.discrete.masses import mass_at


def finite_target(chain: FiniteChain, start: int) -> GuardedModel:
    """The long-run share of each state, from row `start`."""
    rows = np.arange(len(chain.states), dtype=float)
    masses = chain.stationary((rows == start).astype(float))
    # A transient state has no mass, and yet the chain may be there.
    logs = np.log(np.maximum(masses, np.finfo(float).tiny))
    mean = masses @ rows
    sd = math.sqrt(masses @ (rows - mean) ** 2)
    exact = Exact(
        mean=np.array([mean]),
        sd=np.array([sd]),
        narrowest=1.0,
        limits=np.array([[-0.5, len(rows) - 0.5]]),
        draw=lambda rng, n: rng.choice(rows, (n, 1), p=masses),
        marginal=lambda axis, values: mass_at(values, masses),
    )
    functions = Functions(lambda x: logs[int(x[0])])
    return GuardedModel(functions, StateSpace(chain), start, solve=lambda: exact)
