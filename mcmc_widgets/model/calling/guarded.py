"""The inside of a `Target`: calling the user's functions safely."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any, Self, cast

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from mcmc_widgets.base.arrays import Array, PointLike, Vector
from mcmc_widgets.base.errors import RunError, TargetError
from mcmc_widgets.model.calling import messages
from mcmc_widgets.model.calling.differences import STEP, slopes
from mcmc_widgets.model.calling.far_out import (
    NUMERICAL_ERRORS,
    fails_far_out,
    lowest_plausible,
    negligible,
    stands_for_zero,
)
from mcmc_widgets.model.calling.functions import Functions, UserFunction
from mcmc_widgets.model.data import DataModel
from mcmc_widgets.model.density import Counts, Density
from mcmc_widgets.model.exact import Exact
from mcmc_widgets.model.fit import Fit
from mcmc_widgets.model.ranges import IntegerRanges
from mcmc_widgets.model.space import Space

INF = math.inf


class GuardedDensity(Density):
    """The user's functions, with every bad value dealt with once, so that no sampler meets one."""

    def _assemble(
        self,
        functions: Functions,
        space: Space,
        start: PointLike,
        data_model: DataModel | None,
        solve: Callable[[], Exact] | None,
        source: str | None,
        fit: Fit | None,
    ) -> None:
        self.functions, self.space, self.data_model = functions, space, data_model
        self.source, self._solve = source, solve
        self.fit = fit and fit.checked(space)
        self.dim, self._start = space.dim, space.position(start)
        self.counts = Counts()
        self.memo = {}
        # Kept apart from `functions` for speed, and because a minibatch has its own.
        self._log_density, self._grad = functions.log_density, functions.grad
        self._fused, self._args = functions.fused, functions.args
        self._many = functions.many
        self._weight: float = 1
        ends = zip(space.low.tolist(), space.high.tolist(), strict=True)
        self._walls = [
            (i, low, high)
            for i, (low, high) in enumerate(ends)
            if (low > -INF or high < INF) and not space.integers[i]
        ]
        self._integers = IntegerRanges(space.integers, space.ranges) if space.has_integers else None
        self._at_start = self._start_value(self._start)
        self._floor = lowest_plausible(self._at_start)

    @property
    def start(self) -> Vector:
        """The position at which chains begin."""
        return self._start

    def __call__(self, x: ArrayLike) -> float:
        """The log-density at `x`. NaN is counted and becomes `-inf`."""
        try:
            value = self._evaluate(x)
        except TargetError as error:
            return self._excused(error, x)
        return value if self._floor < value <= self.counts.highest else self._unusual(value, x)

    def value_and_grad(self, x: ArrayLike) -> tuple[float, Vector]:
        """The log-density and its gradient, which is zero outside the support."""
        gradient = None
        if self._fused is not None and self._inside(x):
            self.counts.densities += 1
            try:
                value, gradient = self._differentiate("log_density", self._fused, x)
                value = self._unusual(float(value), x)
            except TargetError as error:
                value = self._excused(error, x)
        else:
            value = self(x)
        if value == -INF:
            return value, np.zeros(self.dim)
        if not self.has_gradient:
            nearby = self.many(np.asarray(x) + self._offsets)
            return value, slopes(value, nearby) / (STEP * self.widths)
        try:
            if self._fused is None and self._grad is not None:
                gradient = self._differentiate("grad", self._grad, x)
        except TargetError as error:
            overflow = isinstance(error.__cause__, OverflowError)
            if not (overflow or (_is_numerical(error) and self._is_wild(value, np.asarray(x)))):
                raise
            gradient = np.zeros(self.dim)
        return value, self._clean_gradient(gradient, value, x)

    @property
    def has_gradient(self) -> bool:
        """Whether the gradient is analytic, not a finite difference."""
        return self._grad is not None or self._fused is not None

    @cached_property
    def exact(self) -> Exact | None:
        """The right answers, where they are known."""
        return None if self._solve is None else self._solve()

    def probe(self, x: ArrayLike) -> float:
        """The log-density at a point of the kit's own choosing, where failure only means `-inf`."""
        try:
            value = self._evaluate(x)
        except TargetError:
            return -INF
        if self._floor < value < INF:
            return value
        return value if -INF < value < INF and not self._is_wall(value, x) else -INF

    def check_start(self, x: Vector) -> None:
        """Raise `TargetError` unless a chain can start at `x`."""
        value = self._start_value(x)
        if value < self._floor and self._is_wall(value, x):
            raise messages.bad_start(-INF, self.describe(x))

    def _start_value(self, x: Vector) -> float:
        if x.size != self.dim:
            raise TargetError(f"start has {x.size} values, but there are {self.dim} parameters.")
        if self._integers and (fault := self.space.integer_fault(x)):
            raise TargetError(f"At the start, {fault}.")
        for i, low, high in self._walls:
            if not low < x[i] < high:
                raise TargetError(
                    f"The start, {self.describe(x)}, is outside the bounds: "
                    f"{self.space.coordinate_names[i]} must lie strictly between {low:g} and "
                    f"{high:g}."
                )
        with np.errstate(all="ignore"):
            value = self._evaluate(x)
        if not value > -INF:
            raise messages.bad_start(value, self.describe(x))
        if value == INF:
            self._unusual(value, x)
        return value

    def describe(self, x: ArrayLike) -> str:
        """A point in words, for a message."""
        return self.space.describe(x)

    def fork(self, start: Vector | None = None) -> Self:
        """The same target with counts of its own, and perhaps another start."""
        twin = self._twin()
        twin.counts = Counts()
        if start is not None and not np.array_equal(start, self.start):
            twin.check_start(start)
            twin._start, twin._at_start = start, twin._start_value(start)
            twin._floor = lowest_plausible(twin._at_start)
            twin._forget()
        return twin

    def afresh(self, start: Vector | None = None) -> Self:
        """The same target with nothing remembered, as the data behind it may have changed."""
        twin = self.fork()
        start = self.start if start is None else start
        if start is not self.start:
            twin.check_start(start)
        twin._assemble(
            self.functions.renewed(start),
            self.space,
            start,
            self.data_model,
            self._solve,
            self.source,
            self.fit,
        )
        twin._forget()
        return twin

    def _forget(self) -> None:
        self.memo = {}
        for measured in ("widths", "_offsets"):
            self.__dict__.pop(measured, None)

    def minibatch(self, size: int, rng: Generator) -> Self:
        """An unbiased estimate of this target from `size` rows, drawn with replacement."""
        model = self.data_model
        if model is None:
            raise TargetError("Minibatches need rows of data: use Target.from_data.")
        if size >= model.size:
            return self
        if not model.has_gradient:
            _ = self._offsets  # Measured once, on all the rows, and inherited by every batch.
        batch = self._twin()
        batch._weight = size / model.size
        batch._args = (model.take(rng.integers(model.size, size=size)), model.size / size)
        batch._log_density = model.log_density
        batch._grad = model.grad if model.has_gradient else None
        batch._fused = batch._many = None
        batch.memo = {}  # A noisy estimate says nothing of how high the density gets.
        return batch

    @cached_property
    def _offsets(self) -> Array:
        steps = np.diag(STEP * self.widths)
        return np.vstack([steps, -steps])

    def unwalled(self) -> Self:
        """The same target and counts, quicker, for a caller that keeps to the ranges itself."""
        twin = self._twin()
        twin._walls, twin._integers = [], None
        return twin

    def _twin(self) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__ = self.__dict__.copy()
        return twin

    def _inside(self, x: ArrayLike) -> bool:
        point = cast(Vector, x)
        if self._integers and not self._integers.hold_at(np.asarray(x, float)):
            return False
        return not self._walls or all(low < point[i] < high for i, low, high in self._walls)

    def _evaluate(self, x: ArrayLike) -> float:
        """The user's value as a float, which may be NaN or infinite. This is the hot path."""
        point = np.array(x, float, ndmin=1)  # A copy, since some functions edit their argument.
        if len(point) != self.dim or point.ndim != 1:
            raise TargetError(f"The target takes {self.dim} numbers, not shape {point.shape}.")
        for i, low, high in self._walls:
            if not low < point[i] < high:
                return -INF
        if self._integers and not self._integers.hold_at(point):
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
                lone=self.space.dim == 1,
            ) from error
        if isinstance(value, float):
            return float(value)
        return messages.as_log_density(value, lambda: self.describe(x))

    @property
    def _peak(self) -> tuple[float, Vector]:
        """The highest value that any chain or climb from this start has met, and where."""
        return cast(tuple[float, Vector], self.memo.get("peak", (self._at_start, self._start)))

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
                if value > self._peak[0]:
                    self.memo["peak"] = value, np.array(x, float, ndmin=1)
            return value
        if math.isnan(value):
            self.counts.nans += 1
            if "nans" not in self.counts.examples:
                self.counts.examples["nans"] = self.describe(x)
        return value if value > -INF and not self._is_wall(value, x) else -INF

    def _excused(self, error: TargetError, x: ArrayLike) -> float:
        """`-inf` for a numerical error far from the mass. Any other is raised."""
        if isinstance(error.__cause__, OverflowError):
            return -INF
        height, peak = self._peak
        point = np.array(x, float, ndmin=1)
        with np.errstate(all="ignore"):
            if not (
                _is_numerical(error) and fails_far_out(self._aside, self.space, peak, height, point)
            ):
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
            start = np.where(self.space.integers, point, self._start)
            nudged = not self.space.has_integers or bool((start != point).any())
            return nudged and stands_for_zero(self._aside, start, point, value)

    def _aside(self, x: Vector) -> float:
        """The raw value, or NaN for an error. It is no part of what a chain has cost."""
        spent = self.counts.densities
        try:
            return self._evaluate(self.space.rounded(x))
        except TargetError:
            return math.nan
        finally:
            self.counts.densities = spent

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
        if self._integers and raw is not None:
            gradient = self._integers.zeroed(gradient)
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
        """Whether this is far from the mass, where right formulas overflow.

        A gradient of zero there is still a function of position, so samplers stay exact.
        """
        return value < self._peak[0] - negligible(self.dim) or bool(np.abs(x).max() > 1e100)


def _is_numerical(error: TargetError) -> bool:
    cause = error.__cause__
    return isinstance(cause, NUMERICAL_ERRORS) and not isinstance(cause, RunError)
