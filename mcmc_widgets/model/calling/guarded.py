"""`GuardedModel`: the inside of a `Target`, which calls the user's functions safely."""

import contextlib
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Self, cast

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from mcmc_widgets.base.arrays import Array, Flags, PointLike, Vector
from mcmc_widgets.base.errors import RunError, TargetError
from mcmc_widgets.model.calling import messages
from mcmc_widgets.model.calling.far_out import (
    NUMERICAL_ERRORS,
    fails_far_out,
    lowest_plausible,
    negligible,
    stands_for_zero,
)
from mcmc_widgets.model.calling.functions import Functions, UserFunction
from mcmc_widgets.model.calling.vectorized import BatchMismatch
from mcmc_widgets.model.data import DataModel
from mcmc_widgets.model.exact import Exact
from mcmc_widgets.model.fit import Fit
from mcmc_widgets.model.model import Counts, Model
from mcmc_widgets.model.space import Space

INF = math.inf


@dataclass
class Peak:
    """The highest log-density that any fork with one start has met, and where."""

    height: float
    position: Vector


class GuardedModel(Model):
    """The user's functions. Every bad value is dealt with here, so that no sampler meets one."""

    def __init__(
        self,
        functions: Functions,
        space: Space,
        start: PointLike,
        *,
        data_model: DataModel | None = None,
        solve: Callable[[], Exact] | None = None,
        fit: Fit | None = None,
    ) -> None:
        """Check the start. `solve` is called to work out `exact` when that is first needed."""
        self.space, self.dim, self.data_model, self._solve = space, space.dim, data_model, solve
        self.fit = fit and fit.checked(space)
        self.counts = Counts()
        self._weight: float = 1
        self._is_inside = _support_test(space)
        self._use(functions)
        self._move_start(space.position(start))

    def _use(self, functions: Functions) -> None:
        self.functions, self._log_density, self._args = (
            functions,
            functions.log_density,
            functions.args,
        )
        self.has_gradient = bool(functions.grad is not None or functions.fused)
        self.gradient_is_tested = functions.gradient_is_tested
        self.is_vectorized = functions.batch is not None

    def _move_start(self, start: Vector) -> None:
        height = self._start_value(start)
        self.start, self._floor = start, lowest_plausible(height)
        self._peak, self._shared = Peak(height, start), {}
        vars(self).pop("_offsets", None)

    def __getstate__(self) -> object:
        """Pickle a built-in target by value, since its functions are closures."""
        if self.source is None:
            return vars(self)
        from joblib import wrap_non_picklable_objects

        closures = {"functions", "_log_density", "data_model", "_solve", "exact", "fit"}
        return {
            name: wrap_non_picklable_objects(each, keep_wrapper=False) if name in closures else each
            for name, each in vars(self).items()
        }

    def __repr__(self) -> str:
        return self.source or f"Target({', '.join(self.names)})"

    def __call__(self, x: ArrayLike) -> float:
        """Return the log-density at `x`. NaN is counted and becomes `-inf`."""
        try:
            value = self._evaluate(x)
        except TargetError as error:
            return self._excused(error, x)
        return value if self._floor < value <= self.counts.highest else self._unusual(value, x)

    def value_and_grad(self, x: ArrayLike) -> tuple[float, Vector]:
        if not self.has_gradient:
            return self._by_differences(x)
        gradient, grad, fused = None, self.functions.grad, self.functions.fused
        if fused is not None and (not self._is_inside or self._is_inside(np.asarray(x, float))):
            self.counts.densities += 1
            try:
                value, gradient = self._differentiate("log_density", fused, x)
                value = self._unusual(float(value), x)
            except TargetError as error:
                value = self._excused(error, x)
        else:
            value = self(x)
        if value == -INF:
            return value, np.zeros(self.dim)
        try:
            if grad is not None:
                gradient = self._differentiate("grad", grad, x)
        except TargetError as error:
            overflow = isinstance(error.__cause__, OverflowError)
            if not (overflow or (_is_numerical(error) and self._is_wild(value, np.asarray(x)))):
                raise
            gradient = np.zeros(self.dim)
        return value, self._clean_gradient(gradient, value, x)

    def probe(self, x: ArrayLike) -> float:
        try:
            value = self._evaluate(x)
        except TargetError:
            return -INF
        return value if self._floor < value < INF else self._finite_or_zero(value, x)

    def try_batch(self, points: Array) -> list[float]:
        if (values := self._together(points)) is None:
            return super().try_batch(points)
        for i in np.flatnonzero(~((self._floor < values) & (values < INF)) & (values != -INF)):
            values[i] = self._finite_or_zero(float(values[i]), points[i])
        return cast(list[float], values.tolist())

    def batch(self, points: Array) -> Vector:
        if (values := self._together(points)) is None:
            return super().batch(points)
        if not values.min() > self._floor:
            for i in np.flatnonzero(~(values > self._floor) & (values != -INF)).tolist():
                values[i] = self._unusual(float(values[i]), points[i])
        if values[top := values.argmax()] > self.counts.highest:
            values[top] = self._unusual(float(values[top]), points[top])
        return values

    def batch_with_grad(self, points: Array) -> tuple[Vector, Array]:
        if self.functions.batch_grad is None:
            return super().batch_with_grad(points)
        values, gradients = self.batch(points), np.full(points.shape, np.nan)
        gradients[values == -INF] = 0
        if (inside := values > -INF).any():
            with contextlib.suppress(Exception):  # It is explained below, one point at a time.
                gradients[inside] = self.functions.batch_grad(points[inside], *self._args)
                self.counts.gradients += int(inside.sum())
        for i in np.flatnonzero(~np.isfinite(gradients).all(axis=1)).tolist():
            gradients[i] = self.grad(points[i])
        return values, gradients

    @cached_property
    def exact(self) -> Exact | None:
        return None if self._solve is None else self._solve()

    def check_start(self, x: Vector) -> None:
        value = self._start_value(x)
        if value < self._floor and self._is_wall(value, x):
            raise messages.bad_start(-INF, self.describe(x))

    def _start_value(self, x: Vector) -> float:
        if x.size != self.dim:
            raise TargetError(f"start has {x.size} values, but there are {self.dim} parameters.")
        if fault := self.space.start_fault(x):
            raise TargetError(fault)
        with np.errstate(all="ignore"):
            value = self._evaluate(x)
        if not value > -INF:
            raise messages.bad_start(value, self.describe(x))
        if value == INF:
            self._unusual(value, x)
        return value

    def describe(self, x: ArrayLike) -> str:
        return self.space.describe(x)

    def fork(self, start: Vector | None = None) -> Self:
        copy = self._copy()
        copy.counts = Counts()
        if start is not None and not np.array_equal(start, self.start):
            copy.check_start(start)
            copy._move_start(start)
        return copy

    def renewed(self, start: Vector | None = None) -> Self:
        """Return a fork for a new run. It remembers nothing, as the data may have changed."""
        copy = self.fork(start)
        copy.counts = Counts()
        copy._use(self.functions.renewed(copy.start))
        copy._move_start(copy.start)
        return copy

    def minibatch(self, size: int, rng: Generator) -> Self:
        model = self.data_model
        if model is None:
            raise TargetError("Minibatches need rows of data: use Target.from_data.")
        if size >= model.size:
            return self
        if not model.has_gradient:
            _ = self._offsets  # Measured once, on all the rows, and inherited by every batch.
        args = (model.take(rng.integers(model.size, size=size)), model.size / size)
        copy = self._copy()
        copy._use(
            Functions(model.log_density, model.grad if model.has_gradient else None, args=args)
        )
        copy._weight = size / model.size
        # A noisy estimate must not raise the height that the other forks know.
        copy._peak = Peak(self._peak.height, self._peak.position)
        return copy

    def without_range_checks(self) -> Self:
        copy = self._copy()
        copy._is_inside = None
        return copy

    def _copy(self) -> Self:
        copy = object.__new__(type(self))
        copy.__dict__ = self.__dict__.copy()
        return copy

    def _evaluate(self, x: ArrayLike) -> float:
        """Return the user's value as a float, which may be NaN or infinite. Speed matters here."""
        point = np.array(x, float, ndmin=1)  # A copy, since some functions edit their argument.
        if len(point) != self.dim or point.ndim != 1:
            raise TargetError(f"The target takes {self.dim} numbers, not shape {point.shape}.")
        if self._is_inside and not self._is_inside(point):
            return -INF
        self.counts.densities += self._weight
        try:
            value = self._log_density(point, *self._args)
        except OverflowError:
            return -INF
        except Exception as error:
            raise messages.raised(
                "log_density",
                self._log_density,
                error,
                self.describe(x),
                integers=self.space.has_integers,
            ) from error
        if isinstance(value, float):
            return float(value)
        return messages.as_log_density(value, lambda: self.describe(x))

    def _together(self, points: Array) -> Vector | None:
        """Return the user's values from one call, or None to have the rows taken one at a time."""
        if self.functions.batch is None:
            return None
        values = np.full(len(points), -INF)
        inside = self.space.contains(points) if self._is_inside else slice(None)
        if not len(rows := np.array(points[inside], float)):
            return values if len(points) else None
        try:
            result = self.functions.batch(rows, *self._args)
            if result is None or np.ma.is_masked(result) or np.iscomplexobj(result):
                return None
            values[inside] = np.reshape(result, len(rows))
        except BatchMismatch:
            raise
        except Exception:  # Only a single point can be blamed or excused.
            return None
        self.counts.densities += len(rows)
        return values

    def _finite_or_zero(self, value: float, x: ArrayLike) -> float:
        """Return `value`, or `-inf` if it is not finite or is a constant that stands for `-inf`."""
        return value if -INF < value < INF and not self._is_wall(value, x) else -INF

    def _unusual(self, value: float, x: ArrayLike) -> float:
        """Deal with a value that is not finite, is suspiciously low, or is the highest yet."""
        if value == INF:
            raise TargetError(
                f"log_density is +inf at {self.describe(x)}: the density is infinite there. "
                "Start elsewhere, declare bounds that leave that point out, or check the sign."
            )
        if value > self._floor:
            if value > self.counts.highest:
                self.counts.highest = value
                if value > self._peak.height:
                    self._peak.height, self._peak.position = value, np.array(x, float, ndmin=1)
            return value
        if math.isnan(value):
            self.counts.nans += 1
            if "nans" not in self.counts.examples:
                self.counts.examples["nans"] = self.describe(x)
        return self._finite_or_zero(value, x)

    def _excused(self, error: TargetError, x: ArrayLike) -> float:
        """Return `-inf` for a numerical error far from the mass. Raise any other error."""
        if isinstance(error.__cause__, OverflowError):
            return -INF
        height, peak, point = self._peak.height, self._peak.position, np.array(x, float, ndmin=1)
        aside = self.fork()._raw  # These calls depend on the peak, so a chain does not count them.
        with np.errstate(all="ignore"):
            if not (_is_numerical(error) and fails_far_out(aside, self.space, peak, height, point)):
                raise error
        self.counts.errors += 1
        if "errors" not in self.counts.examples:
            cause = error.__cause__
            said = str(cause).partition("\n")[0].rstrip(".:")
            self.counts.examples["errors"] = (
                f"{type(cause).__name__} at {self.describe(x)}: {said}."
            )
        return -INF

    def _is_wall(self, value: float, x: ArrayLike) -> bool:
        with np.errstate(all="ignore"):
            point = np.array(x, float, ndmin=1)
            # An integer cannot be nudged, so a value that only integers decide is taken as it is.
            start = np.where(self.space.integers, point, self.start)
            nudged = not self.space.has_integers or bool((start != point).any())
            return nudged and stands_for_zero(self._raw, start, point, value)

    def _raw(self, x: Vector) -> float:
        """Return the user's value as it is, or NaN for an error."""
        try:
            return self._evaluate(self.space.rounded(x))
        except TargetError:
            return math.nan

    def _differentiate(self, role: str, function: UserFunction, x: ArrayLike) -> Any:
        """Call one of the user's functions that gives a gradient."""
        self.counts.gradients += self._weight
        try:
            return function(np.array(x, float, ndmin=1), *self._args)
        except Exception as error:
            raise messages.raised(role, function, error, self.describe(x)) from error

    def _clean_gradient(self, raw: object, value: float, x: ArrayLike) -> Vector:
        try:
            gradient = np.array(raw, float, ndmin=1)  # A copy: some functions reuse their buffer.
        except (TypeError, ValueError) as error:
            raise TargetError(f"grad returned {raw!r} at {self.describe(x)}.") from error
        if self.space.has_integers and raw is not None:
            gradient = _without_integers(gradient, self.space.integers)
        if raw is None or gradient.shape != self.start.shape:
            got = None if raw is None else f"shape {gradient.shape}"
            raise TargetError(
                f"grad returned {got} at {self.describe(x)}. It must return shape "
                f"{self.start.shape}: one derivative for each parameter."
            )
        if math.isfinite(gradient.dot(gradient)) or np.isfinite(gradient).all():
            return gradient
        if self._is_wild(value, np.asarray(x)):
            return np.zeros(self.dim)
        raise TargetError(
            f"The gradient is NaN or infinite at {self.describe(x)}, where the log-density is "
            "finite. Handle that point in grad, start elsewhere, or leave grad out."
        )

    def _is_wild(self, value: float, x: Vector) -> bool:
        """Return whether `x` is so far from the mass that a correct formula may overflow.

        A gradient of zero there is still a function of position, so samplers stay exact.
        """
        return value < self._peak.height - negligible(self.dim) or bool(np.abs(x).max() > 1e100)


def _support_test(space: Space) -> Callable[[Vector], object] | None:
    """Return the fastest form of `space.contains` for one point, or None if all points pass."""
    bounded = np.flatnonzero(np.isfinite(space.low) | np.isfinite(space.high)).tolist()
    if space.has_integers or space.ordered:
        return space.contains
    walls = [(i, float(space.low[i]), float(space.high[i])) for i in bounded]
    return partial(_is_between, walls) if walls else None


def _is_between(walls: list[tuple[int, float, float]], x: Vector) -> bool:
    for i, low, high in walls:  # noqa: SIM110 (a generator takes twice as long)
        if not low < x[i] < high:
            return False
    return True


def _without_integers(gradient: Vector, integers: Flags) -> Vector:
    """Set each integer's entry to zero. A user may put anything there, or leave those out."""
    if gradient.shape == integers.shape:
        return np.where(integers, 0.0, gradient)
    if gradient.shape != (np.count_nonzero(~integers),):
        return gradient
    full = np.zeros(integers.size)
    full[~integers] = gradient
    return full


def _is_numerical(error: TargetError) -> bool:
    cause = error.__cause__
    return isinstance(cause, NUMERICAL_ERRORS) and not isinstance(cause, RunError)
