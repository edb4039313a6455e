"""The old name of the plain kind."""

from mcmc_widgets.trace.kinds.kind import Kind


class MarkovChain(Kind):
    pass
