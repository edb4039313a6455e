"""A user's function of many points at once, as with emcee's `vectorize`."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.model.calling.functions import (
    LEEWAY,
    RELATIVE,
    Functions,
    UserFunction,
    differ,
    outcome,
)
from mcmc_widgets.model.space import Space

CONTRACT = "With vectorized=True it takes an array (n, dim), a point a row, and returns (n,)."


class BatchMismatch(TargetError):
    """A vectorised function gives a point a value that depends on the other points of the batch."""


@dataclass(frozen=True)
class OneRow:
    """A vectorised function, called on a single point."""

    function: UserFunction

    def __call__(self, x: Vector, *args: object) -> Any:
        result = self.function(x[None], *args)
        return result[0] if np.shape(result)[:1] == (1,) else result


class CheckedBatch:
    """A vectorised log-density that is compared with single calls as a run goes on.

    A missing `axis` may do no harm near the start, so real batches are checked: each time the
    number of calls doubles, and whenever no point of a batch has any density.
    """

    def __init__(self, function: UserFunction, space: Space) -> None:
        self._function, self._space, self._calls = function, space, 0

    def __call__(self, points: Array, *args: object) -> object:
        result = np.asanyarray(self._function(points.copy(), *args))
        self._calls += 1
        if self._calls.bit_count() == 1 or not (result[0] > -np.inf or np.any(result > -np.inf)):
            self._check(points, np.asarray(result, float).reshape(len(points)), args)
        return result

    def _check(self, points: Array, values: Vector, args: tuple[object, ...]) -> None:
        def alone(x: Vector) -> float:
            return outcome(lambda x: OneRow(self._function)(x.copy(), *args), x)

        for row in range(0, len(points), 1 + len(points) // 8):
            x, together = points[row], np.fmax(values[row], -np.inf)
            # A function that is random, or that fails on the point alone, shows nothing.
            if (own := alone(x)) > -np.inf and differ(own, together, LEEWAY) and own == alone(x):
                cause = (
                    "Does a sum or a mean lack its axis?"
                    if together > -np.inf
                    else "Does one bad row rule out all the rows? Use np.where to treat each alone."
                )
                raise BatchMismatch(
                    f"log_density gives {own:.8g} at {self._space.describe(x)} alone, but "
                    f"{together:.8g} among {len(points):,} points. {cause} {CONTRACT}"
                )


def log_posteriors(prior: UserFunction, likelihood: UserFunction, rows: object, x: Array) -> Array:
    """Add up a vectorised prior and likelihood at each row of `x`."""
    log_priors = np.asarray(prior(x.copy()))
    with np.errstate(all="ignore"):  # The likelihood need not be defined where the prior is zero.
        total = log_priors + np.sum(likelihood(x, rows), axis=1)
    return np.where(log_priors == -np.inf, -np.inf, total)


def vectorized_functions(given: Functions, space: Space, start: Vector) -> Functions:
    """Adapt functions whose log-density takes rows. The gradient may take rows, or one point."""
    # Never as many points as parameters, which would hide a mix-up of the two axes.
    points = space.points_around(start, [0.01] * (3 if start.size == 4 else 2))
    batch = CheckedBatch(given.log_density, space)
    with np.errstate(all="ignore"):
        if fault := _fault(given.log_density, points, given.args, (len(points),)):
            raise TargetError(f"log_density {fault} {CONTRACT}")
        functions = replace(given, log_density=OneRow(given.log_density), batch=batch)
        if given.grad is None or _fault(given.grad, points, given.args, points.shape):
            return functions
    return replace(functions, grad=OneRow(given.grad), batch_grad=given.grad)


def _fault(
    function: UserFunction, points: Array, args: tuple[object, ...], shape: tuple[int, ...]
) -> str:
    """Say how `function` of all the points differs from `function` of each point, or return ""."""
    try:
        together = np.array(function(points.copy(), *args), float)
        if together.shape != shape:
            return f"returned shape {together.shape} for points of shape {points.shape}."
        alone, again = (
            np.array([OneRow(function)(x.copy(), *args) for x in points], float).reshape(shape)
            for _ in range(2)
        )
    except Exception as error:
        said = str(error).rstrip(".")
        return f"raised {type(error).__name__} on {len(points)} points, or on one of them: {said}."
    is_noisy = not np.array_equal(alone, again, equal_nan=True)
    if is_noisy or np.allclose(together, alone, rtol=LEEWAY * RELATIVE, atol=1e-9, equal_nan=True):
        return ""
    return (
        f"gives a point one value alone, and another among {len(points)} points. Does a sum or a "
        "mean lack its axis?"
    )
