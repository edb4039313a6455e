"""Independent candidates, of which only those that are kept are draws."""

import numpy as np

from mcmc_widgets.base.arrays import Flags, Indices
from mcmc_widgets.trace.kinds.kind import Kind
from mcmc_widgets.trace.trace import Column, Trace


class Candidates(Kind):
    """The draws are the accepted rows since the last change. All chains are cut to the length of
    the shortest."""

    warms_up = False

    def is_draw(self, accepted: Column) -> Flags:
        return np.asarray(accepted > 0)

    def select(self, trace: Trace, first: int, column: str) -> Column:
        rows, whole = self._rows(trace, first), trace[column]
        if rows.shape[1] == trace.steps - first:
            return whole[:, first + 1 :]
        return np.asarray(whole[np.arange(len(whole))[:, None], rows])

    def step_of(self, trace: Trace, first: int, draws: int) -> int:
        return int(self._rows(trace, first)[:, draws - 1].max()) if draws else first

    def _rows(self, trace: Trace, first: int) -> Indices:
        first = max(first, trace.segment.start)
        kept = [np.flatnonzero(chain) for chain in trace["accepted"][:, first + 1 :]]
        fewest = min(map(len, kept))
        return np.array([first + 1 + rows[:fewest] for rows in kept])
