"""What Undo goes back to."""

from collections.abc import Callable
from typing import NamedTuple

from mcmc_widgets.base.limits import MAX_HISTORY_BYTES
from mcmc_widgets.engine.live.saved_run import SavedRun

DEPTH = 10


class Saved(NamedTuple):
    """A widget as it stood before a change."""

    runs: list[SavedRun]
    show: Callable[[], None]
    """Puts the screen back, once the runs are."""

    def restore(self) -> None:
        for run in self.runs:
            run.restore()
        self.show()


class UndoStack(list[Saved]):
    """The latest is last, and always stays. Older ones go once they hold too much."""

    def push(self, saved: Saved) -> None:
        for run in saved.runs:
            run.detach()
        self.append(saved)
        while len(self) > DEPTH or (len(self) > 1 and self._nbytes > MAX_HISTORY_BYTES / 2):
            del self[0]

    @property
    def _nbytes(self) -> int:
        return sum(run.nbytes for saved in self for run in saved.runs)
