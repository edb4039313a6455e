"""The layers that the main chart has for each kind of sampler."""

from mcmc_widgets.view.layers.draws import CandidateMarks, ClimbPath, DivergenceMarks, Draws
from mcmc_widgets.view.layers.histograms import (
    Histograms,
    HistogramsNow,
    WalkerHistograms,
    WeightedHistograms,
)
from mcmc_widgets.view.layers.move import Move
from mcmc_widgets.view.layers.populations.densities import (
    Fitted,
    Followed,
    InverseCdf,
    Proposal,
    Source,
    Tempered,
)
from mcmc_widgets.view.layers.populations.dots import (
    ParticleDots,
    WalkerDraws,
    WeightedDraws,
)
from mcmc_widgets.view.layers.populations.forces import Forces
from mcmc_widgets.view.layers.position import CloudPositions, Position, Trail
from mcmc_widgets.view.layers.posterior_view import PosteriorLayer
from mcmc_widgets.view.layers.retraced import RetracedPath

CHAIN = (Draws, DivergenceMarks, Histograms, Trail, Move, Position, RetracedPath)
CLOUD = (DivergenceMarks, HistogramsNow, CloudPositions, RetracedPath)
POSTERIOR_LAYERS: dict[str, tuple[type[PosteriorLayer], ...]] = {
    "markov_chain": CHAIN,
    "markov_chain cloud": CLOUD,
    "ensemble": (WalkerDraws, WalkerHistograms, Trail, Move, Position),
    "optimiser": (Tempered, ClimbPath, Trail, Move, Position),
    "candidates": (Source, CandidateMarks, Histograms, Move),
    "independent": (Draws, Histograms, InverseCdf),
    "weighted": (Proposal, WeightedDraws, WeightedHistograms),
    "particles": (ParticleDots, WeightedHistograms),
    "approximation": (Followed, Forces, ParticleDots, Fitted, Move, WeightedHistograms),
    "finite_chain": CHAIN,
    "finite_chain cloud": CLOUD,
}
"""The layers from the bottom up, for each key of `view.kinds.KIND_VIEWS`."""
