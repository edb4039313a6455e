"""Bayes' rule for a Normal mean, as a drawing."""

from typing import NamedTuple

import numpy as np

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.base.formatting import count, number, to_resolution
from mcmc_widgets.graphics.layout import Group, beside
from mcmc_widgets.graphics.marks import Axis, Drawing, Mark, Plot, legend_of, spaced_bars, xy
from mcmc_widgets.graphics.ticks import ticked
from mcmc_widgets.targets.builtin import normal_density
from mcmc_widgets.targets.normal import conjugate_update

MAX_IN_RUG = 300


class Update(NamedTuple):
    """A prior, and the observations seen so far."""

    seen: Vector
    prior_mean: float
    prior_sd: float
    sigma: float

    @property
    def posterior(self) -> tuple[float, float]:
        return conjugate_update(*self)


def reach(update: Update) -> tuple[float, float]:
    """A range that holds the prior and the data."""
    low = min(update.prior_mean - 3 * update.prior_sd, update.seen.min() - 2 * update.sigma)
    high = max(update.prior_mean + 3 * update.prior_sd, update.seen.max() + 2 * update.sigma)
    return float(low), float(high)


def draw_update(
    update: Update,
    limits: tuple[float, float],
    truth: tuple[float, float] | None,
    noise: Vector | None,
) -> Drawing:
    """Beliefs about `mu`, and the data beside them.

    `truth` is the mean and sd that made the data. `noise` is two standard Normal numbers, which
    give a draw from the prior and one from the posterior.
    """
    seen, prior_mean, prior_sd, sigma = update
    mean, sd = update.posterior

    def bell(centre: float, width: float) -> Array:
        # With points of its own, so that a narrow one is as smooth as a wide one.
        x = np.sort(np.append(centre + width * np.linspace(-5, 5, 101), limits))
        return xy(x, normal_density(x, centre, width))

    marks = [
        Mark("belief", "shade", bell(mean, sd)),
        Mark("belief", "strong", bell(prior_mean, prior_sd), "orange", "prior"),
        Mark("belief", "strong", bell(mean, sd), text="posterior"),
    ]
    top = 1.25 * float(normal_density(0, 0, min(sigma, truth[1]) if truth else sigma))
    if seen.size:
        likelihood = bell(float(seen.mean()), sigma / seen.size**0.5)
        marks.append(Mark("belief", "reference", likelihood, "green", "likelihood, scaled"))
        heights, edges = np.histogram(
            seen, min(int(2 * seen.size ** (1 / 3)) + 1, 60), density=True
        )
        top = max(top, min(1.1 * float(heights.max()), 2 * top))
        some = seen[:: -(-seen.size // MAX_IN_RUG)]
        rug = xy(some.repeat(3), np.tile([0, 0.12 * top, np.nan], some.size))
        marks.append(Mark("data", "data bars", spaced_bars(edges, heights), text="data"))
        marks.append(Mark("data", "trace", rug, "ink"))
    if truth:
        marks.append(Mark("data", "curve", bell(*truth), text="true density of the data"))
    if noise is not None:
        for name, colour, mu in (
            ("prior", "orange", prior_mean + prior_sd * noise[0]),
            ("posterior", "blue", mean + sd * noise[1]),
        ):
            marks.append(Mark("belief", "others", xy(mu, 0), colour))
            marks.append(
                Mark("data", "reference", bell(mu, sigma), colour, f"data, at a {name} draw")
            )

    peak = 1.25 * float(normal_density(0, 0, sd))
    box = ((0, 0.6), (0, 0.3), (1, -1), (1, -3.0))
    belief = Plot("belief", box, ticked(*limits, "mu", 10), Axis(-0.03 * peak, peak), False)
    data = Plot("data", box, ticked(*limits, "observation", 7), Axis(-0.03 * top, top), False)
    cards, plots = beside([Group("Belief about mu", [belief]), Group("The data", [data])])
    said = to_resolution(mean, sd / 100)
    words = {
        "title": "Bayes' rule",
        "subtitle": "for a Normal mean",
        "status": f"posterior mean {said} · sd {number(sd, 3)}",
        "caption": _caption(update),
    }
    return Drawing(plots, True, [], marks, legend_of(marks), words, seen.size, cards=cards)


def _caption(update: Update) -> str:
    seen, prior_mean, prior_sd, _ = update
    if not seen.size:
        return "With no observation yet, the posterior is the prior."
    sd = update.posterior[1]
    weight = (sd / prior_sd) ** 2
    return (
        f"After {count(seen.size, 'observation')}, the posterior mean is a weighted average: "
        f"{weight:.1%} the prior's mean, {to_resolution(prior_mean, sd / 10)}, and "
        f"{1 - weight:.1%} the data's, {to_resolution(float(seen.mean()), sd / 10)}."
    )
