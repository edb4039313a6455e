"""`sample`: run a sampler and return its draws as a `Run`."""

import math
import os
import sys
import time
import traceback
import warnings
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np

from mcmc_widgets.base.arguments import as_count, as_number, as_seed
from mcmc_widgets.base.arrays import StartLike
from mcmc_widgets.base.errors import Runaway, RunError, SamplerError, SamplingWarning
from mcmc_widgets.base.progress import Reading, progress_bar
from mcmc_widgets.checks.conditionals import require_right_conditionals
from mcmc_widgets.checks.gradient import require_right_gradient
from mcmc_widgets.engine.batch.batch import Batch, PausedChain, require_room
from mcmc_widgets.engine.batch.goal import Goal
from mcmc_widgets.engine.batch.plan import planned
from mcmc_widgets.engine.batch.turns import UNLIMITED, Deadlines
from mcmc_widgets.engine.bound_sampler import BoundSampler, as_chains, share_out
from mcmc_widgets.engine.closing import closing_pass
from mcmc_widgets.engine.pairing import default_moves, paired
from mcmc_widgets.engine.starts import resolve_starts
from mcmc_widgets.model.calling.functions import UserFunction
from mcmc_widgets.model.coerce import ModelKeywords, TargetLike
from mcmc_widgets.model.fit import Fit
from mcmc_widgets.model.maps.conditional import continuous_part
from mcmc_widgets.model.model import Model
from mcmc_widgets.model.ranges import Bounds, Integers, Ordered, Periodic
from mcmc_widgets.run import Run, analysis_of
from mcmc_widgets.samplers import nuts, random_walk
from mcmc_widgets.samplers.protocol.declaration import Sampler
from mcmc_widgets.survey.survey import survey_of
from mcmc_widgets.trace.kinds import kind_of
from mcmc_widgets.trace.statistics.analysis import Analysis
from mcmc_widgets.trace.trace import Trace

WALK_STEPS = 5
"""The steps for each parameter and each draw, when a random walk replaces NUTS."""
WALK_WARMUP = 500
"""The length of that walk's warm-up, in draws."""
MANY_PARAMETERS = 25
"""The most parameters for which a sampler with no gradient is suggested as faster."""
SEARCHING = "looking for modes"
OPTIONS = (
    "draws",
    "warmup",
    "ess",
    "seconds",
    "chains",
    "thin",
    "reparameterize",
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
    reparameterize: bool = True,
    start: StartLike | None = None,
    seed: int | None = None,
    progress: bool = True,
    n_jobs: int = 1,
    names: Iterable[str] | None = None,
    bounds: Bounds | None = None,
    integers: Integers | None = None,
    periodic: Periodic | None = None,
    ordered: Ordered | None = None,
    grad: UserFunction | None = None,
    args: object = None,
    fit: Fit | None = None,
    vectorized: bool | None = None,
    **settings: object,
) -> Run:
    """Draw from a target, and warn if the draws should not be trusted.

    Parameters
    ----------
    target
        A `Target`, a SciPy distribution, or a log-density function with `start`.
    sampler
        One of `samplers`, or a generator function of your own. The default is NUTS, or a tuned
        random walk if the density jumps, is noisy or is rounded. `Run.sampler` says which ran.
        After each step of the sampler, each integer parameter is redrawn given the others.
    draws, warmup, chains, thin
        Each chain takes `warmup` steps, then keeps every `thin`-th step until it has `draws`,
        by default 1,000. By default, warm-up lasts until tuning is done, or for 1,000 steps if
        there is nothing to tune.
    ess
        Draw until every bulk and tail ESS is at least `ess`, and R-hat is at most 1.01. `draws` is
        then the minimum number of draws.
    seconds
        Stop after about this many seconds, with the draws so far. Over half of the time is kept
        for drawing: the search for modes, and a warm-up whose length is left open, are cut short
        if need be, and the finding `cut_short` says so.
    reparameterize
        Whether warm-up may fit a nonlinear map that removes the funnels of a hierarchical model.
        It applies to gradient samplers that are tuned. With False, warm-up fits only a mass matrix.
    start
        One point, around which the chains are scattered, or one point for each chain.
    seed
        The same seed gives the same draws, whatever `n_jobs` is.
    progress
        Whether a run of over a second shows a progress bar.
    n_jobs
        How many processes share the chains, as in joblib.
    names, bounds, integers, periodic, ordered, grad, args, fit, vectorized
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
    deadlines = UNLIMITED
    if seconds is not None:
        deadlines = Deadlines.of(as_number("seconds", seconds, positive=True))
    chains, thin, seed = as_chains(chains), as_count("thin", thin, 1), as_seed(seed)
    goal = Goal.of(draws, ess, chains)
    if warmup is not None:
        warmup, deadlines = as_count("warmup", warmup, 0), deadlines._replace(warm_up=math.inf)
    if not isinstance(n_jobs, int | np.integer) or n_jobs == 0:
        raise ValueError(f"n_jobs must be a number of processes, or -1 for all, not {n_jobs!r}.")
    if not isinstance(reparameterize, bool | np.bool_):
        raise ValueError(f"reparameterize must be True or False, not {reparameterize!r}.")
    mapping = {"reparameterize": reparameterize}
    keywords = ModelKeywords(
        names=names,
        bounds=bounds,
        integers=integers,
        periodic=periodic,
        ordered=ordered,
        grad=grad,
        args=args,
        fit=fit,
        vectorized=vectorized,
    )
    own, keywords = share_out(nuts if sampler is None else sampler, keywords)
    bound = BoundSampler(nuts if sampler is None else sampler, settings | own | mapping, OPTIONS)
    reading = Reading("checking the model")
    with progress_bar(lambda: reading, progress):
        model, starts = resolve_starts(target, start, chains, keywords)
        if sampler is None and model.space.integers.all():
            bound = BoundSampler(default_moves(model), settings, OPTIONS)
        bound = paired(bound, model)
        _require_reachable(goal, model, bound, chains, thin)
        require_right_gradient(model)
        require_right_conditionals(model, bound)
        reading = Reading(SEARCHING, advice=_faster_ways(model, bound, chains, n_jobs))
        survey = survey_of(model)
        survey.set_budget(warmup, deadlines.first_climb)
        # Test this even if a sampler was named, so that an interrupted run can say why it was slow.
        rough = bound.declaration.gradient and bound.tunable and survey.roughness
        if rough and sampler is None and not settings:
            stride = WALK_STEPS * continuous_part(model).dim
            bound, thin = paired(BoundSampler(random_walk, mapping), model), thin * stride
            warmup = stride * (WALK_WARMUP if warmup is None else warmup)
        batch = planned(
            model,
            bound,
            starts,
            chains=chains,
            warmup=warmup,
            thin=thin,
            seed=seed,
            search_deadline=deadlines.search,
        )
    return Sampling(batch, goal, n_jobs, progress, deadlines).run()


def _require_reachable(
    goal: Goal, model: Model, sampler: BoundSampler, chains: int, thin: int
) -> None:
    """Refuse a length that makes no sense for this sampler, or that would not fit in memory."""
    if sampler.kind.ends and (thin > 1 or goal.ess is not None):
        raise ValueError(
            f"{sampler.name} runs to its own end, so thin and ess do not apply. For more "
            "precision, use more particles or more chains."
        )
    if goal.ess is not None and not sampler.kind.has_ess:
        raise ValueError(
            f"{sampler.name} is an optimiser, whose steps are no sample and have no ESS to aim "
            "at. Leave ess out, and give the number of steps as draws."
        )
    points = sampler.declaration.walkers(sampler.settings, model.dim)
    require_room(
        model.space, chains, max(points, goal.draws) if sampler.kind.ends else points * goal.draws
    )


def _faster_ways(target: Model, sampler: BoundSampler, chains: int, n_jobs: int) -> str:
    """Return tips on speed for the progress bar, or "" if there are none."""
    by_differences = sampler.declaration.gradient and not target.has_gradient
    ways = {
        "samplers.crank_nicolson": by_differences and target.dim <= MANY_PARAMETERS,
        "grad=": by_differences,
        "vectorized=True": (by_differences or sampler.kind.asks_for_many)
        and not target.is_vectorized,
        "n_jobs=-1": n_jobs == 1 and chains > 1 and (os.cpu_count() or 1) > 1,
    }
    advice = ", ".join(way for way, helps in ways.items() if helps)
    return advice and f"faster: {advice}"


class PausedRun(NamedTuple):
    """What a run needs, besides its trace, in order to be extended."""

    chains: list[PausedChain]
    n_jobs: int
    progress: bool

    def extend(self, trace: Trace, draws: int) -> Run:
        """Return the run that `sample` would have made with `draws` more than `trace` has."""
        ends, so_far = self.chains[0].chain.sampler.kind.ends, Run(trace, trace.segment.start).draws
        length = draws + (0 if trace.segment.tuning else so_far.shape[1])
        require_room(trace.info.space, max(len(self.chains), len(so_far)), length)
        batch = Batch.resumed(self.chains, trace, 0 if ends else length)
        return Sampling(batch, Goal(length), self.n_jobs, self.progress, UNLIMITED).run()


class Sampling:
    """One call of `sample` or `extend`. If it fails, the user still gets the draws so far."""

    def __init__(
        self, batch: Batch, goal: Goal, n_jobs: int, progress: bool, deadlines: Deadlines
    ) -> None:
        self._batch, self._goal, self._deadlines = batch, goal, deadlines
        self._n_jobs, self._progress = n_jobs, progress
        self._length = goal.draws
        """The number of draws per chain that the batch is running to."""
        self._closing = False

    def run(self) -> Run:
        run, failure = None, cast(BaseException | None, None)
        try:
            try:
                with progress_bar(self._reading, self._progress):
                    run = self._result(self._draw(), closing=True)
            except (Exception, KeyboardInterrupt) as error:
                failure = error
            return _handed_over(run or self._result(failure), failure)
        except (KeyboardInterrupt, MemoryError) as error:
            failure = failure or error
            return _handed_over(self._result(failure), failure, judged=False)

    def _draw(self) -> Runaway | None:
        """Run to the goal or the deadline. If a chain runs off to infinity, return that error."""
        batch, deadlines = self._batch, self._deadlines
        while True:
            try:
                batch.run(self._length, self._n_jobs, deadlines)
            except Runaway as runaway:
                if batch.trace() is None:
                    raise
                return runaway
            go_on = self._goal.ess is not None and time.time() < deadlines.drawing
            trace = batch.trace(self._length) if go_on else None
            if not (longer := trace and self._goal.next_length(_analysis(trace))):
                return None
            self._length = longer

    def _result(self, failure: BaseException | None, *, closing: bool = False) -> Run | None:
        """Return a run of the draws so far. If `closing`, also make the survey's closing pass."""
        if (trace := self._batch.trace(self._length)) is None:
            return None
        trace.info = replace(
            trace.info,
            wanted_ess=self._goal.ess,
            resampled=None if self._goal.is_default else self._goal.draws,
            paused=PausedRun(self._batch.paused(trace), self._n_jobs, self._progress),
            survey=survey_of(self._batch.chains[0].target).known(),
            interrupted=isinstance(failure, KeyboardInterrupt),
            runaway=str(failure) if isinstance(failure, Runaway) else "",
        )
        if closing:
            self._closing = True
            survey = closing_pass(_analysis(trace), self._deadlines.checks)
            trace.info = replace(trace.info, survey=survey)
        return Run(trace, trace.segment.start)

    def _reading(self) -> Reading:
        chains = self._batch.chains
        advice = _faster_ways(chains[0].target, chains[0].sampler, len(chains), self._n_jobs)
        if self._closing:
            return Reading(SEARCHING, advice=advice)
        every = [chain.progress for chain in chains]
        if (drawn := sum(chain.draws for chain in chains)) or not any(p.warming for p in every):
            return Reading("drawing", drawn, len(chains) * self._length, advice)
        lengths = [each.warmup or 0 for each in every]
        total = sum(lengths) if all(lengths) else None
        return Reading("warming up", sum(each.warmed for each in every), total, advice)


def _analysis(trace: Trace) -> Analysis:
    return kind_of(trace).analysis(trace, trace.segment.start)


def _handed_over(run: Run | None, failure: BaseException | None, *, judged: bool = True) -> Run:
    """Return the run with a warning if it needs one, or raise `failure` with the run in it."""
    if run is None:
        raise failure or SamplerError("No draw was made in time. Allow more seconds.")
    if failure and not isinstance(failure, KeyboardInterrupt | MemoryError):
        raise _carrying(failure, run)
    lines = []
    if isinstance(failure, KeyboardInterrupt | MemoryError):
        cause = "Interrupted" if isinstance(failure, KeyboardInterrupt) else "Out of memory"
        kept = "steps of warm-up" if analysis_of(run).segment.tuning else "draws"
        lines.append(f"{cause}: keeping the {run.draws.shape[1]:,} {kept} a chain so far.")
        paused, shown = cast(PausedRun, analysis_of(run).info.paused), analysis_of(run).trace.chains
        if shown < len(paused.chains):
            lines.append(
                f"They are from {shown} of the {len(paused.chains)} chains, as the others have "
                "none yet. run.extend goes on with all of them."
            )
    if judged and not isinstance(failure, MemoryError):
        lines += [f"- {finding}" for finding in run.diagnose()]
    if lines:
        message, outside = "\n".join(["", *lines]), _frames_inside()
        warnings.warn(message, SamplingWarning, stacklevel=outside)
    return run


def _frames_inside() -> int:
    """Return the `stacklevel` at which the caller's warning points to the user's own line."""
    package = str(Path(__file__).parent)
    frames = enumerate(traceback.walk_stack(sys._getframe()))
    return next((k for k, (f, _) in frames if not f.f_code.co_filename.startswith(package)), 1)


def _carrying(failure: BaseException, run: Run) -> RunError:
    """Return the error to raise, with the draws so far as its `run`."""
    if not isinstance(failure, RunError):
        cause = failure
        failure = SamplerError(
            f"Sampling stopped with {type(cause).__name__}: {cause}\n"
            "The draws so far are in this error's .run."
        )
        failure.__cause__ = cause
    failure.run = run
    return failure
