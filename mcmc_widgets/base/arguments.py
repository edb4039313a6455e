"""Turn arguments, as people type them, into clean values or a clear error."""

import difflib
import inspect
import math
import numbers
import sys
from collections.abc import Callable, Collection
from typing import cast

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.base.errors import TargetError

MAX_LISTED = 20


def suggestion(word: object, choices: Collection[str]) -> str:
    """Return a sentence that suggests the nearest of `choices`, or lists them if none is near."""
    nearest = difflib.get_close_matches(str(word), list(choices), n=1)
    if nearest:
        return f"Did you mean {nearest[0]!r}?"
    listed, more = ", ".join(list(choices)[:MAX_LISTED]), len(choices) - MAX_LISTED
    rest = f", and {more:,} more" if more > 0 else ""
    return f"The choices are: {listed}{rest}." if choices else "There are none."


def as_count(name: str, value: object, least: int) -> int:
    """Convert `value` to an `int` of at least `least`. A whole float such as `1e4` is allowed."""
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        whole = math.isfinite(value) and value % 1 == 0
        if whole and float(value) >= least:
            return int(cast(float, value))
    raise ValueError(f"{name} must be a whole number, {least} or more, not {value!r}.")


def as_number(name: str, value: object, *, positive: bool = False) -> float:
    """Convert `value` to a finite float, or raise `ValueError`."""
    if isinstance(value, np.ndarray) and value.size == 1:
        value = value.item()
    if not isinstance(value, numbers.Real) or not math.isfinite(value):
        raise ValueError(f"{name} must be a finite number, not {value!r}.")
    if positive and float(value) <= 0:
        raise ValueError(f"{name} must be above 0, not {value!r}.")
    return float(value)


def as_floats(name: str, values: object) -> Array:
    """Return a float copy of `values`, with at least one axis. Raise if a value is missing."""
    try:
        array = np.array(values, dtype=float, ndmin=1)
    except (TypeError, ValueError) as error:
        raise TargetError(f"{name} must hold numbers only ({error}).") from None
    if array.size == 0:
        raise TargetError(f"{name} is empty.")
    missing = np.argwhere(~np.isfinite(array) | np.ma.getmask(cast(ArrayLike, values)))
    if len(missing):
        raise TargetError(
            f"{name} has {len(missing)} NaN, missing or infinite value(s), the first at position "
            f"{missing[0, 0]}. Drop or fill them."
        )
    return array


def as_vector(name: str, values: object) -> Vector:
    """Return a 1-D float copy of a scalar, list, Series, or single row or column."""
    array = as_floats(name, values)
    if array.size != max(array.shape):
        raise TargetError(f"{name} must be one list of numbers, but its shape is {array.shape}.")
    return array.ravel()


def as_args(args: object) -> tuple[object, ...]:
    """Return extra arguments as a tuple. As in SciPy, a single argument needs no tuple."""
    return tuple(args) if isinstance(args, tuple | list) else (args,)


def as_seed(seed: int | Generator | None) -> int:
    """Return a seed that can be reported and used again. If none is given, draw a new one."""
    if seed is None or isinstance(seed, Generator):
        return int(np.random.default_rng(seed).integers(2**31))
    return as_count("seed", seed, 0)


def signature(function: Callable[..., object]) -> inspect.Signature:
    """Return a function's signature, even if an annotation names something undefined."""
    if sys.version_info >= (3, 14):  # Annotations are evaluated when they are first read.
        from annotationlib import Format

        return inspect.signature(function, annotation_format=Format.FORWARDREF)
    return inspect.signature(function)
