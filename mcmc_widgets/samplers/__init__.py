"""One algorithm a file, each a generator: `sampler(target, x, rng, **settings)` yields `Step`s."""

from mcmc_widgets.samplers.approximate.adam import adam
from mcmc_widgets.samplers.conditional.gibbs import gibbs
from mcmc_widgets.samplers.conditional.slice_sampling import slice_sampling
from mcmc_widgets.samplers.ensemble.differential_evolution import differential_evolution
from mcmc_widgets.samplers.ensemble.parallel_tempering import parallel_tempering
from mcmc_widgets.samplers.ensemble.stretch import stretch
from mcmc_widgets.samplers.hamiltonian.hmc import hmc
from mcmc_widgets.samplers.hamiltonian.microcanonical import microcanonical
from mcmc_widgets.samplers.hamiltonian.nuts import nuts
from mcmc_widgets.samplers.independent.accept_reject import accept_reject
from mcmc_widgets.samplers.independent.rejection import rejection
from mcmc_widgets.samplers.langevin.mala import mala
from mcmc_widgets.samplers.langevin.sgld import sgld
from mcmc_widgets.samplers.langevin.ula import ula
from mcmc_widgets.samplers.metropolis.adaptive_metropolis import adaptive_metropolis
from mcmc_widgets.samplers.metropolis.crank_nicolson import crank_nicolson
from mcmc_widgets.samplers.metropolis.metropolis_hastings import metropolis_hastings
from mcmc_widgets.samplers.metropolis.random_walk import random_walk
from mcmc_widgets.samplers.protocol.declaration import declare
from mcmc_widgets.samplers.protocol.settings import Range
from mcmc_widgets.samplers.protocol.step import Step

__all__ = [
    "Range",
    "Step",
    "accept_reject",
    "adam",
    "adaptive_metropolis",
    "crank_nicolson",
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
