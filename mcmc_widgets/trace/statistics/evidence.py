"""The old names of `analysis`, until their users have moved."""

from mcmc_widgets.trace.statistics.analysis import Analysis, once, pooled

Evidence = Analysis
__all__ = ["Evidence", "once", "pooled"]
