"""`Evidence`: the stretch of a trace that statistics and findings are about."""

import math
from collections.abc import Callable, Hashable, Iterator
from functools import cached_property
from typing import TypeAlias

from mcmc_widgets.base.arrays import Array
from mcmc_widgets.results.diagnostics.convergence import Convergence
from mcmc_widgets.results.diagnostics.finding import Finding
from mcmc_widgets.results.trace import Column, Divergences, Trace

Selector: TypeAlias = Callable[[Trace, int, str], Column]
"""From a trace, a step and a column's name: that column at the draws after the step."""


class Evidence:
    """The steps of `trace` after `first`, or after its last change if that came later.

    What is expensive is worked out on first use, and then shared by all who ask.
    """

    def __init__(
        self, trace: Trace, first: int, select: Selector, memo: dict[Hashable, str] | None = None
    ) -> None:
        self.trace, self.info, self.names = trace, trace.info, trace.names
        self.segment = trace.segment
        self.first = min(max(first, self.segment.start), trace.steps)
        self.memo = {} if memo is None else memo
        """For what also holds of the same stretch when it has grown longer."""
        self._select = select

    def column(self, name: str) -> Column:
        """`(chain, draw, ...)`."""
        return self._select(self.trace, self.first, name)

    def total(self, name: str) -> int:
        return self.trace.total(name, self.first)

    @cached_property
    def draws(self) -> Array:
        return self.column("values")

    @cached_property
    def divergences(self) -> Divergences:
        return self.trace.divergences(self.first)

    @cached_property
    def convergence(self) -> Convergence:
        """Warm-up has none, since its steps are not draws."""
        return Convergence(self.draws[:, :0] if self.segment.tuning else self.draws)

    @property
    def acceptance_rate(self) -> float:
        steps = self.total("steps")
        return self.total("accepted") / steps if steps else math.nan


Check: TypeAlias = Callable[[Evidence], Iterator[Finding]]


def pooled(draws: Array, most: int = 4000) -> Array:
    """`(draw, dim)`: an even selection from all the chains."""
    stride = max(draws.shape[0] * draws.shape[1] // most, 1)
    return draws[:, ::stride].reshape(-1, draws.shape[2])
