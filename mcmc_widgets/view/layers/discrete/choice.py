"""Which layers stand in for the usual ones."""

from mcmc_widgets.trace.trace import Trace
from mcmc_widgets.view.layers.discrete.masses import ScatteredDraws, SteppedCdf
from mcmc_widgets.view.layers.discrete.updates import PositionAfterUpdates, Staircase, UpdatesInTurn
from mcmc_widgets.view.layers.posterior_view import PosteriorLayer
from mcmc_widgets.view.projection import Projection


def stand_ins(projection: Projection, trace: Trace) -> dict[str, type[PosteriorLayer]]:
    """By the names that they have in `POSTERIOR_LAYERS`."""
    layers: dict[str, type[PosteriorLayer]] = {}
    if projection.has_lattice:
        layers |= {"draws": ScatteredDraws, "inverse_cdf": SteppedCdf}
    if projection.is_plane and (trace.info.declaration.blocks or trace.info.space.has_integers):
        layers |= {"trail": Staircase, "move": UpdatesInTurn, "position": PositionAfterUpdates}
    return layers
