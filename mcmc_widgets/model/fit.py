"""`Fit`: the model, drawn on its data."""

import copy
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from mcmc_widgets.base.arguments import as_vector
from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.base.by_name import NamedArguments
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.model.space import Space


class Fit:
    """A curve that depends on the parameters, and the data that it is meant to describe.

    Parameters
    ----------
    curve
        `curve(x, a, b)` takes an array of abscissae, and then any of the parameters by name. A
        vector's name gives all its entries.
    x, y
        The data. Without `y`, `x` is a sample and `curve` is its density.
    yerr
        The error of each `y`, or one for all.

    Examples
    --------
    >>> fit = Fit(lambda x, slope: slope * x, [1, 2, 3], [2.1, 3.9, 6.2])
    >>> target = mw.Target(lambda x: -((x[0] - 2) ** 2), {"slope": 2}, fit=fit)
    >>> target.fit.at(np.array([10.0]), target.start)
    array([20.])
    """

    _arguments: NamedArguments

    def __init__(
        self,
        curve: Callable[..., ArrayLike],
        x: ArrayLike,
        y: ArrayLike | None = None,
        *,
        yerr: ArrayLike | None = None,
    ) -> None:
        if not callable(curve):
            raise TargetError("curve must be a function, as in lambda x, a, b: a + b * x.")
        self.curve, self.x = curve, as_vector("x", x)
        self.y = None if y is None else as_vector("y", y)
        self.yerr = None if yerr is None else as_vector("yerr", yerr)
        if self.y is not None and self.y.size != self.x.size:
            raise TargetError(f"x has {self.x.size:,} values, but y has {self.y.size:,}.")
        if self.yerr is not None:
            if self.y is None or self.yerr.size not in (1, self.x.size) or self.yerr.min() < 0:
                raise TargetError("yerr needs y, and must be 0 or more: one number, or one a row.")
            self.yerr = np.broadcast_to(self.yerr, self.x.shape)

    def checked(self, space: Space) -> "Fit":
        """A copy that knows where in the values of `space` its parameters are."""
        twin = copy.copy(self)
        twin._arguments = NamedArguments(self.curve, space.names, skip=1, role="curve")
        return twin

    def at(self, x: Vector, values: Vector) -> Vector:
        """The curve over `x`, for one draw."""
        arguments = self._arguments.of(values)
        try:
            with np.errstate(all="ignore"):
                heights = np.asarray(self.curve(x.copy(), **arguments), float)
        except Exception as error:
            where = self._arguments.describe(values)
            raise TargetError(f"curve raised {type(error).__name__} at {where}: {error}") from error
        if heights.size not in (1, x.size):
            raise TargetError(
                f"curve returned shape {heights.shape} for {x.size} values of x. It must return "
                "one height for each."
            )
        return np.broadcast_to(heights.ravel(), x.shape)
