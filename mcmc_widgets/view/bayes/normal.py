"""Bayes' rule for a Normal mean."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from mcmc_widgets.base.arrays import Array
from mcmc_widgets.base.formatting import count, to_resolution
from mcmc_widgets.graphics.marks import Axis, Mark, spaced_bars, xy
from mcmc_widgets.graphics.ticks import ticked
from mcmc_widgets.targets.normal import conjugate_update
from mcmc_widgets.view.bayes.distributions import Normal
from mcmc_widgets.view.bayes.update import DATA, Range, Update, curve, narrowed

MAX_IN_RUG = 300


@dataclass(frozen=True)
class NormalUpdate(Update):
    prior_mean: float = 4
    prior_sd: float = 2
    sigma: float = 1
    truth: tuple[float, float] | None = None
    """The mean and sd that made the data, if they are known."""

    parameter, subtitle = "mu", "for a Normal mean"

    def posterior(self) -> Normal:
        return Normal(*conjugate_update(self.seen, self.prior_mean, self.prior_sd, self.sigma))

    def distribution(self) -> Any:
        from scipy import stats

        return stats.norm(*self.posterior())

    def ranges(self) -> dict[str, Range]:
        low = min(self.prior_mean - 3 * self.prior_sd, self.seen.min() - 2 * self.sigma)
        high = max(self.prior_mean + 3 * self.prior_sd, self.seen.max() + 2 * self.sigma)
        return {
            "prior_mean": (float(low), float(high)),
            "prior_sd": (self.prior_sd / 10, self.prior_sd * 10),
            "sigma": (self.sigma / 10, self.sigma * 10),
        }

    def _likelihood(self) -> Normal:
        return Normal(float(self.seen.mean()), self.sigma / self.seen.size**0.5)

    def _limits(self, first: Self) -> Range:
        return first.ranges()["prior_mean"]

    def _data_card(self, first: Self) -> tuple[Axis, float, list[Mark]]:
        seen, truth, marks = self.seen, self.truth, []
        ends, spread = self._limits(first), max(first.sigma, float(np.ptp(first.seen)) / 8)
        # The data get about four times the share of their axis that a narrow posterior gets.
        low, high = narrowed(ends, float(first.seen.min() + first.seen.max()) / 2, spread / 4)
        top = 0.5 / min(self.sigma, truth[1] if truth else np.inf)  # The peak is 0.4 / sd.
        if seen.size:
            # Data that differ by less than a hundredth of the view share a bar.
            span, narrowest = float(np.ptp(seen)), (high - low) / 100
            bins = max(min(int(2 * seen.size ** (1 / 3)) + 1, 60, int(span / narrowest)), 1)
            room = max(narrowest - span, 0) / 2
            heights, edges = np.histogram(seen, bins, (seen.min() - room, seen.max() + room), True)
            top, some = (
                max(top, min(1.1 * heights.max(), 2 * top)),
                seen[:: seen.size // MAX_IN_RUG + 1],
            )
            rug = xy(some.repeat(3), np.tile([0, 0.12 * top, np.nan], some.size))
            marks.append(Mark(DATA, "data bars", spaced_bars(edges, heights), text="data"))
            marks.append(Mark(DATA, "trace", rug, "ink"))
        if truth:
            points = curve(Normal(*truth), (low, high))
            marks.append(Mark(DATA, "curve", points, text="true density of the data"))
        return ticked(low, high, "observation", 7), top, marks

    def _observations_at(self, first: Self, value: float) -> Array:
        return curve(Normal(value, self.sigma), self._limits(first))

    def _caption(self) -> str:
        sd = self.posterior().sd
        weight = (sd / self.prior_sd) ** 2
        return (
            f"After {count(self.seen.size, 'observation')}, the posterior mean is a weighted "
            f"average: {weight:.1%} the prior's mean, {to_resolution(self.prior_mean, sd / 10)}, "
            f"and {1 - weight:.1%} the data's, {to_resolution(float(self.seen.mean()), sd / 10)}."
        )
