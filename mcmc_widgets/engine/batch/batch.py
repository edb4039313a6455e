"""`Batch`: independent chains that are run to a length, and read as one trace."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mcmc_widgets.base.errors import SamplerError
from mcmc_widgets.base.formatting import beside
from mcmc_widgets.base.limits import MAX_DRAW_BYTES
from mcmc_widgets.engine.batch.parallel import in_parallel
from mcmc_widgets.engine.batch.turns import UNLIMITED, Deadlines, in_turn
from mcmc_widgets.engine.chain import Chain, Chunk
from mcmc_widgets.model.space import Space
from mcmc_widgets.trace.info import RunInfo, Segment
from mcmc_widgets.trace.trace import Columns, Divergences, Trace


def draw_bytes(space: Space) -> int:
    """Return the size of one draw. Positions are kept beside the values only if they differ."""
    return 8 * (len(space.names) + space.dim - space.aligned_dim)


def max_draws(space: Space, chains: int) -> int:
    """Return the largest number of draws per chain that fits within the memory limit."""
    return int(MAX_DRAW_BYTES / (chains * draw_bytes(space)))


def require_room(space: Space, chains: int, draws: int) -> None:
    if draws > max_draws(space, chains):
        size, limit = chains * draws * draw_bytes(space) / 1e9, MAX_DRAW_BYTES / 1e9
        raise ValueError(
            f"These draws would take {beside(size, limit)} GB, past the limit of {limit:g} GB. "
            "Ask for fewer draws, and use thin= to run as long."
        )


class PausedChain(NamedTuple):
    """A stopped chain. The draws that are in the batch's trace are left out, to save memory."""

    chain: Chain
    shown: int
    """The number of its first draws that are stored only in the batch's trace."""
    rest: Chunk


class Batch:
    """Independent chains, which may differ in length.

    The chains write into shared columns, so the draws need no copying when the run ends. The first
    `room` rows after row 0 hold the last steps of warm-up.
    """

    def __init__(self, chains: Sequence[Chain], info: RunInfo, segment: Segment) -> None:
        self.chains, self.info, self.segment = chains, info, segment
        self._room = chains[0].room
        self._columns: Columns = {}

    def run(self, draws: int, n_jobs: int = 1, deadlines: Deadlines = UNLIMITED) -> None:
        """Run until each chain has `draws` or the sampler has ended. Raise any failure."""
        kind = self.chains[0].sampler.kind
        if not kind.ends:
            return self._run_to(draws, n_jobs, deadlines)
        steps = 4
        while not (
            (trace := self.trace()) and trace.chains == len(self.chains) and kind.has_ended(trace)
        ):
            if trace and trace.steps * trace.bytes_per_step > MAX_DRAW_BYTES:
                raise SamplerError(
                    f"After {trace.steps:,} steps, {trace.info.sampler} has passed the limit of "
                    f"{MAX_DRAW_BYTES / 1e9:g} GB. Use fewer particles, or fewer chains."
                )
            self._run_to(steps := 2 * steps, n_jobs, deadlines)
            if time.time() > deadlines.drawing:
                break

    def _run_to(self, draws: int, n_jobs: int, deadlines: Deadlines) -> None:
        self.reserve(draws)
        if n_jobs != 1:
            return in_parallel(self.chains, draws, deadlines, n_jobs)
        for k, chunk in in_turn(dict(enumerate(self.chains)), draws, deadlines):
            self.chains[k].add(chunk)

    def reserve(self, draws: int) -> None:
        """Allocate shared columns for `draws` draws per chain, and move each chain into them."""
        rows = 1 + self._room + draws
        if self._columns and self._columns["position"].shape[1] >= rows:
            return
        shared = {
            name: np.empty((len(self.chains), rows, *column.shape[2:]), column.dtype)
            for name, column in self.chains[0].trace.columns.items()
        }
        for k, chain in enumerate(self.chains):
            chain.trace.move_to(
                {name: each[k, None, self._room :] for name, each in shared.items()}
            )
        self._columns = shared

    def trace(self, most: float = math.inf) -> Trace | None:
        """Return up to `most` draws per chain, cut to the shortest chain that has any.

        If no chain has a draw, the trace holds warm-up steps. If there are no steps at all, return
        None.
        """
        kind = self.chains[0].sampler.kind
        most = math.inf if kind.ends else most
        drawing = [k for k, chain in enumerate(self.chains) if chain.draws]
        shown = drawing or [k for k, chain in enumerate(self.chains) if chain.progress.steps]
        chains = [self.chains[k] for k in shown]
        draws = int(min(most, *(chain.draws for chain in chains))) if chains else 0
        warmup = min([self._room, *(chain.progress.warmed for chain in chains)])
        if not chains or not draws + warmup:
            return None
        first = self._room - warmup
        for k, chain in zip(shown, chains, strict=True):
            assert chain.warm_up is not None
            for name, column in self._columns.items():
                column[k, first : self._room + 1] = chain.warm_up[name][0, -warmup - 1 :]
        chosen = slice(len(shown)) if shown[-1] == len(shown) - 1 else shown
        rows = slice(first, self._room + 1 + draws)
        columns = {name: column[chosen, rows] for name, column in self._columns.items()}
        segments = [self.segment._replace(tuning=True)] if warmup else []
        trace = Trace(
            _with_pending(columns, chains, draws),
            self._info(chains),
            [*segments, self.segment._replace(start=warmup)] if draws else segments,
            divergences=_divergences(chains, warmup),
            examples=[e._replace(step=e.step + warmup) for c in chains for e in c.trace.examples],
        )
        return trace.until(kind.last_step(trace))

    def _info(self, shown: Sequence[Chain]) -> RunInfo:
        setups = [chain.progress.state.setup for chain in shown]
        sizes = (setup.settings.get("step_size") for setup in setups)
        every = [chain.progress for chain in self.chains]
        return replace(
            self.info,
            cost=tuple(np.sum([each.cost for each in every], axis=0).tolist()),
            step_sizes=tuple(size for size in sizes if size is not None),
            metrics=tuple(setup.coordinates for setup in setups),
            warm_up_cut_at=min((each.warmed for each in every if each.was_cut), default=None),
        )

    def paused(self, trace: Trace) -> list[PausedChain]:
        """Return what `resumed` needs in addition to `trace`, the latest trace of this batch."""
        # Each chain keeps its own last draw, since `_with_pending` may have changed that row.
        shown = 0 if trace.segment.tuning else max(trace.steps - trace.segment.start - 1, 0)
        paused = []
        for chain in self.chains:
            own, first = chain.trace, shown if chain.draws else 0
            rest = {name: own[name][:, first + 1 :].copy() for name in own.columns}
            chunk = Chunk(False, rest, own.all_divergences, own.examples, chain.progress)
            light = replace(
                chain, trace=own.emptied(), stepper=None if chain.failure else chain.stepper
            )
            paused.append(PausedChain(light, first, chunk))
        return paused

    @classmethod
    def resumed(cls, paused: Sequence[PausedChain], trace: Trace, draws: int) -> "Batch":
        """Make a batch from paused chains and their trace, with room for `draws` per chain."""
        chains = [
            replace(chain, trace=chain.trace.copy(), warm_up=chain.warm_up and chain.warm_up.copy())
            for chain, _, _ in paused
        ]
        for each in paused:
            each.chain.stepper = None  # The running generators can serve only one extension.
        batch = cls(chains, trace.info, trace.segment._replace(start=0, tuning=False))
        batch.reserve(max(draws, *(chain.draws for chain in chains)))
        first, drawing = trace.segment.start + 1, (k for k, c in enumerate(chains) if c.draws)
        for row, k in enumerate(drawing):
            rows = row, None, slice(first, first + paused[k].shown)
            chains[k].trace.append({name: trace[name][rows] for name in batch._columns})
            chains[k].add(paused[k].rest)
        return batch


def _with_pending(columns: Columns, chains: Sequence[Chain], draws: int) -> Columns:
    """Add the steps after the last draw to the last row, so that the acceptance rate counts
    them."""
    pending = np.array([np.multiply(c.progress.pending, c.draws == draws) for c in chains])
    if not pending.any():
        return columns
    steps, accepted = columns["steps"].astype(np.int64), columns["accepted"].astype(np.int64)
    steps[:, -1] += pending[:, 0]
    accepted[:, -1] += pending[:, 1]
    return columns | {"steps": steps, "accepted": accepted}


def _divergences(chains: Sequence[Chain], offset: int) -> Divergences:
    each = [chain.trace.all_divergences for chain in chains]
    parts = [(own.chain + k, own.step + offset, own.values) for k, own in enumerate(each)]
    return Divergences(*map(np.concatenate, zip(*parts, strict=True)))
