"""A finite chain's stationary distribution, as the target with which its draws are compared."""

import numpy as np

from mcmc_widgets.model.calling.functions import Functions
from mcmc_widgets.model.calling.guarded import GuardedModel
from mcmc_widgets.model.finite_chain import FiniteChain, StateSpace
from mcmc_widgets.targets.discrete.masses import exact_integer


def finite_target(chain: FiniteChain, start: int) -> GuardedModel:
    """Return the long-run distribution of a chain that starts in row `start`, as a model."""
    masses = chain.stationary(np.eye(len(chain.states))[start])
    # A transient state has no mass, and yet the chain may be there.
    logs = np.log(np.maximum(masses, np.finfo(float).tiny))
    functions = Functions(lambda x: logs[int(x[0])])
    return GuardedModel(functions, StateSpace(chain), start, solve=lambda: exact_integer(masses, 0))
