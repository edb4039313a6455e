"""Let the chains of a batch take turns, and stop any that would never finish."""

import heapq
import math
import time
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from mcmc_widgets.base.errors import Runaway, SamplerError
from mcmc_widgets.engine.chain import Chain, Chunk
from mcmc_widgets.engine.stepper import Block
from mcmc_widgets.engine.watch import is_too_long
from mcmc_widgets.survey.improper import IMPROPER, never_falls


class Deadlines(NamedTuple):
    """The `time.time()` at which each stage of `sample` must end. By default there is no limit."""

    search: float = math.inf
    """The search for modes, before the chains start."""
    first_climb: float = math.inf
    """The optimisation from the start. It may take longer, as it gives the chains their scale."""
    warm_up: float = math.inf
    drawing: float = math.inf
    checks: float = math.inf
    """The survey's closing pass. The time after that is for the diagnostics."""

    @classmethod
    def of(cls, seconds: float) -> "Deadlines":
        """Divide the next `seconds` among the stages, keeping over half for drawing."""
        now = time.time()
        return cls(*(now + share * seconds for share in (0.1, 0.25, 0.3, 0.85, 0.95)))


UNLIMITED = Deadlines()


def in_turn(
    chains: Mapping[int, Chain], draws: int, deadlines: Deadlines
) -> Iterator[tuple[int, Chunk]]:
    """Yield each chunk with its chain's number, until every chain has `draws` or time is up.

    The caller must add each chunk to its chain. The shortest chain goes next, so the chains have
    similar lengths if the run stops early. A chain's failure is raised.
    """
    queue = sorted((_order(chain), k) for k, chain in chains.items() if chain.draws < draws)
    guards = {k: Guard(chain) for k, chain in chains.items()}
    while queue:
        chain = chains[k := heapq.heappop(queue)[1]]
        if chain.progress.warming and _has_passed(deadlines.warm_up):
            chain.cut_warm_up()
        if block := chain.take(draws):
            yield k, chain.chunk(block, with_state=True)
            guards[k].check(block)
        if chain.failure:
            raise chain.failure
        if _has_passed(deadlines.drawing):
            return
        if chain.draws < draws:
            heapq.heappush(queue, (_order(chain), k))


def _order(chain: Chain) -> tuple[bool, int]:
    progress = chain.progress
    return (False, progress.steps) if progress.warming else (True, progress.counted)


def _has_passed(deadline: float) -> bool:
    return deadline < math.inf and time.time() > deadline


class Guard:
    """A check that stops a chain which accepts no candidate, or which follows an endless ridge."""

    def __init__(self, chain: Chain) -> None:
        self._chain, self._origin = chain, chain.trace["position"][0, 0].copy()
        self._exhausted = self._tried = 0
        self._since = time.monotonic()

    def check(self, block: Block) -> None:
        target, sampler, columns = self._chain.target, self._chain.sampler, block.columns
        self._tried += len(block.rows)
        if sampler.kind.is_draw(columns["accepted"]).any():
            self._tried, self._since = 0, time.monotonic()
        if is_too_long(self._tried, self._since):
            advice = sampler.declaration.when_none_kept
            raise SamplerError(f"None of {self._tried:,} candidates in a row was kept. {advice}")
        # On an endless ridge no trajectory ever turns, and a run would take minutes to fail.
        for here in columns["position"][columns["exhausted"]]:
            self._exhausted += 1
            if self._exhausted in (5, 20, 100) and never_falls(target, here, here - self._origin):
                raise Runaway(
                    f"The chain was stopped at {target.describe(here)}, running off along a ridge "
                    f"on which the density does not fall. {IMPROPER}"
                )
