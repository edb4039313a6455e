"""What can be learned of a target before sampling it: its modes and its scale."""

import contextlib
import itertools
import math
import time
from bisect import bisect_left
from collections.abc import Iterator
from contextvars import ContextVar
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.model.density import Density
from mcmc_widgets.model.maps.mapped import seen_from
from mcmc_widgets.model.maps.transforms import Coordinates
from mcmc_widgets.survey import probes
from mcmc_widgets.survey.ascent import Pausable, ascend
from mcmc_widgets.survey.climb import Mode, climb, weighed
from mcmc_widgets.survey.curvature import fit_axes
from mcmc_widgets.survey.probes import Lead

BUDGET = 3000
"""In gradients: about a tenth of what a default run of NUTS takes."""
MAX_LEADS = 48
"""The most probes that are climbed from."""
MAX_OPTIMA = 32
MAX_UNTRUSTED = 4
"""A ring, a ridge or a funnel has no end of optima that are not peaks, so only a few are kept."""
LEAST_SHARE = 0.02
"""A mode with less of the mass than this is of no weight."""
SLICE = 24
"""`work` returns at its first pause after this many evaluations."""

_deadline: ContextVar[float | None] = ContextVar("deadline", default=None)


@contextlib.contextmanager
def searching_until(deadline: float) -> Iterator[None]:
    """In this block, once `time.time()` is `deadline`, every search answers with what it has.

    That leaves no mark on a search, which goes on from there when it is next asked.
    """
    token = _deadline.set(deadline if deadline < math.inf else None)
    try:
        yield
    finally:
        _deadline.reset(token)


class Optima(NamedTuple):
    """What a search for modes has found."""

    at_start: Coordinates
    """Unbounded, centred on the start, and scaled by the width along each axis there."""
    optima: list[Mode]
    """Where the climbs ended, proper peaks or not."""

    @property
    def modes(self) -> list[tuple[Mode, float]]:
        """The proper peaks of some weight, heaviest first, each with its share of the mass."""
        rivals = (each.log_laplace_mass for each in self.optima if not each.trusted)
        least = max(rivals, default=-math.inf) + math.log(LEAST_SHARE)
        peaks = [each for each in self.optima if each.trusted and each.log_laplace_mass > least]
        peaks.sort(key=lambda peak: -peak.log_mass)
        masses = [math.exp(peak.log_mass - peaks[0].log_mass) for peak in peaks]
        pairs = zip(peaks, masses, strict=True)
        return [(peak, mass / sum(masses)) for peak, mass in pairs if mass > LEAST_SHARE]

    @property
    def guess(self) -> Coordinates:
        """Coordinates in which the posterior should look round, as far as is known."""
        return self.modes[0][0].coordinates if self.modes else self.at_start

    def guess_near(self, position: Vector) -> Coordinates:
        """As `guess`, but for the mode that a chain at `position` is likely to stay in."""
        if len(modes := [mode for mode, _ in self.modes]) < 2:
            return self.guess
        return max(modes, key=lambda mode: float(mode.predicted(position))).coordinates


class Progress(NamedTuple):
    """All that the next stage of a search depends on."""

    known: Optima
    leads: tuple[Lead, ...] = ()
    """Not yet climbed from, the most promising first."""
    screened: int = 0
    followed: int = 0
    blind_climbs: int = 0
    spent: float = 0
    spent_screening: float = 0


def gradient_cost(target: Density) -> int:
    """The evaluations that a log-density and its gradient count as."""
    return 2 if target.has_gradient else 2 * target.dim + 1


class ModeSearch:
    """A fixed sequence of stages: a climb from the start, then probes and more climbs in turn.

    It can be worked on a little at a time. What it has found within a number of evaluations is the
    same however long they took, and takes nothing from any chain's random numbers.
    """

    def __init__(self, target: Density, *, jacobian: bool = True) -> None:
        self._target, self._jacobian = target.fork(), jacobian
        self.budget = BUDGET * gradient_cost(target)
        """In evaluations. Only the first climb may go past it."""
        self.used_for_starts = 0.0
        """How many evaluations' worth the chains' starts rest on. Findings use no less."""
        self._stages: list[Progress] = []
        self._paused: tuple[Density, Pausable[Progress]] | None = None

    def __getstate__(self) -> dict[str, object]:
        """A generator cannot be pickled, so a copy begins the paused stage again."""
        return {**self.__dict__, "_paused": None}

    @cached_property
    def at_start(self) -> Coordinates:
        """Unbounded, centred on the start, and scaled by the width along each axis there."""
        plain = Coordinates.unbounded(self._target.space, self._jacobian)
        with np.errstate(all="ignore"):
            return fit_axes(self._target.fork(), plain, plain.from_user(self._target.start))

    @property
    def finished(self) -> bool:
        if not self._stages:
            return False
        now = self._stages[-1]
        return (
            now.spent >= self.budget
            or len(now.known.optima) >= MAX_OPTIMA
            or sum(optimum.rising for optimum in now.known.optima) >= MAX_UNTRUSTED
            or not (self._can_screen(now) or _can_follow(now) or _can_climb_blind(now))
        )

    @property
    def spent(self) -> float:
        """The evaluations of the stages that are complete."""
        return self._stages[-1].spent if self._stages else 0

    def within(self, evaluations: float) -> Optima:
        """What is known once so many have been spent. With 0, that is the first climb alone."""
        deadline = _deadline.get()
        while not self.has_reached(evaluations) and (deadline is None or time.time() < deadline):
            self.work()
        if not self._stages:
            height = self._target.fork().probe(self._target.start)
            return Optima(self.at_start, [Mode(self.at_start, height, False)])
        stage = bisect_left(self._stages, evaluations, key=lambda progress: progress.spent)
        return self._stages[min(stage, len(self._stages) - 1)].known

    def has_reached(self, evaluations: float) -> bool:
        """Whether `within` would answer at once."""
        return bool(self._stages) and (self._stages[-1].spent >= evaluations or self.finished)

    def work(self) -> None:
        """Spend a few dozen evaluations more. An interrupt loses only the stage that it is in."""
        if self.finished:
            return
        paused, self._paused = self._paused, None
        if paused is None:
            fork = self._target.fork()
            paused = fork, self._next_stage(fork)
        target, stage = paused
        enough = _cost(target) + SLICE
        try:
            with np.errstate(all="ignore"):
                while _cost(target) < enough:
                    next(stage)
        except StopIteration as end:
            self._stages.append(end.value._replace(spent=end.value.spent + _cost(target)))
            return
        if self._stages and (spent := self._stages[-1].spent + _cost(target)) >= self.budget:
            self._stages.append(self._stages[-1]._replace(spent=spent))
        else:
            self._paused = paused

    def _can_screen(self, now: Progress) -> bool:
        dim = self._target.dim
        return now.screened < probes.mirror_count(dim) + probes.ray_count(dim)

    def _next_stage(self, target: Density) -> Pausable[Progress]:
        if not self._stages:
            first = yield from climb(target, self.at_start)
            return Progress(Optima(self.at_start, [first]))
        now = self._stages[-1]
        follow, blind = _can_follow(now), _can_climb_blind(now)
        # Probes and climbs share the evaluations evenly, and so do the two kinds of climb.
        behind = 2 * now.spent_screening <= now.spent - self._stages[0].spent
        if self._can_screen(now) and (behind or not (follow or blind)):
            return _screen(target, now)
        if follow and (now.followed <= now.blind_climbs or not blind):
            known = yield from _climb_from(target, now.known, now.leads[0].position)
            leads = _unexplained(now.leads[1:], known)
            return now._replace(known=known, leads=leads, followed=now.followed + 1)
        start = probes.blind_start(target, self.at_start, now.known.guess, now.blind_climbs)
        known = yield from _climb_from(target, now.known, start)
        return now._replace(known=known, blind_climbs=now.blind_climbs + 1)


def search_of(target: Density) -> ModeSearch:
    """The one search that all the runs of this target, from this start, share."""
    if "search" not in target.memo:
        target.memo["search"] = ModeSearch(target)
    return cast(ModeSearch, target.memo["search"])


def _cost(target: Density) -> float:
    return target.counts.densities + target.counts.gradients


def _can_follow(now: Progress) -> bool:
    return bool(now.leads) and now.followed < MAX_LEADS


def _can_climb_blind(now: Progress) -> bool:
    return now.blind_climbs < probes.BLIND_CLIMBS


def _screen(target: Density, now: Progress) -> Progress:
    """Probe the next mirror image of the first optimum, or else the next ray from a mode."""
    first, ray = now.known.optima[0], now.screened - probes.mirror_count(target.dim)
    if ray < 0:
        lead = probes.screen_mirror(target, first, now.screened)
    else:
        centres = [mode for mode, _ in now.known.modes] or [first]
        lead = probes.screen_ray(target, centres[ray // 2 % len(centres)], ray)
    leads = now.leads
    if lead and _unexplained((lead,), now.known):
        leads = tuple(sorted((*leads, lead), key=lambda each: -each.promise)[:MAX_LEADS])
    spent = now.spent_screening + _cost(target)
    return now._replace(leads=leads, screened=now.screened + 1, spent_screening=spent)


def _unexplained(leads: tuple[Lead, ...], known: Optima) -> tuple[Lead, ...]:
    """Those at which no mode that is already known accounts for the density."""
    if not leads:
        return leads
    _, positions, log_densities = map(np.array, zip(*leads, strict=True))
    explained = np.zeros(len(leads), bool)
    for peak in (optimum for optimum in known.optima if optimum.trusted):
        explained |= np.abs(peak.predicted(positions) - log_densities) < 0.5
    return tuple(itertools.compress(leads, ~explained))


def _climb_from(target: Density, known: Optima, position: Vector) -> Pausable[Optima]:
    """`known`, with the optimum above `position` if that is new and not negligible."""
    coordinates = known.guess

    def is_known(x: Vector) -> bool:
        return any(optimum.squared_distance(x) < 0.25 for optimum in known.optima)

    z, value = yield from ascend(
        seen_from(coordinates, target),
        coordinates.from_user(position),
        lambda z: is_known(coordinates.to_user(z)),
    )
    highest = max(optimum.log_density for optimum in known.optima)
    if is_known(coordinates.to_user(z)) or value < highest - 30 - 5 * target.dim:
        return known
    new = yield from climb(target, fit_axes(target, coordinates, z))
    untrusted = sum(not optimum.trusted for optimum in known.optima)
    if is_known(new.position) or (not (new.trusted or new.rising) and untrusted >= MAX_UNTRUSTED):
        return known
    optima: list[Mode] = []
    for optimum in (*known.optima, new):
        optima += [(yield from weighed(target, optimum, optima))]
    return Optima(known.at_start, optima)


def _user_scale(coordinates: Coordinates) -> Array:
    """What turns a small move from the origin of `coordinates` into one in `x`.

    It is a matrix, or a vector that stands for a diagonal one, as `coordinates.scale` is.
    """
    shift, scale = coordinates.shift, coordinates.scale
    assert shift is not None
    assert scale is not None
    if coordinates.bounds is None:
        return scale
    step = 1e-2 * (scale if scale.ndim == 1 else np.linalg.norm(scale, axis=1))
    up, down = coordinates.bounds.constrain(np.array([shift + step, shift - step]))
    stretch = np.abs(up - down) / (2 * step)
    return np.asarray(scale * (stretch if scale.ndim == 1 else stretch[:, None]))


def narrowest(coordinates: Coordinates, *, in_user_coordinates: bool) -> float:
    """The width of the narrowest direction of a whitened coordinates."""
    scale = _user_scale(coordinates) if in_user_coordinates else coordinates.scale
    assert scale is not None
    return float((scale if scale.ndim == 1 else np.linalg.svd(scale, compute_uv=False)).min())
