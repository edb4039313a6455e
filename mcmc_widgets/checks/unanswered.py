"""Distinguish an exercise that has not been answered from a wrong answer."""

import contextlib
import dis
import functools
import inspect
import itertools
from collections.abc import Callable, Iterator, Mapping
from types import CodeType, FunctionType
from typing import ParamSpec

from mcmc_widgets.base.arguments import signature
from mcmc_widgets.checks.report import Report

P = ParamSpec("P")


def allowing_stubs(check: Callable[P, Report]) -> Callable[P, Report]:
    """Wrap `check`, so that it reports "not answered yet" if a stub is why it does not pass."""

    @functools.wraps(check)
    def checked(*args: P.args, **kwargs: P.kwargs) -> Report:
        given = signature(check).bind(*args, **kwargs).arguments
        answer = next(iter(given.values()))
        if answer is None or answer is ...:
            return _unanswered("The exercise", answer)
        try:
            report = check(*args, **kwargs)
        except Exception:
            if (stub := next(_stubs(given, set()), None)) is None:
                raise
            return stub
        if report:
            return report
        if isinstance(answer, FunctionType) and _returns_nothing(answer):
            return _unanswered(answer.__name__, answer)
        return next(_stubs(given, set()), report)

    return checked


def _unanswered(name: str, value: object) -> Report:
    if isinstance(value, FunctionType) and not _has_gap(value):
        why = "It returned None. Write its body, and end it with a return or a yield."
    elif value is None:
        why = "It got None. Is a function still empty, or is its return missing?"
    else:
        why = "Put your answer in place of the three dots, and run that cell and this one again."
    return Report(name, "", (why,), answered=False)


def _stubs(values: Mapping[str, object], seen: set[int]) -> Iterator[Report]:
    """Yield a report for each stub in `values`, or in anything that they contain or call."""
    for name, value in values.items():
        if value is ...:
            yield _unanswered(name, value)
        elif id(value) not in seen:
            seen.add(id(value))
            if isinstance(value, FunctionType) and (_is_empty(value) or _has_gap(value)):
                yield _unanswered(value.__name__, value)
            yield from _stubs(_parts(name, value), seen)


def _parts(name: str, value: object) -> Mapping[str, object]:
    if isinstance(value, functools.partial):
        return {name: value.func, **value.keywords}
    if isinstance(value, dict):
        return {str(key): each for key, each in value.items()}
    if isinstance(value, list | tuple):
        return {f"{name}[{i}]": each for i, each in enumerate(value)}
    if not isinstance(value, FunctionType):
        return {}
    read = {key: value.__globals__.get(key) for key in _globals_read(value.__code__)}
    with contextlib.suppress(ValueError):  # It refers to a variable that has no value yet.
        read |= inspect.getclosurevars(value).nonlocals
    # Follow only functions from the same module. A library may have empty ones on purpose.
    return {
        key: each
        for key, each in read.items()
        if not isinstance(each, FunctionType) or each.__globals__ is value.__globals__
    }


def _globals_read(code: CodeType) -> Iterator[str]:
    """Yield the global names that `code` reads, in its comprehensions and lambdas too."""
    for each in dis.get_instructions(code):
        if each.opname == "LOAD_GLOBAL":
            yield each.argval
        elif isinstance(each.argval, CodeType):
            yield from _globals_read(each.argval)


def _is_empty(function: FunctionType) -> bool:
    """Say whether the body is only `...`, `pass` or a docstring."""
    return not function.__code__.co_names and _returns_nothing(function)


def _returns_nothing(function: FunctionType) -> bool:
    if inspect.isgeneratorfunction(function):
        return False
    steps = list(dis.get_instructions(function))
    # A returned value is loaded just before the return, unless a jump leads straight there.
    given = [
        each if each.opname == "RETURN_CONST" or each.is_jump_target else before
        for before, each in itertools.pairwise(steps)
        if each.opname in ("RETURN_VALUE", "RETURN_CONST")
    ]
    return bool(given) and all(
        each.opname.endswith("_CONST") and each.argval is None for each in given
    )


def _has_gap(function: FunctionType) -> bool:
    """Return whether the function assigns, returns or yields `...`. Indexing does not count."""
    steps = list(dis.get_instructions(function))
    # A constant is used by the next instruction, unless the same one returns it.
    uses = (
        steps[i + 1] if each.opname == "LOAD_CONST" else each
        for i, each in enumerate(steps)
        if each.argval is ...
    )
    return any(use.opname.startswith(("STORE", "RETURN", "YIELD")) for use in uses)
