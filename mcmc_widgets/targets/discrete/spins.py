"""The Ising model: spins on a square grid, which like to agree with their four neighbours."""

from functools import partial

import numpy as np

from mcmc_widgets.base.arguments import as_count, as_number
from mcmc_widgets.base.arrays import Array
from mcmc_widgets.base.names import element_names
from mcmc_widgets.model.calling.functions import Functions
from mcmc_widgets.model.calling.guarded import GuardedModel
from mcmc_widgets.model.exact import Exact
from mcmc_widgets.model.space import Lattice, Space
from mcmc_widgets.model.target import Target, as_public
from mcmc_widgets.targets.builtin import built_in
from mcmc_widgets.targets.discrete.masses import mass_at

MAX_SOLVED = 4
"""The largest size whose states are all listed. It has 65,536, and the next has 33 million."""
MAX_SIZE = 256
"""A sweep of this many by this many spins takes 64 KB of a widget's history."""


def ising(size: int = 32, beta: float = 0.44) -> Target:
    """Return `size` by `size` spins with periodic edges, at the inverse temperature `beta`.

    `spin[i]` is 0 or 1, for -1 and +1, row by row. Large grids order past a `beta` of 0.4407.
    With no sampler named, each step is a checkerboard sweep. Up to 4 by 4 it has exact answers.

    Examples
    --------
    >>> ising(4, beta=0.5)(np.ones(16))  # All 32 pairs of neighbours agree.
    16.0
    """
    size, beta = as_count("size", size, 2), as_number("beta", beta)
    if size > MAX_SIZE:
        raise ValueError(f"size={size:,} is past the limit of {MAX_SIZE}.")
    lattice = Lattice((size, size), beta)
    space = Space(element_names("spin", (size**2,)), integers={"spin": (0, 1)}, lattice=lattice)
    disordered = np.random.default_rng(0).integers(2, size=size**2)
    target = as_public(GuardedModel(Functions(partial(_log_density, lattice)), space, disordered))
    solve = partial(_solve, lattice) if size <= MAX_SOLVED else None
    return built_in(target, f"ising(size={size}, beta={beta!r})", solve, moves="checkerboard")


def _log_density(lattice: Lattice, x: Array) -> Array:
    """Return the log-density of one state, or of each row."""
    spins = (2 * x - 1).reshape(*x.shape[:-1], *lattice.shape)
    agreement = spins * (np.roll(spins, 1, -1) + np.roll(spins, 1, -2))
    total: Array = lattice.beta * agreement.sum(axis=(-2, -1))
    return total


def _solve(lattice: Lattice) -> Exact:
    dim = lattice.shape[0] * lattice.shape[1]
    states = (np.arange(2**dim)[:, None] >> np.arange(dim) & 1).astype(float)
    log_density = _log_density(lattice, states)
    log_total = float(np.logaddexp.reduce(log_density))
    masses, halves = np.exp(log_density - log_total), np.full(2, 0.5)

    def joint(i: int, j: int, x: Array, y: Array) -> Array:
        agree = masses[states[:, i] == states[:, j]].sum()
        both = 2 * mass_at(x, halves) * mass_at(y, halves) * np.where(x == y, agree, 1 - agree)
        with np.errstate(all="ignore"):
            return np.asarray(np.log(np.maximum(both, 0)))

    # Turning every spin over changes nothing, so each is up half the time.
    return Exact(
        mean=np.full(dim, 0.5),
        sd=np.full(dim, 0.5),
        narrowest=0.5,
        limits=np.tile([-0.5, 1.5], (dim, 1)),
        draw=lambda rng, n: states[rng.choice(len(states), n, p=masses)],
        marginal=lambda axis, values: mass_at(values, halves),
        joint=joint,
        log_evidence=log_total,
    )
