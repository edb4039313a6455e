"""`sample`: drain a sampler into a `Run`."""

import contextlib
import itertools
import math
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from mcmc_widgets.inference.findings import diagnose
from mcmc_widgets.inference.gathering import gather
from mcmc_widgets.inference.gradient_check import require_right_gradient
from mcmc_widgets.inference.job import Job
from mcmc_widgets.inference.method import Method, Sampler
from mcmc_widgets.inference.planning import tuning_plan, untuned_setup
from mcmc_widgets.inference.run import Run
from mcmc_widgets.inference.starts import as_seed, resolve_starts, scattered, stream
from mcmc_widgets.inference.stepper import Runaway, Stepper
from mcmc_widgets.model.arguments import as_count
from mcmc_widgets.model.errors import RunError, SamplingWarning
from mcmc_widgets.model.survey import Survey, survey
from mcmc_widgets.model.target import Target
from mcmc_widgets.samplers.nuts import nuts

MEMORY_LIMIT = 2e9
ROUNDS = (1, 2, 4, 8, 16, 30)
"""Seconds that other processes work before they report back. The last repeats."""
OPTIONS = ("draws", "warmup", "chains", "thin", "start", "seed", "progress", "n_jobs")


def sample(
    target: Any,
    sampler: Sampler = nuts,
    *,
    draws: int = 1000,
    warmup: int = 1000,
    chains: int = 4,
    thin: int = 1,
    start: Any = None,
    seed: int | None = None,
    progress: bool = True,
    n_jobs: int = 1,
    **settings: Any,
) -> Run:
    """Draw from a target, and warn if the draws should not be trusted.

    Parameters
    ----------
    target
        A `Target`, a SciPy distribution, or a log-density function with `start`.
    sampler
        One of `samplers`, or a generator function of your own.
    draws, warmup, chains, thin
        Each chain takes `warmup` steps, then keeps every `thin`-th step until it has `draws`.
    start
        One point, around which the chains are scattered, or one point a chain.
    seed
        The same seed gives the same draws, whatever `n_jobs` is.
    progress
        Whether a run of over a second shows a progress bar.
    n_jobs
        How many processes share the chains, as in joblib.
    **settings
        For the sampler. A `step_size` is used as given; without one, warm-up tunes it,
        to the acceptance rate `target_accept` if you give one.

    Examples
    --------
    >>> run = sample(lambda x: -((x[0] - 3) ** 2) / 2, start=0, seed=1, progress=False)
    >>> run.draws.shape, round(run.draws.mean())
    ((4, 1000, 1), 3)
    """
    draws, warmup = as_count("draws", draws, 1), as_count("warmup", warmup, 0)
    chains, thin, seed = as_count("chains", chains, 1), as_count("thin", thin, 1), as_seed(seed)
    if not isinstance(n_jobs, int | np.integer) or n_jobs == 0:
        raise ValueError(f"n_jobs must be a number of processes, or -1 for all, not {n_jobs!r}.")
    method = Method(sampler, settings, OPTIONS)
    model, starts = resolve_starts(target, start, chains)
    method.check_target(model)
    if (size := 8 * chains * draws * len(model.names)) > MEMORY_LIMIT:
        raise ValueError(
            f"These draws would take {size / 1e9:,.1f} GB, past the limit of 2 GB. Ask for fewer "
            "draws, and use thin= to run as long."
        )
    require_right_gradient(model)
    warmup = 0 if method.declaration.independent else warmup
    left_open = "step_size" not in method.given
    tuned = left_open and method.tunable
    if method.target_accept and not tuned:
        raise ValueError(
            "A step_size is used as given, so target_accept would do nothing. Drop one."
        )
    # With no step size to honour and a warm-up to hide in, a search can also mend a careless start.
    searched = tuned or (left_open and method.scales_itself and warmup > 0)
    # The search for other modes may cost about what the draws would with the cheapest sampler.
    effort = chains * (warmup + draws * thin) * (1 if model.has_gradient else model.dim)
    optimiser = method.declaration.optimiser
    found = survey(model, evaluations=effort) if searched and not optimiser else None

    jobs: list[Job] = []
    points = _starts(model, found, chains, seed) if starts is None else starts
    for chain, point in enumerate(points):
        if tuned and found:
            setup, warm_up = tuning_plan(model, method, method.settings, found.guess, warmup)
        else:
            setup, warm_up = jobs[0].stepper.setup if jobs else untuned_setup(model, method), None
        streams = [stream(seed, chain, 0)]
        stepper = Stepper(model.fork(), method, setup, point[None], streams, warm_up=warm_up)
        jobs.append(Job(stepper, warmup, draws, thin))

    failure = _work(jobs, n_jobs, progress)
    if found is None and failure is None and not optimiser:
        with contextlib.suppress(KeyboardInterrupt):
            found = _survey_after(model, jobs)
    run = gather(model, jobs, seed, found, failure)
    if isinstance(failure, RunError):
        failure.run = run
    if failure is not None and (
        run is None or not isinstance(failure, Runaway | KeyboardInterrupt)
    ):
        raise failure
    assert run is not None
    _warn(run, interrupted=isinstance(failure, KeyboardInterrupt))
    return run


def _warn(run: Run, interrupted: bool) -> None:
    try:
        # Whoever interrupted is waiting, so the density is not called again.
        found = diagnose(run, seconds=0) if interrupted else run.diagnose()
    except KeyboardInterrupt:
        found, interrupted = [], True
    lines = [f"- {finding}" for finding in found]
    if interrupted:
        lines.insert(0, f"Interrupted: keeping the {run.draws.shape[1]:,} draws a chain so far.")
    if lines:
        warnings.warn("\n".join(["", *lines]), SamplingWarning, stacklevel=3)


def _starts(model: Target, found: Survey | None, chains: int, seed: int) -> list[Any]:
    """Without a search, the first chain starts exactly at the start."""
    exact = [] if found else [model.start]
    if len(exact) == chains:
        return exact
    found = found or survey(model, evaluations=0)
    with np.errstate(all="ignore"):
        return exact + [scattered(model, found, seed, c) for c in range(len(exact), chains)]


def _survey_after(model: Target, jobs: list[Job]) -> Survey | None:
    """Look for modes that an untuned run may have missed, at up to half its cost."""
    effort = sum(float(job.stepper.cost.sum()) for job in jobs) / 2
    return survey(model, evaluations=effort) if effort >= 50 * model.dim else None


def _work(jobs: list[Job], n_jobs: int, progress: bool) -> BaseException | None:
    """Work until every job is finished or one fails. Chains keep level, so little is lost then."""
    total = sum(job.warmup + job.draws * job.thin for job in jobs)
    bar = None
    if progress:
        from tqdm.auto import tqdm

        bar = tqdm(total=total, unit="step", unit_scale=True, delay=1, leave=False)
    advance = _in_turn if n_jobs == 1 else _in_parallel(n_jobs)
    try:
        while not all(job.finished for job in jobs):
            advance(jobs)
            if failure := next(filter(None, (job.stepper.failure for job in jobs)), None):
                return failure
            if bar is not None:
                bar.update(sum(job.progress for job in jobs) - bar.n)
    except KeyboardInterrupt as interrupt:
        return interrupt
    finally:
        if bar is not None:
            bar.close()
    return None


def _in_turn(jobs: list[Job]) -> None:
    min(jobs, key=lambda job: job.progress).work(0)


def _in_parallel(n_jobs: int) -> Callable[[list[Job]], None]:
    """Rounds of growing length, so that an interrupt or the progress bar can get in between."""
    from joblib import Parallel, delayed

    rounds = itertools.chain(ROUNDS, itertools.repeat(ROUNDS[-1]))

    def advance(jobs: list[Job]) -> None:
        seconds = next(rounds) if jobs[0].stepper.method.resumable else math.inf
        tasks = {i: job.without_harvest() for i, job in enumerate(jobs) if not job.finished}
        results = Parallel(n_jobs, return_as="generator")(
            delayed(job.work)(seconds) for job in tasks.values()
        )
        for i, job in zip(tasks, results, strict=True):
            jobs[i].harvest.absorb(job.harvest)
            job.harvest, jobs[i] = jobs[i].harvest, job

    return advance
