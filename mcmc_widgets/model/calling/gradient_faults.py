"""Find the components of a gradient that finite differences contradict.

All components are tried at once, along one direction, and only a group that disagrees is split.
So a right gradient costs a few dozen calls, however many parameters there are.
"""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arrays import Indices, Vector
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.model.calling.differences import axis_widths
from mcmc_widgets.model.maps.conditional import continuous_part
from mcmc_widgets.model.model import Model

POINTS = 5
STEPS = (1e-3, 1e-1, 1e-2, 1e-5)
"""Step sizes, in standard deviations. A correct gradient can fail at one, through rounding."""
NEGLIGIBLE = 1e-3
"""An error, in the change of log-density over one standard deviation, too small to matter."""
ALLOWED = 0.01
"""The relative error that is allowed in a single component."""
STEADY = 0.005
"""The relative error within which two differences must agree before they are trusted."""
VISIBLE = 1e-4
"""A share of the log-density that is a thousand times the rounding of float32."""
MOST_NAMED = 8
"""The most wrong components that a message lists."""
WIDTH_ROUNDS = 8
"""The most rounds for estimating standard deviations. Each changes one by 100 times at most."""


class WrongGradient(TargetError):
    """An autodiff gradient is not that of the log-density. The message has a line a fault."""


def gradient_faults(target: Model) -> list[str]:
    """Describe each component that is wrong at every step size, at two or more points."""
    axes, target = np.flatnonzero(~target.space.integers), continuous_part(target)
    if not target.dim:
        return []
    rng = np.random.default_rng(0)
    seen: dict[int, list[str]] = {}
    with np.errstate(all="ignore"):
        widths = _widths(target, rng)
        for _ in range(POINTS):
            x = _nearby(target, widths, rng)
            direction = widths * rng.choice([-1, 1], x.size) * rng.uniform(0.5, 1, x.size)
            faults = _Comparison(target, x, direction).faults(np.arange(x.size))
            for axis, fault in itertools.islice(faults, MOST_NAMED):
                seen.setdefault(axis, []).append(fault)
    return [
        f"Component {axes[axis]} ({target.space.coordinate_names[axis]}) is wrong: {faults[0]}"
        for axis, faults in sorted(seen.items())
        if len(faults) >= 2
    ][:MOST_NAMED]


def _widths(target: Model, rng: Generator) -> Vector:
    """Estimate `target.widths` from changes in the gradient, which show all axes at once."""
    start, gradient = target.start, target.grad(target.start)
    trial, widths = np.ones(target.dim), np.full(target.dim, math.nan)
    for _ in range(WIDTH_ROUNDS):
        turn = _turn(target, gradient, trial * rng.choice([-1, 1], target.dim))
        bend = np.full(target.dim, math.inf) if turn is None else np.abs(turn) * trial
        trial = np.where(bend > 0, trial * np.clip(bend**-0.5, 0.01, 100), trial)
        widths = np.where((bend > 0.1) & (bend < 10), trial, widths)
        if not np.isnan(widths).any():
            return widths
    # Where the gradient is constant, perhaps wrongly so, only the values can tell.
    unknown = np.isnan(widths)
    return np.where(unknown, axis_widths(target.probe, start, unknown), widths)


def _turn(target: Model, gradient: Vector, step: Vector) -> Vector | None:
    """Return the change in the gradient over `step`, or None if the step leaves the support."""
    try:
        value, there = target.value_and_grad(target.start + step)
    except TargetError:
        return None
    return there - gradient if value > -math.inf else None


def _nearby(target: Model, widths: Vector, rng: Generator) -> Vector:
    for attempt in range(60):
        x = target.start + 0.8**attempt * widths * rng.standard_normal(target.dim)
        if target.probe(x) > -math.inf:
            return x
    return target.start


class _Comparison:
    """A comparison of the gradient at `x` with finite differences along parts of `direction`."""

    def __init__(self, target: Model, x: Vector, direction: Vector) -> None:
        self._target, self._x, self._direction = target, x, direction
        self._value, self._gradient = target.value_and_grad(x)

    def faults(self, axes: Indices) -> Iterator[tuple[int, str]]:
        """Yield each wrong component among `axes`, with a description."""
        # Among many components, a share of their sum would hide the error of one.
        alone = axes.size == 1
        slopes, misses = [], []
        for step in STEPS:
            slope, claimed = self._slopes(axes, step)
            if not math.isfinite(slope):
                continue
            rounding = 2e-16 * abs(self._value) / step
            if abs(slope - claimed) <= NEGLIGIBLE + rounding + (
                ALLOWED * abs(slope) if alone else 0
            ):
                return
            slopes.append(slope)
            misses.append(abs(slope - claimed))
        steadiest, doubt = _steadiest(slopes)
        if alone:
            if doubt <= STEADY * abs(steadiest) and not self._is_only_rounded(axes):
                yield int(axes[0]), self._in_words(int(axes[0]), steadiest)
        elif len(slopes) < 2 or min(misses) > doubt:  # A wall may be in the way of only one axis.
            for half in np.array_split(axes, 2):
                yield from self.faults(half)

    def _is_only_rounded(self, axes: Indices) -> bool:
        """Return whether the gradient is right over a step that is too long for float32 to hide."""
        claimed = float(np.abs(self._gradient[axes] @ self._direction[axes]))
        if not 0 < claimed * max(STEPS) < VISIBLE * abs(self._value):
            return False
        measured, expected = self._slopes(axes, VISIBLE * abs(self._value) / claimed)
        return abs(measured - expected) <= ALLOWED * claimed

    def _slopes(self, axes: Indices, step: float) -> tuple[float, float]:
        """Return the slope along `direction` in `axes`: by differences, and by the gradient."""
        up, down = self._x.copy(), self._x.copy()
        up[axes] += step * self._direction[axes]
        down[axes] -= step * self._direction[axes]
        measured = self._target.probe(up) - self._target.probe(down)
        return measured / (2 * step), float(self._gradient @ (up - down)) / (2 * step)

    def _in_words(self, axis: int, change: float) -> str:
        claimed, slope = self._gradient[axis], change / self._direction[axis]
        flipped = abs(claimed + slope) < 2 * ALLOWED * abs(slope)
        return (
            f"at {self._target.describe(self._x)}, grad gives {claimed:.4g} but the slope is "
            f"{slope + 0:.4g}.{' Is its sign flipped?' if flipped else ''}"
        )


def _steadiest(slopes: Sequence[float]) -> tuple[float, float]:
    """Return the slope that is closest to another slope, and the distance between the two."""
    pairs = ((a, abs(a - b)) for a, b in itertools.combinations(slopes, 2))
    return min(pairs, key=lambda pair: pair[1], default=(0.0, math.inf))
