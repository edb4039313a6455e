"""Call a user's function with parameters by name."""

import inspect
from collections.abc import Callable, Sequence

import numpy as np

from mcmc_widgets.base.arguments import suggestion
from mcmc_widgets.base.arrays import Array, Indices, Vector
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.base.formatting import describe
from mcmc_widgets.base.names import by_name


class NamedArguments:
    """The parameters that `function` asks for, after its first `skip` arguments.

    `role` is what to call the function in an error.
    """

    def __init__(
        self, function: Callable[..., object], names: Sequence[str], *, skip: int = 0, role: str
    ) -> None:
        self._names = names
        self._columns: dict[str, Indices] = {}
        """For each argument, the places of its values, in its own shape."""
        stems = list(dict.fromkeys(name.partition("[")[0] for name in names))
        for each in list(inspect.signature(function).parameters.values())[skip:]:
            if each.kind is each.VAR_KEYWORD:
                wanted = stems
            elif each.name in stems:
                wanted = [each.name]
            elif each.default is each.empty and each.kind is not each.VAR_POSITIONAL:
                hint = suggestion(each.name, stems)
                raise TargetError(f"{role} takes {each.name!r}, which is not a parameter. {hint}")
            else:
                continue
            places = np.arange(len(names), dtype=float)
            self._columns |= {n: by_name(places, names, n).astype(np.intp) for n in wanted}

    def of(self, values: Array) -> dict[str, Array]:
        """From one draw, or from many along the first axes. A lone scalar is a NumPy float."""
        return {name: values[..., columns][()] for name, columns in self._columns.items()}

    def describe(self, values: Vector) -> str:
        return describe(self._names, values)
