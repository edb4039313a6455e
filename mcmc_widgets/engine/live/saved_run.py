"""`SavedRun`: a live run as it stood, so that a change can be taken back."""

from mcmc_widgets.engine.live.live_run import LiveRun


class SavedRun:
    """It shares the run's columns, and so is cheap, until `detach` is called.

    That must happen before the run takes another step.
    """

    def __init__(self, live: LiveRun) -> None:
        self._live, self._twin = live, live.twin()

    @property
    def nbytes(self) -> int:
        return self._twin.trace.steps * self._twin.trace.bytes_per_step

    def detach(self) -> None:
        self._twin.part_from(self._live)

    def restore(self) -> None:
        vars(self._live).update(vars(self._twin))
