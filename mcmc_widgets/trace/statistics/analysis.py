"""`Analysis`: the draws of a trace, with the statistics that have been computed from them."""

import copy
import math
from collections.abc import Callable, Hashable, Iterable
from functools import cached_property, wraps
from typing import TYPE_CHECKING, TypeVar, cast

import numpy as np

from mcmc_widgets.base.arrays import Array, Indices
from mcmc_widgets.base.names import Placed, variables_in
from mcmc_widgets.trace.statistics.convergence import Convergence
from mcmc_widgets.trace.trace import Column, Divergences, Trace

if TYPE_CHECKING:
    from mcmc_widgets.trace.kinds.kind import Kind


class Analysis:
    """The steps of `trace` after `start`, or after its last change if that came later.

    What is expensive is worked out on first use, and then shared by all who ask.
    """

    def __init__(self, trace: Trace, start: int, kind: "Kind") -> None:
        self.trace, self.info, self.names = trace, trace.info, trace.names
        self.segment = trace.segment
        self.kind, self.start = kind, start
        self.first = min(max(start, self.segment.start), trace.steps)
        self.results: dict[Hashable, object] = {}
        """The results of the functions that are marked `once`."""
        self.judged: Analysis | None = None
        """An analysis of the same draws, perhaps a little earlier, from which causes are read."""

    def explained_by(self, judged: "Analysis | None") -> "Analysis":
        twin = copy.copy(self)
        twin.judged = judged
        return twin

    @property
    def by_chain(self) -> "Analysis":
        """The same draws with one row for each independent chain, as the checks expect them."""
        return self

    def named(self, columns: Iterable[int]) -> tuple[str, ...]:
        """Return the names of the columns, in that order and each once."""
        return tuple(self.names[column] for column in dict.fromkeys(columns))

    def column(self, name: str) -> Column:
        """Return a column of the trace at the draws, as `(chain, draw, ...)`."""
        return self.kind.select(self.trace, self.first, name)

    def total(self, name: str) -> int:
        return self.trace.total(name, self.first)

    @cached_property
    def draws(self) -> Array:
        return self.column("values")

    @cached_property
    def circular_means(self) -> dict[str, float]:
        """The mean of each periodic parameter."""
        means = self.info.space.circular_means(self.draws)
        return {self.names[column]: mean for column, mean in means.items()}

    def unwrapped(self, values: Array) -> Array:
        """Move the values of periodic parameters to within half a turn of their means."""
        values = values.copy() if self.circular_means else values
        for name in self.circular_means.keys() & self.names:
            column, turn = (
                values[..., self.names.index(name)],
                np.ptp(self.info.space.circles[name]),
            )
            column -= turn * np.rint((column - self.circular_means[name]) / turn)
        return values

    @cached_property
    def divergences(self) -> Divergences:
        return self.trace.divergences(self.first)

    @cached_property
    def convergence(self) -> Convergence:
        """Warm-up has no statistics, since its steps are not draws."""
        draws = self.draws[:, :0] if self.segment.tuning else self.draws
        return self.kind.convergence(self, self.unwrapped(draws))

    @cached_property
    def moving(self) -> Indices:
        """The chains that moved, or all if none did."""
        frozen = self.convergence.stuck.all(axis=1)
        return np.flatnonzero(~frozen | frozen.all())

    @cached_property
    def of_moving(self) -> Convergence:
        """The statistics of the moving chains, so that a stuck one hides nothing about them."""
        every = len(self.moving) == len(self.draws)
        return self.convergence if every else Convergence(self.convergence.draws[self.moving])

    @cached_property
    def variables(self) -> list[Placed]:
        return variables_in(self.names, self.info.space.variables)

    @cached_property
    def variable_of(self) -> Indices:
        """The place in `variables` of each column."""
        places = np.empty(len(self.names), np.intp)
        for place, each in enumerate(self.variables):
            places[each.columns] = place
        return places

    @property
    def is_imported(self) -> bool:
        """Whether another library took the steps, so that advice cannot name our settings."""
        return self.info.seed is None and not self.trace.cost(self.trace.steps).any()

    @property
    def acceptance_rate(self) -> float:
        steps = self.total("steps")
        return self.total("accepted") / steps if steps else math.nan


Result = TypeVar("Result")


def once(function: Callable[[Analysis], Result]) -> Callable[[Analysis], Result]:
    """Keep a function's result with the analysis that it is about."""

    @wraps(function)
    def kept(analysis: Analysis) -> Result:
        if function not in analysis.results:
            with np.errstate(all="ignore"):
                analysis.results[function] = function(analysis)
        return cast(Result, analysis.results[function])

    return kept


def pooled(draws: Array, most: int = 4000) -> Array:
    """Select about `most` evenly spaced draws from all the chains, as `(draw, dim)`."""
    stride = max(draws.shape[0] * draws.shape[1] // most, 1)
    return draws[:, ::stride].reshape(-1, draws.shape[2])
