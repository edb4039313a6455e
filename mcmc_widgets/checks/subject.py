"""The sampler that is being checked, whether it is a generator or a plain loop."""

import inspect
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeAlias, cast

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arguments import signature
from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.base.errors import SamplerError
from mcmc_widgets.checks.borrowing import require_own_work
from mcmc_widgets.checks.report import Failed
from mcmc_widgets.engine.bound_sampler import BoundSampler, Setup
from mcmc_widgets.engine.chain import Chain
from mcmc_widgets.engine.pairing import paired
from mcmc_widgets.model.density import Density
from mcmc_widgets.model.model import Model
from mcmc_widgets.samplers.protocol.declaration import Sampler
from mcmc_widgets.samplers.protocol.settings import SettingValues

SamplerOrLoop: TypeAlias = Callable[..., object]
"""A sampler, or `loop(target, x, rng, n)`, which returns `n` positions."""

TRIAL_STARTS, TRIAL_STEPS = 8, 3


class Plan(NamedTuple):
    """The number of chains to run, and their length."""

    chains: int
    fewest_steps: int
    most_steps: int
    budget: int
    """The evaluations allowed. They set the length, between `fewest_steps` and `most_steps`."""
    skip: int = 0
    """The number of extra steps at the start, which are not tested."""


class Subject:
    """A sampler or loop with its settings. It is called on `target` to find out which it is."""

    def __init__(self, function: SamplerOrLoop, settings: SettingValues, target: Model) -> None:
        self._function, self._settings = function, settings
        self._with_integers = target if target.space.has_integers else None
        self._is_loop = _is_loop(function, settings, target)
        self.sampler = self._bound(1)

    def affordable_steps(
        self, target: Model, setup: Setup, starts: Array, plan: Plan, rng: Generator
    ) -> int:
        """Return the number of steps that fit the plan's budget, judged from a short trial.

        The trial runs twice from each start. It raises `Failed` if the sampler ignores its `rng`.
        """
        counted = target.fork()
        paths = self.paths(
            counted, setup, starts[:TRIAL_STARTS].repeat(2, axis=0), TRIAL_STEPS, rng
        )
        # Two chains on a few integers can agree by chance, so a real parameter has to move.
        moved = np.diff(paths[..., ~target.space.integers], axis=1).any()
        if moved and np.array_equal(paths[::2], paths[1::2]):
            raise Failed(
                "It makes the same moves whichever rng it is given. Take every random number from "
                "the rng that is passed in, and do not make a generator with a seed of your own."
            )
        each = (counted.counts.densities + counted.counts.gradients) / paths[:, 1:, 0].size
        affordable = plan.budget / (plan.chains * max(each, 1))
        return int(np.clip(affordable, plan.fewest_steps, plan.most_steps))

    def require_own_work(self, target: Model, reference: object) -> None:
        """Raise `Failed` if a step runs `reference`, or one of the kit's samplers."""
        length = [2] if self._is_loop else []
        arguments = target.fork(), target.start.copy(), np.random.default_rng(0), *length

        def step() -> object:
            return next(iter(cast(Any, self._function(*arguments, **self._settings))))

        require_own_work(step, [reference], "samplers")

    def paths(
        self, target: Model, setup: Setup, starts: Array, steps: int, rng: Generator
    ) -> Array:
        """Run a chain from each start. Return `(chain, 1 + steps, dim)`, with the starts first."""
        chains = Chain.start(target, self._bound(steps), setup, starts, rng.spawn(len(starts)))
        return chains.run(steps)["position"]

    def _bound(self, steps: int) -> BoundSampler:
        function = self._function
        sampler = _as_generator(function, steps) if self._is_loop else cast(Sampler, function)
        bound = BoundSampler(sampler, self._settings, ("target", "seed", "like", "own_work"))
        if not bound.kind.draws_are_steps:
            raise ValueError(
                f"The steps of {bound.name} are not draws, so they cannot be checked one by one. "
                "Sample a built-in target with it, and give the draws to check_draws."
            )
        return bound if self._with_integers is None else paired(bound, self._with_integers)


def _is_loop(function: SamplerOrLoop, settings: SettingValues, target: Model) -> bool:
    """Return whether the function is a loop, whose fourth argument is the number of positions."""
    if not callable(function) or inspect.isgeneratorfunction(function):
        return False
    fourth = list(signature(function).parameters.values())[3:4]
    if not fourth or fourth[0].name in settings or fourth[0].kind > fourth[0].POSITIONAL_OR_KEYWORD:
        return False
    # The fourth argument may also be a setting for a generator. Only a call can tell.
    try:
        with np.errstate(all="ignore"):
            result = function(
                target.fork(), target.start.copy(), np.random.default_rng(0), 2, **settings
            )
    except Exception:  # The check itself will meet this again, and report it.
        return fourth[0].default is fourth[0].empty or isinstance(fourth[0].default, int)
    return not isinstance(result, Iterator)


def _as_generator(loop: SamplerOrLoop, n: int) -> Sampler:
    """Wrap a loop as a generator function that yields `n` positions."""
    name = getattr(getattr(loop, "func", loop), "__name__", type(loop).__name__)

    def steps(target: Density, x: Vector, rng: Generator, **settings: object) -> Iterator[Vector]:
        yield from _positions(loop(target, x, rng, n, **settings), name, n, x.size)

    whole = signature(loop)
    kept = [each for i, each in enumerate(whole.parameters.values()) if i != 3]
    steps.__name__ = name
    vars(steps)["__signature__"] = whole.replace(parameters=kept)
    return steps


def _positions(result: object, name: str, n: int, dim: int) -> Array:
    """Return a loop's result as `(n, dim)` positions, or raise `SamplerError`.

    The loop may include its start, as one of the `n` positions or as an extra one.
    """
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
