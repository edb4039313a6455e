"""Run JAX in a precision of our own, and leave the user's as it was.

JAX converts a NumPy array once, and reuses the result for as long as a trace holds it, even under
another precision. So a float64 trace of ours would break the user's float32 call on the same data,
and theirs would break ours. We keep no trace, and where theirs is in the way we clear JAX's caches,
which costs them only a recompilation.
"""

import gc
import weakref
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import jax
import jax.experimental
import numpy as np
from jax.extend.core import ClosedJaxpr, Jaxpr

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.model.calling.functions import UserFunction

ResultT = TypeVar("ResultT")

# Older releases of JAX keep it in `experimental`.
enable_x64 = (jax if hasattr(jax, "enable_x64") else jax.experimental).enable_x64

UNTRACEABLE = (jax.errors.JAXTypeError, jax.errors.JAXIndexError)
"""What a trace raises for a function that looks at its values, as with a Python `if`."""


def eagerly(function: UserFunction, wide: bool) -> Callable[[Vector], object]:
    """Wrap `function` to run one operation at a time, so that no `jit` inside it keeps a trace."""

    def call(x: Vector) -> object:
        with enable_x64(wide), jax.disable_jit():
            return _retried(lambda: function(x), (TypeError, jax.errors.JaxRuntimeError))

    return call


def _retried(action: Callable[[], ResultT], clashes: tuple[type[Exception], ...]) -> ResultT:
    """Try again with no trace in the way, after an error that mixed precisions can cause."""
    try:
        return action()
    except UNTRACEABLE:
        raise
    except clashes:
        pass  # Its traceback holds the trace, until this block is left.
    jax.clear_caches()
    gc.collect()
    return action()


def ahead_of_time(function: UserFunction, x: Vector, wide: bool) -> Callable[[Vector], object]:
    """Compile `function` for points like `x`."""
    foreign = wide != jax.config.jax_enable_x64
    dtype = np.float64 if wide else np.float32
    with enable_x64(wide):
        example = x.astype(dtype)
        executable, arrays = _retried(lambda: _compile(function, example), (TypeError, ValueError))
    if foreign and any(array() is not None for array in arrays):
        gc.collect()
        if any(array() is not None for array in arrays):  # The user's own `jit` has kept a trace.
            jax.clear_caches()

    def call(x: Vector) -> object:
        with enable_x64(wide):
            return executable(x if wide else x.astype(dtype))

    return call


def trace(function: UserFunction, x: object) -> Any:
    """Return `jax.jit(function).trace(x)`. Raise errors afterwards: JAX leaks an aborted trace."""
    errors: list[Exception] = []

    def completing(x: object) -> object:
        try:
            return function(x)
        except Exception as error:
            errors.append(error)
            return None

    traced = jax.jit(completing).trace(x)
    if errors:
        del traced
        raise errors.pop()
    return traced


def _compile(function: UserFunction, x: Any) -> tuple[Any, list[Callable[[], object]]]:
    """Return the executable, and weak references to the NumPy arrays that JAX converted."""
    traced = trace(function, x)
    constants = (constant for each in jaxprs_in(traced.jaxpr) for constant in each.consts)
    converted = (each for each in constants if isinstance(each, np.ndarray))
    arrays: list[Callable[[], object]] = [
        weakref.ref(each) for each in converted if type(each) is not np.ndarray
    ]
    return traced.lower().compile(), arrays


def jaxprs_in(closed: Any) -> Iterator[Any]:
    """Yield a closed jaxpr, and the jaxprs of all its calls, branches and loops."""
    yield closed
    for equation in closed.jaxpr.eqns:
        for parameter in equation.params.values():
            for each in parameter if isinstance(parameter, tuple) else (parameter,):
                if isinstance(each, ClosedJaxpr):
                    yield from jaxprs_in(each)
                elif isinstance(each, Jaxpr):
                    yield from jaxprs_in(ClosedJaxpr(each, [None] * len(each.constvars)))
