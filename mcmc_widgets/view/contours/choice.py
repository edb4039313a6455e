"""The choice of a reference density for a trace."""

import numpy as np

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.model.exact import Exact
from mcmc_widgets.trace.trace import Trace
from mcmc_widgets.view.contours.enumerated import IntegerReference, is_enumerable
from mcmc_widgets.view.contours.estimated import EstimatedReference
from mcmc_widgets.view.contours.exact import ExactReference
from mcmc_widgets.view.contours.pilot import PilotReference
from mcmc_widgets.view.contours.quadrature import QuadratureReference
from mcmc_widgets.view.contours.reference import Reference


def reference_for(trace: Trace) -> Reference:
    """Choose a reference: from exact answers if there are any, else from the density, else from the
    draws.
    """
    target, space, is_live = trace.info.own_target, trace.info.space, trace.source is not None
    if target is not None:
        if exact := target.exact or (space.lattice and _fair_spins(space.dim)):
            return ExactReference(exact, space.integer_values)
        if space.has_integers and (is_live or is_enumerable(target)):
            return IntegerReference(target)
        if not space.has_integers and (is_live or target.dim <= 2):
            return QuadratureReference(target) if target.dim <= 2 else PilotReference(target)
    return EstimatedReference(trace["values"].reshape(-1, len(trace.names)), space.integer_values)


def _fair_spins(dim: int) -> Exact:
    """Return the marginals of spins with no field: by symmetry, each is up half the time."""

    def marginal(_axis: int, values: Vector) -> Vector:
        return np.isin(values, (0, 1)) / 2

    half, limits = np.full(dim, 0.5), np.tile([-0.5, 1.5], (dim, 1))
    return Exact(half, half, 1.0, limits, lambda rng, n: rng.random((n, dim)).round(), marginal)
