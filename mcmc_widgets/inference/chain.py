"""`Chain`: a sampler that can be played, wound back and changed, with no widget involved."""

import bisect
import math
import time
from collections import deque
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from mcmc_widgets.inference.bookmarks import Bookmarks
from mcmc_widgets.inference.gradient_check import require_right_gradient
from mcmc_widgets.inference.history import Block, History, Row
from mcmc_widgets.inference.method import Method, Setup
from mcmc_widgets.inference.planning import describe_run, suitable_step, tuning_plan, untuned_setup
from mcmc_widgets.inference.record import Record
from mcmc_widgets.inference.starts import as_seed, resolve_starts, stream
from mcmc_widgets.inference.stepper import Stepper
from mcmc_widgets.inference.timeline import Timeline
from mcmc_widgets.inference.warm_up import WarmUp
from mcmc_widgets.model.arguments import as_count
from mcmc_widgets.model.arrays import Array
from mcmc_widgets.model.coordinates import Coordinates
from mcmc_widgets.model.errors import SamplerError
from mcmc_widgets.model.survey import survey

HISTORY_LIMIT = 400e6
MOST_CHAINS = 10_000
TUNING_STEPS = 500


class HistoryFull(SamplerError):
    """The history has reached its limit."""


class Change(NamedTuple):
    """An entry of the settings log."""

    step: int
    settings: Mapping[str, Any] | None
    """None for a round of tuning."""


class Chain(Timeline):
    """One or more chains under the same settings.

    Its draws are a function of `seed`, `starts`, `first_setup` and `log`, whatever was fetched
    ahead or wound back on the way: every change restarts the generators on a stream of its own.
    """

    def __init__(
        self,
        target: Any,
        method: Method,
        *,
        start: Any = None,
        chains: int = 1,
        seed: int | None = None,
    ) -> None:
        chains = as_count("chains", chains, 1)
        if chains > MOST_CHAINS:
            raise ValueError(f"chains={chains:,} is past the limit of {MOST_CHAINS:,}.")
        self.model, starts = resolve_starts(target, start, chains)
        self.method, self.declaration, self.seed = method, method.declaration, as_seed(seed)
        method.check_target(self.model)
        require_right_gradient(self.model, math.inf if method.declaration.gradient else 1.5)
        self.starts = np.tile(self.model.start, (chains, 1)) if starts is None else starts
        self.limit = HISTORY_LIMIT
        history = History(Block.at_rest(self.starts[None], self.model))
        super().__init__(history, list(self.model.names), self.model, Record(method.name))
        self.log: list[Change] = []
        self._begin(untuned_setup(self.model, method, self.surveyed))

    @property
    def settings(self) -> Mapping[str, Any]:
        """Those in force from the step on screen."""
        return self.setup_at(self.cursor).settings

    @property
    def failure(self) -> BaseException | None:
        return self._stepper.failure

    @property
    def ended(self) -> bool:
        return self.failure is not None

    def setup_at(self, step: int) -> Setup:
        return self._setups[bisect.bisect_right(self._setups, step, key=lambda s: s[0]) - 1][1]

    def set(self, **settings: Any) -> None:
        """Change settings from the cursor on. Later steps are dropped."""
        clean = self.method.signature.check(settings)
        self._restart(self.setup_at(self.cursor).changed(**clean))
        if self.log and self.log[-1].step == self.cursor and self.log[-1].settings is not None:
            clean = {**(self.log.pop().settings or {}), **clean}
        self.log.append(Change(self.cursor, clean))

    def tune(self) -> int:
        """Begin warm-up at the cursor, and give the step at which it will end.

        A sampler that is not tuned on acceptance gets the step size that suits the target.
        """
        model, method = self.model, self.method
        if not method.tunable:
            if not method.scales_itself:
                raise ValueError(
                    f"{method.name} cannot be tuned. It needs a step_size setting, and "
                    "@samplers.declare(target_accept=...)."
                )
            self.set(step_size=suitable_step(model, method, self.settings, self.surveyed))
            return self.cursor
        here = model.fork(self.history.all.position[self.cursor, 0].copy())
        guess = survey(here, starts=0).guess
        self._restart(*tuning_plan(model, method, self.settings, guess, TUNING_STEPS))
        self.log.append(Change(self.cursor, None))
        return self.cursor + TUNING_STEPS

    def reset(self, start: Any = None) -> None:
        """Back to step 0, with the settings on screen. Tuning is undone, with its step size."""
        if start is not None:
            model, starts = resolve_starts(self.model, start, self.chains)
            self.starts = np.tile(model.start, (self.chains, 1)) if starts is None else starts
        settings, whitened = dict(self.first_setup.settings), False
        for change in self.log:
            if change.step <= self.cursor:
                whitened |= change.settings is None
                given = (change.settings or {}).items()
                settings |= {k: v for k, v in given if not (whitened and k == "step_size")}
        self.history = History(Block.at_rest(self.starts[None], self.model))
        self._begin(Setup(settings, self.first_setup.coordinates))

    def extend(self, until: float, deadline: float = math.inf, *, cost: bool = False) -> None:
        history = self.history
        while (done := self.spent(history.steps) if cost else history.steps) < until:
            if self.ended:
                break
            room = (
                int((self.limit - self._bookmarks.nbytes) / history.bytes_per_step) - history.steps
            )
            if room <= 0:
                self._stepper.failure = HistoryFull(
                    f"Paused at {history.steps:,} steps: the history has reached its limit of "
                    f"{self.limit / 1e6:,.0f} MB. Reset to go on, or use sample() with thin=."
                )
                break
            began = time.perf_counter()
            batch = self._stepper.take(int(min(max(until - done, 1), room)))
            if batch is not None:
                self._setups += enumerate(batch.setups, history.steps + 1)
                history.append(batch.block)
                self._recent.extend(batch.rows)
                self._bookmarks.offer(
                    self._stepper, time.perf_counter() - began, bool(batch.setups)
                )
            if isinstance(interrupt := self.failure, KeyboardInterrupt):
                # The generators are dead, so carry on from here as after a change of nothing.
                cursor, self.cursor = self.cursor, history.steps
                self.set()
                self.cursor = cursor
                raise interrupt
            if time.perf_counter() > deadline:
                break

    def changes(self) -> list[int]:
        steps = []
        for change, following in zip(self.log, [*self.log[1:], None], strict=False):
            steps.append(change.step)
            end = change.step + TUNING_STEPS
            if change.settings is None and (following is None or following.step > end):
                steps.append(end)
        return steps

    def is_tuning(self, step: int) -> bool:
        last = next((change for change in reversed(self.log) if change.step <= step), None)
        return last is not None and last.settings is None and step < last.step + TUNING_STEPS

    def detail(self, step: int, *, replay: bool = True) -> tuple[Row, Coordinates] | None:
        back = self.history.steps - step
        if back < len(self._recent):
            row: Row | None = self._recent[-1 - back]
        else:
            row = self._bookmarks.replay(step, self.history.all.position[step]) if replay else None
        return None if row is None else (row, self.setup_at(step - 1).coordinates)

    def record(self, step: int, searched: bool) -> Record:
        enough = searched and step - self.settled(step) > 100
        return describe_run(
            self.model, self.method, [self.setup_at(step)], self.seed,
            cost=tuple(self.history.all.cost[step]), first_nan=self.model.tally.first_nan,
            modes=tuple(self.surveyed().modes) if enough else (),
        )  # fmt: skip

    def _begin(self, setup: Setup) -> None:
        self.first_setup, self.cursor, self.log = setup, 0, []
        self.model.tally.first_nan = None
        self._setups: list[tuple[int, Setup]] = []
        self._recent: deque[Row] = deque(maxlen=max(2048 // self.model.dim // self.chains, 4))
        self._bookmarks = Bookmarks()
        self._restart(setup)

    def _restart(self, setup: Setup, warm_up: WarmUp | None = None) -> None:
        step, history = self.cursor, self.history
        known = self.detail(step) if step and self.method.signature.has_memory else None
        for _ in range(min(history.steps - step, len(self._recent))):
            self._recent.pop()
        history.steps = step
        self.log = [change for change in self.log if change.step <= step]
        self._setups = [*(each for each in self._setups if each[0] < step), (step, setup)]
        positions: Array = history.all.position[step]
        self._stepper = Stepper(
            self.model, self.method, setup, positions,
            [stream(self.seed, chain, step) for chain in range(self.chains)],
            states=known and [each.state for each in known[0]], warm_up=warm_up, step=step,
            cost=history.all.cost[step],
        )  # fmt: skip
        self._bookmarks.restart(self._stepper)
