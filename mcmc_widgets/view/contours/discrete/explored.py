"""The reference of a user's target with integers: every state if they are few, or a pilot run."""

import math
import time
from collections.abc import Iterator

import numpy as np

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.base.errors import RunError
from mcmc_widgets.engine.bound_sampler import BoundSampler
from mcmc_widgets.engine.live.live_run import LiveRun
from mcmc_widgets.model.target import Target
from mcmc_widgets.samplers import nuts, random_walk
from mcmc_widgets.view.contours import pilot
from mcmc_widgets.view.contours.discrete.masses import CountedMasses
from mcmc_widgets.view.contours.reference import ContourGrid, Logs, Reference
from mcmc_widgets.view.contours.work import PIECE_SECONDS, Work, in_pieces

MAX_STATES = 70_000
"""As many as sixteen switches have, and about what a pilot run would cost."""
NEGLIGIBLE_EDGE = 1e-9
"""The share of the mass on the cut edges of an open range, below which the rest is no loss."""
MIN_AROUND = 2000
"""States that are tried around a pilot run, however few it visits, in case of another mode."""
GUESSES = 200
ESTIMATED = "estimated from a pilot run"


def states_in(ranges: Array) -> float:
    """How many whole points lie in `(dim, 2)` ranges."""
    return math.prod((np.diff(ranges)[:, 0] + 1).tolist())


def is_enumerable(target: Target) -> bool:
    return bool(target.space.integers.all()) and states_in(target.space.ranges) <= MAX_STATES


def _around(seen: Array, ranges: Array) -> Array:
    """The part of `ranges` that is within a wide reach of these positions."""
    ends = np.column_stack([seen.min(axis=0), seen.max(axis=0)])
    reach = np.maximum(2 * np.diff(ends), MIN_AROUND ** (1 / len(ends)) // 2 + 1)
    return np.asarray(np.clip(ends + reach * [-1, 1], ranges[:, :1], ranges[:, 1:]))


class ExploredMasses(CountedMasses):
    """Until there is more to show, it only frames the start."""

    note = "no masses yet: the density has not been mapped"

    def __init__(self, target: Target) -> None:
        self._target, self._is_known = target.fork(), False
        space, start = target.space, target.start
        noise = np.random.default_rng(0).uniform(-1, 1, (GUESSES, target.dim))
        near = np.clip(start + noise * np.maximum(np.abs(start) / 2, 2), *space.ranges.T)
        super().__init__(space.values(space.rounded(near)), space.integer_values)

    def _marginal(self, axis: int, values: Vector, log: bool) -> Vector | None:
        return super()._marginal(axis, values, log) if self._is_known else None

    def _contour_grid(self, i: int, j: int, logs: Logs) -> ContourGrid | None:
        return super()._contour_grid(i, j, logs) if self._is_known else None

    def cell_masses(self, i: int, j: int, xs: Vector, ys: Vector) -> Array | None:
        return super().cell_masses(i, j, xs, ys) if self._is_known else None

    def _improve(self) -> Iterator[bool]:
        if is_enumerable(self._target):
            yield from self._enumerate(self._target.space.ranges)
        else:
            try:
                yield from self._pilot()
            except RunError:
                self.note = pilot.FAILED
        yield True

    def _enumerate(self, ranges: Array) -> Work[bool]:
        """Show the states within `ranges`, if those are sure to hold the mass, and say so."""
        space = self._target.space
        sides = np.meshgrid(*(np.arange(low, high + 1) for low, high in ranges), indexing="ij")
        states = np.stack(sides, axis=-1).reshape(-1, space.dim)
        heights = yield from in_pieces(self._target.many, states)
        weights = np.exp(heights - heights.max())
        weights /= weights.sum()
        on_cut = ((states[..., None] == ranges) & (ranges != space.ranges)).any(axis=(1, 2))
        if not weights[on_cut].sum() <= NEGLIGIBLE_EDGE:
            return False
        values = yield from in_pieces(space.values, states[weights > 0])
        self._count(values, weights[weights > 0])
        self._is_known, self.note, self.bars = True, "", Reference.bars
        self.curve = Reference.curve if space.integer_values.all() else self.curve
        return True

    def _pilot(self) -> Work[None]:
        target, space = self._target, self._target.space
        continuous = np.count_nonzero(~space.integers)
        # Among many integers, their sweep costs more than a trajectory on finite differences.
        follows = continuous and (target.has_gradient or target.dim > pilot.WALKING_DIM)
        sampler = BoundSampler(nuts, {"max_depth": 6}) if follows else BoundSampler(random_walk, {})
        live = LiveRun(target, sampler, target.start[None], seed=0)
        first = live.tune() if continuous else pilot.ROUNDS[0]
        for length in pilot.ROUNDS:
            while live.trace.steps < first + length and not live.ended:
                live.extend(first + length, time.perf_counter() + PIECE_SECONDS)
                yield False
            draws = live.trace["values"][0, first + 1 : first + length + 1].astype(float)
            if len(draws) < pilot.ROUNDS[0]:
                self.note = pilot.FAILED
                return
            if length == pilot.ROUNDS[0] and not continuous:
                around = _around(live.trace["position"][0, first:].astype(float), space.ranges)
                if states_in(around) <= MAX_STATES and (yield from self._enumerate(around)):
                    self.note = f"summed over {states_in(around):,.0f} values around a pilot run"
                    return
            self._count(draws)
            self._is_known, self.note = True, pilot.ROUGH
            # A label that is certain has no ESS, and needs none.
            varying = draws[:, (np.ptp(draws, axis=0) > 0) | ~space.integer_values]
            ess = pilot.smallest_ess(varying) if varying.size else len(draws)
            spent = live.trace.cost(live.trace.steps).sum()
            if ess > pilot.ENOUGH_ESS or spent > pilot.MAX_EVALUATIONS or live.ended:
                break
            yield True
        doubt = "mixed slowly" if ess < pilot.DOUBTFUL_ESS else ""
        doubt = "stopped early" if live.ended else doubt
        self.note = f"estimate in doubt: the pilot run {doubt}" if doubt else ESTIMATED
