"""`Batch`: chains that are set up, run to their length, and gathered into a trace."""

from collections.abc import Callable
from typing import cast

from mcmc_widgets.base.arrays import Array
from mcmc_widgets.base.errors import Runaway
from mcmc_widgets.base.formatting import beside
from mcmc_widgets.base.limits import MAX_DRAW_BYTES, MAX_WARMUP_BYTES
from mcmc_widgets.engine.batch.collector import Collector
from mcmc_widgets.engine.batch.parallel import in_parallel
from mcmc_widgets.engine.batch.task import ChainTask, Length, Piece, in_turn
from mcmc_widgets.engine.bound_sampler import BoundSampler
from mcmc_widgets.engine.planning import run_info, tuning_plan, untuned_setup
from mcmc_widgets.engine.starts import default_starts, stream
from mcmc_widgets.engine.stepper import Stepper
from mcmc_widgets.model.modes.search import Optima, gradient_cost, search_of
from mcmc_widgets.model.target import Target
from mcmc_widgets.results.info import Segment
from mcmc_widgets.results.trace import Trace

HOW_TO_TUNE = "leave step_size out, so that warm-up tunes it"
SEARCH_PER_WARMUP_STEP = 12
"""In the cost of a step. From 250 steps of warm-up on, a gradient sampler has the whole search."""


class Batch:
    """All that `sample` does between checking its arguments and judging the draws."""

    def __init__(
        self,
        target: Target,
        sampler: BoundSampler,
        starts: Array | None,
        *,
        chains: int,
        warmup: int,
        draws: int,
        thin: int,
        seed: int,
    ) -> None:
        space = target.space
        draw_bytes = 8 * (len(space.names) + space.dim - space.aligned_dim)
        if (size := chains * draws * draw_bytes) > MAX_DRAW_BYTES:
            limit = MAX_DRAW_BYTES / 1e9
            raise ValueError(
                f"These draws would take {beside(size / 1e9, limit)} GB, past the limit of "
                f"{limit:g} GB. Ask for fewer draws, and use thin= to run as long."
            )
        warmup = warmup if sampler.kind.warms_up else 0
        kept_warmup = min(warmup, int(min(MAX_WARMUP_BYTES, MAX_DRAW_BYTES / chains) / draw_bytes))
        self.length = Length(warmup, draws, thin, kept_warmup)
        self.total = chains * self.length.steps
        left_open = "step_size" not in sampler.given
        tuned = left_open and sampler.tunable
        if sampler.target_accept and not tuned:
            raise ValueError(
                "A step_size is used as given, so target_accept would do nothing. Drop one."
            )
        # With no step size to honour and a warm-up to hide in, a search can mend a careless start.
        found = None
        if sampler.kind.density_checks and (
            tuned or (left_open and sampler.scales_itself and warmup > 0)
        ):
            found = _search_first(target, sampler, warmup)
        if starts is None:
            starts = default_starts(target, sampler, found, chains, seed)
        plain = None if tuned and found else untuned_setup(target, sampler)
        self._tasks = []
        for chain, point in enumerate(starts):
            setup, warm_up = (
                (plain, None)
                if plain
                else tuning_plan(
                    target, sampler, sampler.settings, cast(Optima, found).guess_near(point), warmup
                )
            )
            streams = [stream(seed, chain, 0)]
            stepper = Stepper(target.fork(), sampler, setup, point[None], streams, warm_up=warm_up)
            self._tasks.append(ChainTask(chain, stepper, self.length))
        how_to_tune = HOW_TO_TUNE if sampler.tunable and not tuned else ""
        segment = Segment(0, bias=sampler.bias(setup.settings), how_to_tune=how_to_tune)
        self._collector = Collector(run_info(target, sampler, seed), starts, self.length, segment)

    def run(self, n_jobs: int = 1, report: Callable[[int], None] = lambda steps: None) -> None:
        """Run the chains, or raise what stopped them. `report` hears how many steps are done."""

        def collect(piece: Piece) -> None:
            self._collector.add(piece)
            report(self._collector.progress)

        if n_jobs == 1:
            for piece in in_turn(self._tasks):
                collect(piece)
        else:
            in_parallel(self._tasks, n_jobs, collect)

    def trace(self, failure: BaseException | None = None) -> Trace | None:
        """The steps so far, if there are any. Its last segment holds the draws."""
        return self._collector.trace(str(failure) if isinstance(failure, Runaway) else "")


def _search_first(target: Target, sampler: BoundSampler, warmup: int) -> Optima:
    """The search that the starts rest on, cut short only for a run that is far cheaper.

    The number of draws and of chains has no say, so that asking for more changes no start.
    """
    search = search_of(target)
    step_cost = gradient_cost(target) if sampler.declaration.gradient else 1
    search.used_for_starts = SEARCH_PER_WARMUP_STEP * warmup * step_cost
    return search.within(search.used_for_starts)
