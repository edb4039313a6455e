"""Find the global parameters of a hierarchy, and which of its local parameters are neighbours.

Two parameters are neighbours if moving one changes the gradient with respect to the other.
"""

import contextlib
from typing import NamedTuple

import numpy as np

from mcmc_widgets.base.arrays import Flags, Indices
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.base.names import variables_in
from mcmc_widgets.model.density import Density
from mcmc_widgets.model.maps.mapped import reparameterised
from mcmc_widgets.model.maps.transforms import Coordinates
from mcmc_widgets.model.model import Model

MAX_PROBES = 400
"""The most probes. A model with more parameters has many of them moved in each probe."""
MOVED_SHARE = 1 / 12
"""The share that such a probe moves. Most probes must leave all the globals where they are."""
MAX_GLOBALS = 12
SMALL = 4
"""The size of the largest group of local parameters, and of the largest array of globals."""
MAX_NEIGHBOURS = 50
"""A model in which most parameters have more neighbours than this is dense."""
UNCHANGED = 1e-6
"""A change of a gradient, in units of the posterior's width, that is only rounding."""


class Structure(NamedTuple):
    """One way to divide a model's parameters into global and local ones."""

    globals: Indices
    pairs: Indices
    """`(pair, 2)`: the local parameters that are neighbours, each pair in both orders."""


def probed_structures(model: Model, at_start: Coordinates, calls: float) -> tuple[Structure, ...]:
    """Probe a model around its start, if that takes at most `calls`. A dense one has no structure.

    The model's declared shapes are a hint: beside long arrays, the scalars are probably global.
    """
    dim, density = model.dim, reparameterised(at_start, model)
    if min(dim, MAX_PROBES) * (2 if model.has_gradient else 2 * dim) > calls:
        return ()
    arrays = [each.columns for each in variables_in(model.space.coordinate_names)]
    if dim < 2 or not (neighbours := _neighbours(*_probes(density))):
        return ()
    if dim == 2:  # Either parameter may be the one that the other narrows with.
        choices = [[0], [1]] * bool(neighbours[0])
    else:
        small = [int(column) for each in arrays if each.size <= SMALL for column in each.flat]
        hinted = 0 < len(small) <= min(MAX_GLOBALS, dim / 2)
        choices = [[k for k in small if neighbours[k]] if hinted else _hubs(neighbours)]
    return tuple(_without(chosen, neighbours) for chosen in choices if 0 < len(chosen) <= dim / 2)


def _probes(density: Density) -> tuple[Flags, Flags]:
    """Return, for each probe, which parameters it moved and which gradients then changed."""
    dim, rng = density.dim, np.random.default_rng(0)
    if dim > MAX_PROBES:
        moved = np.array([rng.random(dim) < MOVED_SHARE for _ in range(MAX_PROBES)])
    else:
        moved = np.eye(dim, dtype=bool)
    # At a point of symmetry, such as all zeros, some dependences would not show.
    here, changed = rng.uniform(-0.3, 0.3, dim), np.ones(moved.shape, bool)
    with np.errstate(all="ignore"), contextlib.suppress(TargetError):  # The chains will report it.
        before = density.grad(here)
        for chosen, row in zip(moved, changed, strict=True):
            after = density.grad(here + chosen * rng.uniform(0.1, 0.3, dim))
            row[:] = ~(np.abs(after - before) < UNCHANGED)
    return moved, changed


def _neighbours(moved: Flags, changed: Flags) -> list[set[int]]:
    """Rule out each pair for which some probe moved one, and left the other's gradient alone.

    The result is empty for a dense model. Links between two crowded parameters are left out.
    """
    moves, dim = np.packbits(moved, axis=1), moved.shape[1]
    possible = {}
    for column, still in enumerate(~changed.T):
        allowed = np.unpackbits(~np.bitwise_or.reduce(moves[still], axis=0), count=dim)
        if np.count_nonzero(allowed) <= MAX_NEIGHBOURS:
            possible[column] = set(np.flatnonzero(allowed).tolist()) - {column}
    found = [set[int]() for _ in range(dim if 2 * len(possible) >= dim else 0)]
    for column, others in possible.items() if found else ():
        for other in others:
            if other not in possible or column in possible[other]:
                found[column].add(other)
                found[other].add(column)
    return found


def _hubs(neighbours: list[set[int]]) -> list[int]:
    """Remove the parameter with most neighbours until only small groups and chains are left."""
    degrees, hubs = np.array([len(each) for each in neighbours]), list[int]()
    while degrees.max() >= min(SMALL, max(len(degrees) - len(hubs) - 1, 1)):
        if len(hubs) == MAX_GLOBALS:
            return []
        hubs.append(int(degrees.argmax()))
        degrees[list(neighbours[hubs[-1]])] -= 1
        degrees[hubs[-1]] = 0
    return hubs


def _without(chosen: list[int], neighbours: list[set[int]]) -> Structure:
    pairs = np.array([(k, other) for k, each in enumerate(neighbours) for other in sorted(each)])
    return Structure(np.array(sorted(chosen)), pairs[~np.isin(pairs, chosen).any(axis=1)])
