"""The parts that charts are made of, under the names by which a `Kind` asks for them."""

from mcmc_widgets.view.layers.contours import Source
from mcmc_widgets.view.layers.draws import CandidateMarks, ClimbPath, DivergenceMarks, Draws
from mcmc_widgets.view.layers.histograms import Histograms, HistogramsNow
from mcmc_widgets.view.layers.lines import CandidatesInTurn, Lines, TraceLayer
from mcmc_widgets.view.layers.move import Dart, Move
from mcmc_widgets.view.layers.populations.densities import (
    Fitted,
    Followed,
    InverseCdf,
    Others,
    Proposal,
    Tempered,
)
from mcmc_widgets.view.layers.populations.dots import (
    ParticleDots,
    ParticlesInTurn,
    WalkerDraws,
    WeightedDraws,
)
from mcmc_widgets.view.layers.populations.forces import Forces
from mcmc_widgets.view.layers.populations.histograms import WalkerHistograms, WeightedHistograms
from mcmc_widgets.view.layers.position import CloudPositions, OptimiserPosition, Position, Trail
from mcmc_widgets.view.layers.posterior_view import PosteriorLayer

POSTERIOR_LAYERS: dict[str, type[PosteriorLayer]] = {
    "candidates": CandidateMarks,
    "cloud": CloudPositions,
    "dart": Dart,
    "divergences": DivergenceMarks,
    "draws": Draws,
    "histograms": Histograms,
    "histograms_now": HistogramsNow,
    "move": Move,
    "optimiser": OptimiserPosition,
    "path": ClimbPath,
    "position": Position,
    "source": Source,
    "trail": Trail,
    "fitted": Fitted,
    "followed": Followed,
    "forces": Forces,
    "inverse_cdf": InverseCdf,
    "others": Others,
    "particles": ParticleDots,
    "proposal": Proposal,
    "tempered": Tempered,
    "walker_draws": WalkerDraws,
    "walker_histograms": WalkerHistograms,
    "weighted_draws": WeightedDraws,
    "weighted_histograms": WeightedHistograms,
}
TRACE_LAYERS: dict[str, type[TraceLayer]] = {
    "lines": Lines,
    "candidates_in_turn": CandidatesInTurn,
    "particles_in_turn": ParticlesInTurn,
}
