"""`SelfTuningRun`: a live run that tunes itself if its default step size does not work."""

from mcmc_widgets.base.arrays import Array
from mcmc_widgets.engine.bound_sampler import BoundSampler
from mcmc_widgets.engine.live.live_run import Change, LiveRun
from mcmc_widgets.model.model import Model

PATIENCE = 50
"""The number of rejections in a row that starts tuning. If a quarter of proposals are accepted, its
probability is under one in a million."""
TRIAL = 4 * PATIENCE
"""The run tunes itself only within this many steps. Later, a stuck chain is worth watching."""


class SelfTuningRun(LiveRun):
    """A live run that tunes if nothing is accepted at the step size that the kit chose.

    The decision depends only on the steps. It is logged like a press of Tune, so Show code repeats
    it.
    """

    def __init__(self, target: Model, sampler: BoundSampler, starts: Array, seed: int) -> None:
        super().__init__(target, sampler, starts, seed)
        chosen = self.sampler.tunable and "step_size" not in self.sampler.given
        self._kits_step = self.first_setup.settings["step_size"] if chosen else None
        self._own_tuning: Change | None = None

    def remark_at(self, step: int) -> str:
        """Return a sentence if the latest change before `step` was automatic tuning, or else ""."""
        latest = next((each for each in reversed(self.log) if each.step <= step), None)
        if latest is None or latest is not self._own_tuning:
            return ""
        return (
            f"Nothing was accepted for {PATIENCE} steps at the step size that the kit chose, so "
            f"it tuned by itself from step {latest.step:,}."
        )

    def _take(self, most: int) -> None:
        trace = self.trace
        taken = trace.steps - trace.segment.start
        if not (taken < TRIAL and self._has_kits_step):
            super()._take(most)
            return
        due = trace.steps + PATIENCE - taken % PATIENCE
        super()._take(min(most, due - trace.steps))
        if trace.steps == due and not self.ended and not trace.total("accepted", due - PATIENCE):
            on_screen, self.cursor = self.cursor, due
            try:
                self.tune()
                self._own_tuning = self.log[-1]
            finally:
                self.cursor = on_screen

    @property
    def _has_kits_step(self) -> bool:
        if self._kits_step is None or any(change.settings is None for change in self.log):
            return False
        return bool(self.setup_at(self.trace.steps).settings["step_size"] == self._kits_step)
