"""`Compilation`: the fastest form of a function that agrees with the function itself."""

from collections.abc import Callable, Sequence
from functools import cached_property

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.model.adapters.compiled.library import Evaluators, LibraryFunction
from mcmc_widgets.model.calling.far_out import lowest_plausible
from mcmc_widgets.model.calling.functions import differ, outcome
from mcmc_widgets.model.space import Space

DISTANCES = (1e-6, 1e-3, 0.03, 0.3, 1.0, 1.0, 3.0, 10.0)
"""How far the test points lie from the start, in units of `1 + |start|`."""


class Compilation:
    """A function compiled with its data as they are now, or left eager if no compiler is right.

    Only the choice is pickled. Another process compiles in the same way, so that it gives the
    same draws to the last bit.
    """

    def __init__(
        self, function: LibraryFunction, space: Space, start: Vector, doubted: Sequence[Vector] = ()
    ) -> None:
        self.function = function
        self.doubted = list(doubted)
        """Points at which a run has found a compiled form wrong."""
        self._points = [start, *doubted, *space.points_around(start, DISTANCES)]
        self._expected = [outcome(self.eager.value, x) for x in self._points]
        self._repeatable = not differ(outcome(self.eager.value, start), self._expected[0])
        self.compiler: str | None = None
        self.evaluators = self.eager
        for compiler in function.compilers:
            try:
                compiled = function.compiled(compiler, start)
            except Exception:  # Whatever the reason, the next way may work, and eager does.
                continue
            if compiled is not None and self._agrees(compiled):
                self.compiler, self.evaluators = compiler, compiled
                break

    def __getstate__(self) -> dict[str, object]:
        return {key: each for key, each in vars(self).items() if key not in ("eager", "evaluators")}

    @cached_property
    def eager(self) -> Evaluators:
        return self.function.eager()

    @cached_property
    def evaluators(self) -> Evaluators:
        """What a run calls. It is worked out here only after a move to another process."""
        if self._repeatable and not self._matches(self.eager.value):
            raise TargetError(
                "The function gives other values in a worker process than here. Does it read "
                "data, or a precision, that was set after its module was imported? Pass data "
                "through args=, or use n_jobs=1."
            )
        if self.compiler is None:
            return self.eager
        return self.function.compiled(self.compiler, self._points[0]) or self.eager

    def is_outdated(self) -> bool:
        """Return whether the function's values have changed at all since it was compiled."""
        now = (outcome(self.eager.value, x) for x in self._points)
        return any(a != b for a, b in zip(now, self._expected, strict=True))

    def is_right_at(self, start: Vector) -> bool:
        """Return whether the compiled form is right at `start`, and wherever it once failed."""
        return all(
            not differ(outcome(self.evaluators.value, x), outcome(self.eager.value, x))
            for x in (start, *self.doubted)
        )

    def _agrees(self, compiled: Evaluators) -> bool:
        return self._matches(compiled.value) and self._matches(lambda x: compiled.fused(x)[0])

    def _matches(self, value: Callable[[Vector], object]) -> bool:
        floor = lowest_plausible(self._expected[0])  # Below it, overflow depends on the compiler.
        pairs = zip((outcome(value, x) for x in self._points), self._expected, strict=True)
        return not any(max(pair) > floor and differ(*pair) for pair in pairs)
