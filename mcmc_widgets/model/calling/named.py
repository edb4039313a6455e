"""A model's functions that take their parameters by name, as in `def lp(mu, theta)`."""

import inspect
from collections.abc import Mapping
from typing import Any, TypeVar, cast

import numpy as np

from mcmc_widgets.base.arrays import Array, PointLike
from mcmc_widgets.base.by_name import Argument
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.model.calling.functions import UserFunction
from mcmc_widgets.model.space import Space

Optional = TypeVar("Optional", UserFunction, UserFunction | None)


class ByName:
    """`function`, made to take a position and extra arguments like any other."""

    def __init__(
        self, function: UserFunction, arguments: list[Argument], extras: list[str]
    ) -> None:
        self.function, self._arguments, self._extras = function, arguments, extras
        self._indices = [(each.name, each.index) for each in arguments]
        self._integers = [each.name for each in arguments if each.whole]

    def __call__(self, x: Array, *extras: object) -> object:
        """`x` is one position or one a row, and is the function's own to edit."""
        named: dict[str, Any]
        if x.ndim > 1:
            named = {each.name: each.of(x) for each in self._arguments}
        else:  # The same, with less to do: a sweep of labels comes here once for each.
            named = {name: x[index] for name, index in self._indices}
            for name in self._integers:
                value = named[name]
                named[name] = value.astype(np.int64) if value.ndim else int(value)
        for place, name in enumerate(self._extras):
            named[name] = extras[place]
        return self.function(**named)


def positional(
    function: Optional, start: PointLike, space: Space, *, extras: int, role: str
) -> Optional:
    """`function` as one of a position and `extras` more arguments.

    It is called by name if `start` is a dict of two or more keys that are all among its arguments.
    """
    if function is None or not isinstance(start, Mapping) or len(start) < 2:
        return function
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):  # A compiled function may have no signature.
        return function
    named = {p.name: p for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)}
    others = [name for name in named if name not in start]
    # In `def lp(x, y)` with args=(data,), y is the data, whatever the parameters are called.
    if not set(start) <= set(named) or len(others) < extras:
        return function
    for name in others[extras:]:
        if named[name].default is inspect.Parameter.empty:
            raise TargetError(
                f"{role} takes {name!r}, which is not among the keys of start, {list(start)}. Add "
                "it there if it is a parameter, or pass it through args= if it is data."
            )
    arguments = [Argument.named(name, space.names, space.integers) for name in start]
    return cast(Optional, ByName(function, arguments, others[:extras]))
