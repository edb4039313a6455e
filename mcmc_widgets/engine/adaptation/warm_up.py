"""Warm-up, which tunes any sampler's step size and fits its coordinates (its mass matrix)."""

import copy
import math
from collections.abc import Sequence
from typing import Protocol

from mcmc_widgets.engine.adaptation.recorded import Evaluations
from mcmc_widgets.engine.adaptation.reparameterization import hierarchical_map
from mcmc_widgets.engine.adaptation.step_size import StepSearch
from mcmc_widgets.engine.adaptation.window import Observation, Window
from mcmc_widgets.engine.bound_sampler import Setup
from mcmc_widgets.model.maps.transforms import Coordinates
from mcmc_widgets.model.model import Model
from mcmc_widgets.samplers.protocol.declaration import declare
from mcmc_widgets.samplers.protocol.step import Step
from mcmc_widgets.survey.structure import Structure

MAX_WARMUP = 2000
"""The most steps that a warm-up takes when its length is left open."""
FIRST_FIT = 6
"""The number of steps before the first fit. It is small, since steps under a bad map are slow."""
GROWTH = 1.5
"""The ratio between the step numbers of successive fits."""
MEMORY = 0.75
"""The share of the steps so far that a fit may use. The earliest are the least typical."""
ENOUGH_DRAWS = 25
"""The effective draws that a fit needs. They give each standard deviation to about 15%."""
SMALL_CHANGE = 0.2
"""The change of a map's log scale, or of its misfit, under which the map counts as settled."""
GREAT_CHANGE = math.log(2)
"""The change of a map's log scale above which the search for a step size starts again."""
NOT_NORMAL = 0.03
"""The value of `Window.nonlinearity` above which a target counts as clearly not Normal."""


class Tuner(Protocol):
    """The interface that a stepper needs from any kind of warm-up."""

    first: Setup
    """The setup before any tuning."""

    @property
    def done(self) -> bool: ...

    def update(self, row: Sequence[Step], evaluations: Evaluations, model: Model) -> Setup: ...

    def copy(self) -> "Tuner": ...


class WarmUp:
    """The warm-up of one sampler. After each step, it gives the setup for the next step.

    The map is refitted at growing intervals. Once it has settled, or a given `length` is nearly
    used up, it is left alone, and the step size is tuned to it.
    """

    SHORTEST = 15
    """The fewest steps that are worth tuning. A shorter warm-up makes the first guess worse."""

    def __init__(
        self,
        setup: Setup,
        length: int | None,
        declaration: declare,
        structures: Sequence[Structure] = (),
    ) -> None:
        """Begin warm-up. If `structures` are given, it may also remove a hierarchy's funnels."""
        self._structures = structures
        self.setup, self.length, self.taken = setup, length, 0
        assert declaration.target_accept is not None
        self.first, self._goal = setup, declaration.target_accept
        self._max_step, self._stable_step = declaration.max_step_size, declaration.stable_step_size
        self._search = self._new_search(setup.settings["step_size"])
        self._limit = MAX_WARMUP if length is None else length
        # A fifth is left for the step size, as samplers with one proposal a step are noisy.
        self._last_fit = self._limit - max(self._limit // 5, self.SHORTEST)
        self._next_fit = FIRST_FIT if self._last_fit >= FIRST_FIT else None
        self._earliest_end = self._limit
        self._window: Window | None = None
        self._pending: list[Observation] = []
        """The steps since the last fit."""

    def copy(self) -> "WarmUp":
        """Return a copy that can go on independently."""
        twin = copy.copy(self)
        twin._search, twin._pending = copy.copy(self._search), list(self._pending)
        return twin

    @property
    def done(self) -> bool:
        settled = self.taken >= self._earliest_end and self._search.settled
        return settled or self.taken >= self._limit

    def update(self, row: Sequence[Step], evaluations: Evaluations, model: Model) -> Setup:
        """Take in one step of each chain and its evaluations, and return the next setup."""
        self.taken += 1
        self._search.update(sum(step.accept_prob for step in row) / len(row))
        coordinates = self.setup.coordinates
        if self._next_fit is not None:
            self._pending.append(Observation.of(row, evaluations))
            if self.taken == self._next_fit:
                coordinates = self._refit(coordinates, model)
        self.setup = Setup(
            {**self.setup.settings, "step_size": self._search.step_size}, coordinates
        )
        return self.setup

    def _refit(self, old: Coordinates, model: Model) -> Coordinates:
        latest = Window.of(self._pending, old)
        window = self._window.then(latest) if self._window else latest
        window = window.recent(math.ceil(MEMORY * self.taken))
        guess = self.first.coordinates
        new = hierarchical_map(window, self._structures, model, old, guess) or window.fitted(
            old, guess
        )
        gain = 0.0 if new is old else window.misfit(old) - window.misfit(new)
        change = max(
            gain, abs(window.log_volume(new) - window.log_volume(old)) / window.draws.shape[-1]
        )
        if change > GREAT_CHANGE:
            self._search = self._new_search(self.first.settings["step_size"])
        elif change > SMALL_CHANGE:
            self._search = self._new_search(self._search.step_size)
        elif new is not old:
            self._search.loosen()
        self._search.keep_under(self._largest_step(window.nonlinearity(new)))
        settled = change < SMALL_CHANGE and window.effective_draws >= ENOUGH_DRAWS
        self._window, self._pending = window, []
        if (settled and self.length is None) or self.taken == self._last_fit:
            self._window = self._next_fit = None
            if self.length is None:
                # A chain that was slow to show its shape is as slow to show its acceptance rate.
                self._earliest_end = self.taken + max(self.taken // 4, self.SHORTEST)
        else:
            self._next_fit = min(math.ceil(GROWTH * self.taken), self._last_fit)
        return new

    def _largest_step(self, nonlinearity: float) -> float:
        slack: float = max(NOT_NORMAL / nonlinearity, 1) ** 0.25 if nonlinearity else math.inf
        return min(self._stable_step * slack, self._max_step)

    def _new_search(self, step_size: float) -> StepSearch:
        return StepSearch(step_size, self._goal, self._max_step)
