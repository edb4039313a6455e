"""What the built-in targets share."""

import math
from collections.abc import Callable
from dataclasses import replace
from importlib.resources import files
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from mcmc_widgets.base.arguments import as_vector
from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.model.calling.guarded import GuardedModel
from mcmc_widgets.model.data import DataModel
from mcmc_widgets.model.exact import Exact
from mcmc_widgets.model.grid import DensityGrid
from mcmc_widgets.model.target import Target, as_public, model_of

Numbers: TypeAlias = float | Array
"""One number or an array, so that one formula serves both a sampler and the contours."""

LOG_ROOT_2PI = math.log(2 * math.pi) / 2


def built_in(
    target: Target,
    source: str,
    solve: Callable[[], Exact] | None,
    data_model: DataModel | None = None,
    *,
    batch: Callable[[Array], ArrayLike] | None = None,
    moves: str = "",
) -> Target:
    """Give `target` its exact answers, and the call that Show code prints.

    `batch` is a second formula for the log-density, which takes one point a row. `moves` names the
    sampler to use when the user names none.
    """
    given = model_of(target)
    functions = replace(given.functions, batch=batch, gradient_is_tested=True)
    data_model = data_model or given.data_model
    model = GuardedModel(
        functions, given.space, given.start, data_model=data_model, solve=solve, fit=given.fit
    )
    model.source, model.moves, model.usual_start = f"targets.{source}", moves, model.start
    return as_public(model)


def exact_on_grid(
    surface: DensityGrid, log_density: Callable[[Array, Array], Array], limits: Array
) -> Exact:
    """Work out the exact answers for two parameters by quadrature over `surface`."""
    mean, covariance = surface.moments()
    return Exact(
        mean=mean,
        sd=np.sqrt(np.diag(covariance)),
        narrowest=math.sqrt(np.linalg.eigvalsh(covariance)[0]),
        limits=limits,
        draw=surface.draw,
        marginal=surface.marginal,
        joint=lambda i, j, x, y: log_density(x, y) if i < j else log_density(y, x),
        log_evidence=surface.log_evidence,
    )


def normal_density(x: Numbers, mean: Numbers, sd: Numbers) -> Array:
    """Return the Normal density at each `x`. Importing `scipy.stats` would slow the first frame."""
    return np.asarray(np.exp(-(((x - mean) / sd) ** 2) / 2 - LOG_ROOT_2PI) / sd)


def observations(data: ArrayLike | None, default: str) -> Vector:
    """Return the user's data as a vector, or the packaged file `default` if there are none."""
    if data is not None:
        return as_vector("data", data)
    with (files(__package__) / "data" / default).open() as file:
        return np.loadtxt(file, skiprows=1)
