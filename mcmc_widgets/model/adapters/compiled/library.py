"""`LibraryFunction`: the interface that each library's adapter implements."""

import functools
import pickle
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.model.calling.functions import UserFunction

NOT_CONNECTED = "The result is not connected to the parameters, so autodiff finds no gradient."

Value: TypeAlias = Callable[[Vector], ArrayLike]
Fused: TypeAlias = Callable[[Vector], tuple[ArrayLike, ArrayLike | None]]


class Evaluators(NamedTuple):
    """A log-density on NumPy arrays, alone and with its gradient. Neither edits its argument."""

    value: Value
    fused: Fused


def unpacked(value: Callable[[Vector], object], packed: Callable[[Vector], object]) -> Evaluators:
    """Convert a library's results to NumPy. `packed` gives the gradient and then the value."""

    def plain(x: Vector) -> Any:
        result = value(x)
        if result is None or isinstance(result, tuple):
            return result  # For the target to explain.
        array = np.asarray(result)
        return array.item() if array.size == 1 else array

    def fused(x: Vector) -> tuple[float, Vector]:
        array = np.asarray(packed(x))
        return float(array[-1]), array[:-1]

    return Evaluators(plain, fused)


def pickled(state: dict[str, object]) -> bytes:
    """Pickle `state`, lambdas included, so that the receiver can choose when to load it."""
    from joblib import wrap_non_picklable_objects

    return pickle.dumps(wrap_non_picklable_objects(state, keep_wrapper=False))


def of_one_point(fn: UserFunction, vectorized: bool | None) -> UserFunction:
    """Return `fn` as a function of one point. The library's own `vmap` then makes the batches."""
    if not vectorized:
        return fn
    return functools.wraps(fn)(lambda x, *args: fn(x[None], *args)[0])


class LibraryFunction(ABC):
    """A user's function in one precision. It holds nothing that cannot be pickled."""

    compilers: tuple[str, ...] = ()
    """The ways to compile it, fastest first."""
    gradient_advice: str
    """What makes this library's autodiff go wrong."""

    @abstractmethod
    def eager(self) -> Evaluators:
        """Return the function with no compiler. Compiled forms are checked against this one."""

    def compiled(self, compiler: str, x: Vector) -> Evaluators | None:
        """Compile the function for points like `x`. Return None, or raise, if that fails."""
        return None

    def mapped(self, points: Array) -> Callable[[Array], object] | None:
        """Vectorise the function over rows like `points`. Return None, or raise, if that fails."""
        return None

    def try_at(self, x: Vector) -> None:
        """Raise if the function cannot run at `x` in this precision."""
        self.eager().value(x)

    def begin_run(self, x: Vector) -> None:  # noqa: B027
        """Bring anything else that was compiled up to date, for a run that starts at `x`."""
