"""Bayes' rule for counts: a Beta prior on a chance, and a Gamma prior on a Poisson rate."""

import math
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Any, ClassVar

import numpy as np

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.base.formatting import count, number, to_resolution
from mcmc_widgets.graphics.marks import Drawing, Mark, bar_tops, spaced_bars, xy
from mcmc_widgets.graphics.ticks import ticked, whole_edges, whole_ticked
from mcmc_widgets.view.bayes.distributions import Beta, Gamma, poisson_chances, predictive_chances
from mcmc_widgets.view.bayes.update import BELIEF, DATA, Range, Update, two_cards

QUANTILES = np.linspace(0.0005, 0.9995, 81)
"""Where a curve gets points of its own, so that a narrow one is as smooth as a wide one."""
MAX_BARS = 60


@dataclass(frozen=True)
class CountUpdate(Update):
    """An update whose observations are whole numbers, from 0 to `largest`."""

    parameter: ClassVar[str]
    subtitle: ClassVar[str]
    largest: ClassVar[float]
    wanted: ClassVar[str]
    """What the data must be, in words."""

    def __post_init__(self) -> None:
        wrong = (self.seen % 1 != 0) | (self.seen < 0) | (self.seen > self.largest)
        for k in np.flatnonzero(wrong)[:1]:
            raise ValueError(f"data has {self.seen[k]:.15g} at position {k}, but {self.wanted}")

    @property
    def moments(self) -> tuple[float, float]:
        return self._belief().moments

    def drawing(self, whole: Update, noise: Vector | None) -> Drawing:
        prior, posterior = replace(self, seen=self.seen[:0])._belief(), self._belief()
        limits, counts = self._limits(whole)
        limits = self.belief_limits(whole, limits)
        edges = whole_edges(*counts, MAX_BARS)

        def curve(belief: Beta | Gamma) -> Array:
            x = np.union1d(belief.ppf(QUANTILES), np.linspace(*limits, 241))
            return xy(x, np.minimum(belief.pdf(x), 100 * peak))

        # A density may have no top at an end of its range, so the middle of its mass is framed.
        peak = 1.25 * float(posterior.pdf(posterior.ppf(np.linspace(0.2, 0.8, 25))).max())
        peak = min(peak, 10 / self.moments[1])
        under = np.vstack([xy(limits[0], 0), curve(posterior), xy(limits[1], 0)])
        marks = [
            Mark(BELIEF, "shade", under),
            Mark(BELIEF, "strong", curve(prior), "orange", "prior"),
            Mark(BELIEF, "strong", curve(posterior), text="posterior"),
        ]
        heights = self._predictive(edges)
        if self.seen.size:
            likelihood = curve(self._likelihood())
            marks.append(Mark(BELIEF, "reference", likelihood, "green", "likelihood, scaled"))
            shares = np.histogram(self.seen, edges)[0] / self.seen.size
            marks.append(Mark(DATA, "data bars", spaced_bars(edges, shares), text="data"))
        else:
            shares = heights
        marks.append(Mark(DATA, "fit", bar_tops(edges, heights), text="chance of the next"))
        beliefs = (prior, "prior", "orange"), (posterior, "posterior", "blue")
        for z, (belief, name, colour) in zip(() if noise is None else noise, beliefs, strict=False):
            value = float(belief.ppf(NormalDist().cdf(z)))
            tops = bar_tops(edges, self._chances(value, edges))
            marks.append(Mark(BELIEF, "others", xy(value, 0), colour))
            marks.append(Mark(DATA, "reference", tops, colour, f"data, at a {name} draw"))
        mean, sd = self.moments
        words = {
            "subtitle": self.subtitle,
            "status": f"posterior mean {to_resolution(mean, sd / 100)} · sd {number(sd, 3)}",
            "caption": self._caption()
            if self.seen.size
            else "With no observation yet, the posterior is the prior.",
        }
        across = (
            ticked(*limits, self.parameter, 10),
            whole_ticked(edges[0], edges[-1], "observation", 10),
        )
        top = 1.25 * max(float(shares.max()), float(heights.max()), 1 / len(edges))
        return two_cards(across, (peak, top), marks, words, self.seen.size)

    def _limits(self, whole: Update) -> tuple[Range, Range]:
        """The ranges of the parameter and of an observation."""
        raise NotImplementedError

    def _belief(self) -> Beta | Gamma:
        """Return the posterior."""
        raise NotImplementedError

    def _likelihood(self) -> Beta | Gamma:
        """Return the posterior under a flat prior: the likelihood, scaled to an area of 1."""
        raise NotImplementedError

    def _chances(self, value: float, edges: Vector) -> Vector:
        """Return the probability of an observation in each bar, given the parameter's value."""
        raise NotImplementedError

    def _predictive(self, edges: Vector) -> Vector:
        """Return the same probabilities, averaged over the posterior."""
        raise NotImplementedError

    def _caption(self) -> str:
        raise NotImplementedError


@dataclass(frozen=True)
class BinomialUpdate(CountUpdate):
    prior_a: float = 1
    prior_b: float = 1

    parameter, subtitle, largest = "p", "for the chance of a success", 1
    wanted = "binomial data must be 0s and 1s. For 7 successes in 10, give [1] * 7 + [0] * 3."

    def distribution(self) -> Any:
        from scipy import stats

        return stats.beta(*self._belief())

    def ranges(self) -> dict[str, Range]:
        return {"prior_a": _around(self.prior_a), "prior_b": _around(self.prior_b)}

    def _limits(self, whole: Update) -> tuple[Range, Range]:
        return (0, 1), (0, 1)

    def _belief(self) -> Beta:
        successes = float(self.seen.sum())
        return Beta(self.prior_a + successes, self.prior_b + (self.seen.size - successes))

    def _likelihood(self) -> Beta:
        return replace(self, prior_a=1, prior_b=1)._belief()

    def _chances(self, value: float, edges: Vector) -> Vector:
        return np.array([1 - value, value])

    def _predictive(self, edges: Vector) -> Vector:
        return self._chances(self.moments[0], edges)

    def _caption(self) -> str:
        successes, size = int(self.seen.sum()), self.seen.size
        return (
            f"{successes:,} of {count(size, 'trial')} succeeded. Each success adds 1 to a, and "
            f"each failure 1 to b: Beta({_pair(self.prior_a, self.prior_b)}) becomes "
            f"Beta({_pair(*self._belief())})."
        )


@dataclass(frozen=True)
class PoissonUpdate(CountUpdate):
    prior_shape: float = 1
    prior_rate: float = 1

    parameter, subtitle, largest = "lambda", "for a Poisson mean", math.inf
    wanted = "Poisson data must be counts: whole numbers, 0 or more."

    def distribution(self) -> Any:
        from scipy import stats

        shape, rate = self._belief()
        return stats.gamma(shape, scale=1 / rate)

    def ranges(self) -> dict[str, Range]:
        return {"prior_shape": _around(self.prior_shape), "prior_rate": _around(self.prior_rate)}

    def _limits(self, whole: Update) -> tuple[Range, Range]:
        # A vague prior is cut off, or it would squash the posterior. One that is not is followed.
        most = float(whole.seen.max() + 2 * math.sqrt(whole.seen.max() + 1))
        high = max(most, float(self._belief().ppf(0.995)))
        return (0, high), (0, math.ceil(high))

    def _belief(self) -> Gamma:
        return Gamma(self.prior_shape + float(self.seen.sum()), self.prior_rate + self.seen.size)

    def _likelihood(self) -> Gamma:
        return replace(self, prior_shape=1, prior_rate=0)._belief()

    def _chances(self, value: float, edges: Vector) -> Vector:
        return poisson_chances(value, edges)

    def _predictive(self, edges: Vector) -> Vector:
        return predictive_chances(self._belief(), edges)

    def _caption(self) -> str:
        return (
            f"The total of the counts, {self.seen.sum():,.0f}, is added to the shape, and their "
            f"number, {self.seen.size:,}, to the rate: "
            f"Gamma({_pair(self.prior_shape, self.prior_rate)}) becomes "
            f"Gamma({_pair(*self._belief())})."
        )


def _around(value: float) -> Range:
    """From a prior that piles up at the ends to one that outweighs a class's data."""
    return min(value / 10, 0.1), max(value * 10, 100)


def _pair(first: float, second: float) -> str:
    return ", ".join(f"{each:.0f}" if each >= 1000 else number(each, 4) for each in (first, second))
