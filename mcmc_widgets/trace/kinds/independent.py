"""Draws that need no chain and no test."""

from mcmc_widgets.diagnostics import incidents, mixing
from mcmc_widgets.samplers.protocol.captions import Say
from mcmc_widgets.trace.kinds.kind import Kind, Status
from mcmc_widgets.trace.statistics.analysis import Analysis
from mcmc_widgets.trace.trace import Trace


class Independent(Kind):
    """Each step is a draw, and owes nothing to the last."""

    layers = ("draws", "histograms", "inverse_cdf")
    incident_checks = (incidents.bad_values, incidents.bias)
    mixing_checks = (mixing.low_ess,)
    measures = ("ess_bulk", "r_hat", "ess_tail")
    has_verdicts = False
    warms_up = False
    may_run_off = False

    def phrases(self, status: Status, analysis: Analysis) -> list[str]:
        return []

    def caption(self, trace: Trace, say: Say) -> str:
        return "" if trace.steps else "Nothing has been drawn yet."
