"""The user's own functions, as a target holds them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

from mcmc_widgets.base.arrays import Vector

UserFunction: TypeAlias = Callable[..., Any]
"""It takes a position and any extra arguments. What it returns has yet to be checked."""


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
    many: UserFunction | None = None
    """The log-density at each row of `(n, dim)`. It may give None, to have them taken singly."""
    many_grads: UserFunction | None = None
    """Likewise the gradient."""

    def renewed(self, start: Vector) -> "Functions":
        """These functions as a new run from `start` should have them."""
        return self
