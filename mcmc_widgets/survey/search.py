"""The search for modes: an optimisation from the start, then probes and more optimisations."""

import itertools
import math
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.model.calling.far_out import negligible
from mcmc_widgets.model.maps.mapped import reparameterised
from mcmc_widgets.model.maps.transforms import Coordinates
from mcmc_widgets.model.model import Model
from mcmc_widgets.survey import probes
from mcmc_widgets.survey.ascent import Pausable, ascend
from mcmc_widgets.survey.climb import Mode, climb, weighed
from mcmc_widgets.survey.curvature import fit_axes
from mcmc_widgets.survey.probes import Lead

BUDGET = 3000
"""The survey's budget in gradients: about a tenth of what a default run of NUTS takes."""
MAX_OPTIMA = 48
"""The most optima that are kept, and the most probes from which the optimiser is started."""
MAX_UNTRUSTED = 4
"""A ring, a ridge or a funnel has endless optima that are not peaks, so only a few are kept."""
LEAST_SHARE = 0.02
"""A share of the mass below this is negligible."""


class Optima(NamedTuple):
    """What a search for modes has found."""

    at_start: Coordinates
    """Coordinates centred on the start, unbounded, and scaled by the standard deviations there."""
    optima: list[Mode]
    """The points where the optimiser ended, whether or not they are proper peaks."""

    @property
    def modes(self) -> list[tuple[Mode, float]]:
        """The proper peaks whose mass is not negligible, heaviest first, each with its share."""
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
        """Return the coordinates of the mode that a chain at `position` is likely to stay in."""
        if len(modes := [mode for mode, _ in self.modes]) < 2:
            return self.guess
        return max(modes, key=lambda mode: float(mode.predicted(position))).coordinates


def gradient_cost(target: Model) -> int:
    """Return the evaluations that a log-density and its gradient count as."""
    return 2 if target.has_gradient else 2 * target.dim + 1


def calls_made(target: Model) -> float:
    return target.counts.densities + target.counts.gradients


class ModeSearch:
    """The search for modes, as a fixed sequence of short steps that can be taken a few at a time.

    What it knows after a given number of evaluations does not depend on the clock, or on how far it
    has gone since. It does not use any chain's random numbers.
    """

    def __init__(self, target: Model, *, jacobian: bool = True) -> None:
        self._target, self._jacobian = target, jacobian
        self.budget = BUDGET * gradient_cost(target)
        self.spent, self.finished = 0.0, False
        self.history: list[tuple[float, Optima]] = []
        """Each discovery, with the evaluations that had been spent when its step began."""
        self._steps: Iterator[Optima | None] | None = None

    def __getstate__(self) -> dict[str, object]:
        """Leave out the generator. A copy that has to search further begins again."""
        return {**vars(self), "_steps": None}

    @cached_property
    def at_start(self) -> Coordinates:
        """Coordinates centred on the start, unbounded, and scaled by the spread there."""
        plain = Coordinates.unbounded(self._target.space, self._jacobian)
        with np.errstate(all="ignore"):
            return fit_axes(self._target, plain, plain.from_user(self._target.start))

    def has_reached(self, evaluations: float) -> bool:
        return self.finished or self.spent >= evaluations

    def known(self, evaluations: float) -> Optima:
        """Return what was known after `evaluations`. With 0, that is the first optimum alone."""
        if not self.history:
            height = self._target.probe(self._target.start)
            return Optima(self.at_start, [Mode(self.at_start, height, False)])
        later = bisect_left(self.history, evaluations, key=lambda entry: entry[0])
        return self.history[max(later - 1, 0)][1]

    def first_climb(self) -> Pausable[Optima]:
        while not (self.history or self.finished):
            self._step()
            yield
        return self.known(0)

    def until(self, evaluations: float) -> Pausable[Optima]:
        """Search until `evaluations` have been spent in all, and return what is known then."""
        while not self.has_reached(evaluations):
            self._step()
            yield
        return self.known(evaluations)

    def _step(self) -> None:
        """Take one step. An interrupt ends the generator, so the search then begins again."""
        steps, self._steps = self._steps, None
        if steps is None:
            steps, self.spent, self.history = self._search(self.at_start), 0.0, []
        before = calls_made(self._target)
        try:
            with np.errstate(all="ignore"):
                if found := next(steps):
                    self.history.append((self.spent, found))
        except StopIteration:
            self.finished = True
        self.spent += calls_made(self._target) - before
        self.finished |= self.spent >= self.budget
        self._steps = steps

    def _search(self, at_start: Coordinates) -> Iterator[Optima | None]:
        target = self._target
        known = Optima(at_start, [(yield from climb(target, at_start))])
        yield known
        leads: list[Lead] = []
        screenings, followed, blind = probes.screenings(target, known.optima[0]), 0, 0
        screening_lead = 0.0  # The evaluations spent on probes, minus those spent on climbs.
        while (
            len(known.optima) < MAX_OPTIMA and sum(m.rising for m in known.optima) < MAX_UNTRUSTED
        ):
            before = self.spent
            can_follow, can_guess = leads and followed < MAX_OPTIMA, blind < probes.BLIND_CLIMBS
            is_due = screening_lead <= 0 or not (can_follow or can_guess)
            if is_due and (screen := next(screenings, None)):
                centres = [mode for mode, _ in known.modes] or known.optima[:1]
                if new := _unexplained(screen(centres), known):
                    leads = sorted(leads + new, key=lambda each: -each.promise)[:MAX_OPTIMA]
                yield None
                screening_lead += self.spent - before
                continue
            if can_follow and (followed <= blind or not can_guess):
                start, followed = leads.pop(0).position, followed + 1
            elif can_guess:
                start, blind = probes.blind_start(target, at_start, known.guess, blind), blind + 1
            else:
                return
            known = yield from _climb_from(target, known, start)
            leads = _unexplained(leads, known)
            yield known
            screening_lead -= self.spent - before


def _unexplained(leads: list[Lead], known: Optima) -> list[Lead]:
    """Return the leads at which no known mode accounts for the density."""
    if not leads:
        return leads
    _, positions, log_densities = map(np.array, zip(*leads, strict=True))
    explained = np.zeros(len(leads), bool)
    for peak in (optimum for optimum in known.optima if optimum.trusted):
        explained |= np.abs(peak.predicted(positions) - log_densities) < 0.5
    return list(itertools.compress(leads, ~explained))


def _climb_from(target: Model, known: Optima, position: Vector) -> Pausable[Optima]:
    """Return `known`, with the optimum above `position` if that is new and not negligible."""
    coordinates = known.guess

    def is_known(x: Vector) -> bool:
        return any(optimum.squared_distance(x) < 0.25 for optimum in known.optima)

    z, value = yield from ascend(
        reparameterised(coordinates, target),
        coordinates.from_user(position),
        lambda z: is_known(coordinates.to_user(z)),
    )
    # A lower mode can make up for its height by being wider along every axis.
    lowest = max(optimum.log_density for optimum in known.optima) - negligible(5 * target.dim)
    if is_known(coordinates.to_user(z)) or value < lowest:
        return known
    new = yield from climb(target, fit_axes(target, coordinates, z))
    untrusted = sum(not optimum.trusted for optimum in known.optima)
    if is_known(new.position) or (not (new.trusted or new.rising) and untrusted >= MAX_UNTRUSTED):
        return known
    optima: list[Mode] = []
    for optimum in (*known.optima, new):
        optima += [(yield from weighed(target, optimum, optima)) if optimum.trusted else optimum]
    return Optima(known.at_start, optima)


def _user_scale(coordinates: Coordinates) -> Array:
    """Return the matrix that turns a small move from the origin of `coordinates` into one in `x`.

    A vector stands for a diagonal matrix, as in `coordinates.scale`.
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
    """Return the standard deviation in the narrowest direction of whitened `coordinates`."""
    scale = _user_scale(coordinates) if in_user_coordinates else coordinates.scale
    assert scale is not None
    return float((scale if scale.ndim == 1 else np.linalg.svd(scale, compute_uv=False)).min())
