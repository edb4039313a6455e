"""Bayes' rule for counts: a Beta prior on a chance, and a Gamma prior on a Poisson rate."""

import math
from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.base.formatting import count, number
from mcmc_widgets.graphics.marks import Axis, Mark, bar_tops, spaced_bars
from mcmc_widgets.graphics.ticks import whole_edges, whole_ticked
from mcmc_widgets.view.bayes.distributions import Beta, Gamma, poisson_chances, predictive_chances
from mcmc_widgets.view.bayes.update import DATA, Range, Update

MAX_BARS = 60


@dataclass(frozen=True)
class CountUpdate(Update):
    """An update whose observations are whole numbers, from 0 to `largest`."""

    largest: ClassVar[float]
    wanted: ClassVar[str]
    """A sentence for the error message that says what the data must be."""

    def __post_init__(self) -> None:
        wrong = (self.seen % 1 != 0) | (self.seen < 0) | (self.seen > self.largest)
        for k in np.flatnonzero(wrong)[:1]:
            raise ValueError(f"data has {self.seen[k]:.15g} at position {k}, but {self.wanted}")

    @abstractmethod
    def _chances(self, edges: Vector, value: float | None = None) -> Vector:
        """Return each bar's probability at this value, or else averaged over the posterior."""

    def _data_card(self, first: Self) -> tuple[Axis, float, list[Mark]]:
        edges = self._edges(first)
        shares = np.histogram(self.seen, edges)[0] / max(self.seen.size, 1)
        heights, bars = self._chances(edges), spaced_bars(edges, shares)
        marks = [Mark(DATA, "data bars", bars, text="data")] if self.seen.size else []
        marks.append(Mark(DATA, "fit", bar_tops(edges, heights), text="chance of the next"))
        top = 1.25 * max(float(shares.max()), float(heights.max()), 1 / len(edges))
        return whole_ticked(edges[0], edges[-1], "observation", 10), top, marks

    def _observations_at(self, first: Self, value: float) -> Array:
        return bar_tops(edges := self._edges(first), self._chances(edges, value))

    def _edges(self, first: Self) -> Vector:
        return whole_edges(0, math.ceil(self._limits(first)[1]), MAX_BARS)


@dataclass(frozen=True)
class BinomialUpdate(CountUpdate):
    prior_a: float = 1
    prior_b: float = 1

    parameter, subtitle, largest = "p", "for the chance of a success", 1
    wanted = "binomial data must be 0s and 1s. For 7 successes in 10, give [1] * 7 + [0] * 3."

    def distribution(self) -> Any:
        from scipy import stats

        return stats.beta(*self.posterior())

    def ranges(self) -> dict[str, Range]:
        return {"prior_a": _around(self.prior_a), "prior_b": _around(self.prior_b)}

    def _limits(self, first: Self) -> Range:
        return 0, 1

    def posterior(self) -> Beta:
        successes = float(self.seen.sum())
        return Beta(self.prior_a + successes, self.prior_b + (self.seen.size - successes))

    def _likelihood(self) -> Beta:
        return replace(self, prior_a=1, prior_b=1).posterior()

    def _chances(self, edges: Vector, value: float | None = None) -> Vector:
        chance = self.posterior().moments[0] if value is None else value
        return np.array([1 - chance, chance])

    def _caption(self) -> str:
        successes, size = int(self.seen.sum()), self.seen.size
        return (
            f"{successes:,} of {count(size, 'trial')} succeeded. Each success adds 1 to a, and "
            f"each failure 1 to b: Beta({_pair(self.prior_a, self.prior_b)}) becomes "
            f"Beta({_pair(*self.posterior())})."
        )


@dataclass(frozen=True)
class PoissonUpdate(CountUpdate):
    prior_shape: float = 1
    prior_rate: float = 1

    parameter, subtitle, largest = "lambda", "for a Poisson mean", math.inf
    wanted = "Poisson data must be counts: whole numbers, 0 or more."

    def distribution(self) -> Any:
        from scipy import stats

        shape, rate = self.posterior()
        return stats.gamma(shape, scale=1 / rate)

    def ranges(self) -> dict[str, Range]:
        return {"prior_shape": _around(self.prior_shape), "prior_rate": _around(self.prior_rate)}

    def _limits(self, first: Self) -> Range:
        # The range covers the data and the posterior. It need not cover a vague prior.
        most = float(first.seen.max() + 2 * math.sqrt(first.seen.max() + 1))
        return 0, max(most, float(self.posterior().ppf(0.995)))

    def posterior(self) -> Gamma:
        return Gamma(self.prior_shape + float(self.seen.sum()), self.prior_rate + self.seen.size)

    def _likelihood(self) -> Gamma:
        return replace(self, prior_shape=1, prior_rate=0).posterior()

    def _chances(self, edges: Vector, value: float | None = None) -> Vector:
        if value is None:
            return predictive_chances(self.posterior(), edges)
        return poisson_chances(value, edges)

    def _caption(self) -> str:
        return (
            f"The total of the counts, {self.seen.sum():,.0f}, is added to the shape, and their "
            f"number, {self.seen.size:,}, to the rate: "
            f"Gamma({_pair(self.prior_shape, self.prior_rate)}) becomes "
            f"Gamma({_pair(*self.posterior())})."
        )


def _around(value: float) -> Range:
    """Return a slider's range. It goes from a weak prior to a strong one and includes `value`."""
    return min(value / 10, 0.1), max(value * 10, 100)


def _pair(first: float, second: float) -> str:
    return ", ".join(f"{each:.0f}" if each >= 1000 else number(each, 4) for each in (first, second))
