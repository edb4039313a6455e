"""`Survey`: everything that calls the density outside a chain, within one budget."""

import math
import time
from functools import cached_property

import numpy as np

from mcmc_widgets.base.arrays import Array, Indices, Vector
from mcmc_widgets.model.maps.conditional import ConditionalDensity, continuous_part
from mcmc_widgets.model.maps.mapped import reparameterised
from mcmc_widgets.model.maps.transforms import Coordinates
from mcmc_widgets.model.model import Model
from mcmc_widgets.survey.ascent import Pausable, T, completed
from mcmc_widgets.survey.climb import WELL_VISITED, Mode, weighed
from mcmc_widgets.survey.fit import matched_to_moments
from mcmc_widgets.survey.formula import edge_of_zeros, ignored_axes
from mcmc_widgets.survey.improper import drift_directions, endless_direction, tail_directions
from mcmc_widgets.survey.prior import check_prior
from mcmc_widgets.survey.results import Draws, PriorCheck, Region, SurveyResults, stride
from mcmc_widgets.survey.roughness import describe_roughness
from mcmc_widgets.survey.search import BUDGET, ModeSearch, Optima, calls_made, gradient_cost

SHORT_WARMUP = 200
"""With this many steps of warm-up or fewer, the budget is in calls, and not in gradients."""
SEARCH_SHARE = 2 / 3
"""Of the budget, the share that the search for modes may use. The rest is for the checks."""
RESERVE = 500
"""The calls that are kept for pieces of work that cannot pause."""
FEWEST_CALLS = 50
"""A run that made fewer calls than this is not worth a single check that follows its draws."""
DRIFT_LENGTH = 500
"""A drift is looked for in the first 500 draws, or 1,000, 2,000, ..., so that it can be cached."""


def survey_of(target: Model) -> "Survey":
    """Return the one survey that all the forks of `target` with this start share."""
    return target.shared(Survey)


class Allowance:
    """The calls and the time that some pieces of work may take between them."""

    def __init__(self, target: Model, evaluations: float, deadline: float) -> None:
        self._target, self._left, self._deadline = target, evaluations, deadline

    @property
    def is_late(self) -> bool:
        return self._deadline < math.inf and time.time() >= self._deadline

    def spend(self, work: Pausable[T]) -> Pausable[T | None]:
        """Do `work` and return its result, or return None if the calls or the time run out."""
        while self._left > 0 and not self.is_late:
            before = calls_made(self._target)
            try:
                with np.errstate(all="ignore"):
                    next(work)
            except StopIteration as end:
                result: T = end.value
                return result
            finally:
                self._left -= calls_made(self._target) - before
            yield
        return None


class Survey:
    """What can be learned of a target without a chain: its modes, its scales and its faults.

    The opening pass comes before the chains, and decides their starts and their first scale. The
    closing pass examines the draws, and can change only the findings. Together they make no more
    calls than `budget`, or than the chains did if that is more.

    Modes and scales are those of the continuous parameters, with any integers held at the start.
    """

    def __init__(self, target: Model) -> None:
        self.target, self.continuous = target, continuous_part(target)
        self.search = ModeSearch(self.continuous)
        self._blocks: dict[bytes, Survey] = {}
        self._wanted = 0.0
        """The evaluations of the search that the opening pass asked for."""
        self._ignored: tuple[int, ...] | None = None
        self._endless: tuple[bytes, str | None] = (b"", None)
        """The point and the directions that were last followed, and the result."""
        self._weighed: dict[bytes, Mode] = {}
        self.set_budget(None)

    @property
    def evaluations(self) -> int:
        """The calls of the density and of its gradient so far."""
        return round(calls_made(self.target))

    def set_budget(self, warmup: int | None, deadline: float = math.inf) -> None:
        """Suit the budget to the length of warm-up, and give the first climb a `time.time()`."""
        is_short = warmup is not None and warmup <= SHORT_WARMUP
        self.budget = BUDGET if is_short else self.search.budget
        self._warmup, self._deadline = math.inf if warmup is None else warmup, deadline

    @property
    def at_start(self) -> Coordinates:
        """Unbounded, centred on the start, and scaled by the width along each axis there."""
        return self.search.at_start

    @cached_property
    def nearest(self) -> Optima:
        """The result of the climb from the start, or the start itself if that was cut short."""
        allowance = Allowance(self.target, SEARCH_SHARE * self.budget, self._deadline)
        return completed(allowance.spend(self.search.first_climb())) or self.search.known(0)

    @cached_property
    def roughness(self) -> str:
        """How the log-density is rough near its mass, as in "jumps by 2 at a=0", or nothing."""
        if self.target.exact or not self.continuous.dim:  # The built-in targets are all smooth.
            return ""
        with np.errstate(all="ignore"):
            return describe_roughness(self.continuous, self.nearest)

    def open(self, *, gradient: bool, deadline: float = math.inf) -> Optima:
        """Search for the modes that the starts rest on, for about the cost of two warm-ups.

        The number of draws and of chains has no say, so that asking for more changes no start.
        """
        step_cost = gradient_cost(self.continuous) if gradient else 1
        steps = min(2 * self._warmup, SEARCH_SHARE * BUDGET)
        self._wanted = min(steps * step_cost, SEARCH_SHARE * self.budget)
        _ = self.nearest
        completed(Allowance(self.target, math.inf, deadline).spend(self.search.until(self._wanted)))
        return self.search.known(self._wanted)

    def matched(self, found: Optima) -> Coordinates:
        """Improve `found.guess` with weighted draws, for as many calls as the search has made."""
        evaluations = self._wanted if self.search.has_reached(self._wanted) else self.search.spent
        with np.errstate(all="ignore"):
            return matched_to_moments(self.continuous, found.guess, evaluations)

    def explore(self) -> Pausable[Optima]:
        """Search to the end. This is for contours and proposals, which have their own budgets."""
        return self.search.until(math.inf)

    def of_block(self, columns: Indices) -> "Survey":
        """Return the survey of some coordinates given the rest, whose calls count as this one's."""
        if (key := columns.tobytes()) not in self._blocks:
            self._blocks[key] = Survey(ConditionalDensity(self.target, columns))
        return self._blocks[key]

    def known(self) -> SurveyResults:
        """Return what is known without another call of the density."""
        return SurveyResults(
            self.evaluations,
            names=tuple(self.target.space.coordinate_names),
            start=tuple(self.target.start.tolist()),
            roughness=vars(self).get("roughness", ""),
            ignored=self._ignored or (),
        )

    def close(self, draws: Draws, deadline: float = math.inf) -> Pausable[SurveyResults]:
        """Examine the function and `draws`, until `time.time()` is `deadline` at the latest."""
        target, cost = self.target, draws.evaluations
        limit, wanted = max(self.budget, cost), max(self._wanted, SEARCH_SHARE * cost)
        opened = min(self.evaluations, SEARCH_SHARE * self.budget)
        left = limit - max(wanted, opened) - RESERVE if limit < math.inf else limit
        checks = Allowance(target, min(left, self.search.budget), deadline)
        if self._ignored is None and not (target.data_model or target.exact):
            self._ignored = yield from checks.spend(ignored_axes(target))
        if not draws.positions.size:
            return self.known()
        found, unfinished = self.known(), []
        some = _selection(draws.positions)
        if not target.space.has_integers:
            heights = draws.log_densities[:, :: stride(draws.positions)].ravel()
            zeros = edge_of_zeros(target, some, heights)
            found = found._replace(zero_beyond=(yield from checks.spend(zeros)) or "")
        if cost >= FEWEST_CALLS:
            found = found._replace(endless=(yield from checks.spend(self._follow(draws, some))))
            if found.endless is None and checks.is_late:
                unfinished.append("There was no time to check that the posterior is proper.")
        if cost >= FEWEST_CALLS * target.dim and not target.space.has_integers:
            # A short extension of a run that ran out of time must not set off the whole search.
            goal = wanted if deadline < math.inf else SEARCH_SHARE * cost
            yield from Allowance(target, math.inf, deadline).spend(self.search.until(goal))
            if not self.search.has_reached(wanted):
                unfinished.append(
                    "The search for modes ran out of time, so there may be modes that it missed."
                )
            comparison = self._compare(found, self.search.known(wanted), some, draws.by_gradient)
            found = (yield from checks.spend(comparison)) or found
        prior = self._prior if draws.from_prior else PriorCheck()
        return found._replace(
            evaluations=self.evaluations, unfinished=tuple(unfinished), prior=prior
        )

    @cached_property
    def _prior(self) -> PriorCheck:
        with np.errstate(all="ignore"):
            return check_prior(self.target)

    def _follow(self, draws: Draws, some: Array) -> Pausable[str | None]:
        """Look for a direction of the draws in which the density never falls."""
        positions, names = draws.positions, self.target.space.coordinate_names
        if (length := positions.shape[1]) > DRIFT_LENGTH and draws.in_order:
            positions = positions[:, : DRIFT_LENGTH * 2 ** int(math.log2(length / DRIFT_LENGTH))]
            some = _selection(positions)
        if draws.in_order and length < 8:
            return ""
        here, directions = (
            drift_directions(positions, some, names)
            if draws.in_order
            else tail_directions(some, names)
        )
        if (key := np.array([here, *directions.values()]).tobytes()) != self._endless[0]:
            self._endless = key, (yield from endless_direction(self.target, here, directions))
        return self._endless[1]

    def _compare(
        self, found: SurveyResults, optima: Optima, some: Array, by_gradient: bool
    ) -> Pausable[SurveyResults]:
        """Measure what is needed to compare the draws `some` with the optima."""
        peaks = [mode for mode, _ in optima.modes] if len(optima.optima) > 1 else []
        if self.search.history and (by_gradient or peaks):
            found = found._replace(roughness=self.roughness)
        places = [mode for mode in optima.optima if not mode.rising]
        has_yardstick = any(mode.core_share(some) >= WELL_VISITED for mode in places)
        if not self.search.history or not places or (has_yardstick and len(optima.optima) == 1):
            return found
        regions = []
        for mode in places:
            if (key := mode.position.tobytes()) not in self._weighed or mode.correction is not None:
                self._weighed[key] = yield from weighed(self.target, mode, [])
            regions.append(self._region(self._weighed[key]))
        plain = Coordinates.unbounded(self.target.space)
        u = plain.from_user(some[:: max(len(some) // 32, 1)])
        return found._replace(
            modes=tuple(map(self._region, peaks)),
            regions=tuple(regions),
            typical_log_density=float(np.mean(reparameterised(plain, self.target).try_batch(u))),
        )

    def _region(self, mode: Mode) -> Region:
        # The last digits of the position are only the error of the climb.
        tidy: Vector = np.round(mode.position, 3)
        label = self.target.describe(tidy if mode.squared_distance(tidy) < 0.01 else mode.position)
        return Region(mode, self.target.space.values(mode.position), label)


def _selection(positions: Array) -> Array:
    """Return an even selection from all the chains, as rows."""
    return positions[:, :: stride(positions)].reshape(-1, positions.shape[2])
