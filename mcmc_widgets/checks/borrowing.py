"""Detect an answer that calls the kit's own version, where the student was asked to write it."""

import contextlib
import sys
from collections.abc import Callable
from types import FrameType

from mcmc_widgets.checks.report import Failed


def require_own_work(call: Callable[[], object], references: list[object], *packages: str) -> None:
    """Raise `Failed` if `call()` runs one of `references`, or code in the kit's `packages`."""
    prefixes = tuple(f"mcmc_widgets.{package}." for package in packages)
    # Code is compared by value, since running a check's cell again makes its functions anew.
    codes = [getattr(each, "__code__", None) for each in references]
    borrowed: list[str] = []

    def watch(frame: FrameType, event: str, argument: object) -> None:
        module = frame.f_globals.get("__name__", "")
        # `protocol` holds `Step` and `declare`, which anybody's sampler may use.
        if module.startswith(prefixes) and ".protocol." not in module:
            borrowed.append(f"the kit's own {module.rpartition('.')[2]}")
        elif frame.f_code in codes or any(
            frame.f_locals.get("self", frame) is each for each in references
        ):
            borrowed.append("the reference that it is checked against")

    profiler = sys.getprofile()
    sys.setprofile(watch)
    try:
        with contextlib.suppress(Exception):  # The check meets an error again, and reports it.
            call()
    finally:
        sys.setprofile(profiler)
    if borrowed:
        raise Failed(f"It calls {borrowed[0]}. This exercise asks you to write it yourself.")
