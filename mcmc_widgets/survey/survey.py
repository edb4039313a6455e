"""`Survey`: everything that calls the density outside a chain, within one budget."""

import math
import time
from collections import Counter
from functools import cached_property

import numpy as np

from mcmc_widgets.base.arrays import Array, Indices
from mcmc_widgets.model.maps.conditional import ConditionalDensity, continuous_part
from mcmc_widgets.model.maps.mapped import reparameterised
from mcmc_widgets.model.maps.transforms import Coordinates
from mcmc_widgets.model.model import Model
from mcmc_widgets.survey.ascent import Pausable, T, completed
from mcmc_widgets.survey.climb import WELL_VISITED, Mode, weighed
from mcmc_widgets.survey.fit import matched_to_moments
from mcmc_widgets.survey.formula import edge_of_zeros, ignored_axes
from mcmc_widgets.survey.improper import endless_direction, suspect_directions
from mcmc_widgets.survey.prior import check_prior
from mcmc_widgets.survey.results import (
    FEWEST_A_CHAIN,
    Draws,
    PriorCheck,
    Region,
    SurveyResults,
    Unreached,
    stride,
)
from mcmc_widgets.survey.roughness import describe_roughness
from mcmc_widgets.survey.search import BUDGET, ModeSearch, Optima, calls_made, gradient_cost
from mcmc_widgets.survey.states import Cell, StateSearch, states_of, unreached
from mcmc_widgets.survey.structure import Structure, probed_structures

SHORT_WARMUP = 200
"""A warm-up of 200 steps or fewer is short. The budget is then in calls, and not in gradients."""
SEARCH_SHARE = 2 / 3
"""The share of the budget that the search for modes may use. The rest is for the checks."""
RESERVE = 300
"""The calls, besides two gradients, that are kept for pieces of work that cannot pause."""
FEWEST_CALLS = 50
"""A run with fewer calls gets no check for drift, and with fewer for each parameter, no search."""
DRIFT_LENGTH = 500
"""A drift is looked for in the first 500 draws, or 1,000, 2,000, ..., so that it can be cached."""
NO_TIME_FOR_MODES = "The search for modes ran out of time, so there may be modes that it missed."
NO_TIME_FOR_DRIFT = "There was no time to check that the posterior is proper."


def survey_of(target: Model) -> "Survey":
    """Return the one survey that all the forks of `target` with this start share."""
    return target.shared(Survey)


class Allowance:
    """The calls and the time that some pieces of work may take between them."""

    def __init__(self, target: Model, evaluations: float, deadline: float) -> None:
        self._target, self._left, self.deadline = target, evaluations, deadline

    @property
    def is_late(self) -> bool:
        return self.deadline < math.inf and time.time() >= self.deadline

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
        self._cells: tuple[object, list[Cell]] = (None, [])
        """What the last search of the integers' states was given, and what it found."""
        self.set_budget(None)

    @property
    def evaluations(self) -> int:
        """The calls of the density and of its gradient so far."""
        return round(calls_made(self.target))

    def set_budget(self, warmup: int | None, deadline: float = math.inf) -> None:
        """Suit the budget to warm-up's length, and set the first optimisation's deadline."""
        is_short = warmup is not None and warmup <= SHORT_WARMUP
        self.budget = BUDGET if is_short else self.search.budget
        self._warmup, self._deadline = math.inf if warmup is None else warmup, deadline

    @property
    def at_start(self) -> Coordinates:
        """Coordinates centred on the start, unbounded, and scaled by the spread there."""
        return self.search.at_start

    @cached_property
    def nearest(self) -> Optima:
        """The optimum nearest to the start, or the start itself if there was no time to find it."""
        allowance = Allowance(self.target, SEARCH_SHARE * self.budget, self._deadline)
        return completed(allowance.spend(self.search.first_climb())) or self.search.known(0)

    @cached_property
    def roughness(self) -> str:
        """How the log-density is rough near its mass, as in "jumps by 2 at a=0", or nothing."""
        if self.target.exact or not self.continuous.dim:  # The built-in targets are all smooth.
            return ""
        with np.errstate(all="ignore"):
            return describe_roughness(self.continuous, self.nearest)

    @cached_property
    def structures(self) -> tuple[Structure, ...]:
        """The ways in which the parameters may divide into global and local ones."""
        return probed_structures(self.continuous, self.at_start, self.budget / 6)

    def open(self, *, gradient: bool, deadline: float = math.inf) -> Optima:
        """Search for the modes that the starts rest on, for about the cost of two warm-ups.

        The number of draws and of chains has no say, so that asking for more changes no start.
        """
        # An optimisation takes more calls in more dimensions, even if a sampler's step does not.
        dim = self.continuous.dim
        step_cost = gradient_cost(self.continuous) if gradient else max(math.log2(dim), 1)
        steps = min(2 * self._warmup, SEARCH_SHARE * BUDGET)
        self._wanted = min(steps * step_cost, SEARCH_SHARE * self.budget)
        _ = self.nearest
        completed(Allowance(self.target, math.inf, deadline).spend(self.search.until(self._wanted)))
        return self.search.known(self._wanted)

    def matched(self, found: Optima) -> Coordinates:
        """Improve `found.guess` with weighted draws, for about the cost of two warm-ups."""
        evaluations = min(2 * self._warmup, SEARCH_SHARE * BUDGET)
        if not self.search.has_reached(self._wanted):  # Time is short.
            evaluations = min(evaluations, self.search.spent)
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
        earned = min(SEARCH_SHARE * cost, BUDGET * gradient_cost(target))
        searched = max(self._wanted, earned, min(self.search.spent, SEARCH_SHARE * self.budget))
        reserved = self._other_opening_calls + RESERVE + 2 * gradient_cost(target)
        left = max(self.budget, cost) - searched - reserved
        checks = Allowance(target, min(left, self.search.budget), deadline)
        if self._ignored is None and not (target.data_model or target.exact):
            self._ignored = yield from checks.spend(ignored_axes(target))
        found = self.known()
        if not draws.positions.size:
            return found
        some = _selection(draws.positions)
        if not target.space.has_integers:
            heights = draws.log_densities[:, :: stride(draws.positions)].ravel()
            edge = yield from checks.spend(edge_of_zeros(target, some, heights))
            found = found._replace(zero_beyond=edge or "")
        if cost >= FEWEST_CALLS and not draws.approximate:
            found = found._replace(endless=(yield from checks.spend(self._follow(draws))))
            if found.endless is None and checks.is_late:
                found = found._replace(unfinished=(NO_TIME_FOR_DRIFT,))
        if cost >= FEWEST_CALLS * target.dim:
            found = yield from self._compare(found, draws, earned, checks)
        prior = self._prior if draws.from_prior else PriorCheck()
        return found._replace(evaluations=self.evaluations, prior=prior)

    @cached_property
    def _other_opening_calls(self) -> float:
        """The calls outside the search for modes, up to the first closing pass."""
        return self.evaluations - self.search.spent

    @cached_property
    def _prior(self) -> PriorCheck:
        with np.errstate(all="ignore"):
            return check_prior(self.target)

    def _follow(self, draws: Draws) -> Pausable[str | None]:
        """Look for a direction of the draws in which the density never falls."""
        positions, names = draws.positions, self.target.space.coordinate_names
        if (length := positions.shape[1]) < 8:
            return ""
        if draws.in_order:
            doublings = int(math.log2(max(length / DRIFT_LENGTH, 1)))
            positions = positions[:, : DRIFT_LENGTH * 2**doublings]
        here, directions = suspect_directions(
            positions, _selection(positions), names, in_order=draws.in_order
        )
        if (key := np.array([here, *directions.values()]).tobytes()) != self._endless[0]:
            self._endless = key, (yield from endless_direction(self.target, here, directions))
        return self._endless[1]

    def _compare(
        self, found: SurveyResults, draws: Draws, earned: float, checks: Allowance
    ) -> Pausable[SurveyResults]:
        """Search with the `earned` calls, and measure what the draws are to be compared with."""
        searching = Allowance(self.target, math.inf, checks.deadline)
        if self.target.space.has_integers:
            missed = yield from searching.spend(self._compare_states(draws.positions, earned))
            found, is_done = found._replace(unreached=missed), not searching.is_late
        elif draws.approximate:
            gain = yield from checks.spend(self._gain_at_mode(_selection(draws.positions)))
            found, is_done = found._replace(gain_at_mode=gain or 0.0), True
        else:
            wanted = max(self._wanted, earned)
            # A short extension of a run that ran out of time must not set off the whole search.
            goal = wanted if checks.deadline < math.inf else earned
            yield from searching.spend(self.search.until(goal))
            if self.search.history:
                measuring = self._measure(found, self.search.known(wanted), draws)
                found = (yield from checks.spend(measuring)) or found
            is_done = self.search.has_reached(wanted)
        return (
            found if is_done else found._replace(unfinished=(NO_TIME_FOR_MODES, *found.unfinished))
        )

    def _measure(
        self, found: SurveyResults, optima: Optima, draws: Draws
    ) -> Pausable[SurveyResults]:
        """Measure the mass around each optimum, and the typical height of the draws."""
        peaks = [mode for mode, _ in optima.modes] if len(optima.optima) > 1 else []
        if draws.by_gradient or peaks:
            found = found._replace(roughness=self.roughness)
        places, some = [m for m in optima.optima if not m.rising], _selection(draws.positions)
        if not places or (len(optima.optima) == 1 and places[0].core_share(some) >= WELL_VISITED):
            return found
        regions = []
        for mode in places:
            if mode.correction is None and (key := mode.position.tobytes()) not in self._weighed:
                self._weighed[key] = yield from weighed(self.target, mode, [])
            regions.append(self._weighed[key] if mode.correction is None else mode)
        return found._replace(
            modes=tuple(map(self._region, peaks)),
            regions=tuple(map(self._region, regions)),
            typical_log_density=self._mean_log_density(self._unbounded(some)),
        )

    def _gain_at_mode(self, some: Array) -> Pausable[float]:
        """Return what the mean log-density of `some` gains if their mean is moved to the mode."""
        (mode, *_), u = (yield from self.search.first_climb()).optima, self._unbounded(some)
        if not mode.trusted:
            return 0.0
        moved = u - u.mean(axis=0) + self._unbounded(mode.position)
        return self._mean_log_density(moved) - self._mean_log_density(u)

    def _compare_states(self, positions: Array, earned: float) -> Pausable[Unreached | None]:
        """Look for states of the integers that have mass, and that the draws do not reach."""
        target = self.target
        if target.exact or positions.shape[1] < 2 * FEWEST_A_CHAIN:
            return None
        early, late = map(_selection, np.array_split(positions, 2, axis=1))
        counts = Counter(states_of(target, early))
        # Among countless states, hardly any is visited twice, and nothing can be compared.
        if np.mean([state in counts for state in states_of(target, late)]) < WELL_VISITED:
            return None
        # With a power of 2, a widget need not search again whenever its run has grown.
        share = 2 ** int(math.log2(earned - min(self.search.spent, self._wanted, earned / 2)))
        seeds = (counts.most_common(1)[0][0], *states_of(target, target.start[None]))
        if self._cells[0] != (share, seeds):
            modes: list[Mode] = []
            if self.continuous.dim:
                optima = yield from self.search.until(max(self._wanted, share / 3))
                modes = [mode for mode, _ in optima.modes] or optima.optima[:1]
            search = StateSearch(target, 2 * share / 3)
            self._cells = (share, seeds), (yield from search.run([*dict.fromkeys(seeds)], modes))
        return unreached(target, self._cells[1], early, late) if self._cells[1] else None

    def _unbounded(self, positions: Array) -> Array:
        return Coordinates.unbounded(self.target.space).from_user(positions)

    def _mean_log_density(self, u: Array) -> float:
        """Return the mean over a few of the rows of `u`, in which the bounds are mapped away."""
        density = reparameterised(Coordinates.unbounded(self.target.space), self.target)
        return float(np.mean(density.try_batch(u[:: max(len(u) // 32, 1)])))

    def _region(self, mode: Mode) -> Region:
        values = self.target.space.values(mode.position)
        return Region(mode, values, self.target.describe(mode.tidy_position))


def _selection(positions: Array) -> Array:
    """Return an even selection from all the chains, as rows."""
    return positions[:, :: stride(positions)].reshape(-1, positions.shape[2])
