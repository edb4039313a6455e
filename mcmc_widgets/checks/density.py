"""Test whether a function is a target's log-density, up to a constant."""

import contextlib
import inspect
import itertools
import math
from collections.abc import Callable, Iterator

import numpy as np
from numpy.random import Generator

from mcmc_widgets.base.arguments import as_seed, signature
from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.base.by_name import NamedArguments
from mcmc_widgets.base.formatting import describe
from mcmc_widgets.checks.borrowing import require_own_work
from mcmc_widgets.checks.report import Failed, Report
from mcmc_widgets.checks.trials import exact_draws
from mcmc_widgets.checks.unanswered import allowing_stubs
from mcmc_widgets.engine.starts import stream
from mcmc_widgets.model.calling.far_out import negligible
from mcmc_widgets.model.calling.named import LoneParameter
from mcmc_widgets.model.coerce import TargetLike, as_model, is_distribution
from mcmc_widgets.model.model import Model
from mcmc_widgets.samplers.conditional.gibbs import gibbs
from mcmc_widgets.samplers.metropolis.adaptive_metropolis import adaptive_metropolis

POINTS, STRIDE = 100, 20
"""The number of typical points, and the steps between them if they come from a chain."""
TOLERANCE = 1e-4
"""The largest error in a log-density that passes. No run could detect an error this small."""


@allowing_stubs
def check_density(
    fn: Callable[..., object], target: TargetLike, *, own_work: bool = False, seed: int = 0
) -> Report:
    """Check that `fn` is the log-density of `target`, up to a constant.

    They are compared in the mass, in the tails, and outside the support. As in a run, `fn` is not
    called beyond the bounds or integer ranges that a `Target` declares. It takes one array, or the
    parameters by name. With `own_work=True`, as in an exercise, it fails if it calls `target` or
    one of the kit's own targets.

    Examples
    --------
    >>> from scipy import stats
    >>> check_density(lambda x: -x[0] ** 2, stats.norm())
    <lambda> failed:
    - It is 2 times the log-density. Is a factor lost, or a mean taken in place of a sum?
    """
    if not callable(fn):
        raise TypeError("check_density takes the function itself: pass lp, not lp(x).")
    model, name = as_model(target), getattr(fn, "__name__", type(fn).__name__)
    with np.errstate(all="ignore"):
        points, right = _points(target, model, stream(as_seed(seed), 0, 1))
        inside = right > -math.inf
        try:
            submission = _Submission(fn, model, _names(fn, target, model), points[np.argmax(right)])
            if own_work:
                parts = (
                    [inspect.unwrap(model.data_model.log_likelihood)] if model.data_model else []
                )
                require_own_work(
                    lambda: submission(points[0]), [target, *parts], "targets", "widgets"
                )
            submission.compare(points[inside], right[inside])
            for point in points[~inside]:
                submission.require_zero(point)
        except Failed as failure:
            return Report(name, "", failure.args)
    return Report(name, f"it is the log-density, up to a constant, at {len(points)} points")


def _names(fn: Callable[..., object], given: TargetLike, target: Model) -> list[str]:
    """Return the parameters' names for messages.

    A SciPy distribution has no name for its variable, so the function's argument is used.
    """
    if is_distribution(given) and target.dim == 1:
        with contextlib.suppress(ValueError):  # A built-in function may have no signature.
            return list(signature(fn).parameters)[:1] or target.names
    return list(target.space.coordinate_names)


def _points(given: TargetLike, target: Model, rng: Generator) -> tuple[Array, Vector]:
    """Return the test points, and the right log-density at each.

    Typical points come first, then points further out, and then one beyond each bound.
    """
    typical = exact_draws(given, target, rng, POINTS)
    if typical is None:
        walker = gibbs if target.space.has_integers else adaptive_metropolis
        # The chain has only to reach the mass and move about in it. It need not converge.
        steps = walker(target, target.start, rng, step_size=target.widths.min())
        thinned = itertools.islice(steps, 0, STRIDE * POINTS, STRIDE)
        typical = np.array([step.position for step in thinned])[::-1]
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
    if not is_distribution(given):  # The kit itself enforces a `Target`'s bounds.
        allowed = (target.space.low < everywhere) & (everywhere < target.space.high)
        everywhere = everywhere[allowed.all(axis=1)]
    right = np.array(target.try_batch(everywhere))
    # A point far below the typical ones is excused, since `log(pdf)` may underflow there.
    lowest = np.median(right[: len(typical)]) - negligible(target.dim)
    matters = (right > lowest) | (right == -math.inf)
    return everywhere[matters], right[matters]


class _Submission:
    """The function being checked. `names` are for messages, and `base` has a high density."""

    def __init__(
        self, fn: Callable[..., object], target: Model, names: list[str], base: Vector
    ) -> None:
        self._names, self._base = names, base
        self._fn = LoneParameter(fn, whole=target.space.has_integers) if target.dim == 1 else fn
        self._target, self._named = target, None
        self._lowest = -math.inf
        stems = list(dict.fromkeys(name.partition("[")[0] for name in names))
        arguments = signature(fn).parameters if len(stems) > 1 else {}
        if set(stems) <= set(arguments):
            self._named = NamedArguments(
                fn, names, role="The function", integers=target.space.integers
            )
        elif sum(each.default is each.empty for each in arguments.values()) > 1:
            raise Failed(
                f"Its arguments are named {', '.join(arguments)}. Name them after the parameters, "
                f"{', '.join(stems)}, or take one array of them all."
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
        """Describe the point `shown`, which by default is `x`.

        The coordinates at fault in `x` come first, because a message shortens a long point.
        """
        shown = x if shown is None else shown
        if not self._target.space.aligned_dim:
            return self._target.describe(shown)
        order = sorted(range(x.size), key=lambda i: not at_fault(_moved(self._base, x, i)))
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
            for slip, values in _slips(self._target, points, seen, right):
                if np.ptp(values) <= tolerance:
                    raise Failed(slip)
            raise Failed(self._located(points, seen, right, tolerance))

    def require_zero(self, point: Vector) -> None:
        """Raise `Failed` unless the function gives a zero density, NaN or an error at `point`."""
        try:
            value = self(point)
        except Failed:
            return
        if value > self._lowest - negligible(point.size):  # -1e30, say, may stand for -inf.
            where = self._where(point, lambda x: self._target.probe(x) == -math.inf)
            raise Failed(
                f"It is {value:.4g} at {where}, which is outside the support. Return -np.inf there."
            )

    def _located(self, points: Array, seen: Vector, right: Vector, tolerance: float) -> str:
        """Describe two points that show the error, and name the parameters that it depends on."""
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
    """Return `base`, with coordinate `axis` taken from `other`."""
    return np.where(np.arange(base.size) == axis, other, base)


def _rounding(values: Vector) -> float:
    """Return the rounding error to allow in `values`, which may be in single precision."""
    single = (values.astype(np.float32) == values).all()
    return 16 * float(np.finfo(np.float32 if single else float).eps * np.abs(values).max())


def _slips(
    target: Model, points: Array, seen: Vector, right: Vector
) -> Iterator[tuple[str, Vector]]:
    """Yield each common slip's hint, and the errors that are left if that slip was made."""
    yield f"It is {seen[0]:.4g} everywhere.", np.where(seen == seen[0], 0, np.inf)
    yield "It is the density itself. Return its logarithm.", np.log(seen) - right
    yield "It is minus the log-density, as for a minimiser. Change its sign.", seen + right
    factor = np.cov(seen, right)[0, 1] / np.var(right, ddof=1)
    advice = "Is a factor lost, or a mean taken in place of a sum?"
    errors = (seen - factor * right) / min(abs(factor), 1)
    yield f"It is {factor:.4g} times the log-density. {advice}", errors
    if (data := target.data_model) is not None:
        prior = np.ravel([data.log_prior(point.copy()) for point in points])
        likelihood = right - prior
        yield "It is the log-likelihood alone. Add the log-prior.", seen - likelihood
        yield "It is the log-prior alone. Add the log-likelihood.", seen - prior
        errors = seen - prior - likelihood / data.size
        yield "It takes the mean of the log-likelihoods. Take their sum.", errors
        errors = seen - data.size * prior - likelihood
        yield "It adds the log-prior once for each observation. Add it only once.", errors
    if (scale := getattr(target.distribution, "kwds", {}).get("scale")) is not None:
        errors = seen - target.try_batch(points * scale**2)
        yield "Its scale is 1 over the right one. Is a rate given in place of a scale?", errors
