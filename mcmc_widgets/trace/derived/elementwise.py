"""Call a function of one draw on all the draws at once, where that is sure to give the same.

Trying it on whole arrays and checking a few draws would not be sure: `theta - theta.mean()` can
pass by luck, and so can a branch that is seldom taken. Two things make it so. The function refers
to nothing that could hold state, and it is given `AllDraws`, which refuse whatever mixes draws.
"""

import dis
import inspect
import numbers
import types
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import scipy.special
from numpy.lib.mixins import NDArrayOperatorsMixin

from mcmc_widgets.base.arrays import Array

PURE = (abs, np.sum, np.mean, np.max, np.min)
REDUCTIONS = frozenset({"sum", "mean", "max", "min"})
CONSTANTS = frozenset({"special", "pi", "e", "inf", "nan"})
IMPURE_OPERATIONS = (
    "STORE_GLOBAL", "STORE_DEREF", "STORE_ATTR", "STORE_SUBSCR", "STORE_SLICE", "DELETE", "IMPORT",
    "MAKE_FUNCTION", "IS_OP", "MATCH", "FORMAT", "PUSH_EXC_INFO",
)  # fmt: skip
"""Bytecode, by how its name begins, that has an effect or could tell `AllDraws` from one draw."""


def all_at_once(function: Callable[..., object], arguments: Mapping[str, Array]) -> Array | None:
    """`(draw, ...)` from arguments of `(draw, ...)`, or None if it has to be done one by one."""
    if not _is_pure(function):
        return None
    try:
        result = function(**{k: AllDraws(np.moveaxis(v, 0, -1)) for k, v in arguments.items()})
    except Exception:  # If the fault is the function's own, one draw at a time will show it.
        return None
    return np.moveaxis(result.values, -1, 0) if isinstance(result, AllDraws) else None


class AllDraws(NDArrayOperatorsMixin):
    """What acts as one draw's value, but holds every draw's on a hidden last axis."""

    def __init__(self, values: Array) -> None:
        self.values = values

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if method != "__call__" or options or ufunc.signature or ufunc.nout != 1:
            return NotImplemented
        return AllDraws(ufunc(*map(_with_draws_axis, inputs)))

    def __getitem__(self, index: Any) -> "AllDraws":
        return AllDraws(self.values[*(index if isinstance(index, tuple) else (index,)), :])

    def __iter__(self) -> Iterator["AllDraws"]:
        if self.values.ndim == 1:
            raise TypeError("A scalar has no entries.")
        return map(AllDraws, self.values)

    def __bool__(self) -> bool:
        raise TypeError("A branch may differ from draw to draw.")

    def __array__(self, *args: object, **options: object) -> Array:
        raise TypeError("An array would show the axis of the draws.")

    def sum(self, **options: object) -> "AllDraws":
        return self._reduced(np.sum, options)

    def mean(self, **options: object) -> "AllDraws":
        return self._reduced(np.mean, options)

    def max(self, **options: object) -> "AllDraws":
        return self._reduced(np.max, options)

    def min(self, **options: object) -> "AllDraws":
        return self._reduced(np.min, options)

    def _reduced(self, reduce: Callable[..., Array], options: dict[str, object]) -> "AllDraws":
        if any(option is not None for option in options.values()):
            raise TypeError("Only a reduction over every entry is followed.")
        return AllDraws(reduce(self.values, axis=tuple(range(self.values.ndim - 1))))


def _with_draws_axis(operand: object) -> object:
    if isinstance(operand, AllDraws):
        return operand.values
    # A Python number stays one, since NumPy gives it the other operand's type.
    return operand if isinstance(operand, numbers.Number) else np.asarray(operand)[..., None]


def _is_pure(function: Callable[..., object]) -> bool:
    if type(function) is not types.FunctionType:
        return False
    instructions = list(dis.get_instructions(function))
    if any(each.opname.startswith(IMPURE_OPERATIONS) for each in instructions):
        return False
    # `+=` may change an array that lives outside the function.
    if any(each.opname == "BINARY_OP" and each.argrepr.endswith("=") for each in instructions):
        return False
    try:
        outer = inspect.getclosurevars(function)
    except ValueError:  # It refers to a variable that has no value yet.
        return False
    defaults = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
    # Those also list a global that only shares its name with an attribute, as `sum` in `np.sum`.
    loaded = {each.argval for each in instructions if each.opname == "LOAD_GLOBAL"}
    known = {**outer.builtins, **outer.globals}
    values = [*outer.nonlocals.values(), *(known.get(name) for name in loaded)]
    attributes = (i.argval for i in instructions if i.opname.endswith(("_ATTR", "_METHOD")))
    return all(map(_is_inert, [*values, *defaults])) and all(map(_is_harmless, attributes))


def _is_inert(value: object) -> bool:
    if type(value) is np.ndarray:
        return value.dtype.kind in "biuf"
    if isinstance(value, np.ufunc):
        # One made by `np.frompyfunc` runs any Python, and has only a loop for objects.
        return not all("O" in loop for loop in value.types)
    known = (np, scipy, scipy.special, *PURE)
    return isinstance(value, int | float | np.number) or any(value is each for each in known)


def _is_harmless(attribute: str) -> bool:
    ufuncs = (vars(module).get(attribute) for module in (np, scipy.special))
    return attribute in REDUCTIONS | CONSTANTS or any(isinstance(f, np.ufunc) for f in ufuncs)
