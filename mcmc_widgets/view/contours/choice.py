"""Which reference suits a trace."""

from mcmc_widgets.trace.trace import Trace
from mcmc_widgets.view.contours.discrete.explored import ExploredMasses, is_enumerable
from mcmc_widgets.view.contours.discrete.masses import CountedMasses, ExactMasses, FairSpins
from mcmc_widgets.view.contours.estimated import EstimatedReference
from mcmc_widgets.view.contours.pilot import PilotReference
from mcmc_widgets.view.contours.quadrature import QuadratureReference
from mcmc_widgets.view.contours.reference import ExactReference, Reference


def reference_for(trace: Trace) -> Reference:
    """Exact answers if there are any, or else the density itself, or else the draws."""
    target = trace.info.own_target
    if trace.info.space.has_integers:
        return _masses_for(trace)
    if target is not None and target.exact is not None:
        return ExactReference(target.exact)
    if target is not None and target.dim <= 2:
        return QuadratureReference(target)
    if target is not None and trace.source is not None:
        return PilotReference(target)
    return EstimatedReference(trace["values"].reshape(-1, len(trace.names)))


def _masses_for(trace: Trace) -> Reference:
    target, space = trace.info.own_target, trace.info.space
    if target is not None and target.exact is not None:
        return ExactMasses(target.exact, space.integer_values)
    if target is not None and space.lattice:
        return FairSpins(space.dim)
    if target is not None and (trace.source is not None or is_enumerable(target)):
        return ExploredMasses(target)
    return CountedMasses(trace["values"].reshape(-1, len(trace.names)), space.integer_values)
