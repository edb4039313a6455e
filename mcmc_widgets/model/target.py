"""`Target`: a user's log-density, made safe to sample."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from mcmc_widgets.model import faults
from mcmc_widgets.model.arguments import Bounds, as_args, as_limits, as_names, as_point, labels_of
from mcmc_widgets.model.arrays import Array, Vector
from mcmc_widgets.model.data import DataModel
from mcmc_widgets.model.differences import STEP, axis_widths, slopes
from mcmc_widgets.model.errors import TargetError
from mcmc_widgets.model.exact import Exact, Outputs

INF = math.inf


@dataclass(slots=True)
class Tally:
    """What has been asked of a target. A minibatch counts as its share of the data."""

    densities: float = 0
    gradients: float = 0
    nans: int = 0
    first_nan: Vector | None = None
    highest: float = -INF
    """The highest log-density at which a gradient was taken."""


class Target:
    """A log-density, known up to a constant, and a point at which to start.

    Calling it gives a float that is finite or `-inf`, so samplers never meet a bad value.

    Parameters
    ----------
    log_density
        `log_density(x, *args)` takes a 1-D float array and returns one number.
    start
        A point inside the support. A dict or a Series also supplies the names.
    names
        One for each parameter.
    bounds
        Maps a name to `(low, high)`, with None for an open end. The name `theta` covers
        `theta[0]`, `theta[1]`, ... The function is never called on or beyond a bound.
    grad
        `grad(x, *args)`, the gradient of `log_density`. Central differences by default.
    args
        Extra arguments for both functions, such as the data.

    Examples
    --------
    >>> target = Target(lambda x: 2 * np.log(x[0]) - x[0], 1, names="t", bounds={"t": (0, None)})
    >>> target([1.0]), target([-1.0]), target.grad([1.0]).round(3)
    (-1.0, -inf, array([1.]))
    """

    data_model: DataModel | None = None
    """The prior, likelihood and rows behind a target from `from_data`."""
    outputs: Outputs | None = None
    """Set where the named quantities are not the coordinates, as by `from_pymc`."""
    fused: Callable[[Vector], tuple[Any, Any]] | None = None
    """Value and gradient in one call, where a library's autodiff gives both at once."""
    solve: Callable[[], Exact] | None = None
    """Works out `exact`, when that is first wanted."""
    source: str | None = None
    """The expression that builds this target, for Show code."""
    unchecked_gradient: bool = False
    """Whether the gradient was written by hand, and so should be checked before a run."""

    def __init__(
        self,
        log_density: Callable[..., Any],
        start: Any,
        *,
        names: Iterable[str] | None = None,
        bounds: Bounds | None = None,
        grad: Callable[..., Any] | None = None,
        args: Any = (),
    ) -> None:
        if not callable(log_density) or not (grad is None or callable(grad)):
            raise TargetError("log_density and grad must be functions: pass lp, not lp(x).")
        names = labels_of(start) if names is None else names
        self.names = self.coordinate_names = as_names(names, as_point(start).size)
        self.start = as_point(start, self.names)
        self.dim = self.start.size
        self.low, self.high = as_limits(bounds, self.names)
        self.tally = Tally()
        self.memo: dict[str, Any] = {}
        """What was dear to work out, shared by all the chains that have this start."""
        self.unchecked_gradient = grad is not None
        self._log_density, self._grad = log_density, grad
        self._args = as_args(args)
        self._weight: float = 1
        self._walls = [
            (i, low, high)
            for i, (low, high) in enumerate(zip(self.low.tolist(), self.high.tolist(), strict=True))
            if low > -INF or high < INF
        ]
        self.check_start(self.start)

    def __repr__(self) -> str:
        return self.source or f"Target({', '.join(self.names)})"

    def __call__(self, x: ArrayLike) -> float:
        """The log-density at `x`. NaN is counted and becomes `-inf`."""
        value = self._evaluate(x)
        return value if -INF < value < INF else self._extreme(value, x)

    def grad(self, x: ArrayLike) -> Vector:
        """The gradient of the log-density at `x`."""
        return self.value_and_grad(x)[1]

    def value_and_grad(self, x: ArrayLike) -> tuple[float, Vector]:
        """The log-density and its gradient, which is zero outside the support."""
        if self.fused is not None and self._inside(x):
            self.tally.densities += 1
            value, gradient = self._guarded("log_density", self.fused, x) or (-INF, None)
            if -INF < (value := float(value)) < INF:
                return value, self._clean_gradient(gradient, value, x)
            return self._extreme(value, x), np.zeros(self.dim)
        value = self(x)
        if value == -INF:
            return value, np.zeros(self.dim)
        if self._grad is None:
            nearby = self.probe_all(np.asarray(x) + self._offsets)
            return value, slopes(value, nearby) / (STEP * self.widths)
        return value, self._clean_gradient(self._guarded("grad", self._grad, x), value, x)

    @property
    def has_gradient(self) -> bool:
        """Whether the gradient is analytic, not a finite difference."""
        return self._grad is not None or self.fused is not None

    @cached_property
    def widths(self) -> Vector:
        """How far the density reaches along each axis, judged at the start."""
        with np.errstate(all="ignore"):
            return axis_widths(self.fork().probe, self.start)

    @cached_property
    def exact(self) -> Exact | None:
        """The right answers, where they are known."""
        return None if self.solve is None else self.solve()

    def probe(self, x: ArrayLike) -> float:
        """The log-density at a point of the kit's own choosing, where failure only means `-inf`."""
        try:
            value = self._evaluate(x)
        except TargetError:
            return -INF
        return value if value < INF else -INF

    def probe_all(self, points: Array) -> list[float]:
        """`probe` at each row."""
        return [self.probe(point) for point in points]

    def check_start(self, x: Vector) -> None:
        """Raise `TargetError` unless a chain can start at `x`."""
        if x.size != self.dim:
            raise TargetError(f"start has {x.size} values, but there are {self.dim} parameters.")
        for i, low, high in self._walls:
            if not low < x[i] < high:
                raise TargetError(
                    f"The start, {self.describe(x)}, is outside the bounds: "
                    f"{self.coordinate_names[i]} must lie strictly between {low:g} and {high:g}."
                )
        with np.errstate(all="ignore"):
            value = self._evaluate(x)
        if not value > -INF:
            raise faults.bad_start(value, self.describe(x))
        if value == INF:
            self._extreme(value, x)

    def describe(self, x: ArrayLike) -> str:
        """A point in words, for a message."""
        return faults.describe(self.coordinate_names, np.ravel(x))

    def report(self, points: Array) -> Array:
        """The named quantities at `points`: the points themselves, unless there are `outputs`."""
        if self.outputs is None:
            return points
        rows = [self.outputs.compute(point) for point in points.reshape(-1, self.dim)]
        return np.reshape(rows, (*points.shape[:-1], len(self.names)))

    def fork(self, start: Vector | None = None) -> Self:
        """The same target with a tally of its own, and perhaps another start."""
        twin = self._twin()
        twin.tally = Tally()
        if start is not None and not np.array_equal(start, self.start):
            twin.check_start(start)
            twin.start, twin.memo = start, {}
            for judged_at_start in ("widths", "_offsets"):
                twin.__dict__.pop(judged_at_start, None)
        return twin

    def minibatch(self, size: int, rng: Generator) -> "Target":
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
        batch.fused = None
        return batch

    @classmethod
    def from_data(
        cls,
        log_prior: Callable[[Vector], Any],
        log_likelihood: Callable[[Vector, Any], Any],
        data: Any,
        start: Any,
        *,
        names: Iterable[str] | None = None,
        bounds: Bounds | None = None,
        grad: Callable[[Vector], Any] | None = None,
        grad_log_prior: Callable[[Vector], Any] | None = None,
        grad_log_likelihood: Callable[[Vector, Any], Any] | None = None,
        sample_prior: Callable[[Generator], Any] | None = None,
        simulate: Callable[[Vector, Generator], Any] | None = None,
    ) -> Self:
        """A posterior from a prior and a likelihood that gives one value a row.

        Parameters
        ----------
        log_prior, log_likelihood
            `log_prior(x)` gives one number, and `log_likelihood(x, rows)` one for each row.
        data
            An array, list, Series or DataFrame, or a dict or tuple of equally long arrays.
        start, names, bounds, grad
            As for `Target`. `grad(x)` is that of the whole log-posterior.
        grad_log_prior, grad_log_likelihood
            Gradients that also serve minibatches. The second takes `(x, rows)`, and gives the
            gradient summed over the rows, or one gradient a row.
        sample_prior, simulate
            For `samplers.rejection`: `sample_prior(rng)` gives a point, and `simulate(x, rng)` a
            whole data set.

        Examples
        --------
        >>> target = Target.from_data(
        ...     lambda x: 0.0, lambda x, rows: -((rows - x[0]) ** 2) / 2, [1.0, 3.0], start=0
        ... )
        >>> target([2.0])
        -1.0
        """
        model = DataModel(
            log_prior, log_likelihood, data, grad_log_prior, grad_log_likelihood, sample_prior,
            simulate,
        )  # fmt: skip
        gradient = grad or (model.grad if model.has_gradient else None)
        target = cls(model.log_density, start, names=names, bounds=bounds, grad=gradient)
        target.data_model = model
        return target

    @staticmethod
    def from_torch(fn: Callable[..., Any], start: Any, **options: Any) -> "Target":
        """A target from a PyTorch function of one 1-D tensor. Options are those of `Target`."""
        from mcmc_widgets.model.adapters.torch import from_torch

        return from_torch(fn, start, **options)

    @staticmethod
    def from_jax(fn: Callable[..., Any], start: Any, **options: Any) -> "Target":
        """A target from a JAX function of one 1-D array. Options are those of `Target`."""
        from mcmc_widgets.model.adapters.jax import from_jax

        return from_jax(fn, start, **options)

    @staticmethod
    def from_tensorflow(fn: Callable[..., Any], start: Any, **options: Any) -> "Target":
        """A target from a TensorFlow function, such as a `joint_log_prob` closure."""
        from mcmc_widgets.model.adapters.tensorflow import from_tensorflow

        return from_tensorflow(fn, start, **options)

    @staticmethod
    def from_pymc(model: Any) -> "Target":
        """A target from a PyMC model, with its own names and draws on the constrained scale."""
        from mcmc_widgets.model.adapters.pymc import from_pymc

        return from_pymc(model)

    @cached_property
    def _offsets(self) -> Array:
        steps = np.diag(STEP * self.widths)
        return np.vstack([steps, -steps])

    def _twin(self) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__ = self.__dict__.copy()
        return twin

    def _inside(self, x: Any) -> bool:
        return not self._walls or all(low < x[i] < high for i, low, high in self._walls)

    def _evaluate(self, x: ArrayLike) -> float:
        """The user's value as a float, which may be NaN or infinite. This is the hot path."""
        point = np.array(x, float, ndmin=1)  # A copy, since some functions edit their argument.
        if len(point) != self.dim or point.ndim != 1:
            raise TargetError(f"The target takes {self.dim} numbers, not shape {point.shape}.")
        for i, low, high in self._walls:
            if not low < point[i] < high:
                return -INF
        self.tally.densities += self._weight
        try:
            value = self._log_density(point, *self._args)
        except OverflowError:
            return -INF
        except Exception as error:
            raise faults.raised(
                "log_density", self._log_density, error, self.describe(x)
            ) from error
        if isinstance(value, float):
            return float(value)
        return faults.as_log_density(value, lambda: self.describe(x))

    def _extreme(self, value: float, x: ArrayLike) -> float:
        if value == INF:
            raise TargetError(
                f"log_density is +inf at {self.describe(x)}: the density is infinite there. "
                "Start elsewhere, declare bounds that leave that point out, or check the sign."
            )
        if math.isnan(value):
            self.tally.nans += 1
            if self.tally.first_nan is None:
                self.tally.first_nan = np.array(x, float, ndmin=1)
        return -INF

    def _guarded(self, role: str, function: Callable[..., Any], x: ArrayLike) -> Any:
        """Call a function that computes a gradient. An overflow gives False."""
        self.tally.gradients += self._weight
        try:
            return function(np.array(x, float, ndmin=1), *self._args)
        except OverflowError:
            return False
        except Exception as error:
            raise faults.raised(role, function, error, self.describe(x)) from error

    def _clean_gradient(self, raw: Any, value: float, x: ArrayLike) -> Vector:
        if raw is False:
            return np.zeros(self.dim)
        try:
            gradient = np.array(raw, float, ndmin=1)  # A copy: some functions reuse their buffer.
        except (TypeError, ValueError) as error:
            raise TargetError(f"grad returned {raw!r} at {self.describe(x)}.") from error
        if raw is None or gradient.shape != self.start.shape:
            got = None if raw is None else f"shape {gradient.shape}"
            raise TargetError(
                f"grad returned {got} at {self.describe(x)}. It must return shape "
                f"{self.start.shape}: one derivative for each parameter."
            )
        if math.isfinite(gradient.dot(gradient)) or np.isfinite(gradient).all():
            if value > self.tally.highest:
                self.tally.highest = value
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
        highest = max(self.tally.highest, self.probe(self.start))
        return value < highest - 20 - self.dim or bool(np.abs(x).max() > 1e100)
