"""Independent candidates, of which only those that are kept are draws."""

import math

import numpy as np

from mcmc_widgets.base.arrays import Flags, Indices
from mcmc_widgets.base.formatting import percent
from mcmc_widgets.diagnostics import coverage, incidents, mixing
from mcmc_widgets.samplers.protocol.captions import Say
from mcmc_widgets.trace.kinds.kind import Kind, Status
from mcmc_widgets.trace.statistics.analysis import Analysis
from mcmc_widgets.trace.trace import Column, Trace


class Candidates(Kind):
    """The draws are the accepted rows since the last change: from each chain, as many as from
    the poorest."""

    layers = ("source", "candidates", "histograms", "dart")
    trace_layers = ("candidates_in_turn",)
    incident_checks = (incidents.none_kept, incidents.bad_values, incidents.bias)
    mixing_checks = (mixing.low_ess,)
    density_checks = (coverage.missed_modes,)
    measures = ("ess_bulk", "r_hat", "ess_tail")
    warms_up = False
    previewed_steps = 100

    def is_draw(self, accepted: Column) -> Flags:
        return np.asarray(accepted > 0)

    def select(self, trace: Trace, first: int, column: str) -> Column:
        rows, whole = self._rows(trace, first), trace[column]
        if rows.shape[1] == trace.steps - first:
            return whole[:, first + 1 :]
        return np.asarray(whole[np.arange(len(whole))[:, None], rows])

    def step_of(self, trace: Trace, first: int, draws: int) -> int:
        return int(self._rows(trace, first)[:, draws - 1].max()) if draws else first

    def phrases(self, status: Status, analysis: Analysis) -> list[str]:
        if math.isnan(status.acceptance_rate):
            return []
        return [f"kept {analysis.total('accepted'):,} ({percent(status.acceptance_rate)})"]

    def caption(self, trace: Trace, say: Say) -> str:
        return "" if trace.steps else "No candidate has been drawn yet."

    def _rows(self, trace: Trace, first: int) -> Indices:
        first = max(first, trace.segment.start)
        kept = [np.flatnonzero(chain) for chain in trace["accepted"][:, first + 1 :]]
        fewest = min(map(len, kept))
        return np.array([first + 1 + rows[:fewest] for rows in kept])
