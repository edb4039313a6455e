"""An optimiser's path, which is no sample."""

import math
from collections.abc import Hashable

from mcmc_widgets.diagnostics import incidents
from mcmc_widgets.trace.kinds.kind import Kind, Status
from mcmc_widgets.trace.statistics.analysis import Analysis
from mcmc_widgets.trace.statistics.convergence import Convergence
from mcmc_widgets.trace.trace import Trace


class Optimiser(Kind):
    """Its steps are kept as draws are, but no statistic of them means anything."""

    layers = ("tempered", "path", "trail", "move", "optimiser")
    incident_checks = (incidents.bias,)
    jacobian = False
    has_ess = False
    start_zoom = 6  # Its way in is all that there is to see of it.

    def analysis(
        self, trace: Trace, first: int, memo: dict[Hashable, str] | None = None
    ) -> Analysis:
        """With no ESS, MCSE or R-hat, as in warm-up."""
        analysis = super().analysis(trace, first, memo)
        analysis.convergence = Convergence(analysis.draws[:, :0])
        return analysis

    def ess(self, analysis: Analysis) -> float:
        return math.nan

    def phrases(self, status: Status, analysis: Analysis) -> list[str]:
        return ["an optimiser: not a sample"]
