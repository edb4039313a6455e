"""Gibbs sampling for the Ising model, half of the spins at a time."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arrays import Flags, Vector
from mcmc_widgets.base.formatting import count
from mcmc_widgets.model.model import Model
from mcmc_widgets.samplers.protocol.captions import Say, note
from mcmc_widgets.samplers.protocol.declaration import caption_of, declare
from mcmc_widgets.samplers.protocol.step import Step


@declare(
    strict=True,
    accept_test=False,
    integers="moved",
    needs=lambda target: "" if target.space.lattice else "checkerboard needs a lattice of spins.",
)
def checkerboard(target: Model, x: Vector, rng: Generator) -> Iterator[Step]:
    """Redraw the spins on the black squares, and then those on the white.

    No two squares of one colour are neighbours, so given the other colour they are independent.

    Examples
    --------
    >>> cold = targets.ising(2, beta=9)
    >>> next(checkerboard(cold, [1, 1, 1, 1], np.random.default_rng(1))).position
    array([1., 1., 1., 1.])
    """
    assert target.space.lattice is not None
    shape, beta = target.space.lattice
    colours = colouring(shape)
    while True:
        spins = 2 * x.reshape(shape) - 1
        for colour in colours:
            field = sum(np.roll(spins, way, axis) for way in (1, -1) for axis in (0, 1))
            chance_up = (1 + np.tanh(beta * np.asarray(field)[colour])) / 2
            spins[colour] = np.where(rng.random(chance_up.size) < chance_up, 1, -1)
        before, x = x, (spins.ravel() + 1) / 2
        yield Step(x, target(x), notes={"flipped": int(np.count_nonzero(x != before))})


def colouring(shape: tuple[int, int]) -> list[Flags]:
    """Return the squares of each colour. A periodic side of odd length needs a third colour."""
    rows, columns = (np.arange(side) % 2 for side in shape)
    for line in (rows, columns):
        if len(line) % 2:
            line[-1] = 2
    colours = max(rows.max(), columns.max()) + 1
    return [np.add.outer(rows, columns) % colours == colour for colour in range(colours)]


@caption_of(checkerboard)
def caption(step: Step, say: Say) -> str:
    return (
        "Redrew every spin given its four neighbours, one colour of a checkerboard at a time. "
        f"{count(int(note(step, 'flipped')), 'spin')} flipped."
    )
