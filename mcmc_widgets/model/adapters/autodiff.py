"""What the adapters share: a target whose value and gradient come from one call."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mcmc_widgets.model.errors import TargetError
from mcmc_widgets.model.target import Target


def autodiff_target(
    value: Callable[..., Any], fused: Callable[..., tuple[Any, Any]], start: Any, **options: Any
) -> Target:
    """A target on `value`, whose gradient is that of `fused`, tried once at the start."""
    if "grad" in options:
        raise TypeError("The library's autodiff gives the gradient: leave grad out.")
    target = Target(value, start, **options)
    target.fused = fused
    with np.errstate(all="ignore"):
        target.value_and_grad(target.start)
    return target


def first_that_works(builders: list[Callable[[], Target]]) -> Target:
    """The first target that can be built, from the fastest and most exact to the most lenient."""
    for build in builders[:-1]:
        try:
            return build()
        except TargetError:
            continue
    return builders[-1]()
