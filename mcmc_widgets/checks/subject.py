"""The sampler that is being checked, whether it is a generator or a plain loop."""

import inspect
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias, cast

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.base.errors import SamplerError
from mcmc_widgets.engine.bound_sampler import BoundSampler, Setup
from mcmc_widgets.engine.mixed import stepper_for
from mcmc_widgets.engine.pairing import paired
from mcmc_widgets.model.density import Density
from mcmc_widgets.model.target import Target
from mcmc_widgets.samplers.protocol.declaration import Sampler
from mcmc_widgets.samplers.protocol.settings import SettingValues

SamplerOrLoop: TypeAlias = Callable[..., object]
"""A sampler, or `loop(target, x, rng, n)`, which returns `n` positions."""

PILOT_CHAINS, PILOT_STEPS = 12, 3


class Plan(NamedTuple):
    """How many chains to run, and for how long."""

    chains: int
    fewest_steps: int
    most_steps: int
    budget: int
    """The evaluations that decide between the two."""
    skip: int = 0
    """Further steps at the start, which are not looked at."""


class Subject:
    """`function` with its settings. `target` is one on which it may be tried, to see what it is."""

    def __init__(self, function: SamplerOrLoop, settings: SettingValues, target: Target) -> None:
        self._function, self._settings = function, settings
        self._with_integers = target if target.space.has_integers else None
        self._is_loop = _is_loop(function, settings, target)
        self.sampler = self._bound(1)

    def affordable_steps(
        self, target: Target, setup: Setup, starts: Array, plan: Plan, rng: Generator
    ) -> int:
        if plan.fewest_steps == plan.most_steps:
            return plan.most_steps
        pilot = target.fork()
        self.paths(pilot, setup, starts[:PILOT_CHAINS], PILOT_STEPS, rng)
        each = (pilot.counts.densities + pilot.counts.gradients) / (PILOT_CHAINS * PILOT_STEPS)
        affordable = plan.budget / (plan.chains * max(each, 1))
        return int(np.clip(affordable, plan.fewest_steps, plan.most_steps))

    def paths(
        self, target: Target, setup: Setup, starts: Array, steps: int, rng: Generator
    ) -> Array:
        """`(chain, 1 + steps, dim)`, beginning with `starts`."""
        sampler = self._bound(steps)
        stepper = stepper_for(target, sampler)(
            target, sampler, setup, starts, rng.spawn(len(starts))
        )
        blocks = [starts[:, None]]
        while stepper.step < steps:
            block = stepper.take(steps - stepper.step)
            if stepper.failure is not None:
                raise stepper.failure
            assert block is not None
            blocks.append(block.columns["position"])
        return np.hstack(blocks)

    def _bound(self, steps: int) -> BoundSampler:
        function = self._function
        sampler = _as_generator(function, steps) if self._is_loop else cast(Sampler, function)
        bound = BoundSampler(sampler, self._settings, ("target", "seed", "like"))
        if not bound.kind.draws_are_steps:
            raise ValueError(
                f"The steps of {bound.name} are not draws, so they cannot be checked one by one. "
                "Sample a built-in target with it, and give the draws to check_draws."
            )
        return bound if self._with_integers is None else paired(bound, self._with_integers)


def _is_loop(function: SamplerOrLoop, settings: SettingValues, target: Target) -> bool:
    """Whether its fourth argument is how many positions to return."""
    if not callable(function) or inspect.isgeneratorfunction(function):
        return False
    fourth = list(inspect.signature(function).parameters.values())[3:4]
    if not fourth or fourth[0].name in settings or fourth[0].kind > fourth[0].POSITIONAL_OR_KEYWORD:
        return False
    # It may just as well pass a setting on to a generator, and only a call can tell.
    try:
        with np.errstate(all="ignore"):
            result = function(
                target.fork(), target.start.copy(), np.random.default_rng(0), 2, **settings
            )
    except Exception:  # The check itself will meet this again, and report it.
        return fourth[0].default is fourth[0].empty or isinstance(fourth[0].default, int)
    return not isinstance(result, Iterator)


def _as_generator(loop: SamplerOrLoop, n: int) -> Sampler:
    """A sampler that is good for `n` steps."""
    name = getattr(getattr(loop, "func", loop), "__name__", type(loop).__name__)

    def steps(target: Density, x: Vector, rng: Generator, **settings: object) -> Iterator[Vector]:
        yield from _positions(loop(target, x, rng, n, **settings), name, n, x.size)

    signature = inspect.signature(loop)
    kept = [each for i, each in enumerate(signature.parameters.values()) if i != 3]
    steps.__name__ = name
    vars(steps)["__signature__"] = signature.replace(parameters=kept)
    return steps


def _positions(result: object, name: str, n: int, dim: int) -> Array:
    """The start may come first, as one of the `n` or as one more."""
    wanted = f"It should return n positions and nothing else: an array of shape ({n}, {dim})."
    try:
        positions = np.array(result, float)
    except (TypeError, ValueError):
        positions = np.array(np.nan)
    if not positions.ndim:
        got = "None" if result is None else f"a {type(result).__name__} that is not of positions"
        raise SamplerError(f"{name} returned {got}. {wanted}")
    if positions.size and positions.shape[1:] not in [(dim,), *([()] if dim == 1 else [])]:
        raise SamplerError(f"{name} returned shape {positions.shape}. {wanted}")
    if len(positions) not in (n, n + 1):
        raise SamplerError(
            f"{name} returned {len(positions)} position(s) for n={n}. Record one at every step: "
            "after a rejection, the same one again."
        )
    return positions[-n:].reshape(n, dim)
