"""`laplace`: the Normal that matches a density at its highest mode."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from mcmc_widgets.base.arrays import Array, PointLike, Vector
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.base.formatting import number
from mcmc_widgets.base.limits import MAX_DENSE_DIM
from mcmc_widgets.model.calling.differences import STEP
from mcmc_widgets.model.coerce import TargetLike, as_model
from mcmc_widgets.model.maps.mapped import reparameterised
from mcmc_widgets.model.maps.transforms import Coordinates
from mcmc_widgets.model.model import Model
from mcmc_widgets.survey.ascent import completed
from mcmc_widgets.survey.curvature import derivatives, fit_axes
from mcmc_widgets.survey.find_map import highest_point, without_jacobian

REFINEMENTS = 3
"""The number of times that the curvature is measured, each time in the last one's coordinates."""
MAX_CHANGE = 2.0
"""The last curvature should be 1. If it is off by this factor, no Normal fits the mode."""


class Laplace:
    """A Normal approximation. It serves as an `overlay=` and as a `proposal=`.

    `importance`, `smc` and `nested` mix it evenly with a Student t, to give it heavy tails.

    Attributes
    ----------
    mean, cov
        The mode, and the inverse of minus the Hessian there.
    log_evidence
        The log of the integral of the density, were it this Normal.
    names
        One for each parameter.
    of_positions
        The same in the coordinates that samplers move in, which for a PyMC model are not its own.
    """

    def __init__(self, mean: Vector, cov: Array, log_evidence: float, names: list[str]) -> None:
        self.mean, self.cov, self.log_evidence, self.names = mean, cov, log_evidence, names
        self.of_positions = self

    def logpdf(self, x: ArrayLike) -> Any:
        """Return the log-density at a point, or at each row."""
        return self._normal.logpdf(x)

    def rvs(self, size: int = 1, random_state: Generator | int | None = None) -> Any:
        """Return draws, in the shape that SciPy's `multivariate_normal` gives them."""
        return self._normal.rvs(size, np.random.default_rng(random_state))

    @cached_property
    def _normal(self) -> Any:
        from scipy import stats

        try:  # Unlike SciPy's own decomposition, this holds for scales that are far apart.
            factor = stats.Covariance.from_cholesky(np.linalg.cholesky(self.cov))
        except np.linalg.LinAlgError:  # Some values are functions of the others.
            return stats.multivariate_normal(self.mean, self.cov, allow_singular=True)
        return stats.multivariate_normal(self.mean, factor)

    def __repr__(self) -> str:
        rows = zip(self.names[:6], self.mean, np.sqrt(np.diag(self.cov)), strict=False)
        parts = [f"{name} {number(mean, 3)} ± {number(sd)}" for name, mean, sd in rows]
        return f"<Laplace approximation: {', '.join(parts)}{', ...' if self.names[6:] else ''}>"


def laplace(target: TargetLike, start: PointLike | None = None) -> Laplace:
    """Return the Normal that has the density's highest mode, and its curvature there.

    The Normal is in the user's own coordinates, with no Jacobian, like `find_map`.

    Examples
    --------
    >>> laplace(targets.bioassay())
    <Laplace approximation: alpha 0.847 ± 1, beta 7.75 ± 4.9>
    """
    model = as_model(target, start)
    space = model.space
    if model.dim > MAX_DENSE_DIM:
        raise ValueError(f"laplace takes up to {MAX_DENSE_DIM} parameters, not {model.dim:,}.")
    plain = without_jacobian(model)
    with np.errstate(all="ignore"):
        mode, scale = _peak(plain, highest_point(model).position)
    log_volume = model.dim / 2 * math.log(2 * math.pi) + np.linalg.slogdet(scale).logabsdet
    fitted = Laplace(mode, scale @ scale.T, float(model(mode) + log_volume), space.coordinate_names)
    if space.aligned_dim:
        return fitted
    # At a mode, the curvature in other coordinates follows from the map's slopes alone.
    slopes = (space.values(mode + STEP * scale.T) - space.values(mode - STEP * scale.T)) / 2 / STEP
    named = Laplace(space.values(mode), slopes.T @ slopes, fitted.log_evidence, space.names)
    named.of_positions = fitted
    return named


def _peak(target: Model, x: Vector) -> tuple[Vector, Array]:
    """Return the mode near `x`, and the square root of the covariance of the Normal there."""
    coordinates = fit_axes(target, Coordinates(), x)
    for _ in range(REFINEMENTS):
        gradient, hessian = completed(derivatives(reparameterised(coordinates, target)))
        if hessian.ndim < 2 or not np.isfinite(hessian).all():
            raise _no_normal(
                target, x, "lies on an edge of the support, or is flat in some direction"
            )
        bends, axes = np.linalg.eigh(hessian)
        if not bends[0] > 0:
            raise _no_normal(target, x, "is flat in some direction")
        newton_step = axes @ (gradient @ axes / bends)
        coordinates = coordinates.whitened(newton_step, axes / np.sqrt(bends))
    if not 1 / MAX_CHANGE < bends[0] <= bends[-1] < MAX_CHANGE:
        raise _no_normal(target, x, "is flat in some direction, or is a kink")
    assert coordinates.shift is not None
    assert coordinates.scale is not None
    return coordinates.shift, coordinates.scale


def _no_normal(target: Model, x: Vector, why: str) -> TargetError:
    return TargetError(
        f"The highest point, {target.describe(x)}, {why}, so no Normal matches it. "
        "Reparameterise, or use a sampler."
    )
