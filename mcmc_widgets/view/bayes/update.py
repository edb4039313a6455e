"""The base class of the conjugate models, and the drawing that they share."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.base.formatting import number, to_resolution
from mcmc_widgets.graphics.layout import Group, beside
from mcmc_widgets.graphics.marks import Axis, Drawing, Mark, Plot, legend_of, xy
from mcmc_widgets.graphics.ticks import ticked
from mcmc_widgets.view.bayes.distributions import Beta, Gamma, Normal

Range: TypeAlias = tuple[float, float]
Belief: TypeAlias = Normal | Beta | Gamma
BELIEF, DATA = "belief", "data"
"""The names of the two plots."""
WIDEST = 70
"""The most standard deviations that an axis spans, so that a narrow curve still has a shape."""


@dataclass(frozen=True)
class Update(ABC):
    """A prior, and the observations seen so far. Each further field has a slider.

    In every method, `first` is the state in which the widget opened, which the axes suit.
    """

    seen: Vector
    parameter: ClassVar[str]
    subtitle: ClassVar[str]

    @abstractmethod
    def posterior(self) -> Belief:
        """Apply Bayes' rule to the prior and the observations."""

    @abstractmethod
    def distribution(self) -> Any:
        """Return the posterior as a frozen SciPy distribution."""

    @abstractmethod
    def ranges(self) -> dict[str, Range]:
        """Return the ranges of sliders that begin in this state."""

    @abstractmethod
    def _likelihood(self) -> Belief:
        """Return the posterior under a flat prior: the likelihood, scaled to an area of 1."""

    @abstractmethod
    def _limits(self, first: Self) -> Range:
        """Return the widest range of the parameter that is worth showing."""

    @abstractmethod
    def _data_card(self, first: Self) -> tuple[Axis, float, list[Mark]]:
        """Return the axis of the observations, the height of their plot, and its marks."""

    @abstractmethod
    def _observations_at(self, first: Self, value: float) -> Array:
        """Return the curve or the bars of the observations, if the parameter has this value."""

    @abstractmethod
    def _caption(self) -> str:
        """Say how the observations changed the prior."""

    def drawing(self, first: Self, shares: Vector | None) -> Drawing:
        """Draw the beliefs, and the data beside them.

        `shares` is two uniform numbers, which give a draw from the prior and from the posterior.
        """
        prior, posterior = replace(self, seen=self.seen[:0]).posterior(), self.posterior()
        (mean, sd), widest = posterior.moments, self._limits(first)
        low, high = narrowed(widest, *first.posterior().moments)
        limits = max(min(low, mean - 4 * sd), widest[0]), min(max(high, mean + 4 * sd), widest[1])
        # A density can be infinite at a bound, so the height is set by its central quantiles.
        peak = 1.25 * float(posterior.pdf(posterior.ppf(np.linspace(0.2, 0.8, 25))).max())
        peak = min(peak, 10 / sd)
        filled = np.vstack([xy(limits[0], 0), curve(posterior, limits, peak), xy(limits[1], 0)])
        marks = [
            Mark(BELIEF, "shade", filled),
            Mark(BELIEF, "strong", curve(prior, limits, peak), "orange", "prior"),
            Mark(BELIEF, "strong", filled[1:-1], text="posterior"),
        ]
        caption = "With no observation yet, the posterior is the prior."
        if self.seen.size:
            likelihood, caption = curve(self._likelihood(), limits, peak), self._caption()
            marks.append(Mark(BELIEF, "reference", likelihood, "green", "likelihood, scaled"))
        axis, top, data = self._data_card(first)
        marks += data
        beliefs = (prior, "prior", "orange"), (posterior, "posterior", "blue")
        for u, (belief, name, colour) in zip(
            () if shares is None else shares, beliefs, strict=False
        ):
            points = self._observations_at(first, value := float(belief.ppf(u)))
            marks.append(Mark(BELIEF, "others", xy(value, 0), colour))
            marks.append(Mark(DATA, "reference", points, colour, f"data, at a {name} draw"))
        status = f"posterior mean {to_resolution(mean, sd / 100)} · sd {number(sd, 3)}"
        words = {
            "title": "Bayes' rule",
            "subtitle": self.subtitle,
            "status": status,
            "caption": caption,
        }
        left = Group(
            f"Belief about {self.parameter}",
            [_plot(BELIEF, ticked(*limits, self.parameter, 10), peak)],
        )
        cards, plots = beside([left, Group("The data", [_plot(DATA, axis, top)])])
        return Drawing(plots, True, [], marks, legend_of(marks), words, self.seen.size, cards=cards)


def curve(belief: Belief, limits: Range, top: float = np.inf) -> Array:
    """Return the points of a density across `limits`. Points at its quantiles keep a narrow one
    smooth.
    """
    tail = np.geomspace(1e-6, 0.01, 15)
    own = belief.ppf(np.r_[tail, np.linspace(0.02, 0.98, 49), 1 - tail])
    x = np.union1d(own.clip(*limits), np.linspace(*limits, 241))
    return xy(x, np.minimum(belief.pdf(x), 100 * top))


def narrowed(limits: Range, mean: float, sd: float) -> Range:
    """Return the part of `limits` around `mean` that is at most `WIDEST` times `sd` wide."""
    width = min(max(WIDEST * sd, 1e-12 * abs(mean)), limits[1] - limits[0])
    low = max(min(mean - width / 2, limits[1] - width), limits[0])
    return low, low + width


def _plot(name: str, across: Axis, top: float) -> Plot:
    box = ((0, 0.6), (0, 0.3), (1, -1), (1, -3.0))
    return Plot(name, box, across, Axis(-0.03 * top, top), framed=False)
