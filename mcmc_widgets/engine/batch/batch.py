"""`Batch`: chains that are run to a length, perhaps run further, and gathered into a trace."""

import math
import time

from mcmc_widgets.base.errors import SamplerError
from mcmc_widgets.base.formatting import beside
from mcmc_widgets.base.limits import MAX_DRAW_BYTES, MAX_WARMUP_BYTES
from mcmc_widgets.engine.batch.collector import Collector
from mcmc_widgets.engine.batch.parallel import in_parallel
from mcmc_widgets.engine.batch.plan import ChainPlan
from mcmc_widgets.engine.batch.task import ChainTask, in_turn
from mcmc_widgets.model.space import Space
from mcmc_widgets.trace.trace import Trace

FIRST_STEPS = 8
"""A sampler that ends is run to twice as many steps, and twice that, until it has."""


def max_draws(space: Space, chains: int) -> int:
    """For each chain, within the limit on memory."""
    return int(MAX_DRAW_BYTES / (chains * _draw_bytes(space)))


def require_room(space: Space, chains: int, draws: int) -> None:
    if draws > max_draws(space, chains):
        size, limit = chains * draws * _draw_bytes(space) / 1e9, MAX_DRAW_BYTES / 1e9
        raise ValueError(
            f"These draws would take {beside(size, limit)} GB, past the limit of {limit:g} GB. "
            "Ask for fewer draws, and use thin= to run as long."
        )


def _draw_bytes(space: Space) -> int:
    """Positions are kept beside the values only where they differ."""
    return 8 * (len(space.names) + space.dim - space.aligned_dim)


class Batch:
    """All that `sample` does between checking its arguments and judging the draws."""

    def __init__(self, plan: ChainPlan, warm_up_deadline: float = math.inf) -> None:
        self.plan = plan
        space, chains = plan.target.space, len(plan.starts)
        self._room = min(int(MAX_WARMUP_BYTES / _draw_bytes(space)), max_draws(space, chains))
        self.collector = plan.collector(self._room)
        self._tasks: list[ChainTask] | None = plan.tasks()
        """None if their state has been lost, as to an interrupt."""
        self._fallback: Collector | None = None
        self._every_chain = warm_up_deadline < math.inf and not plan.sampler.kind.ends
        """A run that stops on time stops between two turns, so a chain that lags is not lost."""
        for task in self._tasks if plan.warmup_is_open else ():
            task.warm_up_deadline = warm_up_deadline

    def __getstate__(self) -> dict[str, object]:
        return self.__dict__ | ({} if self.plan.sampler.resumable else {"_tasks": None})

    def run(self, draws: int, n_jobs: int = 1, deadline: float = math.inf) -> None:
        """Go on until each chain has so many draws, or raise what stopped that.

        The draws are the same however many calls it took to get there. Chains that cannot carry
        on from where they were are run again from the start.
        A sampler that ends is run until it does.
        """
        if not self.plan.sampler.kind.ends:
            return self._run_to(draws, n_jobs, deadline)
        steps = FIRST_STEPS
        while not ((trace := self.trace()) and self.plan.sampler.kind.has_ended(trace)):
            if trace and trace.steps * trace.bytes_per_step > MAX_DRAW_BYTES:
                raise SamplerError(
                    f"After {trace.steps:,} steps, {trace.info.sampler} has passed the limit of "
                    f"{MAX_DRAW_BYTES / 1e9:g} GB. Use fewer particles, or fewer chains."
                )
            self._run_to(steps := 2 * steps, n_jobs, deadline)
            if time.time() > deadline:
                break

    def _run_to(self, draws: int, n_jobs: int, deadline: float) -> None:
        if self._tasks is None:
            self._fallback = self._fullest
            self.collector, self._tasks = self.plan.collector(self._room), self.plan.tasks()
            cuts = self._fallback.cuts
            for task in self._tasks:
                task.cut_at = cuts.get(task.chain)
        self.collector.reserve(draws)
        tasks, self._tasks = self._tasks, None
        if n_jobs == 1:
            for piece in in_turn(tasks, draws, deadline):
                self.collector.add(piece)
            self._tasks = tasks
        else:
            self._tasks = in_parallel(tasks, draws, deadline, n_jobs, self.collector.add)

    def trace(self, most: float = math.inf) -> Trace | None:
        """The steps so far, if there are any. Its last segment holds up to `most` draws."""
        kind = self.plan.sampler.kind
        trace = self._fullest.trace(math.inf if kind.ends else most, every_chain=self._every_chain)
        return trace and trace.until(kind.last_step(trace))

    @property
    def _fullest(self) -> Collector:
        if self._fallback and self._fallback.drawn > self.collector.drawn:
            return self._fallback
        self._fallback = None
        return self.collector
