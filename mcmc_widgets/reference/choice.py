"""Which reference suits a trace."""

from mcmc_widgets.reference.estimated import EstimatedReference
from mcmc_widgets.reference.pilot import PilotReference
from mcmc_widgets.reference.quadrature import QuadratureReference
from mcmc_widgets.reference.reference import ExactReference, Reference
from mcmc_widgets.results.trace import Trace


def reference_for(trace: Trace) -> Reference:
    """Exact answers if there are any, or else the density itself, or else the draws."""
    target = trace.info.own_target
    if target is not None and target.exact is not None:
        return ExactReference(target.exact)
    if target is not None and target.dim <= 2:
        return QuadratureReference(target)
    if target is not None and trace.source is not None:
        return PilotReference(target)
    return EstimatedReference(trace["values"].reshape(-1, len(trace.names)))
