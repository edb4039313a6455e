"""What a `Run` knows besides its draws."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mcmc_widgets.inference.history import Block
from mcmc_widgets.model.arrays import Array, Vector
from mcmc_widgets.model.climb import Mode
from mcmc_widgets.model.target import Target


class Events(NamedTuple):
    """`(chain, draw)` arrays. A count covers all the steps that led to a draw, thinned or not."""

    log_density: Array
    steps: NDArray[Any]
    accepted: NDArray[Any]
    blocked: NDArray[Any]
    exhausted: NDArray[Any]
    nans: NDArray[Any]

    def after(self, n: int) -> "Events":
        return Events(*(column[:, n:] for column in self))

    @classmethod
    def of(cls, block: Block) -> "Events":
        """One draw a step, as views."""
        shape = block.accepted.T.shape
        nans = np.zeros(shape, block.nans.dtype)
        nans[0] = block.nans
        return cls(
            block.log_density.T, np.broadcast_to(True, shape), block.accepted.T, block.blocked.T,
            block.exhausted.T, nans,
        )  # fmt: skip


class Divergences(NamedTuple):
    """For each divergence: its chain, the draw that it led to, and where it happened."""

    chain: NDArray[np.intp]
    draw: NDArray[np.intp]
    position: Array

    def after(self, n: int) -> "Divergences":
        later = self.draw >= n
        return Divergences(self.chain[later], self.draw[later] - n, self.position[later])

    @classmethod
    def of(cls, block: Block, target: Target | None) -> "Divergences":
        draw, chain = np.nonzero(block.divergent)
        where = block.proposal[draw, chain]
        where = np.where(np.isfinite(where), where, block.position[draw, chain])
        return cls(chain, draw, where if target is None else target.report(where))


def implied_events(draws: Array, **known: Any) -> tuple[Events, Divergences]:
    """For bare draws, where a repeat is a rejection. `known` has further columns of `Block`."""
    block = Block.at_rest(draws.swapaxes(0, 1))._replace(**known)
    block.accepted[1:] = (block.position[1:] != block.position[:-1]).any(axis=2)
    return Events.of(block), Divergences.of(block, None)


@dataclass(frozen=True)
class Record:
    """How the draws were made."""

    sampler: str = "imported draws"
    seed: int | None = None
    target: Target | None = None
    cost: tuple[float, float] = (0, 0)
    """Density and gradient evaluations."""
    warmup: Array | None = None
    """`(chain, step, dim)`: the steps before the draws, or as many of the last as fit."""
    step_sizes: tuple[float, ...] = ()
    """For each chain, as given or as tuned."""
    target_accept: float | None = None
    bias: str = ""
    optimiser: bool = False
    independent: bool = False
    wasted: int = 0
    """Candidates that led to no draw of this run."""
    first_nan: Vector | None = None
    modes: tuple[tuple[Mode, float], ...] = ()
    """The modes that a search found, each with its share of the mass."""
    runaway: str = ""
    """Why sampling stopped early, if a chain ran off."""
    unfinished: bool = False
    """Whether the draws are only warm-up, since the run stopped before that ended."""
