"""`AdjustableRun`: a live run whose model can change while the chains run."""

import bisect
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mcmc_widgets.base.arrays import Array
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.engine.adaptation.warm_up import Tuner
from mcmc_widgets.engine.bound_sampler import BoundSampler, Setup
from mcmc_widgets.engine.live.live_run import LiveRun
from mcmc_widgets.engine.live.self_tuning_run import SelfTuningRun
from mcmc_widgets.model.model import Model
from mcmc_widgets.samplers.protocol.settings import SettingValues
from mcmc_widgets.targets.adjustable import Adjustable
from mcmc_widgets.trace.info import Segment


class ModelChange(NamedTuple):
    """A target, and the step after which the chains use it."""

    start: int
    target: Adjustable


class AdjustableRun(SelfTuningRun):
    """A live run on an adjustable target. Its log also holds the values of the model's sliders.

    `target` and `trace.info.target` are the model at the step that was last given to `wind_to`.
    """

    target: Adjustable
    models: list[ModelChange]

    def __init__(self, target: Adjustable, sampler: BoundSampler, starts: Array, seed: int) -> None:
        for name in target.ranges.keys() & sampler.signature.keys():
            raise TypeError(
                f"{name!r} is both a slider of the model and a setting of {sampler.name}. Give "
                "the model's another name."
            )
        super().__init__(target, sampler, starts, seed)

    @property
    def model(self) -> ModelChange:
        """The model that applies from the step on screen."""
        return self.model_at(self.cursor)

    def model_at(self, step: int) -> ModelChange:
        return self.models[bisect.bisect_right(self.models, step, key=lambda m: m.start) - 1]

    def wind_to(self, step: int) -> None:
        if (target := self.model_at(step).target) is not self.trace.info.target:
            self.trace.info = replace(self.trace.info, target=target, space=target.space)
        self.target = target

    def adjust(self, target: Adjustable, changed: SettingValues) -> None:
        """Continue from the cursor with `target`, or start again if the chains cannot continue.

        `changed` holds the slider values that differ from those of the model at the cursor.
        """
        self.sampler.check_target(target)
        step, before = self.cursor, self.model.target
        positions = self.trace["position"][:, step].astype(float)
        # A sampler that ends has one result, which must not mix two models.
        if self.sampler.kind.ends or not (
            _same_space(before, target) and _can_start(target, positions)
        ):
            self._reset_under(target, None)
            return
        first, *later = self.models
        earlier = (each for each in later if each.start < step)
        self.models = [first, *earlier, ModelChange(step, target.fork())]
        segment = self.trace.segment_after(step)._replace(start=step, tuning=False)
        self._restart(step, self.setup_at(step), [segment])
        self._note(step, changed)

    def tune(self) -> int:
        self.wind_to(self.cursor)
        return super().tune()

    def reset(self, starts: Array | None = None) -> None:
        self._reset_under(self.model.target, starts)

    def _reset_under(self, target: Adjustable, starts: Array | None) -> None:
        first = self.models[0].target
        if starts is None and not (_same_space(first, target) and _can_start(target, self.starts)):
            starts = np.tile(target.start, (self.trace.chains, 1))
        self.target = target.fork((self.starts if starts is None else starts)[0])
        for k, (_, settings) in enumerate(self.log):
            if settings is not None:
                own = {name: each for name, each in settings.items() if name not in target.ranges}
                self.log[k] = self.log[k]._replace(settings=own)
        super().reset(starts)

    def _begin(self, starts: Array, settings: SettingValues) -> None:
        self.models = [ModelChange(0, self.target)]
        super()._begin(starts, settings)

    def _memories(self, step: int) -> list[object] | None:
        """Return no memories at a change of model, since they hold the old model's densities."""
        return None if self.model_at(step).start == step else super()._memories(step)

    def _restart(
        self, step: int, setup: Setup, segments: list[Segment], tuner: Tuner | None = None
    ) -> None:
        self.wind_to(step)
        super()._restart(step, setup, segments, tuner)
        self.models = [each for each in self.models if each.start <= step]


def live_run(target: Model, sampler: BoundSampler, starts: Array, seed: int) -> LiveRun:
    """Make a live run, which is an `AdjustableRun` if `target` has sliders."""
    if isinstance(target, Adjustable):
        return AdjustableRun(target, sampler, starts, seed)
    return SelfTuningRun(target, sampler, starts, seed)


def _same_space(before: Model, after: Model) -> bool:
    old, new = before.space, after.space
    parts = zip((old.low, old.high, old.integers), (new.low, new.high, new.integers), strict=True)
    return old.names == new.names and all(np.array_equal(*pair) for pair in parts)


def _can_start(target: Model, positions: Array) -> bool:
    try:
        for position in positions:
            target.fork(position)
    except TargetError:
        return False
    return True
