"""`AuditedFunction`: a compiled function that is compared with the user's own during a run."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.model.adapters.compiled.compilation import Compilation
from mcmc_widgets.model.adapters.compiled.precision import require_precision
from mcmc_widgets.model.calling.far_out import negligible
from mcmc_widgets.model.calling.functions import LEEWAY, AdaptedFunction, differ, outcome
from mcmc_widgets.model.space import Space

FIRST_AUDIT, GROWTH = 16, 1.5
"""The calls before the first audit, and the factor to the next. 100,000 calls get 22 audits."""


class AuditedFunction(AdaptedFunction):
    """The log-density of one run.

    An audit tries the latest point, and the two furthest out along one axis since the last audit,
    as a wrong branch is likeliest in a tail. It passes or it stops the run. To fall back instead
    would leave wrong draws behind, and make the rest depend on how chains share processes.
    """

    def __init__(self, compilation: Compilation, space: Space, start: Vector) -> None:
        self._compilation, self._space = compilation, space
        self._calls, self._due, self._axis = 0, FIRST_AUDIT, 0
        self._highest, self._peak, self._floor = -math.inf, start, -math.inf
        self._least = self._most = start
        self._compares = compilation.compiler is not None
        self._failure = ""
        self._remedy = "Run it again: the target will now do without that compiler."

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)
        # What a copy in a worker learns does not reach the user's target.
        self._remedy = "Use n_jobs=1, where a target learns to do without that compiler."

    def value(self, x: Vector) -> ArrayLike:
        value: ArrayLike = self._call("value", x)
        self._note(x, value)
        return value

    def fused(self, x: Vector) -> tuple[ArrayLike, ArrayLike | None]:
        value, gradient = self._call("fused", x)
        self._note(x, value)
        return value, gradient

    def _call(self, form: str, x: Vector) -> Any:
        """Call the compiled form. If that fails call the eager one, which shows the user's line."""
        compiled, eager = self._compilation.evaluators, self._compilation.eager
        try:
            return getattr(compiled, form)(x)
        except Exception:
            if compiled is eager:
                raise
        return getattr(eager, form)(x)

    def _note(self, x: Vector, value: ArrayLike) -> None:
        if isinstance(value, float) and self._floor < value < math.inf:
            if value > self._highest:
                self._highest, self._peak, self._floor = value, x, value - negligible(x.size)
            axis = self._axis
            if x[axis] < self._least[axis]:
                self._least = x
            elif x[axis] > self._most[axis]:
                self._most = x
        self._calls += 1
        if self._calls >= self._due:
            # Raise again at later calls, since this one may be a probe, which hides errors.
            self._failure = self._failure or self._audit(x)
            if self._failure:
                raise TargetError(self._failure)
            self._due = math.ceil(GROWTH * self._calls)
            self._axis = (self._axis + 1) % x.size
            self._least = self._most = self._peak

    def _audit(self, latest: Vector) -> str:
        """Compare the compiled function with the eager one. Return an error message, or ""."""
        compilation = self._compilation
        compiled = compilation.evaluators
        try:
            require_precision(compiled.fused, self._space, self._peak)
        except TargetError as error:
            return str(error)
        for x in (latest, self._least, self._most) if self._compares else ():
            own = outcome(compilation.eager.value, x)
            for got in (outcome(compiled.value, x), outcome(lambda x: compiled.fused(x)[0], x)):
                if max(own, got) <= self._floor or not differ(own, got, LEEWAY):
                    continue
                if compilation.is_outdated():
                    # The user has changed the data. This run keeps the data that it began with.
                    self._compares = False
                    return ""
                compilation.doubted.append(np.array(x))
                gives = "rules that point out" if own == -math.inf else f"gives {own:.8g}"
                return (
                    f"Compiled by {compilation.compiler}, the function gives {got:.8g} at "
                    f"{self._space.describe(x)}, but called directly it {gives}. So the draws "
                    f"so far may be wrong. {self._remedy}"
                )
        return ""
