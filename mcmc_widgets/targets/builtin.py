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
from mcmc_widgets.model.data import DataModel
from mcmc_widgets.model.exact import Exact
from mcmc_widgets.model.target import Target

Numbers: TypeAlias = float | Array
"""One or many: a formula in these serves a sampler's step and the contours alike."""

LOG_ROOT_2PI = math.log(2 * math.pi) / 2


def built_in(
    target: Target,
    source: str,
    solve: Callable[[], Exact] | None,
    data_model: DataModel | None = None,
    *,
    moves: str = "",
) -> Target:
    """`target` with its exact answers, the call that Show code prints, and any moves of its own."""
    return Target.from_parts(
        replace(target.functions, gradient_is_tested=True),
        target.space,
        target.start,
        data_model=data_model or target.data_model,
        solve=solve,
        source=f"targets.{source}",
        fit=target.fit,
        moves=moves,
    )


def normal_density(x: Numbers, mean: Numbers, sd: Numbers) -> Array:
    """Elementwise. Importing `scipy.stats` for this would delay the first frame."""
    return np.asarray(np.exp(-(((x - mean) / sd) ** 2) / 2 - LOG_ROOT_2PI) / sd)


def observations(data: ArrayLike | None, default: str) -> Vector:
    """The user's data as a vector, or else the packaged file `default`."""
    if data is not None:
        return as_vector("data", data)
    with (files(__package__) / "data" / default).open() as file:
        return np.loadtxt(file, skiprows=1)
