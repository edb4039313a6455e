"""Compare draws with reference draws, which are known to be right."""

import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import Literal, NamedTuple

import numpy as np

from mcmc_widgets.base.arrays import Array, Flags, Vector
from mcmc_widgets.trace.statistics.convergence import mcse_mean

TAIL = 0.05
"""The share of the mass, on each side, that counts as a tail."""
MAX_PAIRS = 50
MAX_PROBLEMS = 6
SLIGHT = 0.03
"""A change, in standard deviations, that is too small to be worth reporting."""
CLEAR = 3.0
"""The least error, in standard errors, at which a mean or a median is called shifted."""


class Feature(NamedTuple):
    """A function of a draw, whose mean is compared with the reference's."""

    what: Literal["centre", "width", "tails", "dependence"]
    axis: int
    partner: int = 0


class Reference:
    """Right draws from a target, with shape `(chain, draw, dim)`.

    If there is one chain, its draws are taken to be independent. Other draws are compared with
    these by rank, so that heavy tails cannot spoil the standard errors.
    """

    def __init__(self, draws: Array, names: Sequence[str]) -> None:
        self.names, dim = names, len(names)
        self.draws = draws.reshape(-1, dim)
        self.sd: Vector = self.draws.std(axis=0)
        self._ordered = np.sort(self.draws.T, axis=1)
        self._first, self._second = (axis[:MAX_PAIRS] for axis in np.triu_indices(dim, 1))
        pairs = zip(self._first.tolist(), self._second.tolist(), strict=True)
        self.features = [
            *(Feature("centre", axis) for axis in range(dim)),
            *(Feature("width", axis) for axis in range(dim)),
            *(Feature("tails", axis) for axis in range(dim)),
            *(Feature("dependence", *pair) for pair in pairs),
        ]
        own = self.measure(draws)
        self._expected: Vector = own.mean(axis=(0, 1))
        self.feature_sd: Vector = own.std(axis=(0, 1))
        independent = self.feature_sd / math.sqrt(len(self.draws))
        self._known_to = independent if len(draws) == 1 else np.nan_to_num(mcse_mean(own))

    def ranks(self, draws: Array) -> Array:
        """Return the share of the mass below each coordinate, less a half."""
        below = [row.searchsorted(draws[..., i]) for i, row in enumerate(self._ordered)]
        return np.asarray(np.stack(below, axis=-1) / len(self.draws) - 0.5)

    def measure(self, draws: Array) -> Array:
        """Return the value of each feature for each draw, along the last axis."""
        u = self.ranks(draws)
        products = u[..., self._first] * u[..., self._second]
        return np.concatenate([u, np.abs(u), np.abs(u) > 0.5 - TAIL, products], axis=-1)

    def scores(self, means: Vector, errors: Vector) -> Vector:
        """Return the error of each feature's mean, in standard errors."""
        return standardised(means - self._expected, np.hypot(errors, self._known_to))

    def chain_scores(self, paths: Array) -> Vector:
        """Return `scores` for `(chain, step, dim)` draws from independent chains."""
        means, errors = over_chains(self.measure(paths))
        # A few slow chains may all miss a tail, and so agree about it by chance. So a skewed
        # feature gets at least the relative error of its parameter's centre and spread.
        dim = len(self.names)
        relative = standardised(errors, self.feature_sd)[: 2 * dim].reshape(2, dim).max(axis=0)
        least = self.feature_sd * relative[[each.axis for each in self.features]]
        errors[2 * dim :] = np.fmax(errors, least)[2 * dim :]
        return self.scores(means, errors)

    def differences(self, draws: Array, scores: Vector, off: Flags) -> list[str]:
        """Describe the features flagged in `off`. Leave out those that follow from others."""
        draws = draws.reshape(-1, len(self.names))
        found = {each: scores[k] for k, each in enumerate(self.features) if off[k]}
        lines = [line for i in range(len(self.names)) for line in self._marginal(draws, i, found)]
        if not lines:
            lines = [self._dependence(draws, each) for each in found if each.what == "dependence"]
        return lines[:MAX_PROBLEMS]

    def _marginal(self, draws: Array, axis: int, found: dict[Feature, float]) -> list[str]:
        name, seen, right = self.names[axis], draws[:, axis], self.draws[:, axis]
        ratio, lines = seen.std() / right.std(), []
        score = found.get(Feature("centre", axis))
        if shifted := score and self._shift(draws, axis, score):
            lines.append(shifted)
        outwards = found.get(Feature("width", axis)) or found.get(Feature("tails", axis))
        # A shift alone also pushes ranks outwards, so then the spread itself has to be off.
        agrees = outwards and (ratio > 1) == (outwards > 0) and abs(ratio - 1) > 0.02
        if outwards and abs(ratio - 1) >= 0.1 if shifted else agrees:
            word = "wide" if ratio > 1 else "narrow"
            lines.append(f"{name} is too {word}: its sd is {ratio:.3g} times the right one.")
        return lines or ([_largest_gap(name, seen, right)] if score or outwards else [])

    def _shift(self, draws: Array, axis: int, score: float) -> str:
        """Describe a shift of the mean or median. A change of shape may move only the ranks."""
        seen, right, sd = draws[:, axis], self.draws[:, axis], self.sd[axis]
        # The ranks' standard error, relative to their sd, also serves for the mean and median.
        error = abs((self.ranks(draws)[:, axis].mean() - self._expected[axis]) / score)
        chance = CLEAR * error / (self.feature_sd[axis] or 1)
        what, here, there = "mean", seen.mean(), right.mean()
        clear = abs(here - there) > chance * sd
        own, middle = np.median(seen), np.median(right)
        sides = np.less, np.greater
        gaps = [abs(side(seen, middle).mean() - side(right, middle).mean()) for side in sides]
        slight = abs(here - there) < SLIGHT * sd < abs(own - middle)
        if own != middle and max(gaps) > chance / 2 and (slight or not clear):
            what, here, there = "median", own, middle
        elif not clear:
            return ""
        # Later digits would be the reference's own Monte Carlo error.
        quoted = round(there, math.ceil(-math.log10(SLIGHT * (sd or 1)))) + 0.0
        return (
            f"{self.names[axis]} is shifted: its {what} is {here:.4g} and should be about "
            f"{quoted:g} ({(here - there) / sd:+.2g} sd off)."
        )

    def _dependence(self, draws: Array, feature: Feature) -> str:
        pair = [feature.axis, feature.partner]
        seen, right = (np.corrcoef(each[:, pair].T).flat[1] for each in (draws, self.draws))
        a, b = (self.names[axis] for axis in pair)
        return f"{a} and {b} have the wrong correlation: {seen:.2f}, and not {right:.2f}."


def _largest_gap(name: str, seen: Vector, right: Vector) -> str:
    """Describe the point at which the two distribution functions differ most."""
    cuts = np.unique(right)
    here, there = (np.sort(x).searchsorted(cuts, "right") / x.size for x in (seen, right))
    k = int(np.argmax(np.abs(here - there)))
    return (
        f"{name} has the wrong shape: {here[k]:.1%} of its draws are {cuts[k]:.4g} or less, and "
        f"about {there[k]:.1%} should be."
    )


def over_chains(values: Array) -> tuple[Vector, Vector]:
    """Return the means of `(chain, step, feature)` values, and their standard errors.

    The chains must be independent.
    """
    means = values.mean(axis=1)
    return means.mean(axis=0), means.std(axis=0, ddof=1) / math.sqrt(len(means))


def standardised(differences: Vector, errors: Vector) -> Vector:
    with np.errstate(all="ignore"):
        return np.where(np.abs(differences) < 1e-12, 0.0, differences / errors)


def beyond_chance(scores: Vector, freedom: float, false_alarms: float) -> Flags:
    """Flag the t scores that are too large to be chance.

    `false_alarms` is the probability that chance alone flags any of them. Wallace's (1959) formula
    turns a t score into a Normal one, so that SciPy is not needed.
    """
    normal = np.sqrt((freedom - 0.5) * np.log1p(scores**2 / freedom))
    return np.asarray(normal > -NormalDist().inv_cdf(false_alarms / scores.size / 2))
