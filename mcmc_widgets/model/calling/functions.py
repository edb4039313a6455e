"""The user's own functions, as a target holds them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from mcmc_widgets.base.arrays import Vector

UserFunction: TypeAlias = Callable[..., Any]
"""A function of a position and any extra arguments, whose result has not yet been checked."""

ABSOLUTE, RELATIVE = 1e-3, 2e-6
"""How far rounding moves a log-density, when a compiler reorders its sums in float32."""
LEEWAY = 10.0
"""The factor on both once a run has begun, so that a rounding error cannot stop it."""


class AdaptedFunction:
    """A function of another library, whose methods already take NumPy arrays."""


@dataclass(frozen=True)
class Functions:
    """A log-density and what is known of its gradient. None of them is yet safe to call."""

    log_density: UserFunction
    grad: UserFunction | None = None
    fused: UserFunction | None = None
    """Value and gradient in one call, where a library's autodiff gives both at once."""
    args: tuple[object, ...] = ()
    gradient_is_tested: bool = False
    """Whether the gradient is known to be right, or `renewed` checks it, so that a run need not."""
    batch: UserFunction | None = None
    """The log-density at each row of `(n, dim)`. It may give None, to have them taken singly."""
    batch_grad: UserFunction | None = None
    """Likewise the gradient."""

    def renewed(self, start: Vector) -> "Functions":
        """Return the functions for a new run from `start`."""
        return self


def outcome(value: Callable[[Vector], object], x: Vector) -> float:
    """The log-density at `x`. An error, NaN and `-inf` are alike: no chain may go there."""
    try:
        with np.errstate(all="ignore"):
            number = float(np.asarray(value(x)).item())
    except Exception:
        return -math.inf
    return -math.inf if math.isnan(number) else number


def differ(a: float, b: float, leeway: float = 1.0) -> bool:
    """Whether two log-densities are further apart than `leeway` times rounding explains."""
    return not math.isclose(a, b, rel_tol=leeway * RELATIVE, abs_tol=leeway * ABSOLUTE)
