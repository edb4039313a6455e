"""One algorithm a file, each a generator: `sampler(target, x, rng, **settings)` yields `Step`s."""

from mcmc_widgets.samplers.accept_reject import accept_reject
from mcmc_widgets.samplers.adam import adam
from mcmc_widgets.samplers.adaptive_metropolis import adaptive_metropolis
from mcmc_widgets.samplers.declaration import declare
from mcmc_widgets.samplers.differential_evolution import differential_evolution
from mcmc_widgets.samplers.gibbs import gibbs
from mcmc_widgets.samplers.hmc import hmc
from mcmc_widgets.samplers.mala import mala
from mcmc_widgets.samplers.metropolis_hastings import metropolis_hastings
from mcmc_widgets.samplers.microcanonical import microcanonical
from mcmc_widgets.samplers.nuts import nuts
from mcmc_widgets.samplers.parallel_tempering import parallel_tempering
from mcmc_widgets.samplers.random_walk import random_walk
from mcmc_widgets.samplers.rejection import rejection
from mcmc_widgets.samplers.settings import Range
from mcmc_widgets.samplers.sgld import sgld
from mcmc_widgets.samplers.slice_sampling import slice_sampling
from mcmc_widgets.samplers.step import Step
from mcmc_widgets.samplers.stretch import stretch
from mcmc_widgets.samplers.ula import ula

__all__ = [
    "Range",
    "Step",
    "accept_reject",
    "adam",
    "adaptive_metropolis",
    "declare",
    "differential_evolution",
    "gibbs",
    "hmc",
    "mala",
    "metropolis_hastings",
    "microcanonical",
    "nuts",
    "parallel_tempering",
    "random_walk",
    "rejection",
    "sgld",
    "slice_sampling",
    "stretch",
    "ula",
]
