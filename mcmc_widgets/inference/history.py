"""Steps stored as columns."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mcmc_widgets.model.arrays import Array
from mcmc_widgets.model.coordinates import Coordinates
from mcmc_widgets.model.target import Target
from mcmc_widgets.samplers.step import Step

Row: TypeAlias = tuple[Step, ...]
"""One step of each of several chains that move together."""

Flags: TypeAlias = NDArray[np.bool_]


class Block(NamedTuple):
    """Consecutive steps in the user's coordinates, each column indexed `[step, chain]`."""

    position: Array
    proposal: Array
    """NaN where there was none."""
    outputs: Array
    """The target's named quantities, with no width unless they differ from `position`."""
    log_density: Array
    accept_prob: NDArray[np.float32]
    u: NDArray[np.float32]
    accepted: Flags
    divergent: Flags
    blocked: Flags
    exhausted: Flags
    cost: Array
    """`[step, 2]`: density and gradient evaluations so far, by all the chains together."""
    nans: NDArray[np.uint16]
    """`[step]`: how many proposals gave NaN."""

    @property
    def values(self) -> Array:
        """What the user sees as draws."""
        return self.outputs if self.outputs.shape[-1] else self.position

    @property
    def length(self) -> int:
        return len(self.position)

    def cut(self, start: int, stop: int) -> "Block":
        return Block(*(column[start:stop] for column in self))  # type: ignore[arg-type]

    @classmethod
    def at_rest(cls, positions: Array, target: Target | None = None) -> "Block":
        """Positions, `[step, chain, dim]`, about which nothing else is known."""
        shape = positions.shape[:2]
        flags = [np.full(shape, flag) for flag in (True, False, False, False)]
        return cls(
            positions, np.full_like(positions, np.nan), _outputs(positions, target),
            np.full(shape, np.nan), np.ones(shape, np.float32), np.full(shape, np.nan, np.float32),
            flags[0], flags[1], flags[2], flags[3],
            np.zeros((shape[0], 2)), np.zeros(shape[0], np.uint16),
        )  # fmt: skip

    @classmethod
    def of(
        cls, rows: Sequence[Row], coordinates: Coordinates, target: Target, cost: Array, nans: Array
    ) -> "Block":
        """The columns of `rows`, which a sampler made in `coordinates`."""
        shape = (len(rows), len(rows[0]))
        fields = Step(*zip(*[step for row in rows for step in row], strict=True))

        def column(values: Any, dtype: Any) -> Any:
            return np.fromiter(values, dtype, math.prod(shape)).reshape(shape)

        def points(values: Any) -> Array:
            return np.concatenate(values).reshape(*shape, target.dim)

        z, nowhere = points(fields.position), np.full(target.dim, np.nan)
        tried: Any = fields.proposal
        position = coordinates.to_user(z)
        return cls(
            position,
            coordinates.to_user(points([nowhere if each is None else each for each in tried])),
            _outputs(position, target),
            column(fields.log_density, float) - coordinates.log_jacobian(z),
            column(fields.accept_prob, np.float32),
            column(fields.u, np.float32),
            column(fields.accepted, bool),
            column(fields.divergent, bool),
            column(fields.blocked, bool),
            column(fields.exhausted, bool),
            cost,
            np.minimum(nans, 2**16 - 1).astype(np.uint16),
        )


def _outputs(positions: Array, target: Target | None) -> Array:
    if target is None or target.outputs is None:
        return np.empty((*positions.shape[:2], 0))
    return target.report(positions)


class History:
    """A `Block` that grows. Row 0 is the start, and row `i` is step `i`."""

    def __init__(self, first: Block) -> None:
        self._columns: list[Any] = list(first)
        self.steps = first.length - 1
        self.bytes_per_step = sum(column[0].nbytes for column in first)

    @property
    def all(self) -> Block:
        """A view, which a later change may overwrite."""
        return Block(*[column[: self.steps + 1] for column in self._columns])

    def append(self, block: Block) -> None:
        start, stop = self.steps + 1, self.steps + 1 + block.length
        # A copy doubles a column for a moment, so a large history is copied once and for all. The
        # system gives no memory to pages that are never written.
        room = 3 * stop if stop * self.bytes_per_step > 140e6 else stop + stop // 4 + 16
        for i, (old, new) in enumerate(zip(self._columns, block, strict=True)):
            if stop > len(old):
                self._columns[i] = np.empty((room, *old.shape[1:]), old.dtype)
                self._columns[i][:start] = old[:start]
            self._columns[i][start:stop] = new
        self.steps += block.length
