"""What can be learned of a target before sampling it: its modes and its scale."""

import math
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.model.density import Density
from mcmc_widgets.model.mapped import seen_from
from mcmc_widgets.model.modes.climb import Mode, ascend, climb, fit_axes
from mcmc_widgets.model.transforms import Coordinates

REACHES = (4, 12, 30, 100)
"""How far the extra starts are scattered, in widths of the first mode."""


class Optima(NamedTuple):
    """What a search for modes has found."""

    at_start: Coordinates
    """Unbounded, centred on the start, and scaled by the width along each axis there."""
    optima: list[Mode]
    """Where the climbs ended, proper peaks or not."""

    @property
    def modes(self) -> list[tuple[Mode, float]]:
        """The proper peaks of some weight, heaviest first, each with its share of the mass."""
        if not self.optima:
            return []
        heaviest = max(optimum.log_mass for optimum in self.optima)
        peaks = sorted((s for s in self.optima if s.trusted), key=lambda s: -s.log_mass)
        masses = [math.exp(peak.log_mass - heaviest) for peak in peaks]
        pairs = zip(peaks, masses, strict=True)
        return [(peak, mass / sum(masses)) for peak, mass in pairs if mass > 0.02]

    @property
    def guess(self) -> Coordinates:
        """Coordinates in which the posterior should look round, as far as is known."""
        return self.modes[0][0].coordinates if self.modes else self.at_start


STARTS = 16


class ModeSearch:
    """A fixed sequence of climbs: from the target's start, and then from points around it.

    It can be worked on a little at a time. What it has found within a number of evaluations is the
    same however long they took, and takes nothing from any chain's random numbers.
    """

    def __init__(self, target: Density, *, jacobian: bool = True) -> None:
        self._target, self._jacobian = target.fork(), jacobian
        rng = np.random.default_rng(np.random.SeedSequence(0, spawn_key=(2**32 - 1,)))
        self._jumps = rng.standard_normal((STARTS // 2, target.dim))
        self._stages: list[tuple[float, Optima]] = []
        """The evaluations spent by the end of each stage, and all that was known then."""

    @cached_property
    def at_start(self) -> Coordinates:
        """Unbounded, centred on the start, and scaled by the width along each axis there."""
        plain = Coordinates.unbounded(self._target.space, self._jacobian)
        with np.errstate(all="ignore"):
            return fit_axes(self._target.fork(), plain, plain.from_user(self._target.start))

    @property
    def finished(self) -> bool:
        optima = self._stages[-1][1].optima if self._stages else []
        return len(self._stages) > STARTS or sum(not each.trusted for each in optima) >= 4

    def within(self, evaluations: float) -> Optima:
        """What is known once so many have been spent. With 0, that is the first climb alone."""
        while not self.has_reached(evaluations):
            self.work()
        enough = (known for spent, known in self._stages if spent >= evaluations)
        return next(enough, self._stages[-1][1])

    def has_reached(self, evaluations: float) -> bool:
        """Whether `within` would answer at once."""
        return bool(self._stages) and (self.finished or self._stages[-1][0] >= evaluations)

    def work(self) -> None:
        """Do one more stage. An interrupt loses only that."""
        target = self._target.fork()
        with np.errstate(all="ignore"):
            if not self._stages:
                spent, known = 0.0, Optima(self.at_start, [climb(target, self.at_start)])
            else:
                spent, known = self._stages[-1]
                # Opposite pairs, so that both sides are tried at every reach.
                pair, side = divmod(len(self._stages) - 1, 2)
                jump = (1 if side else -1) * REACHES[pair % len(REACHES)] * self._jumps[pair]
                known = Optima(known.at_start, known.optima + _try_start(target, known, jump))
        self._stages.append((spent + target.counts.densities + target.counts.gradients, known))


def search_of(target: Density) -> ModeSearch:
    """The one search that all the runs of this target, from this start, share."""
    if "search" not in target.memo:
        target.memo["search"] = ModeSearch(target)
    return cast(ModeSearch, target.memo["search"])


def _try_start(target: Density, known: Optima, jump: Vector) -> list[Mode]:
    """Climb from one scattered start, and give its optimum if that is new and not negligible."""
    coordinates = known.guess
    assert coordinates.scale is not None
    if coordinates.scale.ndim == 2:
        # Across a ridge too, not only along it: use each parameter's marginal width.
        jump = np.linalg.solve(coordinates.scale, np.linalg.norm(coordinates.scale, axis=1) * jump)
    seen = seen_from(coordinates, target)
    for _ in range(8):
        if seen.probe(jump) > -math.inf:
            break
        jump = jump / 2
    else:
        return []

    def is_known(x: Vector) -> bool:
        peaks = (optimum for optimum in known.optima if optimum.trusted)
        return any(np.linalg.norm(peak.coordinates.from_user(x)) < 0.5 for peak in peaks)

    z, value = ascend(target, coordinates, jump, lambda z: is_known(coordinates.to_user(z)))
    highest = max(optimum.log_density for optimum in known.optima)
    if is_known(coordinates.to_user(z)) or value < highest - 30 - 5 * target.dim:
        return []
    optimum = climb(target, fit_axes(target, coordinates, z))
    return [] if is_known(optimum.position) else [optimum]


def user_scale(coordinates: Coordinates) -> Array:
    """The matrix that turns a small move from the origin of `coordinates` into one in `x`."""
    assert coordinates.shift is not None
    steps = 1e-2 * np.eye(coordinates.shift.size)
    return (coordinates.to_user(steps) - coordinates.to_user(-steps)).T / 2e-2


def narrowest(coordinates: Coordinates, *, in_user_coordinates: bool) -> float:
    """The width of the narrowest direction of a whitened coordinates."""
    scale = (
        user_scale(coordinates) if in_user_coordinates and coordinates.bounds else coordinates.scale
    )
    assert scale is not None
    return float((scale if scale.ndim == 1 else np.linalg.svd(scale, compute_uv=False)).min())
