"""Fill in the steps of a student's generator, by recording where it calls the target."""

import itertools
import math
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.base.errors import SamplerError
from mcmc_widgets.model.density import Density
from mcmc_widgets.samplers.protocol.declaration import Sampler
from mcmc_widgets.samplers.protocol.settings import SettingValues
from mcmc_widgets.samplers.protocol.step import Step

PATIENCE = 100_000
"""The number of unsuccessful tries in a row after which a sampler is stopped."""

PROTOCOL = "A sampler loops for ever, and yields the chain's position (or a Step) at every step."


def is_too_long(tries: int, since: float) -> bool:
    """Return whether to stop a sampler. After ten seconds, fewer tries are enough."""
    return tries >= PATIENCE or (tries > PATIENCE // 20 and time.monotonic() > since + 10)


class Watched:
    """A density that remembers its calls since the last yield."""

    def __init__(self, base: Density, name: str) -> None:
        self._base, self._name = base, name
        self.calls: list[tuple[bytes, float]] = []
        self.took_gradient = False
        self._busy_since = 0.0

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_base"), name)

    def __call__(self, x: ArrayLike) -> float:
        value = self._base(x)
        self._note(x, value)
        return value

    def value_and_grad(self, x: ArrayLike) -> tuple[float, Vector]:
        value, gradient = self._base.value_and_grad(x)
        self._note(x, value)
        self.took_gradient = True
        return value, gradient

    def grad(self, x: ArrayLike) -> Vector:
        return self.value_and_grad(x)[1]

    def _note(self, x: ArrayLike, value: float) -> None:
        self.calls.append((np.asarray(x, float).tobytes(), value))
        count = len(self.calls)
        if count == 100:
            self._busy_since = time.monotonic()
        elif count > 100 and is_too_long(count, self._busy_since):
            raise SamplerError(
                f"{self._name} called the target {count:,} times without yielding. "
                f"{PROTOCOL} After a rejection, yield the same position again."
            )


def watched_steps(
    function: Sampler,
    name: str,
    target: Density,
    x: Vector,
    rng: Generator,
    settings: SettingValues,
    may_end: bool = False,
) -> Iterator[Step]:
    """Yield the steps of `function`, each checked, copied, and filled in from its calls."""
    watched = Watched(target, name)
    results = function(watched, x.copy(), rng, **settings)
    if not isinstance(results, Iterator):
        raise SamplerError(
            f"{name} returned a {type(results).__name__} instead of yielding. {PROTOCOL}"
        )
    here, log_p = x.tobytes(), math.nan
    for result in results:
        given = result if isinstance(result, Step) else None
        position = _as_position(result if given is None else given.position, name, x.size)
        values, before, here = dict(watched.calls), here, position.tobytes()
        log_p_before = values.pop(before, log_p)
        log_p, moved = (
            values.get(here, math.nan) if here != before else log_p_before,
            here != before,
        )
        if given is None:
            yield _inferred(
                position, log_p, log_p_before, moved, before, values, watched.took_gradient
            )
        else:
            proposal = (
                None if given.proposal is None else _as_position(given.proposal, name, x.size)
            )
            accepted = bool(given.accepted and moved)
            # A probability of 1 is the default, so assume that none was given.
            accept_prob = float(accepted) if given.accept_prob == 1 else given.accept_prob
            yield given._replace(
                position=position,
                proposal=proposal,
                accepted=accepted,
                accept_prob=accept_prob,
            )
        watched.calls.clear()
    if not may_end:
        raise SamplerError(f"{name} ended. {PROTOCOL} Use `while True:`.")


def _inferred(
    position: Vector,
    log_p: float,
    log_p_before: float,
    moved: bool,
    before: bytes,
    tried: dict[bytes, float],
    took_gradient: bool,
) -> Step:
    """Make a step whose proposal is the last new point at which the target was evaluated."""
    if not tried:
        return Step(position, log_p, None, moved, float(moved))
    *earlier, last = tried
    if moved and position.tobytes() in tried:
        last = position.tobytes()
        earlier = [point for point in tried if point != last]
    path = others = None
    if earlier and took_gradient:
        path = np.frombuffer(b"".join([before, *tried])).reshape(-1, position.size)
    elif earlier:
        others = np.frombuffer(b"".join(earlier[-50:])).reshape(-1, position.size)
    return Step(
        position,
        log_p,
        np.frombuffer(last),
        moved,
        float(moved),
        path,
        log_ratio=tried[last] - log_p_before,
        others=others,
    )


def _as_position(value: object, name: str, dim: int) -> Vector:
    try:
        position = np.array(value, float, ndmin=1)
    except (TypeError, ValueError):
        position = None
    if value is None or position is None or position.shape != (dim,):
        got = (
            f"shape {position.shape}" if value is not None and position is not None else repr(value)
        )
        raise SamplerError(
            f"{name} yielded {got[:80]}. It should yield one position, an array of shape ({dim},)."
        )
    return position


def then_waiting(steps: Iterator[Step], z: Vector, state: object) -> Iterator[Step]:
    """Yield `steps`, and then placeholder steps for ever, while other chains finish."""
    for step in steps:
        z, state = step.position, step.state
        yield step
    yield from itertools.repeat(Step(z, state=state, ended=True))
