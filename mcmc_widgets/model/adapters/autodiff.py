"""What the adapters share: a target whose value and gradient come from one call."""

from collections.abc import Callable, Iterable

import numpy as np

from mcmc_widgets.base.arrays import PointLike
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.model.fit import Fit
from mcmc_widgets.model.functions import Functions, UserFunction
from mcmc_widgets.model.space import Bounds, Space, space_of
from mcmc_widgets.model.target import Target


def autodiff_target(
    value: UserFunction,
    fused: UserFunction,
    start: PointLike,
    *,
    names: Iterable[str] | None = None,
    bounds: Bounds | None = None,
    space: Space | None = None,
    grad: None = None,
    fit: Fit | None = None,
) -> Target:
    """A target on `value`, whose gradient is that of `fused`, tried once at the start."""
    if grad is not None:
        raise TypeError("The library's autodiff gives the gradient: leave grad out.")
    functions = Functions(value, fused=fused, gradient_is_tested=True)
    target = Target.from_parts(functions, space or space_of(start, names, bounds), start, fit=fit)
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
