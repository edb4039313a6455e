"""Test whether a sampler leaves its target as it is."""

import itertools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arguments import as_seed
from mcmc_widgets.base.arrays import Array
from mcmc_widgets.base.errors import BlowUp, RunError, TargetError
from mcmc_widgets.checks.report import Report
from mcmc_widgets.engine.batch.batch import Batch
from mcmc_widgets.engine.bound_sampler import BoundSampler, Setup
from mcmc_widgets.engine.planning import untuned_setup
from mcmc_widgets.engine.starts import stream
from mcmc_widgets.engine.stepper import Stepper
from mcmc_widgets.model.coerce import as_target
from mcmc_widgets.model.target import Target
from mcmc_widgets.results.diagnostics.convergence import mcse_mean
from mcmc_widgets.results.kinds import kind_of
from mcmc_widgets.samplers.hamiltonian.nuts import nuts
from mcmc_widgets.samplers.protocol.declaration import Sampler

SCALES = (1, 0.3, 3, 0.1, 5, 0.03, 0.01)
"""A fault can cancel out at one ratio of step to scale, but not at all of them."""
FALSE_ALARMS = 0.002
"""The chance that a right sampler looks wrong, shared out among all the comparisons."""
SECOND_LOOK = 0.05
"""The chance that it then looks wrong again, and fails."""
BUDGET = 40_000
"""Evaluations after which a trial of short chains stops."""


class Trial(NamedTuple):
    label: str
    target: Target
    reference: Array
    """`(chain, draw, dim)`, from the target."""


def check_sampler(
    sampler: Sampler, *, target: Any = None, seed: int = 0, **settings: Any
) -> Report:
    """Check that a sampler is right, and if it is not, say what is off.

    Hundreds of chains start from exact draws and take a few steps. They must move, and their
    distribution must not. A sampler with memory (`state=`) gets fewer, longer chains instead.

    Parameters
    ----------
    target
        For a sampler that is written for one model. Unless it has exact answers, NUTS supplies
        the reference. By default, Normals of one and two parameters with sds from 0.01 to 5.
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
    method, seed = BoundSampler(sampler, settings, ("target", "seed")), as_seed(seed)
    rng = stream(seed, 0, 1)
    long = method.signature.has_memory or not method.kind.warms_up
    if target is None:
        trials = [t for t in _normals(rng, long) if not method.declaration.needs(t.target)]
        method.check_target((trials or [next(_normals(rng, long))])[0].target)
    else:
        trials = [_reference(as_target(target), seed, rng)]
        method.check_target(trials[0].target)
    moves: dict[int, list[Array]] = {}
    for trial in trials:
        setup = Setup(method.settings, method.coordinates(trial.target))
        setup = setup if target is None else untuned_setup(trial.target, method)
        shape = (24, 200, 300) if long else (400, 0, 20) if target is None else (1000, 0, 20)
        try:
            paths = _paths(method, setup, trial, rng, *shape)
            problems = _compare(trial, paths[:, 1:], FALSE_ALARMS / len(trials))
            # Marks may hang on this, so a fault has to show in fresh chains too.
            confirmed = problems and _compare(
                trial, _paths(method, setup, trial, rng, *shape)[:, 1:], SECOND_LOOK
            )
        except RunError as error:
            wide = " It is too wide." if isinstance(error, BlowUp) else ""
            return Report(method.name, "", (f"On {trial.label}: {error}{wide}",))
        if confirmed:
            return Report(method.name, "", problems)
        jumps = np.diff(paths, axis=1) / trial.reference.std(axis=(0, 1))
        moves.setdefault(trial.target.dim, []).append(jumps.reshape(-1, trial.target.dim))
    for dim, jumps_seen in moves.items():
        names = next(
            trial.target.space.coordinate_names for trial in trials if trial.target.dim == dim
        )
        if problem := _immobility(np.concatenate(jumps_seen), names):
            return Report(method.name, "", (problem,))
    tried = "the target" if target is not None else f"{len(trials)} Normal targets"
    return Report(method.name, f"it moves, and its draws match {tried}")


def _normals(rng: Generator, long: bool) -> Iterator[Trial]:
    for sd, dim in itertools.product(SCALES[:1] if long else SCALES, (1, 2)):
        root = sd * np.array([[1, 0], [0.6, 0.8]])[:dim, :dim]
        precision = -np.linalg.inv(root @ root.T)
        target = Target(
            lambda x, a: x.dot(a.dot(x)) / 2 - 1,
            np.zeros(dim),
            grad=lambda x, a: a.dot(x),
            args=(precision,),
        )
        label = f"a Normal with sd {sd}" + (" in two dimensions" if dim == 2 else "")
        yield Trial(label, target, rng.standard_normal((1, 40_000, dim)) @ root.T)


def _reference(target: Target, seed: int, rng: Generator) -> Trial:
    if target.exact is not None:
        return Trial("the target", target, target.exact.draw(rng, 40_000)[None])
    batch = Batch(
        target, BoundSampler(nuts, {}), None, chains=4, warmup=500, draws=2000, thin=1, seed=seed
    )
    batch.run()
    trace = batch.trace()
    assert trace is not None
    kind = kind_of(trace)
    evidence = kind.evidence(trace, 0)
    for finding in kind.diagnose(evidence):
        if finding.code not in ("wall", "nan", "max_depth"):
            raise TargetError(f"NUTS cannot supply reference draws for this target. {finding}")
    return Trial("the target", target, evidence.column("position"))


def _paths(
    method: BoundSampler,
    setup: Setup,
    trial: Trial,
    rng: Generator,
    chains: int,
    skip: int,
    steps: int,
) -> Array:
    """`(chain, 1 + step, dim)`: chains from reference draws, without their first `skip` steps."""
    starts = rng.choice(trial.reference.reshape(-1, trial.target.dim), chains, replace=False)
    stepper = Stepper(trial.target.fork(), method, setup, starts, rng.spawn(chains))
    blocks = [starts[None]]
    while stepper.step < skip + steps and (skip or stepper.cost.sum() < BUDGET * chains / 400):
        batch = stepper.take(skip + steps - stepper.step if skip else 1)
        if stepper.failure is not None:
            raise stepper.failure
        assert batch is not None
        blocks.append(batch.columns["position"].swapaxes(0, 1))
    return np.concatenate(blocks)[skip:].swapaxes(0, 1)


def _compare(trial: Trial, paths: Array, false_alarms: float) -> tuple[str, ...]:
    """Compare centres, widths and dependence, on ranks so that no tail can upset the errors."""
    from scipy.special import stdtrit

    names, reference = trial.target.space.coordinate_names, trial.reference
    dim, ordered = len(names), np.sort(reference.reshape(-1, len(names)), axis=0)
    first, second = (axis[:50] for axis in np.triu_indices(dim, 1))

    def features(draws: Array) -> Array:
        ranks = [np.searchsorted(ordered[:, i], draws[..., i]) for i in range(dim)]
        u = np.stack(ranks, axis=-1) / len(ordered) - 0.5
        return np.concatenate([u, np.abs(u), u[..., first] * u[..., second]], axis=-1)

    expected, seen = features(reference), features(paths).mean(axis=1)
    independent = len(reference) == 1
    known_to = expected[0].std(axis=0) / len(ordered) ** 0.5 if independent else mcse_mean(expected)
    error = np.hypot(seen.std(axis=0, ddof=1) / math.sqrt(len(seen)), known_to)
    scores = (seen.mean(axis=0) - expected.mean(axis=(0, 1))) / error
    off = np.abs(scores) > -stdtrit(len(seen) - 1, false_alarms / scores.size / 2)
    problems = []
    for i, name in enumerate(names):
        if off[i]:
            shift = (paths[..., i].mean() - ordered[:, i].mean()) / ordered[:, i].std()
            problems.append(
                f"On {trial.label}, {name} is shifted: its mean is {shift:+.2g} sd off."
            )
        ratio = paths[..., i].std() / ordered[:, i].std()
        # A shift alone also pushes ranks outwards, so then the spread itself has to be off.
        if off[dim + i] and (not off[i] or abs(ratio - 1) > 0.1):
            word = "wide" if (ratio > 1 if off[i] else scores[dim + i] > 0) else "narrow"
            problems.append(
                f"On {trial.label}, {name} is too {word}: its sd is {ratio:.3g} times the "
                "right one."
            )
    for pair in np.flatnonzero(off[2 * dim :])[: 0 if problems else 3]:
        a, b = names[first[pair]], names[second[pair]]
        problems.append(f"On {trial.label}, the correlation of {a} and {b} is wrong.")
    return tuple(problems[:6])


def _immobility(jumps: Array, names: list[str]) -> str:
    """Staying put leaves every distribution as it is, so it has to be ruled out apart."""
    moved = (np.abs(jumps) > 1e-4).mean(axis=0) > 0.002
    if not moved.any():
        return "It never moves."
    if not moved.all():
        return f"It never moves in {names[int(np.argmin(moved))]}."
    if len(names) > 1 and np.linalg.eigvalsh(np.corrcoef(jumps.T))[0] < 1e-12:
        return "It never moves off one line. Does each parameter get its own random number?"
    return ""
