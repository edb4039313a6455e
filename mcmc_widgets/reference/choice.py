"""Which reference suits a trace."""

import math
import time

from mcmc_widgets.model.modes.search import Optima, search_of
from mcmc_widgets.model.target import Target
from mcmc_widgets.reference.estimated import EstimatedReference, PilotReference
from mcmc_widgets.reference.quadrature import QuadratureReference
from mcmc_widgets.reference.reference import ExactReference, Reference
from mcmc_widgets.results.trace import Trace

FIRST_SEARCH_SECONDS = 1.5


def reference_for(trace: Trace) -> Reference:
    """Exact answers if there are any, or else the density itself, or else the draws."""
    target = trace.info.target
    if target is not None and target.exact is not None:
        return ExactReference(target.exact)
    if target is not None and 0 < target.space.aligned_dim <= 2:
        return QuadratureReference(target, _quick_search(target))
    if target is not None and trace.source is not None:
        return PilotReference(target, _quick_search(target))
    return EstimatedReference(trace["values"].reshape(-1, len(trace.names)))


def _quick_search(target: Target) -> Optima:
    search, deadline = search_of(target), time.perf_counter() + FIRST_SEARCH_SECONDS
    while not search.finished and time.perf_counter() < deadline:
        search.work()
    return search.within(math.inf if search.finished else 0)
