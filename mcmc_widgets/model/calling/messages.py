"""Error messages for a user's function that raised, or that returned a bad value."""

import inspect
import math
from collections.abc import Callable
from pathlib import Path
from types import TracebackType

import numpy as np

from mcmc_widgets.base.arguments import signature
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.model.adapters.recognition import adapter_for, adapter_in_use
from mcmc_widgets.model.calling.functions import AdaptedFunction, UserFunction

OUTSIDE = "Return -np.inf outside the support, or declare bounds."
AS_AN_INDEX = (
    "A range in integers includes both its ends. In a flat array an integer is a float, so index "
    "with int(x[0])."
)
START = "Does start have one value for each parameter?"
PACKAGE = Path(__file__).parents[2]


def as_log_density(value: object, where: Callable[[], str]) -> float:
    """Convert a result that is not a plain float, or raise an error that says what it is."""
    if value is None:
        raise TargetError(
            f"log_density returned None at {where()}. Does every branch return a value? {OUTSIDE}"
        )
    if isinstance(value, tuple):
        raise TargetError(
            f"log_density returned a tuple at {where()}. Return the log-density alone, as one "
            "number; a gradient goes in grad=."
        )
    if isinstance(value, np.ma.MaskedArray) and value.size == 1 and np.ma.is_masked(value):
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


def raised(
    role: str,
    function: UserFunction,
    error: Exception,
    where: str,
    *,
    integers: bool = False,
) -> TargetError:
    """Explain an error that the user's `function` raised."""
    if isinstance(error, TargetError):
        return TargetError(f"{error} (At {where}.)")
    seen = f"{role} raised {type(error).__name__} at {where}: {str(error).rstrip('.')}."
    if integers and isinstance(error, IndexError):
        return TargetError(f"{seen} {AS_AN_INDEX}")
    return TargetError(f"{seen} {_advice(function, error)}".rstrip())


def _advice(function: UserFunction, error: Exception) -> str:
    calls = calls_of(error)
    files = [call.tb_frame.f_code.co_filename for call in calls]
    adapted = isinstance(getattr(function, "__self__", None), AdaptedFunction)
    if isinstance(error, TypeError) and _was_never_entered(function, calls):
        return (
            "It gets all the parameters as one array: unpack them inside (mu, sigma = x), "
            "and pass data through args=. To have them by name, give start as a dict."
        )
    unpacks = str(error).startswith(("too many values to unpack", "not enough values to unpack"))
    if isinstance(error, IndexError) or (isinstance(error, ValueError) and unpacks):
        return START
    if not adapted and (adapter := adapter_in_use(inspect.unwrap(function), files)):
        return f"It gets a NumPy array. For a function written in that library, use {adapter}."
    if isinstance(error, ValueError | ArithmeticError):
        return f"Is that point outside the support? {OUTSIDE}"
    return START if adapted else ""


def calls_of(error: BaseException) -> list[TracebackType]:
    """Return the calls that were running when `error` was raised, outermost first."""
    calls, call = [], error.__traceback__
    while call is not None:
        calls.append(call)
        call = call.tb_next
    return calls


def _was_never_entered(function: UserFunction, calls: list[TracebackType]) -> bool:
    """Return whether the error came from calling `function`, and not from its body."""
    codes = [call.tb_frame.f_code for call in calls]
    if codes and Path(codes[-1].co_filename).is_relative_to(PACKAGE):
        return True
    inner = inspect.unwrap(function)
    if not inspect.isfunction(inner) or inner.__code__ in codes:
        return False
    try:
        signature(inner).bind("x")
    except TypeError:
        return True
    return False


def bad_start(value: float, where: str) -> TargetError:
    """Make the error for a start at which the log-density is NaN or -inf."""
    if np.isnan(value):
        return TargetError(
            f"log_density is NaN at the start, {where}. Check the data for missing values, and "
            "that the start lies inside the support."
        )
    return TargetError(
        f"log_density is -inf at the start, {where}. Start inside the support. If you take the "
        "log of a product of densities, it may have underflowed: add log-densities instead."
    )
