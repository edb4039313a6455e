"""`ChainPlan`: how the chains of `sample` are set up, when the user has left that open."""

import math
from functools import cached_property

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.engine.adaptation.moments import matched_to_moments
from mcmc_widgets.engine.adaptation.warm_up import MAX_WARMUP, Tuner
from mcmc_widgets.engine.batch.collector import Collector
from mcmc_widgets.engine.batch.task import ChainTask
from mcmc_widgets.engine.bound_sampler import BoundSampler
from mcmc_widgets.engine.mixed import stepper_for
from mcmc_widgets.engine.planning import block_tuning_plan, run_info, tuning_plan, untuned_setup
from mcmc_widgets.engine.starts import default_starts, stream
from mcmc_widgets.model.density import Density
from mcmc_widgets.model.maps.conditional import continuous_part
from mcmc_widgets.model.maps.transforms import Coordinates
from mcmc_widgets.model.target import Target
from mcmc_widgets.survey.search import Optima, gradient_cost, search_of, searching_until
from mcmc_widgets.trace.info import Segment

HOW_TO_TUNE = "leave step_size out, so that warm-up tunes it"
SEARCH_PER_WARMUP_STEP = 12
"""In the cost of a step. From 250 steps of warm-up on, a gradient sampler has the whole search."""
MATCHING_SHARE = 1 / 6
"""Of the search's evaluations, the most that may go to improving on its guess."""
BURN_IN = 1000
"""The steps of warm-up for a sampler that has nothing to tune."""


class ChainPlan:
    """Where each chain starts, and under what setup. It can make the same tasks again."""

    def __init__(
        self,
        target: Target,
        sampler: BoundSampler,
        starts: Array | None,
        *,
        chains: int,
        warmup: int | None,
        thin: int,
        seed: int,
        search_deadline: float = math.inf,
    ) -> None:
        self.target, self.sampler, self._thin, self._seed = target, sampler, thin, seed
        left_open = "step_size" not in sampler.given
        self._tuned = left_open and sampler.tunable
        if sampler.target_accept and not self._tuned:
            raise ValueError(
                "A step_size is used as given, so target_accept would do nothing. Drop one."
            )
        self.warmup_is_open = warmup is None
        """Whether the user named no length, so that it may be cut short to save time."""
        if warmup is None and not self._tuned:
            warmup = BURN_IN
        self.warmup = warmup if sampler.kind.warms_up else 0
        """None for as long as tuning takes."""
        # With no step size to honour and a warm-up to hide in, a search can mend a careless start.
        self._found = None
        continuous = continuous_part(target)
        if (
            continuous.dim
            and sampler.kind.density_checks
            and (self._tuned or (left_open and sampler.scales_itself and self.warmup))
        ):
            self._found = _search_first(continuous, sampler, self.warmup, search_deadline)
        if starts is None:
            starts = default_starts(target, sampler, self._found, chains, seed)
        self.starts = starts
        self._plain = None if self._tuned and self._found else untuned_setup(target, sampler)

    def tasks(self) -> list[ChainTask]:
        return [self._task(chain, point) for chain, point in enumerate(self.starts)]

    def collector(self, room: int) -> Collector:
        """One that keeps up to `room` steps of each chain's warm-up."""
        sampler = self.sampler
        segment = Segment(
            start=0,
            bias=sampler.bias(self._plain.settings if self._plain else sampler.settings),
            how_to_tune=HOW_TO_TUNE if sampler.tunable and not self._tuned else "",
        )
        room = min(room, MAX_WARMUP if self.warmup is None else self.warmup)
        return Collector(run_info(self.target, sampler, self._seed), self.starts, room, segment)

    @cached_property
    def _matched(self) -> Coordinates | None:
        """One map for all the chains, where their proposals rest on it and there is one mode."""
        declared, target, found = self.sampler.declaration, self.target, self._found
        if not declared.centred or declared.gradient or target.space.has_integers:
            return None
        if found is None or len(found.modes) != 1:
            return None
        search = search_of(target)
        wanted = search.used_for_starts
        evaluations = MATCHING_SHARE * (wanted if search.has_reached(wanted) else search.spent)
        return matched_to_moments(target, found.guess, evaluations)

    def _task(self, chain: int, point: Vector) -> ChainTask:
        target, sampler, setup = self.target, self.sampler, self._plain
        warm_up: Tuner | None
        if setup is None:
            assert self._found is not None
            guess = self._matched or self._found.guess_near(point[~target.space.integers])
            setup, warm_up = tuning_plan(target, sampler, sampler.settings, guess, self.warmup)
        else:
            setup, warm_up = block_tuning_plan(target, sampler, setup, self.warmup or 0)
        streams = [stream(self._seed, chain, 0)]
        stepper = stepper_for(target, sampler)(
            target.fork(), sampler, setup, point[None], streams, warm_up=warm_up
        )
        return ChainTask(chain, stepper, self.warmup, self._thin)


def _search_first(
    target: Density, sampler: BoundSampler, warmup: int | None, deadline: float
) -> Optima:
    """The search that the starts rest on, cut short only by `deadline` or for a far cheaper run.

    The number of draws and of chains has no say, so that asking for more changes no start.
    """
    search = search_of(target)
    step_cost = gradient_cost(target) if sampler.declaration.gradient else 1
    steps = BURN_IN if warmup is None else warmup
    search.used_for_starts = SEARCH_PER_WARMUP_STEP * steps * step_cost
    search.within(0)
    with searching_until(deadline):
        return search.within(search.used_for_starts)
