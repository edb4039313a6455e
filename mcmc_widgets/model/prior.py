"""The prior of a target from `from_data`, at many points."""

import math

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.model.calling.far_out import NUMERICAL_ERRORS
from mcmc_widgets.model.model import Model


def prior_draws(target: Model, rng: Generator, size: int) -> Array:
    """Return `(size, dim)` draws from `sample_prior`."""
    assert target.data_model is not None
    assert target.data_model.sample_prior is not None
    try:
        draws = np.array([target.data_model.sample_prior(rng) for _ in range(size)], float)
    except Exception as error:
        raise TargetError(f"sample_prior raised {type(error).__name__}: {error}") from error
    if draws.size != size * target.dim or np.isnan(draws).any():
        raise TargetError(
            f"sample_prior must return one number for each of {', '.join(target.names)}, "
            f"not {draws[np.isnan(draws).reshape(size, -1).any(axis=1).argmax()]}."
        )
    return draws.reshape(size, target.dim)


def log_priors(target: Model, points: Array) -> Vector:
    """Return `log_prior` at each row, or `-inf` where it raises a numerical error."""
    model = target.data_model
    assert model is not None
    if model.log_priors is not None:
        return np.asarray(model.log_priors(points.copy()), float)
    values = np.full(len(points), -math.inf)
    for row, point in enumerate(points.copy()):
        try:
            value = model.log_prior(point)
        except NUMERICAL_ERRORS:
            continue
        values[row] = value if isinstance(value, float) else np.asarray(value, float).item()
    return values
