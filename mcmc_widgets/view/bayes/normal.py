"""Bayes' rule for a Normal mean."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.base.formatting import count, number, to_resolution
from mcmc_widgets.graphics.marks import Drawing, Mark, spaced_bars, xy
from mcmc_widgets.graphics.ticks import ticked
from mcmc_widgets.targets.builtin import normal_density
from mcmc_widgets.targets.normal import conjugate_update
from mcmc_widgets.view.bayes.update import BELIEF, DATA, Range, Update, narrowed, two_cards

MAX_IN_RUG = 300
NARROWEST_BIN = 0.01
"""As a share of the view. Data that differ by less, if only by rounding, share a bar."""


@dataclass(frozen=True)
class NormalUpdate(Update):
    prior_mean: float = 4
    prior_sd: float = 2
    sigma: float = 1
    truth: tuple[float, float] | None = None
    """The mean and sd that made the data, if they are known."""

    @property
    def moments(self) -> tuple[float, float]:
        return conjugate_update(self.seen, self.prior_mean, self.prior_sd, self.sigma)

    def distribution(self) -> Any:
        from scipy import stats

        return stats.norm(*self.moments)

    def ranges(self) -> dict[str, Range]:
        low = min(self.prior_mean - 3 * self.prior_sd, self.seen.min() - 2 * self.sigma)
        high = max(self.prior_mean + 3 * self.prior_sd, self.seen.max() + 2 * self.sigma)
        return {
            "prior_mean": (float(low), float(high)),
            "prior_sd": (self.prior_sd / 10, self.prior_sd * 10),
            "sigma": (self.sigma / 10, self.sigma * 10),
        }

    def drawing(self, whole: Update, noise: Vector | None) -> Drawing:
        assert isinstance(whole, NormalUpdate)
        seen, sigma, truth = self.seen, self.sigma, self.truth
        ends, (mean, sd) = whole.ranges()["prior_mean"], self.moments
        belief_limits = self.belief_limits(whole, ends)
        # The data get about four times the share of their axis that a narrow posterior gets.
        spread = max(whole.sigma, float(np.ptp(whole.seen)) / 8)
        limits = narrowed(ends, float(whole.seen.min() + whole.seen.max()) / 2, spread / 4)

        def bell(centre: float, width: float) -> Array:
            # With points of its own, so that a narrow one is as smooth as a wide one.
            x = np.sort(np.append(centre + width * np.linspace(-5, 5, 101), ends))
            return xy(x, normal_density(x, centre, width))

        marks = [
            Mark(BELIEF, "shade", bell(mean, sd)),
            Mark(BELIEF, "strong", bell(self.prior_mean, self.prior_sd), "orange", "prior"),
            Mark(BELIEF, "strong", bell(mean, sd), text="posterior"),
        ]
        top = 1.25 * float(normal_density(0, 0, min(sigma, truth[1]) if truth else sigma))
        if seen.size:
            likelihood = bell(float(seen.mean()), sigma / seen.size**0.5)
            marks.append(Mark(BELIEF, "reference", likelihood, "green", "likelihood, scaled"))
            edges, heights = _histogram(seen, NARROWEST_BIN * (limits[1] - limits[0]))
            top = max(top, min(1.1 * float(heights.max()), 2 * top))
            marks += _data(seen, edges, heights, top)
        if truth:
            marks.append(Mark(DATA, "curve", bell(*truth), text="true density of the data"))
        if noise is not None:
            for name, colour, mu in (
                ("prior", "orange", self.prior_mean + self.prior_sd * noise[0]),
                ("posterior", "blue", mean + sd * noise[1]),
            ):
                marks.append(Mark(BELIEF, "others", xy(mu, 0), colour))
                marks.append(
                    Mark(DATA, "reference", bell(mu, sigma), colour, f"data, at a {name} draw")
                )
        words = {
            "subtitle": "for a Normal mean",
            "status": f"posterior mean {to_resolution(mean, sd / 100)} · sd {number(sd, 3)}",
            "caption": self._caption(),
        }
        across = ticked(*belief_limits, "mu", 10), ticked(*limits, "observation", 7)
        peak = 1.25 * float(normal_density(0, 0, sd))
        return two_cards(across, (peak, top), marks, words, seen.size)

    def _caption(self) -> str:
        if not self.seen.size:
            return "With no observation yet, the posterior is the prior."
        sd = self.moments[1]
        weight = (sd / self.prior_sd) ** 2
        return (
            f"After {count(self.seen.size, 'observation')}, the posterior mean is a weighted "
            f"average: {weight:.1%} the prior's mean, {to_resolution(self.prior_mean, sd / 10)}, "
            f"and {1 - weight:.1%} the data's, {to_resolution(float(self.seen.mean()), sd / 10)}."
        )


def _histogram(seen: Vector, narrowest: float) -> tuple[Vector, Vector]:
    """Its edges and its densities."""
    spread = float(np.ptp(seen))
    bins = max(min(int(2 * seen.size ** (1 / 3)) + 1, 60, int(spread / narrowest)), 1)
    room = max(narrowest - spread, 0) / 2
    edges = np.linspace(seen.min() - room, seen.max() + room, bins + 1)
    return edges, np.histogram(seen, edges, density=True)[0]


def _data(seen: Vector, edges: Vector, heights: Vector, top: float) -> Iterator[Mark]:
    some = seen[:: -(-seen.size // MAX_IN_RUG)]
    yield Mark(DATA, "data bars", spaced_bars(edges, heights), text="data")
    yield Mark(
        DATA, "trace", xy(some.repeat(3), np.tile([0, 0.12 * top, np.nan], some.size)), "ink"
    )
