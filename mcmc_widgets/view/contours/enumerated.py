"""The reference of a target with integers: a sum over all its states, or else a pilot run."""

import math

import numpy as np

from mcmc_widgets.base.arrays import Array
from mcmc_widgets.base.errors import RunError
from mcmc_widgets.model.calling.far_out import negligible
from mcmc_widgets.model.model import Model
from mcmc_widgets.survey.fit import normalised
from mcmc_widgets.view.contours import pilot
from mcmc_widgets.view.contours.estimated import EstimatedReference
from mcmc_widgets.view.contours.reference import Reference
from mcmc_widgets.view.contours.work import Work, in_pieces

MAX_STATES = 70_000
"""The most states that are summed over. Sixteen binary parameters have about this many."""
MIN_AROUND = 2000
"""The fewest states that are summed over around a pilot run, so that a nearby mode is found."""


def states_in(ranges: Array) -> float:
    """Count the whole points that lie in `(dim, 2)` ranges."""
    return math.prod((np.diff(ranges)[:, 0] + 1).tolist())


def is_enumerable(target: Model) -> bool:
    return bool(target.space.integers.all()) and states_in(target.space.ranges) <= MAX_STATES


class IntegerReference(EstimatedReference):
    """The masses of a target with integers. At first it only sets ranges around the start."""

    def __init__(self, target: Model) -> None:
        self._target, space, start = target.fork(), target.space, target.start
        reach = np.outer(np.linspace(-1, 1, 21), np.maximum(np.abs(start) / 2, 2))
        near = space.values(space.rounded(np.clip(start + reach, *space.ranges.T)))
        super().__init__(near, space.integer_values)
        self.use_as_frame(near, "no masses yet: the density has not been mapped")

    def _improve(self) -> Work[None]:
        try:
            if not (self._target.space.integers.all() and (yield from self._enumerate())):
                yield from pilot.estimate_by_pilot(self, self._target, [])
        except RunError:
            self.note = pilot.FAILED
        yield True

    def _enumerate(self) -> Work[bool]:
        """Sum over all the states, or over those near a pilot run. Return whether they hold all the
        mass.
        """
        target, space, ranges, note = (
            self._target,
            self._target.space,
            self._target.space.ranges,
            "",
        )
        if not is_enumerable(target):
            seen = yield from pilot.positions_of(pilot.pilot_chain(target, None), pilot.ROUNDS[0])
            ends = np.quantile(seen if len(seen) else [target.start], [0, 1], axis=0).T
            reach = np.maximum(2 * np.diff(ends), MIN_AROUND ** (1 / space.dim) // 2 + 1)
            ranges = np.clip(ends + reach * [-1, 1], ranges[:, :1], ranges[:, 1:])
            if states_in(ranges) > MAX_STATES:
                return False
            note = f"summed over {states_in(ranges):,.0f} values around a pilot run"
        sides = np.meshgrid(*(np.arange(low, high + 1) for low, high in ranges), indexing="ij")
        states = np.stack(sides, axis=-1).reshape(-1, space.dim)
        weights = normalised((yield from in_pieces(target.try_batch, states)))
        on_cut = ((states[..., None] == ranges) & (ranges != space.ranges)).any(axis=(1, 2))
        if not weights[on_cut].sum() < math.exp(-negligible(0)) * weights.sum():
            return False
        self.use(
            (yield from in_pieces(space.values, states[weights > 0])), note, weights[weights > 0]
        )
        self.bars = Reference.bars
        self.curve = Reference.curve if space.integer_values.all() else self.curve
        return True
