"""Call a model's function as it expects: with parameters by name, or with a single number."""

import contextlib
import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import numpy as np

from mcmc_widgets.base.arguments import signature
from mcmc_widgets.base.arrays import Array, PointLike
from mcmc_widgets.base.by_name import Argument
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.model.calling.functions import UserFunction
from mcmc_widgets.model.space import Space

Optional = TypeVar("Optional", UserFunction, UserFunction | None)


@dataclass(frozen=True)
class ByName:
    """A function that takes parameters by name, adapted to take a position and extra arguments."""

    function: UserFunction
    arguments: dict[str, Argument]
    extras: list[str]

    def __call__(self, x: Array, *extras: object) -> object:
        """Call the function on one position, or on one a row."""
        named = {name: each.of(x) for name, each in self.arguments.items()}
        if extras:
            named.update(zip(self.extras, extras, strict=False))
        return self.function(**named)


class LoneParameter:
    """A function of one parameter. It gets an array of one value, or a number if it refuses that.

    `math.log`, for example, raises `TypeError` on an array. An integer arrives as an `int`.
    """

    def __init__(self, function: UserFunction, *, whole: bool = False) -> None:
        self.__wrapped__, self._number = function, int if whole else float
        self._takes_number = False

    def __call__(self, x: Array, *extras: object) -> Any:
        if self._takes_number:
            return self.__wrapped__(self._number(x[0]), *extras)
        number = x[0]  # The function may edit its argument before it fails.
        try:
            return self.__wrapped__(x, *extras)
        except TypeError:
            with contextlib.suppress(TypeError, AttributeError):
                result = self.__wrapped__(self._number(number), *extras)
                self._takes_number = True
                return result
            raise


def positional(
    function: Optional,
    start: PointLike,
    space: Space,
    extras: int,
    role: str,
    vectorized: bool = False,
) -> Optional:
    """Adapt `function` to take a position and `extras` more arguments.

    It is called by name if all the keys of `start` are among its arguments, and `start` has two or
    more keys, or one matrix.
    """
    if function is None:
        return None
    named = None
    if isinstance(start, Mapping) and (len(start) > 1 or np.ndim(*start.values()) > 1):
        named = _by_name(function, list(start), space, extras, role)
    if named is None and space.dim == 1 and not vectorized:
        return cast(Optional, LoneParameter(function, whole=space.has_integers))
    return cast(Optional, named or function)


def _by_name(
    function: UserFunction, keys: list[str], space: Space, extras: int, role: str
) -> ByName | None:
    try:
        parameters = signature(function).parameters.values()
    except (TypeError, ValueError):  # A compiled function may have no signature.
        return None
    named = {p.name: p for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)}
    others = [name for name in named if name not in keys]
    # In `def lp(x, y)` with args=(data,), y is the data, whatever the parameters are called.
    if not set(keys) <= set(named) or len(others) < extras:
        return None
    for name in others[extras:]:
        if named[name].default is inspect.Parameter.empty:
            raise TargetError(
                f"{role} takes {name!r}, which is not among the keys of start, {keys}. Add "
                "it there if it is a parameter, or pass it through args= if it is data."
            )
    arguments = {name: Argument(name, space.names, space.integers) for name in keys}
    return ByName(function, arguments, others[:extras])
