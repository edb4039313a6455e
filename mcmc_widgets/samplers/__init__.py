"""One algorithm a file, each a generator: `sampler(target, x, rng, **settings)` yields `Step`s."""

from mcmc_widgets.samplers.approximate.adam import adam
from mcmc_widgets.samplers.approximate.advi import advi
from mcmc_widgets.samplers.approximate.annealing import annealing
from mcmc_widgets.samplers.approximate.svgd import svgd
from mcmc_widgets.samplers.conditional.gibbs import gibbs
from mcmc_widgets.samplers.conditional.slice_sampling import slice_sampling
from mcmc_widgets.samplers.ensemble.differential_evolution import differential_evolution
from mcmc_widgets.samplers.ensemble.parallel_tempering import parallel_tempering
from mcmc_widgets.samplers.ensemble.stretch import stretch
from mcmc_widgets.samplers.hamiltonian.hmc import hmc
from mcmc_widgets.samplers.hamiltonian.microcanonical import microcanonical
from mcmc_widgets.samplers.hamiltonian.nuts import nuts
from mcmc_widgets.samplers.independent.accept_reject import accept_reject
from mcmc_widgets.samplers.independent.direct import direct
from mcmc_widgets.samplers.independent.importance import importance
from mcmc_widgets.samplers.independent.rejection import rejection
from mcmc_widgets.samplers.langevin.annealed_langevin import annealed_langevin
from mcmc_widgets.samplers.langevin.mala import mala
from mcmc_widgets.samplers.langevin.manifold_mala import manifold_mala
from mcmc_widgets.samplers.langevin.sgld import sgld
from mcmc_widgets.samplers.langevin.ula import ula
from mcmc_widgets.samplers.metropolis.adaptive_metropolis import adaptive_metropolis
from mcmc_widgets.samplers.metropolis.crank_nicolson import crank_nicolson
from mcmc_widgets.samplers.metropolis.metropolis_hastings import metropolis_hastings
from mcmc_widgets.samplers.metropolis.random_walk import random_walk
from mcmc_widgets.samplers.particles.nested import nested
from mcmc_widgets.samplers.particles.smc import smc
from mcmc_widgets.samplers.protocol.declaration import declare
from mcmc_widgets.samplers.protocol.population import Population
from mcmc_widgets.samplers.protocol.settings import Range
from mcmc_widgets.samplers.protocol.step import Step

__all__ = [
    "Population",
    "Range",
    "Step",
    "accept_reject",
    "adam",
    "adaptive_metropolis",
    "advi",
    "annealed_langevin",
    "annealing",
    "crank_nicolson",
    "declare",
    "differential_evolution",
    "direct",
    "gibbs",
    "hmc",
    "importance",
    "mala",
    "manifold_mala",
    "metropolis_hastings",
    "microcanonical",
    "nested",
    "nuts",
    "parallel_tempering",
    "random_walk",
    "rejection",
    "sgld",
    "slice_sampling",
    "smc",
    "stretch",
    "svgd",
    "ula",
]
