"""Steps that can be wound back and forth."""

import math
from dataclasses import replace

import numpy as np

from mcmc_widgets.inference.history import Block, History, Row
from mcmc_widgets.inference.record import Divergences, Events, Record
from mcmc_widgets.inference.run import Run
from mcmc_widgets.model.coordinates import Coordinates
from mcmc_widgets.model.survey import Survey, survey
from mcmc_widgets.model.target import Target
from mcmc_widgets.samplers.declaration import declare


class Timeline:
    """A fixed history with a cursor: a finished run. `Chain` extends it with a future."""

    declaration = declare()

    def __init__(
        self, history: History, names: list[str], target: Target | None, record: Record
    ) -> None:
        self.history, self.names, self.target, self._record = history, names, target, record
        self.chains = history.all.position.shape[1]
        self.cursor = 0
        """The step on screen. History may run ahead of it."""
        self._survey: Survey | None = None

    @staticmethod
    def of(run: Run) -> "Timeline":
        """A replay. Its step 0 is the last step of warm-up, or else the first draw again."""
        record, draws = run.record, run.draws
        if not draws.size:
            raise ValueError("This run has no draws yet.")
        before = draws[:, :1] if record.warmup is None else np.hstack([draws[:, :1], record.warmup])
        block = Block.at_rest(np.hstack([before[:, -1:], draws]).swapaxes(0, 1))
        events = run.events
        block.log_density[1:], block.nans[1:] = events.log_density.T, events.nans.sum(axis=0)
        block.accepted[1:], block.blocked[1:] = events.accepted.T, events.blocked.T
        block.exhausted[1:] = events.exhausted.T
        block.divergent[run.diverged.draw + 1, run.diverged.chain] = True
        block.proposal[run.diverged.draw + 1, run.diverged.chain] = run.diverged.position
        plain = record.target if record.target and record.target.outputs is None else None
        return Timeline(History(block), run.names, plain, replace(record, warmup=None, wasted=0))

    @property
    def label(self) -> str:
        return self._record.sampler

    @property
    def failure(self) -> BaseException | None:
        """What stopped the history from growing."""
        return None

    @property
    def ended(self) -> bool:
        """Whether the history will not grow."""
        return True

    def surveyed(self) -> Survey:
        """A quick search of the target, made once."""
        assert self.target is not None
        self._survey = self._survey or survey(self.target, seconds=1.5)
        return self._survey

    def extend(self, until: float, deadline: float = math.inf, *, cost: bool = False) -> None:
        """Grow the history to step `until`, or to that cost, or until the deadline."""

    def changes(self) -> list[int]:
        """The steps after which statistics start afresh."""
        return []

    def settled(self, step: int) -> int:
        return max((change for change in self.changes() if change <= step), default=0)

    def is_tuning(self, step: int) -> bool:
        return False

    def spent(self, step: int) -> float:
        """Evaluations up to `step`. For a sampler that makes none, each step counts as one."""
        return float(self.history.all.cost[step].sum()) or step

    def detail(self, step: int, *, replay: bool = True) -> tuple[Row, Coordinates] | None:
        """Step number `step` in full, and the coordinates it is in, if it can be had.

        Only recent steps are kept whole. With `replay`, an older one is worked out again.
        """
        return None

    def record(self, step: int, searched: bool) -> Record:
        return self._record

    def run(self, step: int, burn_in: int = 0, *, searched: bool = True) -> Run:
        """The steps after `burn_in` up to `step`, as views that a later change may overwrite.

        With `searched`, it knows the target's modes, which may take a moment to find.
        """
        first = min(burn_in, step)
        block, record = self.history.all.cut(first + 1, step + 1), self.record(step, searched)
        draws, settled = block.values.swapaxes(0, 1), max(self.settled(step) - first, 0)
        run = Run(draws, self.names, Events.of(block), Divergences.of(block, self.target), record)
        if record.independent:
            return _kept_only(run.after(settled))
        return replace(run, settled=settled)


def _kept_only(run: Run) -> Run:
    """Only accepted candidates, as many from each chain as the poorest has."""
    accepted = run.events.accepted
    length = int(accepted.sum(axis=1).min())
    where = np.array([np.flatnonzero(chain)[:length] for chain in accepted])
    events = Events(*(np.take_along_axis(column, where, axis=1) for column in run.events))
    events = events._replace(steps=np.diff(where, axis=1, prepend=-1))
    # Candidates after a chain's last draw count too, up to its next draw that had to be left out.
    after = [np.flatnonzero(np.append(chain, True))[length] for chain in accepted]
    wasted = int(np.sum(after) - events.steps.sum())
    draws = np.take_along_axis(run.draws, where[..., None], axis=1)
    return replace(run, draws=draws, events=events, record=replace(run.record, wasted=wasted))
