"""Put the pieces of `sample`'s chains together, finished or not."""

from dataclasses import replace

import numpy as np

from mcmc_widgets.base.arrays import Array, Indices
from mcmc_widgets.engine.batch.task import NOT_KEPT, Length, Piece
from mcmc_widgets.engine.columns import start_columns
from mcmc_widgets.results.info import RunInfo, Segment
from mcmc_widgets.results.trace import COUNTS, Column, Columns, Divergences, Trace


class Collector:
    """Columns with room for the whole run, which each chain fills at its own pace.

    Nothing is copied or allocated at the end, when memory may be short or the user impatient.
    """

    def __init__(self, info: RunInfo, starts: Array, length: Length, segment: Segment) -> None:
        self._info, self._length, self._segment = info, length, segment
        rows, first = (
            1 + length.kept_warmup + length.draws,
            start_columns(starts, info.space, info.declaration.columns),
        )
        self._columns: Columns = {}
        for name, column in first.items():
            if name not in NOT_KEPT:
                self._columns[name] = np.zeros((len(starts), rows, *column.shape[2:]), column.dtype)
                self._columns[name][:, :1] = column
        self._pieces: list[Piece] = []
        """Those with divergences or examples, without their columns."""
        self._latest: dict[int, tuple[int, Piece]] = {}
        """For each chain, its last row and its last piece."""
        self.progress = 0

    def add(self, piece: Piece) -> None:
        """Until the last lines, an interrupt leaves the rows that count as they were."""
        last, before = self._latest.get(piece.chain, (0, None))
        if count := piece.columns["position"].shape[1]:
            last = piece.first + count - 1
            for name, values in piece.columns.items():
                self._with_room(name, values)[piece.chain, piece.first : last + 1] = values[0]
        piece = piece._replace(columns={})
        if len(piece.divergences.step) or piece.examples:
            self._pieces.append(piece)
        self._latest[piece.chain] = (last, piece)
        self.progress += piece.progress - (before.progress if before else 0)

    def trace(self, runaway: str = "") -> Trace | None:
        """The largest rectangle of draws, or failing that of warm-up steps."""
        warmup = self._length.kept_warmup
        ends = np.zeros(len(self._columns["position"]), int)
        for chain, (last, _) in self._latest.items():
            ends[chain] = last
        lengths = np.sort(ends - warmup if ends.max() > warmup else ends)[::-1]
        best = int(np.argmax(lengths * np.arange(1, len(lengths) + 1)))
        if lengths[best] <= 0:
            return None
        drawn = ends.max() > warmup
        end = int(lengths[best]) + (warmup if drawn else 0)
        chains = np.flatnonzero(ends >= end)
        adjacent = chains[-1] - chains[0] + 1 == len(chains)
        chosen = slice(chains[0], chains[-1] + 1) if adjacent else chains
        latest = [self._latest[chain][1] for chain in chains.tolist()]
        self._count_waits(end)
        cost = np.sum([piece.cost for _, piece in self._latest.values()], axis=0)
        step_sizes = tuple(each.step_size for each in latest if each.step_size is not None)
        segments = [self._segment._replace(tuning=True)] if warmup else []
        return Trace(
            {name: column[chosen, : end + 1] for name, column in self._columns.items()},
            replace(self._info, cost=(cost[0], cost[1]), step_sizes=step_sizes, runaway=runaway),
            [*segments, self._segment._replace(start=warmup)] if drawn else segments,
            divergences=self._divergences(chains),
            examples=[each for piece in self._in_order() for each in piece.examples],
        )

    def _with_room(self, name: str, values: Column) -> Column:
        """A column, widened if its rows have come to hold sums that it could not."""
        if name not in self._columns:  # Until rows are summed, each is one step.
            self._columns[name] = np.ones(self._columns["position"].shape[:2], np.uint8)
        column = self._columns[name]
        if name in COUNTS and values.dtype != column.dtype:
            most = int(values.max())
            if most > (1 if column.dtype == bool else np.iinfo(column.dtype).max):
                column = self._columns[name] = column.astype(np.min_scalar_type(most))
        return column

    def _count_waits(self, end: int) -> None:
        """Steps since a chain's last row led to no draw, but belong in its acceptance rate."""
        for chain, (last, piece) in list(self._latest.items()):
            if last == end and piece.waiting[0]:
                self._latest[chain] = (last, piece._replace(waiting=(0, 0)))
                for name, more in zip(("steps", "accepted"), piece.waiting, strict=True):
                    total = np.array(int(self._with_room(name, np.array(1))[chain, end]) + more)
                    self._with_room(name, total)[chain, end] = total

    def _in_order(self) -> list[Piece]:
        return sorted(self._pieces, key=lambda piece: (piece.chain, piece.progress))

    def _divergences(self, chains: Indices) -> Divergences | None:
        if not (parts := [piece.divergences for piece in self._in_order()]):
            return None
        chain, step, values = (np.concatenate(each) for each in zip(*parts, strict=True))
        found = Divergences(np.searchsorted(chains, chain), step, values)
        return found.where(np.isin(chain, chains))
