"""Put the pieces of `sample`'s chains together, finished or not."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mcmc_widgets.base.arrays import Array, Indices
from mcmc_widgets.engine.batch.task import NOT_KEPT, Piece
from mcmc_widgets.engine.columns import start_columns
from mcmc_widgets.model.maps.transforms import Coordinates
from mcmc_widgets.trace.info import RunInfo, Segment
from mcmc_widgets.trace.trace import COUNTS, Column, Columns, Divergences, Trace


class Collector:
    """Columns with room for the whole run, which each chain fills at its own pace.

    The draws are not copied at the end, when memory may be short or the user impatient. The first
    `room` rows after row 0 are for the last steps of warm-up.
    """

    def __init__(self, info: RunInfo, starts: Array, room: int, segment: Segment) -> None:
        self._info, self._room, self._segment = info, room, segment
        first = start_columns(starts, info.space, info.declaration.columns)
        self._starts = {
            name: np.broadcast_to(column, (len(starts), *column.shape[1:]))
            for name, column in first.items()
            if name not in NOT_KEPT
        }
        self._columns = {name: column[:, :0] for name, column in self._starts.items()}
        self._warm_up: list[deque[Piece]] = [deque() for _ in starts]
        """For each chain, its last pieces of warm-up."""
        self._latest: dict[int, Piece] = {}
        self._events: dict[tuple[int, int], Piece] = {}
        """By chain and in order, the pieces of draws that have divergences or examples."""
        self._metrics: dict[int, Coordinates] = {}
        self.warmed = self.drawn = 0
        """Steps of warm-up, and draws, by all the chains."""

    @property
    def cuts(self) -> dict[int, int]:
        """For each chain whose warm-up was cut short, after how many steps."""
        latest = self._latest.items()
        return {chain: piece.cut_at for chain, piece in latest if piece.cut_at is not None}

    def reserve(self, draws: int) -> None:
        """Make room for so many draws a chain."""
        rows = 1 + self._room + draws
        for name, old in self._columns.items():
            if old.shape[1] < rows:
                new = np.zeros((len(old), rows, *old.shape[2:]), old.dtype)
                if name == "steps":
                    new[:] = 1
                new[:, : old.shape[1]] = old
                self._columns[name] = new

    def add(self, piece: Piece) -> None:
        """Until the last lines, an interrupt leaves the rows that count as they were."""
        before, count = self._latest.get(piece.chain), piece.columns["position"].shape[1]
        if piece.warming:
            pieces = self._warm_up[piece.chain]
            pieces.append(piece)
            while piece.done - pieces[0].done > self._room:
                pieces.popleft()
        elif count:
            stop = 1 + self._room + piece.done
            for name, values in piece.columns.items():
                self._wide_enough(name, values)[piece.chain, stop - count : stop] = values[0]
        if piece.metric and not piece.warming:
            self._metrics[piece.chain] = piece.metric
        piece = piece._replace(columns={}, metric=None)
        if not piece.warming and (len(piece.divergences.step) or piece.examples):
            self._events[piece.chain, len(self._events)] = piece
        self._latest[piece.chain] = piece
        more = piece.done - (before.done if before and before.warming == piece.warming else 0)
        self.warmed += more if piece.warming else 0
        self.drawn += 0 if piece.warming else more

    def trace(self, most: float = math.inf, *, every_chain: bool = False) -> Trace | None:
        """The largest rectangle of up to `most` draws, or failing that of warm-up steps.

        With `every_chain`, none is dropped to make it larger, provided that each has begun.
        """
        drawn = np.zeros(len(self._warm_up), int)
        for chain, piece in self._latest.items():
            drawn[chain] = 0 if piece.warming else min(piece.done, most)
        warmed = np.array([pieces[-1].done if pieces else 0 for pieces in self._warm_up])
        chains, length = _rectangle(drawn if drawn.any() else warmed, every_chain)
        if not length:
            return None
        draws, warmup = length if drawn.any() else 0, min(int(warmed[chains].min()), self._room)
        for chain in chains.tolist():
            self._put_warm_up(chain, warmup)
        adjacent = chains[-1] - chains[0] + 1 == len(chains)
        chosen = slice(chains[0], chains[-1] + 1) if adjacent else chains
        rows = slice(self._room - warmup, 1 + self._room + draws)
        latest = [self._latest[chain] for chain in chains.tolist() if chain in self._latest]
        waits = [each.waiting if each.done == draws else (0, 0) for each in latest]
        cost = np.sum([np.zeros(2), *(each.cost for each in self._latest.values())], axis=0)
        step_sizes = tuple(each.step_size for each in latest if each.step_size is not None)
        segments = [self._segment._replace(tuning=True)] if warmup else []
        events = [piece for _, piece in sorted(self._events.items())]
        metrics = tuple(self._metrics.get(chain) for chain in chains.tolist())
        info = replace(self._info, warm_up_cut_at=min(self.cuts.values(), default=None))
        return Trace(
            _with_waits({name: each[chosen, rows] for name, each in self._columns.items()}, waits),
            replace(info, cost=(cost[0], cost[1]), step_sizes=step_sizes, metrics=metrics),
            [*segments, self._segment._replace(start=warmup)] if draws else segments,
            divergences=_divergences(events, chains, warmup),
            examples=[e._replace(step=e.step + warmup) for each in events for e in each.examples],
        )

    def _put_warm_up(self, chain: int, steps: int) -> None:
        """Its last `steps`, and the row before them, go just before its draws."""
        for name, start in self._starts.items():
            parts = [start[chain], *(piece.columns[name][0] for piece in self._warm_up[chain])]
            rows = slice(self._room - steps, self._room + 1)
            self._columns[name][chain, rows] = np.concatenate(parts)[-steps - 1 :]

    def _wide_enough(self, name: str, values: Column) -> Column:
        """A column, widened if its rows have come to hold sums that it could not."""
        if name not in self._columns:  # Until rows are summed, each is one step.
            self._columns[name] = np.ones(self._columns["position"].shape[:2], np.uint8)
        column = self._columns[name]
        if name in COUNTS and values.dtype != column.dtype:
            most = int(values.max())
            if most > (1 if column.dtype == bool else np.iinfo(column.dtype).max):
                column = self._columns[name] = column.astype(np.min_scalar_type(most))
        return column


def _rectangle(lengths: Indices, every_chain: bool) -> tuple[Indices, int]:
    """The chains to keep, and the length to cut them to, that leave the most."""
    if every_chain and lengths.all():
        return np.arange(len(lengths)), int(lengths.min())
    longest_first = np.sort(lengths)[::-1]
    areas = longest_first * np.arange(1, len(lengths) + 1)
    length = int(longest_first[np.argmax(areas)])
    return np.flatnonzero(lengths >= length), length


def _with_waits(columns: Columns, waits: Sequence[tuple[int, int]]) -> Columns:
    """Steps since a chain's last draw led to no draw, but belong in its acceptance rate."""
    if not any(steps for steps, _ in waits):
        return columns
    steps = columns.get("steps", np.ones(columns["accepted"].shape)).astype(np.int64)
    accepted = columns["accepted"].astype(np.int64)
    steps[:, -1] += [wait[0] for wait in waits]
    accepted[:, -1] += [wait[1] for wait in waits]
    return columns | {"steps": steps, "accepted": accepted}


def _divergences(pieces: Sequence[Piece], chains: Indices, offset: int) -> Divergences | None:
    if not pieces:
        return None
    parts = zip(*(piece.divergences for piece in pieces), strict=True)
    chain, step, values = (np.concatenate(each) for each in parts)
    found = Divergences(np.searchsorted(chains, chain), step + offset, values)
    return found.where(np.isin(chain, chains))
