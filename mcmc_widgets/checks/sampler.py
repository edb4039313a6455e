"""Test whether a sampler leaves its target invariant, and whether its chains cover the target."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arguments import as_seed, signature
from mcmc_widgets.base.errors import BlowUp, RunError
from mcmc_widgets.base.formatting import count
from mcmc_widgets.checks import movement
from mcmc_widgets.checks.examination import Examination
from mcmc_widgets.checks.report import Failed, Report
from mcmc_widgets.checks.subject import Plan, SamplerOrLoop, Subject
from mcmc_widgets.checks.trials import Trial, own_trial, standard_trials
from mcmc_widgets.checks.unanswered import allowing_stubs
from mcmc_widgets.engine.bound_sampler import Setup
from mcmc_widgets.engine.planning import untuned_setup
from mcmc_widgets.engine.starts import stream
from mcmc_widgets.model.coerce import TargetLike
from mcmc_widgets.samplers.conditional.gibbs import gibbs

SHORT = Plan(chains=400, fewest_steps=3, most_steps=20, budget=20_000)
ON_ONE_TARGET = Plan(chains=1000, fewest_steps=3, most_steps=20, budget=100_000)
LONG = Plan(chains=16, fewest_steps=200, most_steps=2000, budget=64_000)
WITH_MEMORY = Plan(chains=24, fewest_steps=300, most_steps=300, budget=0, skip=200)
"""The plan for a sampler with memory, such as other walkers or a learned covariance.

The memory does not start from the target, so the first steps are skipped.
"""
LONG_TRIALS = 2
"""The number of targets for long chains. On a single one, a trapped chain can look merely slow."""
CERTAIN = 0.1
"""The standard deviation below which an integer is nearly constant, and need not move."""
LIKENESS_TRIALS = 6
"""The number of targets on which the moves are compared with those of `like`."""


@allowing_stubs
def check_sampler(
    sampler: SamplerOrLoop,
    *,
    target: TargetLike | None = None,
    like: SamplerOrLoop | None = None,
    own_work: bool = False,
    seed: int = 0,
    **settings: object,
) -> Report:
    """Check that a sampler is right, and if it is not, say what is off.

    Hundreds of chains start from exact draws and take a few steps. They must move, and their
    distribution must not. Then a few long chains must each cover the target. A sampler with
    memory (`state=`) gets only longer chains, on fewer targets.

    Parameters
    ----------
    sampler
        A generator function, or a plain `loop(target, x, rng, n)` that returns `n` positions.
    target
        For a sampler that is written for one model. Unless it has exact answers or is a SciPy
        distribution, NUTS supplies the reference. By default, Normals of one to five parameters
        with sds from 0.01 to 5, and targets with bounds.
    like
        A sampler whose moves it must also match in distribution, at the same settings. With
        `samplers.hmc`, the number of leapfrog steps may vary or be fixed. With `samplers.gibbs`,
        any blocks in any order will do, but no step may be rejected.
    own_work
        If True, as in an exercise, it fails if it calls `like` or one of the kit's samplers.
    **settings
        For the sampler.

    Examples
    --------
    >>> def lazy(target, x, rng):
    ...     while True:
    ...         yield x
    >>> check_sampler(lazy)
    lazy failed:
    - It never moves.
    """
    if like is not None and callable(sampler) and "like" in signature(sampler).parameters:
        settings, like = {**settings, "like": like}, None
    seed = as_seed(seed)
    rng = stream(seed, 0, 1)
    own = None if target is None else own_trial(target, seed, rng)
    simplest = (own or next(standard_trials(rng, few=True))).target
    subject = Subject(sampler, settings, simplest)
    model = None if like is None else Subject(like, {}, simplest)
    bound = subject.sampler
    has_memory = bound.signature.has_memory or not bound.kind.warms_up
    trials = [own] if own else list(standard_trials(rng, few=has_memory))
    trials = [trial for trial in trials if not bound.refusal(trial.target)]
    if not trials:
        bound.check_target(simplest)
    plan = WITH_MEMORY if has_memory else ON_ONE_TARGET if own else SHORT
    try:
        if own_work:
            subject.require_own_work(simplest, like)
        done = [_invariance(subject, trial, plan, rng, own=own is not None) for trial in trials]
        _movement(done)
        for short in sorted(done, key=_promise, reverse=True)[: 1 if has_memory else LONG_TRIALS]:
            _long_run(short, rng, one_mode=own is None)
        if like is gibbs:
            _never_rejects(done[0])
        elif model is not None:
            _likeness(done, model)
    except Failed as failure:
        return Report(bound.name, "", failure.args)
    tried = "the target" if own else count(len(trials), "target")
    alike = "" if model is None else f"; its moves match those of {model.sampler.name}"
    return Report(bound.name, f"short and long chains move, and their draws match {tried}{alike}")


def _invariance(
    subject: Subject, trial: Trial, plan: Plan, rng: Generator, *, own: bool
) -> Examination:
    sampler = subject.sampler
    # The standard targets have many scales, so on them the step size is not changed.
    as_given = Setup(sampler.settings, sampler.coordinates(trial.target))
    setup = untuned_setup(trial.target, sampler) if own else as_given
    with _reporting(trial):
        examination = Examination(subject, setup, trial, plan, rng)
        _require(trial, filter(None, [movement.confinement(examination.paths)]))
        _require(trial, examination.distribution(), trial.hint)
    return examination


def _movement(done: Sequence[Examination]) -> None:
    """Raise `Failed` if a parameter moves on none of the targets.

    Moving on some is enough, since a step size may be far too long for one scale.
    """
    for dim in sorted({each.trial.target.dim for each in done}):
        same = [each for each in done if each.trial.target.dim == dim]
        reference, space = same[0].trial.reference, same[0].trial.target.space
        free = ~space.integers | (reference.sd > CERTAIN)
        jumps = [np.diff(e.paths[..., free], axis=1) / e.trial.reference.sd[free] for e in same]
        names = list(itertools.compress(reference.names, free))
        if names and (problem := movement.immobility(jumps, names)):
            raise Failed(problem)


def _promise(examination: Examination) -> tuple[bool, float]:
    """Return a sort key for how much long chains would show on this target.

    They show most in two dimensions with no bounds, at the scale where they mix best.
    """
    trial = examination.trial
    is_plane = trial.target.dim == 2 and bool(np.isinf(trial.target.space.low).all())
    return is_plane, movement.agility(examination.paths, trial.reference)


def _long_run(short: Examination, rng: Generator, *, one_mode: bool) -> None:
    trial = short.trial
    with _reporting(trial):
        plan = LONG._replace(skip=short.plan.skip)
        long = Examination(short.subject, short.setup, trial, plan, rng)
        hint = (
            f"Its first steps are right, but not {long.steps:,} of them. Does something change as "
            "it runs, such as a temperature or a step size?"
        )
        _require(trial, long.distribution(), hint)
        _require(trial, long.coverage(one_mode=one_mode))


def _likeness(done: Sequence[Examination], model: Subject) -> None:
    hint = "Its draws are right, so it is another sampler, or a setting means something else in it."
    possible = [each for each in done if not model.sampler.refusal(each.trial.target)]
    if not possible:
        model.sampler.check_target(done[0].trial.target)
    for each in possible[:LIKENESS_TRIALS]:
        with _reporting(each.trial):
            _require(each.trial, each.likeness(model), hint)


def _never_rejects(examination: Examination) -> None:
    real = examination.paths[:, 1:, ~examination.trial.target.space.integers]
    stays = ~np.diff(real, axis=1).any(axis=2)
    if real.size and stays.any():
        raise Failed(
            f"It stays where it is at {stays.mean():.0%} of its steps. Its draws are right, but it "
            "is another sampler: Gibbs sampling draws from the conditionals, and never rejects."
        )


def _require(trial: Trial, problems: Iterable[str], hint: str = "") -> None:
    if lines := [f"On {trial.label}, {problem}" for problem in problems]:
        raise Failed(*lines, *filter(None, [hint]))


@contextmanager
def _reporting(trial: Trial) -> Iterator[None]:
    """Turn an error in the sampler into a failed check, so that the caller gets a report."""
    try:
        yield
    except RunError as error:
        wide = " Its draws are too wide, or not numbers." if isinstance(error, BlowUp) else ""
        raise Failed(f"On {trial.label}: {error}{wide}") from error
