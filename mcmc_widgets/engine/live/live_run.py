"""`LiveRun`: a sampler that can be played, rewound and changed, without any widget."""

import bisect
import math
import operator
import time
from typing import NamedTuple

import numpy as np

from mcmc_widgets.base.arrays import Array, StartLike
from mcmc_widgets.base.errors import SamplerError
from mcmc_widgets.base.limits import MAX_HISTORY_BYTES
from mcmc_widgets.engine.adaptation.warm_up import Tuner
from mcmc_widgets.engine.bound_sampler import BoundSampler, Setup, as_chains
from mcmc_widgets.engine.chain import Chain, Progress
from mcmc_widgets.engine.columns import compacted, start_columns
from mcmc_widgets.engine.live.checkpoints import Checkpoints
from mcmc_widgets.engine.live.recording import Recording
from mcmc_widgets.engine.pairing import paired
from mcmc_widgets.engine.planning import (
    block_tuning_plan,
    suitable_step,
    tuning_plan,
    untuned_setup,
)
from mcmc_widgets.engine.starts import resolve_starts, stream
from mcmc_widgets.engine.stepper import ChainState, Stepper
from mcmc_widgets.model.coerce import ModelKeywords, TargetLike
from mcmc_widgets.model.model import Model
from mcmc_widgets.samplers.protocol.settings import SettingValues
from mcmc_widgets.survey.survey import survey_of
from mcmc_widgets.trace.info import Segment
from mcmc_widgets.trace.trace import Trace

TUNING_STEPS = 500
HOW_TO_TUNE = "press Tune"
STEP = operator.itemgetter(0)
"""A sort key that gives the step of a segment, a change or a setup."""


class Change(NamedTuple):
    """An entry of the settings log."""

    step: int
    settings: SettingValues | None
    """The changed settings, or None if the change is a round of tuning."""


class LiveRun(Recording):
    """One or more chains with the same settings.

    The draws depend only on `seed`, `starts`, `first_setup` and `log`. Sampling ahead or rewinding
    does not affect them, because every change restarts the generators on a new random stream.
    """

    _setups: list[tuple[int, Setup]]
    """Each setup, with the step after which it applies."""
    _chain: Chain | None
    """The running chain, or None if an interrupt or Undo has lost its generators."""

    def __init__(self, target: Model, sampler: BoundSampler, starts: Array, seed: int) -> None:
        self.target, self.sampler, self.seed = target.fork(), paired(sampler, target), seed
        self.limit = MAX_HISTORY_BYTES
        self._begin(starts, {})

    @property
    def settings(self) -> SettingValues:
        """The settings that apply from the step on screen."""
        return self.setup_at(self.cursor).settings

    @property
    def ended(self) -> bool:
        return self.failure is not None or self.sampler.kind.has_ended(self.trace)

    def setup_at(self, step: int) -> Setup:
        return self._setups[bisect.bisect_right(self._setups, step, key=STEP) - 1][1]

    def set(self, **settings: object) -> None:
        """Change settings from the cursor on, and drop later steps.

        A sampler that had ended by then runs again from its start.
        """
        self._change(self.cursor, self.sampler.signature.check(settings))
        if self.ended:
            self.reset()

    def tune(self) -> int:
        """Begin warm-up at the cursor, and return the step at which it will end.

        A sampler with no target acceptance rate only gets a step size that suits the target.
        """
        target, sampler, step = self.target, self.sampler, self.cursor
        warm_up: Tuner | None
        setup, warm_up = block_tuning_plan(target, sampler, self.setup_at(step), TUNING_STEPS)
        if sampler.tunable:
            here = target.fork(self.trace["position"][0, step].astype(float))
            guess = survey_of(here).nearest.guess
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
        """Go back to step 0, with the settings on screen. Tuning is undone, with its step size.

        The result is the run that these starts and settings would have made in the first place.
        """
        settings, tuned = dict(self._first_settings), False
        for step, given in self.log:
            if step <= self.cursor:
                tuned |= given is None
                changed = (given or {}).items()
                settings |= {k: v for k, v in changed if not (tuned and k == "step_size")}
        starts = self.starts if starts is None else starts
        self.target = self.target.fork(starts[0])
        self._begin(starts, settings)

    def extend(self, until: float, deadline: float = math.inf, *, by_cost: bool = False) -> None:
        trace = self.trace
        while (
            not self.ended and (done := self.spent(trace.steps) if by_cost else trace.steps) < until
        ):
            room = int((self.limit - self._checkpoints.nbytes) / trace.bytes_per_step) - trace.steps
            if room <= 0:
                self.failure = SamplerError(
                    f"Paused at {trace.steps:,} steps: the history has reached its limit of "
                    f"{self.limit / 1e6:,.0f} MB. Reset to go on, or use sample() with thin=."
                )
                break
            self._take(int(min(max(until - done, 1), room)))
            if time.perf_counter() > deadline:
                break

    def snapshot(self) -> Trace:
        return self.trace.until(self.cursor).copy(self._checkpoints.frozen())

    def _take(self, most: int) -> None:
        """Take one block of steps. The trace stays valid wherever an interrupt happens."""
        chain, self._chain = self._chain or self._resumed(), None
        began = time.perf_counter()
        if block := chain.take(self.trace.steps + most):
            self._setups += enumerate(block.setups, block.first)
            chain.add(chain.chunk(block))
            if (last := self.sampler.kind.last_step(self.trace)) < self.trace.steps:
                self.trace.truncate(last)
            assert chain.stepper is not None
            self._checkpoints.add(block, chain.stepper, time.perf_counter() - began)
        if isinstance(chain.failure, KeyboardInterrupt):
            raise chain.failure
        self._chain, self.failure = chain, chain.failure

    def _resumed(self) -> Chain:
        """Make a chain that continues the run. If the sampler cannot resume, log a restart."""
        step = self.trace.steps
        del self._setups[bisect.bisect_right(self._setups, step, key=STEP) :]
        if self.sampler.resumable or self.trace.segment.tuning:
            saved = self._checkpoints.to_resume_at(step)
            return self._chain_at(step, saved.target, saved.state)
        self._change(step, {})
        assert self._chain is not None
        return self._chain

    def _chain_at(self, step: int, target: Model, state: ChainState) -> Chain:
        progress = Progress(state, step, self.trace.cost(step).copy(), counted=step)
        return Chain(target, self.sampler, progress, self.trace)

    def _change(self, step: int, settings: SettingValues) -> None:
        setup, segment = self.setup_at(step).changed(**settings), self.trace.segment_after(step)
        if settings or segment.tuning:
            how_to_tune = segment.how_to_tune or (
                self._how_to_tune if "step_size" in settings else ""
            )
            segment = Segment(step, bias=self.sampler.bias(setup.settings), how_to_tune=how_to_tune)
        # The log comes first. If an interrupt follows, resuming makes the restart again.
        self._note(step, settings)
        self._restart(step, setup, [segment])

    def _note(self, step: int, settings: SettingValues) -> None:
        """End the log with a change at `step`, merged with any that it already has there."""
        end = bisect.bisect_right(self.log, step, key=STEP)
        if end and (last := self.log[end - 1]).step == step and last.settings is not None:
            end, settings = end - 1, {**last.settings, **settings}
        self.log[end:] = [Change(step, settings)]

    @property
    def _how_to_tune(self) -> str:
        return HOW_TO_TUNE if self.sampler.tunable else ""

    def _begin(self, starts: Array, settings: SettingValues) -> None:
        target, sampler = self.target, self.sampler
        setup = untuned_setup(target, sampler.changed(settings))
        columns = compacted(
            start_columns(starts, target.space, sampler.declaration.columns), target.space
        )
        self._checkpoints = Checkpoints(sampler, starts.size)
        info = sampler.run_info(target, self.seed)
        super().__init__(Trace(columns, info, source=self._checkpoints))
        self.starts, self.first_setup = starts, setup
        # A step size that the kit chose is kept too, when the chains start somewhere else.
        self._first_settings = {
            k: v for k, v in setup.settings.items() if k in (*settings, "step_size")
        }
        self.log: list[Change] = []
        self._setups = []
        bias = sampler.bias(setup.settings)
        self._restart(0, setup, [Segment(0, bias=bias, how_to_tune=self._how_to_tune)])

    def _memories(self, step: int) -> list[object] | None:
        """Return each chain's `Step.state` at `step`, or None if the sampler has no memory."""
        known = self.trace.full_step(step) if step and self.sampler.signature.has_memory else None
        return [each.state for each in known.steps] if known else None

    def _restart(
        self, step: int, setup: Setup, segments: list[Segment], tuner: Tuner | None = None
    ) -> None:
        """Drop all steps after `step`, and start the generators there."""
        trace, target = self.trace, self.target
        streams = [stream(self.seed, chain, step) for chain in range(trace.chains)]
        positions = trace["position"][:, step].astype(float)
        state = ChainState.at(positions, target, self.sampler, setup, streams, tuner)
        memories = self._memories(step) or state.memories
        state = state._replace(step=step, cost=trace.cost(step).copy(), memories=memories)
        trace.truncate(step)
        earlier = bisect.bisect_left(trace.segments, segments[0].start, key=STEP)
        trace.segments = (*trace.segments[:earlier], *segments)
        del self.log[bisect.bisect_right(self.log, step, key=STEP) :]
        self._setups[bisect.bisect_left(self._setups, step, key=STEP) :] = [(step, setup)]
        self._checkpoints.restart(target, state)
        self._chain, self.failure = self._chain_at(step, target, state), None
        self._chain.stepper = Stepper(target, self.sampler, state, streams)


def live_starts(
    target: TargetLike, start: StartLike | None, chains: int, keywords: ModelKeywords | None = None
) -> tuple[Model, Array]:
    """Return the model and a start for each chain. Unlike `sample`, do not scatter the starts."""
    chains = as_chains(chains)
    model, starts = resolve_starts(target, start, chains, keywords)
    return model, np.tile(model.start, (chains, 1)) if starts is None else starts
