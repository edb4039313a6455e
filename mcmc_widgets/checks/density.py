"""Test whether a function is a target's log-density, up to a constant."""

import contextlib
import inspect
import itertools
import math
from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arguments import as_seed
from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.base.by_name import NamedArguments
from mcmc_widgets.base.formatting import describe
from mcmc_widgets.checks.report import Failed, Report
from mcmc_widgets.checks.trials import exact_draws
from mcmc_widgets.checks.unanswered import allowing_stubs
from mcmc_widgets.engine.starts import stream
from mcmc_widgets.model.coerce import TargetLike, as_target, is_distribution
from mcmc_widgets.model.target import Target
from mcmc_widgets.samplers.conditional.gibbs import gibbs
from mcmc_widgets.samplers.metropolis.adaptive_metropolis import adaptive_metropolis

POINTS = 100
WALK = 2000
"""Steps towards and around the mass, where there are no exact draws. They need not converge."""
NEGLIGIBLE = 50.0
"""How far below the typical log-density a point is excused, since `log(pdf)` underflows there."""
TOLERANCE = 1e-4
"""A difference in log-density that no run could detect."""
SHORT = 12
"""A point with more coordinates is cut off in a message, so those at fault are put first."""


@allowing_stubs
def check_density(fn: Callable[..., object], target: TargetLike, *, seed: int = 0) -> Report:
    """Check that `fn` is the log-density of `target`, up to a constant.

    They are compared in the mass, in the tails, and outside the support. As in a run, `fn` is not
    called beyond the bounds or integer ranges that a `Target` declares. It takes one array, or the
    parameters by name.

    Examples
    --------
    >>> from scipy import stats
    >>> check_density(lambda x: -x[0] ** 2, stats.norm())
    <lambda> failed:
    - It is 2 times the log-density. Is a factor lost, or a mean taken in place of a sum?
    """
    if not callable(fn):
        raise TypeError("check_density takes the function itself: pass lp, not lp(x).")
    model, name = as_target(target), getattr(fn, "__name__", type(fn).__name__)
    with np.errstate(all="ignore"):
        points, right = _points(target, model, stream(as_seed(seed), 0, 1))
        inside = right > -math.inf
        try:
            submission = _Submission(fn, model, _names(fn, target, model), points[np.argmax(right)])
            submission.compare(points[inside], right[inside])
            for point in points[~inside]:
                submission.require_zero(point)
        except Failed as failure:
            return Report(name, "", failure.args)
    return Report(name, f"it is the log-density, up to a constant, at {len(points)} points")


def _names(fn: Callable[..., object], given: TargetLike, target: Target) -> list[str]:
    """A distribution has no name of its own for its variable, so the function's is used."""
    if is_distribution(given) and target.dim == 1:
        with contextlib.suppress(ValueError):  # A built-in function may have no signature.
            return list(inspect.signature(fn).parameters)[:1] or target.names
    return list(target.space.coordinate_names)


def _points(given: TargetLike, target: Target, rng: Generator) -> tuple[Array, Vector]:
    """Points in the mass, then farther out and past each bound, with the log-density at each."""
    typical = exact_draws(given, target, rng, POINTS)
    if typical is None:
        walker = gibbs if target.space.has_integers else adaptive_metropolis
        steps = walker(target, target.start, rng, step_size=target.widths.min())
        walk = np.array([step.position for step in itertools.islice(steps, WALK)])
        typical = walk[:: WALK // POINTS][::-1]
    spread = np.where(np.ptp(typical, axis=0) > 0, typical.std(axis=0), target.widths)
    # A parameter that only ever takes whole values has no density in between.
    whole = (typical % 1 == 0).all(axis=0) & (np.ptp(typical, axis=0) > 0) | target.space.integers
    noise = [reach * spread * rng.standard_normal(typical.shape) for reach in (1, 3)]
    points = [typical, *(typical + np.where(whole, np.rint(each), each) for each in noise)]
    for bounds, way in zip(target.space.ranges.T, (-1, 1), strict=True):
        for axis in np.flatnonzero(np.isfinite(bounds)):
            beyond = typical[:1].copy()
            beyond[:, axis] = bounds[axis] + way * (1 if whole[axis] else spread[axis] / 2)
            points.append(beyond)
    everywhere = np.concatenate(points)
    if not is_distribution(given):  # What a target declares is for the kit to enforce.
        allowed = (target.space.low < everywhere) & (everywhere < target.space.high)
        everywhere = everywhere[allowed.all(axis=1)]
    right = np.array(target.many(everywhere))
    matters = (right > np.median(right[: len(typical)]) - NEGLIGIBLE) | (right == -math.inf)
    return everywhere[matters], right[matters]


class _Submission:
    """The function being checked. `names` are for messages, and `base` is a likely point."""

    def __init__(
        self, fn: Callable[..., object], target: Target, names: list[str], base: Vector
    ) -> None:
        self._names, self._base = names, base
        self._fn, self._target, self._named = fn, target, None
        self._lowest = -math.inf
        stems = {name.partition("[")[0] for name in names}
        if len(stems) > 1 and stems <= set(inspect.signature(fn).parameters):
            self._named = NamedArguments(
                fn, names, role="The function", integers=target.space.integers
            )

    def _result(self, x: Vector) -> object:
        return self._fn(**self._named.of(x)) if self._named else self._fn(x.copy())

    def _breaks(self, x: Vector) -> bool:
        try:
            return not np.isfinite(np.asarray(self._result(x), float)).all()
        except Exception:
            return True

    def _where(
        self, x: Vector, at_fault: Callable[[Vector], bool], shown: Vector | None = None
    ) -> str:
        """`x`, or `shown`, in words. If long, it begins with the coordinates at fault in `x`."""
        shown = x if shown is None else shown
        if not self._target.space.aligned_dim:
            return self._target.describe(shown)
        order = list(range(x.size))
        if x.size > SHORT:
            order.sort(key=lambda i: not at_fault(_moved(self._base, x, i)))
        return describe([self._names[i] for i in order], shown[order])

    def __call__(self, x: Vector) -> float:
        try:
            result = self._result(x)
        except Exception as error:
            where = self._where(x, self._breaks)
            raise Failed(f"It raised {type(error).__name__} at {where}: {error}") from error
        if result is None or np.size(values := np.asarray(result)) != 1:
            got = "None" if result is None else f"shape {values.shape}"
            raise Failed(f"It returned {got}, not one number. Is a return or a .sum() missing?")
        if values.dtype.kind not in "biuf":
            raise Failed(f"It returned a {type(result).__name__}, not a real number.")
        return float(values.item())

    def compare(self, points: Array, right: Vector) -> None:
        seen = np.array([self(point) for point in points])
        if not (finite := np.isfinite(seen)).all():
            worst = int(np.argmax(np.where(finite, -math.inf, right)))
            where = self._where(points[worst], self._breaks)
            raise Failed(
                f"It is {seen[worst]} at {where}, where the density is not zero. Is the support "
                "too small, or does a product underflow before its log?"
            )
        self._lowest = float(seen.min())
        tolerance = TOLERANCE + _rounding(seen) + _rounding(right)
        if np.ptp(seen - right) > tolerance:
            slip = _familiar(seen, right, tolerance)
            raise Failed(slip or self._located(points, seen, right, tolerance))

    def require_zero(self, point: Vector) -> None:
        """NaN or an error will also do, as neither can pass for a density."""
        try:
            value = self(point)
        except Failed:
            return
        if value > self._lowest - NEGLIGIBLE:  # Something like -1e30 may stand for -inf.
            where = self._where(point, lambda x: self._target.probe(x) == -math.inf)
            raise Failed(
                f"It is {value:.4g} at {where}, which is outside the support. Return -np.inf there."
            )

    def _located(self, points: Array, seen: Vector, right: Vector, tolerance: float) -> str:
        """Which parameters the error changes with, and two points that show it."""
        errors, base = seen - right, int(np.argmax(right))
        far = int(np.argmax(np.abs(errors - errors[base])))

        def is_off(x: Vector) -> bool:
            value = self._target.probe(x)
            return value > -math.inf and bool(abs(self(x) - value - errors[base]) > tolerance)

        others = [points[far], *points[:5]]
        culprits = [
            name
            for axis, name in enumerate(self._names)
            if any(is_off(_moved(points[base], other, axis)) for other in others)
        ]
        start, end = (self._where(points[far], is_off, points[i]) for i in (base, far))
        advice = f" Look at the terms with {', '.join(culprits[:8])}." if culprits else ""
        change = right[far] - right[base]
        return (
            f"From {start} to {end}, the log-density changes by {change:.4g}, and the function is "
            f"off that by {errors[far] - errors[base]:+.3g}.{advice}"
        )


def _moved(base: Vector, other: Vector, axis: int) -> Vector:
    """`base`, with one coordinate of `other`."""
    return np.where(np.arange(base.size) == axis, other, base)


def _rounding(values: Vector) -> float:
    """What a sum of many terms may lose, in the precision that these seem to have been found in."""
    single = (values.astype(np.float32) == values).all()
    return 16 * float(np.finfo(np.float32 if single else float).eps * np.abs(values).max())


def _familiar(seen: Vector, right: Vector, tolerance: float) -> str:
    """A classic slip, if it explains the values."""
    if not np.ptp(seen):
        return f"It is {seen[0]:.4g} everywhere."
    if (seen > 0).all() and np.ptp(np.log(seen) - right) <= tolerance:
        return "It is the density itself. Return its logarithm."
    if np.ptp(seen + right) <= tolerance:
        return "It is minus the log-density, as for a minimiser. Change its sign."
    factor = np.cov(seen, right)[0, 1] / np.var(right, ddof=1)
    if np.ptp(seen - factor * right) <= tolerance * min(abs(factor), 1):
        return (
            f"It is {factor:.4g} times the log-density. Is a factor lost, or a mean taken in place "
            "of a sum?"
        )
    return ""
