"""`sample`: drain a sampler into a `Run`."""

import itertools
import math
import sys
import time
import traceback
import warnings
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import cast

import numpy as np

from mcmc_widgets.base.arguments import as_count, as_number, as_seed
from mcmc_widgets.base.arrays import StartLike
from mcmc_widgets.base.errors import Runaway, RunError, SamplerError, SamplingWarning
from mcmc_widgets.base.limits import MAX_CHAINS
from mcmc_widgets.base.progress import Reading, progress_bar
from mcmc_widgets.checks.conditionals import require_right_conditionals
from mcmc_widgets.checks.gradient import require_right_gradient
from mcmc_widgets.diagnostics.coverage import missed_modes, search_earned
from mcmc_widgets.engine.batch.advice import faster_ways
from mcmc_widgets.engine.batch.batch import Batch, require_room
from mcmc_widgets.engine.batch.goal import Goal
from mcmc_widgets.engine.batch.plan import ChainPlan
from mcmc_widgets.engine.batch.schedule import UNLIMITED, Schedule
from mcmc_widgets.engine.bound_sampler import BoundSampler, share_out
from mcmc_widgets.engine.pairing import default_moves, paired
from mcmc_widgets.engine.starts import resolve_starts
from mcmc_widgets.model.calling.functions import UserFunction
from mcmc_widgets.model.coerce import ModelKeywords, TargetLike
from mcmc_widgets.model.maps.conditional import continuous_part
from mcmc_widgets.model.ranges import Bounds, Integers
from mcmc_widgets.run import Run
from mcmc_widgets.samplers import nuts, random_walk
from mcmc_widgets.samplers.protocol.declaration import Sampler
from mcmc_widgets.survey.roughness import roughness
from mcmc_widgets.survey.search import search_of, searching_until
from mcmc_widgets.trace.trace import Trace

WALK_STEPS = 5
"""For each parameter and each draw, when a random walk stands in for NUTS."""
WALK_WARMUP = 500
"""In the same strides."""
SEARCHING = "looking for modes"
OPTIONS = (
    "draws",
    "warmup",
    "ess",
    "seconds",
    "chains",
    "thin",
    "start",
    "seed",
    "progress",
    "n_jobs",
    *ModelKeywords.__annotations__,
)


def sample(
    target: TargetLike,
    sampler: Sampler | None = None,
    *,
    draws: int | None = None,
    warmup: int | None = None,
    ess: int | None = None,
    seconds: float | None = None,
    chains: int = 4,
    thin: int = 1,
    start: StartLike | None = None,
    seed: int | None = None,
    progress: bool = True,
    n_jobs: int = 1,
    names: Iterable[str] | None = None,
    bounds: Bounds | None = None,
    integers: Integers | None = None,
    grad: UserFunction | None = None,
    args: object = None,
    **settings: object,
) -> Run:
    """Draw from a target, and warn if the draws should not be trusted.

    Parameters
    ----------
    target
        A `Target`, a SciPy distribution, or a log-density function with `start`.
    sampler
        One of `samplers`, or a generator function of your own. By default NUTS, or for a density
        that jumps, is noisy or is rounded, a tuned random walk. `Run.sampler` says which ran.
        Between its steps, each integer is redrawn given the rest.
    draws, warmup, chains, thin
        Each chain takes `warmup` steps, then keeps every `thin`-th step until it has `draws`,
        by default 1,000. Without `warmup`, that lasts as long as tuning takes, or for 1,000 steps
        where nothing is tuned.
    ess
        Draw until every bulk and tail ESS is this or more, and R-hat is at most 1.01. `draws` is
        then the fewest to make.
    seconds
        Stop after about so long, with the draws so far. Over half of it is kept for drawing: the
        search for modes, and a warm-up whose length is left open, are cut short if need be, and
        the finding `cut_short` says so.
    start
        One point, around which the chains are scattered, or one point a chain.
    seed
        The same seed gives the same draws, whatever `n_jobs` is.
    progress
        Whether a run of over a second shows a progress bar.
    n_jobs
        How many processes share the chains, as in joblib.
    names, bounds, integers, grad, args
        For a plain function, as for `Target`.
    **settings
        For the sampler. A `step_size` is used as given; without one, warm-up tunes it,
        to the acceptance rate `target_accept` if you give one.

    Examples
    --------
    >>> run = sample(lambda x: -((x[0] - 3) ** 2) / 2, start=0, seed=1, progress=False)
    >>> run.draws.shape, round(run.draws.mean())
    ((4, 1000, 1), 3)
    """
    schedule = UNLIMITED
    if seconds is not None:
        schedule = Schedule.of(as_number("seconds", seconds, positive=True))
    chains, thin, seed = as_count("chains", chains, 1), as_count("thin", thin, 1), as_seed(seed)
    goal = Goal.of(draws, ess, chains)
    warmup = None if warmup is None else as_count("warmup", warmup, 0)
    if chains > MAX_CHAINS:
        raise ValueError(f"chains={chains:,} is past the limit of {MAX_CHAINS:,}.")
    if not isinstance(n_jobs, int | np.integer) or n_jobs == 0:
        raise ValueError(f"n_jobs must be a number of processes, or -1 for all, not {n_jobs!r}.")
    keywords = ModelKeywords(names=names, bounds=bounds, integers=integers, grad=grad, args=args)
    own, keywords = share_out(nuts if sampler is None else sampler, keywords)
    bound = BoundSampler(nuts if sampler is None else sampler, settings | own, OPTIONS)
    reading = Reading("checking the model")
    with progress_bar(lambda: reading, progress), searching_until(schedule.first_climb):
        model, starts = resolve_starts(target, start, chains, keywords)
        if sampler is None and model.space.integers.all():
            bound = BoundSampler(default_moves(model), settings, OPTIONS)
        bound = paired(bound, model)
        if bound.kind.ends and (thin > 1 or ess is not None):
            raise ValueError(
                f"{bound.name} runs to its own end, so thin and ess do not apply. For more "
                "precision, use more particles or more chains."
            )
        if ess is not None and not bound.kind.has_ess:
            raise ValueError(
                f"{bound.name} is an optimiser, whose steps are no sample and have no ESS to aim "
                "at. Leave ess out, and give the number of steps as draws."
            )
        walkers = bound.declaration.walkers(bound.settings, model.dim)
        require_room(model.space, chains * walkers, goal.draws)
        require_right_gradient(model)
        require_right_conditionals(model, bound)
        reading = Reading(SEARCHING, advice=faster_ways(model, bound, chains, n_jobs))
        # Also with a sampler named, so that an interrupted run can say why it was slow.
        rough = bound.declaration.gradient and bound.tunable and roughness(model)
        if rough and sampler is None and not settings:
            stride = WALK_STEPS * continuous_part(model).dim
            bound, thin = paired(BoundSampler(random_walk, {}), model), thin * stride
            warmup = stride * (WALK_WARMUP if warmup is None else warmup)
        plan = ChainPlan(
            model,
            bound,
            starts,
            chains=chains,
            warmup=warmup,
            thin=thin,
            seed=seed,
            search_deadline=schedule.search,
        )
        batch = Batch(plan, schedule.warm_up)
    return Sampling(batch, n_jobs, progress, timed=schedule.is_limited).until(goal, schedule)


class Sampling:
    """One call of `sample`, which `Run.extend` can take up again."""

    def __init__(self, batch: Batch, n_jobs: int, progress: bool, *, timed: bool = False) -> None:
        self._batch, self._n_jobs, self._progress = batch, n_jobs, progress
        self._length = 0
        """The draws a chain that are being run to."""
        target, checks = batch.plan.target, batch.plan.sampler.kind.density_checks
        rationed = timed and missed_modes in checks and not target.space.has_integers
        self._search = search_of(target) if rationed else None
        """The search for modes, if it has to keep to `seconds`. Otherwise the findings work it."""
        self._searching = False

    def until(self, goal: Goal, schedule: Schedule = UNLIMITED) -> Run:
        """Once there are draws, whatever goes wrong leaves by a way that hands them over."""
        run, failure = None, cast(BaseException | None, None)
        try:
            try:
                with progress_bar(self._reading, self._progress):
                    run = self._draw(goal, schedule)
            except (Exception, KeyboardInterrupt) as error:
                failure = error
            return _handed_over(run or self._run(goal, failure), failure)
        except (KeyboardInterrupt, MemoryError) as error:
            failure = failure or error
            return _handed_over(self._run(goal, failure), failure, judged=False)

    def extend(self, run: Run, draws: int) -> Run:
        length = run.trace.steps - run.trace.segment.start + draws
        length = draws if run.trace.segment.tuning else length
        length = run.draws.shape[1] + draws if run.kind.ends else length
        require_room(
            run.trace.info.space, max(len(self._batch.plan.starts), len(run.draws)), length
        )
        return self.until(Goal(length))

    def _draw(self, goal: Goal, schedule: Schedule) -> Run | None:
        search = self._search
        deadline = schedule.drawing if search and not search.finished else schedule.checks
        length: int | None = goal.draws
        while length:
            self._length = length
            self._batch.run(length, self._n_jobs, deadline)
            run = self._run(goal, None)
            length = goal.next_length(run.evidence) if run and time.time() < deadline else None
        if not (run and search) or run.trace.segment.tuning:
            return run
        # With no time limit to stop it, a short extension must not set off the whole search.
        owed = search.used_for_starts if schedule.is_limited else 0
        self._searching = True
        try:
            with searching_until(schedule.checks):
                search.within(max(search_earned(run.trace), owed))
        finally:
            self._searching = False
        return self._run(goal, None)

    def _search_cut_at(self, trace: Trace) -> float:
        search = self._search
        if search is None or search.has_reached(max(search_earned(trace), search.used_for_starts)):
            return math.inf
        return search.spent

    def _run(self, goal: Goal, failure: BaseException | None) -> Run | None:
        if (trace := self._batch.trace(self._length)) is None:
            return None
        trace.info = replace(
            trace.info,
            wanted_ess=goal.ess,
            resampled=None if goal.is_default else goal.draws,
            extendable=True,
            search_cut_at=self._search_cut_at(trace),
            interrupted=isinstance(failure, KeyboardInterrupt),
            runaway=str(failure) if isinstance(failure, Runaway) else "",
        )
        return Run(trace, trace.segment.start, self.extend)

    def _reading(self) -> Reading:
        plan, collector = self._batch.plan, self._batch.collector
        chains = len(plan.starts)
        advice = faster_ways(plan.target, plan.sampler, chains, self._n_jobs)
        if self._searching:
            return Reading(SEARCHING, advice=advice)
        if collector.drawn or plan.warmup == 0:
            return Reading("drawing", collector.drawn, chains * self._length, advice)
        return Reading("warming up", collector.warmed, plan.warmup and chains * plan.warmup, advice)


def _handed_over(run: Run | None, failure: BaseException | None, *, judged: bool = True) -> Run:
    """Return the run with a warning if it needs one, or raise `failure` with the run in it."""
    if run is None:
        raise failure or SamplerError("No draw was made in time. Allow more seconds.")
    if failure and not isinstance(failure, Runaway | KeyboardInterrupt | MemoryError):
        raise _carrying(failure, run)
    lines = []
    if isinstance(failure, KeyboardInterrupt | MemoryError):
        cause = "Interrupted" if isinstance(failure, KeyboardInterrupt) else "Out of memory"
        kept = "steps of warm-up" if run.trace.segment.tuning else "draws"
        lines.append(f"{cause}: keeping the {run.draws.shape[1]:,} {kept} a chain so far.")
    if judged and not isinstance(failure, MemoryError):
        lines += [f"- {finding}" for finding in run.diagnose()]
    if lines:
        message, outside = "\n".join(["", *lines]), _frames_inside()
        warnings.warn(message, SamplingWarning, stacklevel=outside)
    return run


def _frames_inside() -> int:
    """The `stacklevel`, in the caller, of the user's own line."""
    package = str(Path(__file__).parent)
    frames = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
    return len(
        list(itertools.takewhile(lambda f: f.f_code.co_filename.startswith(package), frames))
    )


def _carrying(failure: BaseException, run: Run) -> RunError:
    """The error to raise, with the draws so far as its `run`."""
    if not isinstance(failure, RunError):
        cause = failure
        failure = SamplerError(
            f"Sampling stopped with {type(cause).__name__}: {cause}\n"
            "The draws so far are in this error's .run."
        )
        failure.__cause__ = cause
    failure.run = run
    return failure
