"""`LiveRun`: a sampler that can be played, wound back and changed, with no widget involved."""

import bisect
import copy
import math
import time
from typing import NamedTuple, Self

import numpy as np

from mcmc_widgets.base.arguments import as_count
from mcmc_widgets.base.arrays import Array, StartLike
from mcmc_widgets.base.errors import SamplerError
from mcmc_widgets.base.limits import MAX_CHAINS, MAX_HISTORY_BYTES
from mcmc_widgets.engine.adaptation.warm_up import Tuner
from mcmc_widgets.engine.bound_sampler import BoundSampler, Setup
from mcmc_widgets.engine.columns import compacted, start_columns
from mcmc_widgets.engine.live.checkpoints import Checkpoints
from mcmc_widgets.engine.live.recording import Recording
from mcmc_widgets.engine.mixed import stepper_for
from mcmc_widgets.engine.pairing import paired
from mcmc_widgets.engine.planning import (
    block_tuning_plan,
    run_info,
    suitable_step,
    tuning_plan,
    untuned_setup,
)
from mcmc_widgets.engine.starts import resolve_starts, stream
from mcmc_widgets.engine.stepper import Stepper
from mcmc_widgets.model.coerce import ModelKeywords, TargetLike
from mcmc_widgets.model.maps.conditional import continuous_part
from mcmc_widgets.model.target import Target
from mcmc_widgets.samplers.protocol.settings import SettingValues
from mcmc_widgets.survey.search import search_of
from mcmc_widgets.trace.info import Segment
from mcmc_widgets.trace.trace import Trace

TUNING_STEPS = 500
HOW_TO_TUNE = "press Tune"


class HistoryFull(SamplerError):
    """The trace has reached its limit."""


class Change(NamedTuple):
    """An entry of the settings log."""

    step: int
    settings: SettingValues | None
    """None for a round of tuning."""


class LiveRun(Recording):
    """One or more chains under the same settings.

    Its draws are a function of `seed`, `starts`, `first_setup` and `log`, whatever was fetched
    ahead or wound back on the way: every change restarts the generators on a stream of its own.
    """

    _setups: list[tuple[int, Setup]]
    """Each with the step after which it is in force."""
    _stepper: Stepper | None
    """None after an interrupt, when its state is not known."""

    def __init__(self, target: Target, sampler: BoundSampler, starts: Array, seed: int) -> None:
        sampler = paired(sampler, target)
        self.target, self.sampler, self.seed = target.fork(), sampler, seed
        self.limit = MAX_HISTORY_BYTES
        self._begin(starts, untuned_setup(self.target, sampler))

    @property
    def settings(self) -> SettingValues:
        """Those in force from the step on screen."""
        return self.setup_at(self.cursor).settings

    @property
    def ended(self) -> bool:
        return self.failure is not None or self.sampler.kind.has_ended(self.trace)

    def setup_at(self, step: int) -> Setup:
        return self._setups[bisect.bisect_right(self._setups, step, key=lambda s: s[0]) - 1][1]

    def set(self, **settings: object) -> None:
        """Change settings from the cursor on. Later steps are dropped."""
        self._change(self.cursor, self.sampler.signature.check(settings))

    def tune(self) -> int:
        """Begin warm-up at the cursor, and give the step at which it will end.

        A sampler that is not tuned on acceptance gets the step size that suits the target.
        """
        target, sampler, step = self.target, self.sampler, self.cursor
        warm_up: Tuner | None
        setup, warm_up = block_tuning_plan(target, sampler, self.setup_at(step), TUNING_STEPS)
        if sampler.tunable:
            here = continuous_part(target.fork(self.trace["position"][0, step].astype(float)))
            guess = search_of(here).within(0).guess
            setup, warm_up = tuning_plan(target, sampler, self.settings, guess, TUNING_STEPS)
        elif warm_up is None:
            if not sampler.scales_itself:
                raise ValueError(
                    f"{sampler.name} cannot be tuned. It needs a step_size setting, and "
                    "@samplers.declare(target_accept=...)."
                )
            self.set(step_size=suitable_step(target, sampler, self.settings))
            return step
        tuned = Segment(step + TUNING_STEPS, bias=sampler.bias(setup.settings))
        self._restart(step, setup, [tuned._replace(start=step, tuning=True), tuned], warm_up)
        self.log.append(Change(step, None))
        return tuned.start

    def reset(self, starts: Array | None = None) -> None:
        """Back to step 0, with the settings on screen. Tuning is undone, with its step size."""
        settings, whitened = dict(self.first_setup.settings), False
        for change in self.log:
            if change.step <= self.cursor:
                whitened |= change.settings is None
                given = (change.settings or {}).items()
                settings |= {k: v for k, v in given if not (whitened and k == "step_size")}
        setup = Setup(settings, self.first_setup.coordinates)
        starts = self.starts if starts is None else starts
        self.target = self.target.fork(starts[0])  # As if it had been made with this start.
        self._begin(starts, setup)

    def extend(self, until: float, deadline: float = math.inf, *, by_cost: bool = False) -> None:
        trace = self.trace
        while (
            not self.ended and (done := self.spent(trace.steps) if by_cost else trace.steps) < until
        ):
            room = int((self.limit - self._checkpoints.nbytes) / trace.bytes_per_step) - trace.steps
            if room <= 0:
                self.failure = HistoryFull(
                    f"Paused at {trace.steps:,} steps: the history has reached its limit of "
                    f"{self.limit / 1e6:,.0f} MB. Reset to go on, or use sample() with thin=."
                )
                break
            self._take(int(min(max(until - done, 1), room)))
            if time.perf_counter() > deadline:
                break

    def snapshot(self) -> Trace:
        return self.trace.until(self.cursor).copy(self._checkpoints.frozen())

    def twin(self) -> Self:
        """A copy that shares this run's columns and generators, until `part_from` is called."""
        twin = copy.copy(self)
        vars(twin).update({k: list(v) for k, v in vars(twin).items() if isinstance(v, list)})
        twin._checkpoints = self._checkpoints.frozen()
        twin._checkpoints.nbytes = self._checkpoints.nbytes
        twin.trace = self.trace.until(self.trace.steps)
        twin.trace.source = twin._checkpoints
        return twin

    def part_from(self, other: Self) -> None:
        """Copy or give up whatever `other` still has too, and so may overwrite."""
        if self.trace.columns is other.trace.columns:
            self.trace = self.trace.copy()
        if self._stepper is other._stepper:
            self._stepper = None

    def _take(self, most: int) -> None:
        """Wherever an interrupt falls in here, the trace is whole and the stepper is given up."""
        if self._stepper is None:
            self._resume()
        stepper, self._stepper = self._stepper, None
        assert stepper is not None
        began = time.perf_counter()
        if block := stepper.take(most):
            self._setups += enumerate(block.setups, block.first)
            self.trace.append(block.columns, block.examples)
            if (last := self.sampler.kind.last_step(self.trace)) < self.trace.steps:
                self.trace.truncate(last)
            self._checkpoints.add(block, stepper, time.perf_counter() - began)
        if isinstance(stepper.failure, KeyboardInterrupt):
            raise stepper.failure
        self.failure = stepper.failure
        self._stepper = stepper

    def _resume(self) -> None:
        """Carry on after an interrupt: as if there had been none, if the sampler allows."""
        step = self.trace.steps
        self.trace.truncate(step)
        self._setups = [each for each in self._setups if each[0] <= step]
        if self.sampler.resumable or self.trace.segment.tuning:
            stepper = self._checkpoints.stepper_at(step)
            if isinstance(stepper.failure, KeyboardInterrupt):
                raise stepper.failure
            stepper.cost = self.trace.cost(step).copy()
            self._stepper = stepper
        else:
            self._change(step, {})

    def _change(self, step: int, settings: SettingValues) -> None:
        setup, segment = self.setup_at(step).changed(**settings), self.trace.segment_after(step)
        if settings or segment.tuning:
            how_to_tune = segment.how_to_tune or (
                self._how_to_tune if "step_size" in settings else ""
            )
            segment = Segment(step, bias=self.sampler.bias(setup.settings), how_to_tune=how_to_tune)
        self._restart(step, setup, [segment])
        if self.log and self.log[-1].step == step and self.log[-1].settings is not None:
            settings = {**(self.log.pop().settings or {}), **settings}
        self.log.append(Change(step, settings))

    @property
    def _how_to_tune(self) -> str:
        return HOW_TO_TUNE if self.sampler.tunable else ""

    def _begin(self, starts: Array, setup: Setup) -> None:
        columns = start_columns(starts, self.target.space, self.sampler.declaration.columns)
        columns = compacted(columns, self.target.space)
        self._checkpoints = Checkpoints(starts.size)
        info = run_info(self.target, self.sampler, self.seed)
        super().__init__(Trace(columns, info, source=self._checkpoints))
        self.starts, self.first_setup = starts, setup
        self.log: list[Change] = []
        self._setups = []
        bias = self.sampler.bias(setup.settings)
        self._restart(0, setup, [Segment(0, bias=bias, how_to_tune=self._how_to_tune)])

    def _restart(
        self, step: int, setup: Setup, segments: list[Segment], warm_up: Tuner | None = None
    ) -> None:
        """Drop what came after `step`, and start the generators there."""
        trace = self.trace
        known = trace.full_step(step) if step and self.sampler.signature.has_memory else None
        stepper = stepper_for(self.target, self.sampler)(
            self.target,
            self.sampler,
            setup,
            trace["position"][:, step].astype(float),
            [stream(self.seed, chain, step) for chain in range(trace.chains)],
            states=[each.state for each in known.steps] if known else None,
            warm_up=warm_up,
            step=step,
            cost=trace.cost(step),
        )
        trace.truncate(step)
        earlier = (each for each in trace.segments if each.start < segments[0].start)
        trace.segments = (*earlier, *segments)
        self.log = [change for change in self.log if change.step <= step]
        self._setups = [*(each for each in self._setups if each[0] < step), (step, setup)]
        self._checkpoints.restart(stepper)
        self._stepper = stepper
        self.failure = None


def live_starts(
    target: TargetLike, start: StartLike | None, chains: int, keywords: ModelKeywords | None = None
) -> tuple[Target, Array]:
    """The target, and a start for each chain. A widget's chains all start where they are told."""
    if (chains := as_count("chains", chains, 1)) > MAX_CHAINS:
        raise ValueError(f"chains={chains:,} is past the limit of {MAX_CHAINS:,}.")
    model, starts = resolve_starts(target, start, chains, keywords)
    return model, np.tile(model.start, (chains, 1)) if starts is None else starts
