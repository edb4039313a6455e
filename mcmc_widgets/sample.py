"""`sample`: drain a sampler into a `Run`."""

import contextlib
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from mcmc_widgets.base.arguments import as_count, as_seed
from mcmc_widgets.base.arrays import StartLike
from mcmc_widgets.base.errors import Runaway, RunError, SamplerError, SamplingWarning
from mcmc_widgets.checks.gradient import require_right_gradient
from mcmc_widgets.engine.batch.batch import Batch
from mcmc_widgets.engine.bound_sampler import BoundSampler
from mcmc_widgets.engine.starts import resolve_starts
from mcmc_widgets.model.coerce import TargetLike
from mcmc_widgets.model.modes.roughness import roughness
from mcmc_widgets.run import Run
from mcmc_widgets.samplers import nuts, random_walk
from mcmc_widgets.samplers.protocol.declaration import Sampler

WALK_STEPS = 5
"""For each parameter and each draw, when a random walk stands in for NUTS."""
OPTIONS = ("draws", "warmup", "chains", "thin", "start", "seed", "progress", "n_jobs")


def sample(
    target: TargetLike,
    sampler: Sampler | None = None,
    *,
    draws: int = 1000,
    warmup: int = 1000,
    chains: int = 4,
    thin: int = 1,
    start: StartLike | None = None,
    seed: int | None = None,
    progress: bool = True,
    n_jobs: int = 1,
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
    bound = BoundSampler(nuts if sampler is None else sampler, settings, OPTIONS)
    model, starts = resolve_starts(target, start, chains)
    bound.check_target(model)
    require_right_gradient(model)
    # Looked at for any gradient sampler, so that an interrupted run can say why it was slow.
    rough = bound.declaration.gradient and bound.tunable and roughness(model)
    if rough and sampler is None and not settings:
        # A walk needs about this many steps to go as far as one trajectory does.
        stride = WALK_STEPS * model.dim
        bound, warmup, thin = BoundSampler(random_walk, {}), warmup * stride // 2, thin * stride
    batch = Batch(
        model, bound, starts, chains=chains, warmup=warmup, draws=draws, thin=thin, seed=seed
    )
    # Once there are draws, whatever goes wrong must leave by a way that hands them over.
    failure: BaseException | None = None
    try:
        try:
            with _progress_bar(batch.total, progress) as report:
                batch.run(n_jobs, report)
        except (Exception, KeyboardInterrupt) as error:
            failure = error
        return _finish(batch, failure)
    except (KeyboardInterrupt, MemoryError) as error:
        return _finish(batch, failure or error, judged=False)


@contextlib.contextmanager
def _progress_bar(total: int, shown: bool) -> Iterator[Callable[[int], None]]:
    if not shown:
        yield lambda steps: None
        return
    from tqdm.auto import tqdm

    with tqdm(total=total, unit="step", unit_scale=True, delay=1, leave=False) as bar:

        def report(steps: int) -> None:
            bar.update(steps - bar.n)

        yield report


def _finish(batch: Batch, failure: BaseException | None, *, judged: bool = True) -> Run:
    """Return the run with a warning if it needs one, or raise `failure` with the run in it."""
    trace = batch.trace(failure)
    if trace is not None and isinstance(failure, KeyboardInterrupt):
        trace.info = replace(trace.info, interrupted=True)
    run = None if trace is None else Run(trace, trace.segment.start)
    if run is None or (
        failure and not isinstance(failure, Runaway | KeyboardInterrupt | MemoryError)
    ):
        assert failure is not None
        raise _carrying(failure, run)
    lines = []
    if isinstance(failure, KeyboardInterrupt | MemoryError):
        cause = "Interrupted" if isinstance(failure, KeyboardInterrupt) else "Out of memory"
        kept = "steps of warm-up" if run.trace.segment.tuning else "draws"
        lines.append(f"{cause}: keeping the {run.draws.shape[1]:,} {kept} a chain so far.")
    if judged and not isinstance(failure, MemoryError):
        lines += [f"- {finding}" for finding in run.diagnose()]
    if lines:
        warnings.warn("\n".join(["", *lines]), SamplingWarning, stacklevel=3)
    return run


def _carrying(failure: BaseException, run: Run | None) -> BaseException:
    """The error to raise, with the draws so far as its `run`."""
    if run is not None and not isinstance(failure, RunError):
        cause, failure = (
            failure,
            SamplerError(
                f"Sampling stopped with {type(failure).__name__}: {failure}\n"
                "The draws so far are in this error's .run."
            ),
        )
        failure.__cause__ = cause
    if isinstance(failure, RunError):
        failure.run = run
    return failure
