"""What to tell a user whose function misbehaved. None of this runs while all is well."""

import inspect
import math
import traceback
from collections.abc import Callable
from typing import Any

import numpy as np

from mcmc_widgets.base.errors import TargetError

OUTSIDE = "Return -np.inf outside the support, or declare bounds."
ADAPTERS = {
    "torch": "Target.from_torch",
    "jax": "Target.from_jax",
    "jaxlib": "Target.from_jax",
    "tensorflow": "Target.from_tensorflow",
    "tensorflow_probability": "Target.from_tensorflow",
    "pymc": "Target.from_pymc",
    "pytensor": "Target.from_pymc",
}


def adapter_for(value: object) -> str | None:
    """The adapter for the library that `value` comes from, if there is one."""
    return ADAPTERS.get(type(value).__module__.partition(".")[0])


def as_log_density(value: Any, where: Callable[[], str]) -> float:
    """The float in a result that was not a plain float."""
    if value is None:
        raise TargetError(
            f"log_density returned None at {where()}. Does every branch return a value? {OUTSIDE}"
        )
    if isinstance(value, tuple):
        raise TargetError(
            f"log_density returned a tuple at {where()}. Return the log-density alone, as one "
            "number; a gradient goes in grad=."
        )
    if np.ma.is_masked(value) and np.size(value) == 1:
        return math.nan  # As an array, it would read 0.
    try:
        array = np.asarray(value)
    except Exception as error:
        raise TargetError(_not_a_number(value, where())) from error
    if array.dtype.kind not in "fiu":
        raise TargetError(_not_a_number(value, where()))
    if array.size != 1:
        raise TargetError(
            f"log_density returned an array of shape {array.shape} at {where()}, not one number. "
            "Sum it: the log-densities of independent terms add."
        )
    return float(array.item())


def _not_a_number(value: object, where: str) -> str:
    adapter = adapter_for(value)
    advice = f"Wrap the function with {adapter}." if adapter else "It must return a real number."
    return f"log_density returned a {type(value).__name__} at {where}. {advice}"


def raised(role: str, function: Callable[..., Any], error: Exception, where: str) -> TargetError:
    """The error to raise from one that the user's `function` raised."""
    if isinstance(error, TargetError):
        return TargetError(f"{error} (At {where}.)")
    seen = f"{role} raised {type(error).__name__} at {where}: {str(error).rstrip('.')}."
    return TargetError(f"{seen} {_advice(function, error)}".rstrip())


def _advice(function: Callable[..., Any], error: Exception) -> str:
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    if isinstance(error, TypeError) and "positional argument" in str(error):
        return (
            "It gets all the parameters as one array: unpack them inside (mu, sigma = x), "
            "and pass data through args=."
        )
    adapter = _adapter_in_use(function, [frame.f_globals.get("__name__", "") for frame in frames])
    if adapter:
        return f"It gets a NumPy array. For a function written in that library, use {adapter}."
    if isinstance(error, IndexError) or "values to unpack" in str(error):
        return "Does start have one value for each parameter?"
    if isinstance(error, ValueError | ArithmeticError):
        return f"Is that point outside the support? {OUTSIDE}"
    return ""


def _adapter_in_use(function: Callable[..., Any], modules: list[str]) -> str | None:
    """Look for another library in the traceback, and in the names that the function uses."""
    if inspect.isfunction(function):
        used = inspect.getclosurevars(function)
        for value in (*used.globals.values(), *used.nonlocals.values()):
            modules.append(value.__name__ if inspect.ismodule(value) else type(value).__module__)
    found = (ADAPTERS.get(module.partition(".")[0]) for module in modules)
    return next(filter(None, found), None)


def bad_start(value: float, where: str) -> TargetError:
    """The error for a start at which the log-density is NaN or -inf."""
    if np.isnan(value):
        return TargetError(
            f"log_density is NaN at the start, {where}. Check the data for missing values, and "
            "that the start lies inside the support."
        )
    return TargetError(
        f"log_density is -inf at the start, {where}. Start inside the support. If you take the "
        "log of a product of densities, it may have underflowed: add log-densities instead."
    )
