"""`SavedRun`: a live run as it stood, so that a change can be taken back."""

import copy

from mcmc_widgets.engine.live.live_run import LiveRun


class SavedRun:
    """It shares the run's columns, and so is cheap, until `detach` is called.

    That must happen before the run takes another step.
    """

    def __init__(self, live: LiveRun) -> None:
        self._live, self._twin = live, copy.copy(live)
        twin = self._twin
        vars(twin).update({k: list(v) for k, v in vars(twin).items() if isinstance(v, list)})
        twin._checkpoints = live._checkpoints.frozen()
        twin._checkpoints.nbytes = live._checkpoints.nbytes
        twin.trace = live.trace.until(live.trace.steps)
        twin.trace.source = twin._checkpoints

    @property
    def nbytes(self) -> int:
        return self._twin.trace.steps * self._twin.trace.bytes_per_step

    def detach(self) -> None:
        """Copy whatever the run still has, and so may overwrite."""
        live, twin = self._live, self._twin
        if twin.trace.columns is live.trace.columns:
            twin.trace = twin.trace.copy()
        if twin._stepper is live._stepper:
            twin._stepper = None

    def restore(self) -> None:
        vars(self._live).update(vars(self._twin))
