"""Call a user's function with parameters by name."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mcmc_widgets.base.arguments import signature, suggestion
from mcmc_widgets.base.arrays import Array, Flags, Indices, Vector
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.base.formatting import describe
from mcmc_widgets.base.names import by_name


class Argument:
    """A parameter, or an array of them, as a function gets it."""

    def __init__(self, name: str, columns: Indices, *, whole: bool) -> None:
        self.name, self._columns, self.whole = name, columns, whole
        self._column = None if columns.ndim else int(columns)

    @classmethod
    def named(cls, name: str, names: Sequence[str], integers: Flags | None = None) -> "Argument":
        columns = by_name(np.arange(len(names), dtype=float), names, name).astype(np.intp)
        return cls(name, columns, whole=integers is not None and bool(integers[columns].all()))

    def of(self, values: Array) -> Any:
        """From one draw, or from many along the first axes. A lone integer is an `int`."""
        if self._column is not None and values.ndim == 1:
            return int(values[self._column]) if self.whole else values[self._column]
        chosen = values.take(self._columns, -1)
        return chosen.astype(np.int64) if self.whole else chosen

    @property
    def index(self) -> int | slice | Indices:
        """The quickest way to it in one draw. Where that is a slice, it gives a view."""
        if self._column is not None:
            return self._column
        first, size = int(self._columns.flat[0]), self._columns.size
        adjacent = np.array_equal(self._columns, np.arange(first, first + size))
        return slice(first, first + size) if adjacent else self._columns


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
            self._arguments |= {name: Argument.named(name, names, integers) for name in wanted}

    def of(self, values: Array) -> dict[str, Array]:
        """From one draw, or from many along the first axes. A lone scalar is a NumPy float."""
        return {name: each.of(values) for name, each in self._arguments.items()}

    def describe(self, values: Vector) -> str:
        return describe(self._names, values)


class DrawFunction:
    """A user's function that takes parameters by name, and gives one number for a draw.

    It acts as if it were called on one draw at a time, but is given them all at once if that
    agrees with single draws.
    """

    PROBES = 5

    def __init__(
        self,
        function: Callable[..., ArrayLike],
        names: Sequence[str],
        *,
        role: str,
        integers: Flags | None = None,
    ) -> None:
        self._function, self._role = function, role
        self._arguments = NamedArguments(function, names, role=role, integers=integers)

    def __call__(self, draws: Array) -> Vector:
        """One number for each row of `draws`."""
        with np.errstate(all="ignore"):
            together = self._together(draws) if len(draws) > self.PROBES else None
            return (
                np.array([self._single(each) for each in draws]) if together is None else together
            )

    def _together(self, draws: Array) -> Vector | None:
        try:
            results = np.asarray(self._function(**self._arguments.of(draws)), float)
        except Exception:  # It was written for one draw. A real fault will show there too.
            return None
        rows = np.linspace(0, len(draws) - 1, self.PROBES).astype(int)
        agrees = results.shape == (len(draws),) and np.allclose(
            results[rows], [self._single(each) for each in draws[rows]], 1e-12, 0, equal_nan=True
        )
        return results if agrees else None

    def _single(self, values: Vector) -> float:
        try:
            result = self._function(**self._arguments.of(values))
            numbers = np.asarray(result, float)
        except Exception as error:
            where = self._arguments.describe(values)
            message = f"{self._role} raised {type(error).__name__} at {where}: {error}"
            raise TargetError(message) from error
        if result is None or numbers.size != 1:
            got = None if result is None else f"shape {numbers.shape}"
            raise TargetError(f"{self._role} returned {got}. It must return one number for a draw.")
        return float(numbers.item())
