"""An optimiser's path, which is no sample."""

from mcmc_widgets.trace.kinds.kind import Kind
from mcmc_widgets.trace.statistics.analysis import Analysis
from mcmc_widgets.trace.statistics.convergence import Convergence
from mcmc_widgets.trace.trace import Trace


class Optimiser(Kind):
    """Its steps are kept as draws are, but no statistic of them means anything."""

    measures = ()
    jacobian = False
    has_ess = False

    def analysis(self, trace: Trace, first: int) -> Analysis:
        """With no ESS, MCSE or R-hat, as in warm-up."""
        analysis = super().analysis(trace, first)
        analysis.convergence = Convergence(analysis.draws[:, :0])
        return analysis
