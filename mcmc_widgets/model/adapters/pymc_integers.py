"""The ranges of a PyMC model's discrete variables."""

from typing import Any

import numpy as np
import pymc as pm
from numpy.typing import ArrayLike
from pytensor.graph import ancestors

from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.model.ranges import Ends, Integers


def integer_ranges(model: Any) -> Integers:
    """Return each integer's range. An unknown end is open: the density is zero beyond it anyway.

    Known ends make an update cheaper, and keep an index from leaving its array.
    """
    variables = [model.values_to_rvs[value] for value in model.discrete_value_vars]
    point = model.initial_point(random_seed=0) if variables else {}
    return {each.name: _range(model, each, point[each.name].shape) for each in variables}


def _range(model: Any, variable: Any, shape: tuple[int, ...]) -> Ends:
    op, inputs = variable.owner.op, variable.owner.inputs

    def fixed(parameter: Any) -> ArrayLike | None:
        """Return the value for each entry, or None if it depends on another variable."""
        if not set(ancestors([parameter])).isdisjoint(model.free_RVs):
            return None
        return np.broadcast_to(parameter.eval(mode="FAST_COMPILE"), shape)

    if isinstance(op, pm.Multinomial | pm.DirichletMultinomial):
        raise TargetError(
            f"The counts of {variable.name} have a fixed sum, so none can change by itself. Sum "
            "it out, or write it as Categorical labels."
        )
    if isinstance(op, pm.Bernoulli):
        return 0, 1
    if isinstance(op, pm.Categorical):
        return 0, pm.draw(inputs[-1], random_seed=0, mode="FAST_COMPILE").shape[-1] - 1
    if isinstance(op, pm.DiscreteUniform):
        lower, upper = op.dist_params(variable.owner)
        return fixed(lower), fixed(upper)
    if isinstance(op, pm.Binomial | pm.BetaBinomial):
        return 0, fixed(op.dist_params(variable.owner)[0])
    if isinstance(op, pm.Poisson | pm.NegativeBinomial | pm.Geometric | pm.HyperGeometric):
        return 0, None
    return None, None
