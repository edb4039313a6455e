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
"""The factor on both tolerances during a run, so that a rounding error cannot stop the run."""


class AdaptedFunction:
    """A function of another library, whose methods already take NumPy arrays."""


@dataclass(frozen=True)
class Functions:
    """A log-density and its optional gradient, as given. Their results are not yet checked."""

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
    """The gradient at each row of `(n, dim)`."""

    def renewed(self, start: Vector) -> "Functions":
        """Return the functions for a new run from `start`."""
        return self


def outcome(value: Callable[[Vector], object], x: Vector) -> float:
    """Return the log-density at `x`, with `-inf` in place of an error or NaN."""
    try:
        with np.errstate(all="ignore"):
            number = float(np.asarray(value(x)).item())
    except Exception:
        return -math.inf
    return -math.inf if math.isnan(number) else number


def differ(a: float, b: float, leeway: float = 1.0) -> bool:
    """Return whether two log-densities differ by more than `leeway` times the rounding error."""
    return not math.isclose(a, b, rel_tol=leeway * RELATIVE, abs_tol=leeway * ABSOLUTE)
