"""Call a user's function with parameters by name."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from mcmc_widgets.base.arguments import signature, suggestion
from mcmc_widgets.base.arrays import Array, Flags, Vector
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.base.formatting import describe
from mcmc_widgets.base.names import by_name


class Argument:
    """A parameter, or an array of them, as a function gets it."""

    def __init__(self, name: str, names: Sequence[str], integers: Flags | None) -> None:
        self._columns = by_name(np.arange(len(names), dtype=float), names, name).astype(np.intp)
        self._column = None if self._columns.ndim else int(self._columns)
        self._whole = integers is not None and bool(integers[self._columns].all())

    def of(self, values: Array) -> Any:
        """Take the argument from one draw, or from many. A lone integer is an `int`."""
        if self._column is not None and values.ndim == 1:
            return int(values[self._column]) if self._whole else values[self._column]
        chosen = values.take(self._columns, -1)
        return chosen.astype(np.int64) if self._whole else chosen


class NamedArguments:
    """The parameters that `function` asks for, after its first `skip` arguments.

    `role` is what to call the function in an error. `integers` marks the names that are those.
    """

    def __init__(
        self,
        function: Callable[..., object],
        names: Sequence[str],
        *,
        skip: int = 0,
        role: str,
        integers: Flags | None = None,
    ) -> None:
        self._names = names
        self._arguments: dict[str, Argument] = {}
        stems = list(dict.fromkeys(name.partition("[")[0] for name in names))
        for each in list(signature(function).parameters.values())[skip:]:
            if each.kind is each.VAR_KEYWORD:
                wanted = stems
            elif each.name in stems:
                wanted = [each.name]
            elif each.default is each.empty and each.kind is not each.VAR_POSITIONAL:
                hint = suggestion(each.name, stems)
                raise TargetError(f"{role} takes {each.name!r}, which is not a parameter. {hint}")
            else:
                continue
            self._arguments |= {name: Argument(name, names, integers) for name in wanted}

    def of(self, values: Array) -> dict[str, Array]:
        """Take the arguments from one draw, or from many. A lone scalar is a NumPy float."""
        return {name: each.of(values) for name, each in self._arguments.items()}

    def describe(self, values: Vector) -> str:
        return describe(self._names, values)
