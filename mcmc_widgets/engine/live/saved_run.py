"""`SavedRun`: the state of a live run before a change, for Undo."""

from mcmc_widgets.engine.live.live_run import LiveRun
from mcmc_widgets.trace.trace import Columns


class SavedRun:
    """The state of a live run before a change, so that the change can be undone.

    A saved run shares the live run's columns. So saved runs must be restored in reverse order, and
    `detach` must be called after the change, before the run takes another step.
    """

    def __init__(self, live: LiveRun) -> None:
        self._live = live
        self._members = {k: list(v) if isinstance(v, list) else v for k, v in vars(live).items()}
        self._trace = live.trace.until(live.trace.steps)
        self._trace.source = live._checkpoints.frozen()
        self._members |= {"trace": self._trace, "_checkpoints": self._trace.source}
        self._dropped: Columns = {}
        self.nbytes = self._trace.steps * self._trace.bytes_per_step

    def detach(self) -> None:
        """Copy the rows that the change dropped, and that the run will overwrite."""
        old, new = self._trace, self._live.trace
        if old.columns is new.columns:
            self._dropped = {name: old[name][:, new.steps + 1 :].copy() for name in old.columns}
            self.nbytes = (old.steps - new.steps) * old.bytes_per_step
        if self._members["_chain"] is self._live._chain:
            self._members["_chain"] = None

    def restore(self) -> None:
        live, stop = self._live, self._trace.steps + 1
        for name, rows in self._dropped.items():
            self._trace.columns[name][:, stop - rows.shape[1] : stop] = rows
        vars(live).update(self._members)
        if live._chain:
            live._chain.trace = self._trace
