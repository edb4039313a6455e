"""Warm-up for the samplers inside the blocks of a Gibbs sampler: each is tuned by itself."""

import copy
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from numpy.random import Generator

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.engine.adaptation.recorded import Evaluations
from mcmc_widgets.engine.adaptation.warm_up import WarmUp
from mcmc_widgets.engine.bound_sampler import BoundSampler, Setup
from mcmc_widgets.model.density import Density
from mcmc_widgets.model.model import Model
from mcmc_widgets.samplers.conditional.blocks import Block, Prepared, with_method
from mcmc_widgets.samplers.protocol.step import Step


def with_block(
    setup: Setup, setting: str, block: Block, sampler: BoundSampler, own: Setup
) -> Setup:
    """Return `setup` with the sampler of one Gibbs block set to run under the setup `own`."""
    prepared = Prepared(partial(_first_step, sampler, own), own.coordinates)
    return setup.changed(**{setting: with_method(setup.settings[setting], block, prepared)})


def _first_step(
    sampler: BoundSampler, setup: Setup, seen: Density, z: Vector, rng: Generator
) -> Step:
    return next(sampler.start(seen, setup.settings, z, rng, None))


class Tuned(NamedTuple):
    block: Block
    sampler: BoundSampler
    warm_up: WarmUp


class BlockWarmUp:
    """A warm-up that tunes the sampler of each Gibbs block separately, from the first chain."""

    def __init__(self, setup: Setup, setting: str, tuned: Sequence[Tuned], length: int) -> None:
        self.setup, self._setting, self._tuned, self._left = setup, setting, list(tuned), length
        self.first = setup

    def copy(self) -> "BlockWarmUp":
        twin = copy.copy(self)
        twin._tuned = [each._replace(warm_up=each.warm_up.copy()) for each in self._tuned]
        return twin

    @property
    def done(self) -> bool:
        return self._left <= 0 or all(each.warm_up.done for each in self._tuned)

    def update(self, row: Sequence[Step], evaluations: Evaluations, model: Model) -> Setup:
        self._left -= 1
        # A random scan may pick a block twice, or not at all. Its last move speaks for it.
        latest = {update.name: update.step for update in row[0].updates}
        for block, sampler, warm_up in self._tuned:
            if not warm_up.done and (step := latest.get(block.name)):
                there: Evaluations = {step.position.tobytes(): (step.log_density, None)}
                own = warm_up.update([step], there, model)
                self.setup = with_block(self.setup, self._setting, block, sampler, own)
        return self.setup
