"""`Target`: a user's log-density, made safe to sample."""

import math
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from mcmc_widgets.base.arguments import as_args
from mcmc_widgets.base.arrays import Array, PointLike, Vector
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.model import messages
from mcmc_widgets.model.data import DataModel
from mcmc_widgets.model.density import Counts, Density
from mcmc_widgets.model.differences import STEP, slopes
from mcmc_widgets.model.exact import Exact
from mcmc_widgets.model.fit import Fit
from mcmc_widgets.model.functions import Functions, UserFunction
from mcmc_widgets.model.space import Bounds, Space, space_of

INF = math.inf


class Target(Density):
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
    fit
        The model drawn on its data: see `Fit`.

    Examples
    --------
    >>> target = Target(lambda x: 2 * np.log(x[0]) - x[0], 1, names="t", bounds={"t": (0, None)})
    >>> target([1.0]), target([-1.0]), target.grad([1.0]).round(3)
    (-1.0, -inf, array([1.]))
    """

    def __init__(
        self,
        log_density: UserFunction,
        start: PointLike,
        *,
        names: Iterable[str] | None = None,
        bounds: Bounds | None = None,
        grad: UserFunction | None = None,
        args: object = (),
        fit: Fit | None = None,
    ) -> None:
        if not callable(log_density) or not (grad is None or callable(grad)):
            raise TargetError("log_density and grad must be functions: pass lp, not lp(x).")
        functions = Functions(log_density, grad, args=as_args(args))
        self._assemble(functions, space_of(start, names, bounds), start, None, None, None, fit)

    @classmethod
    def from_parts(
        cls,
        functions: Functions,
        space: Space,
        start: PointLike,
        *,
        data_model: DataModel | None = None,
        solve: Callable[[], Exact] | None = None,
        source: str | None = None,
        fit: Fit | None = None,
    ) -> Self:
        """A target as an adapter or a built-in makes it.

        `solve` works out `exact`, when that is first wanted. `source` is the expression that
        builds the target, for Show code.
        """
        target = object.__new__(cls)
        target._assemble(functions, space, start, data_model, solve, source, fit)
        return target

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
        self._weight: float = 1
        ends = zip(space.low.tolist(), space.high.tolist(), strict=True)
        self._walls = [
            (i, low, high) for i, (low, high) in enumerate(ends) if low > -INF or high < INF
        ]
        self.check_start(self._start)

    @property
    def start(self) -> Vector:
        """The position at which chains begin."""
        return self._start

    def __repr__(self) -> str:
        return self.source or f"Target({', '.join(self.names)})"

    def __call__(self, x: ArrayLike) -> float:
        """The log-density at `x`. NaN is counted and becomes `-inf`."""
        value = self._evaluate(x)
        return value if -INF < value < INF else self._extreme(value, x)

    def value_and_grad(self, x: ArrayLike) -> tuple[float, Vector]:
        """The log-density and its gradient, which is zero outside the support."""
        if self._fused is not None and self._inside(x):
            self.counts.densities += 1
            value, gradient = self._guarded("log_density", self._fused, x) or (-INF, None)
            if -INF < (value := float(value)) < INF:
                return value, self._clean_gradient(gradient, value, x)
            return self._extreme(value, x), np.zeros(self.dim)
        value = self(x)
        if value == -INF:
            return value, np.zeros(self.dim)
        if self._grad is None:
            nearby = self.many(np.asarray(x) + self._offsets)
            return value, slopes(value, nearby) / (STEP * self.widths)
        return value, self._clean_gradient(self._guarded("grad", self._grad, x), value, x)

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
        return value if value < INF else -INF

    def check_start(self, x: Vector) -> None:
        """Raise `TargetError` unless a chain can start at `x`."""
        if x.size != self.dim:
            raise TargetError(f"start has {x.size} values, but there are {self.dim} parameters.")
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
            self._extreme(value, x)

    def describe(self, x: ArrayLike) -> str:
        """A point in words, for a message."""
        return self.space.describe(x)

    def fork(self, start: Vector | None = None) -> Self:
        """The same target with counts of its own, and perhaps another start."""
        twin = self._twin()
        twin.counts = Counts()
        if start is not None and not np.array_equal(start, self.start):
            twin.check_start(start)
            twin._start = start
            twin._forget()
        return twin

    def afresh(self, start: Vector | None = None) -> Self:
        """The same target with nothing remembered, as the data behind it may have changed."""
        twin = self.fork()
        twin._assemble(
            self.functions.renewed(self.start),
            self.space,
            self.start if start is None else start,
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
        batch._fused = None
        return batch

    @classmethod
    def from_data(
        cls,
        log_prior: Callable[[Vector], Any],
        log_likelihood: Callable[[Vector, Any], Any],
        data: Any,
        start: PointLike,
        *,
        names: Iterable[str] | None = None,
        bounds: Bounds | None = None,
        grad: Callable[[Vector], Any] | None = None,
        grad_log_prior: Callable[[Vector], Any] | None = None,
        grad_log_likelihood: Callable[[Vector, Any], Any] | None = None,
        sample_prior: Callable[[Generator], Any] | None = None,
        simulate: Callable[[Vector, Generator], Any] | None = None,
        fit: Fit | None = None,
    ) -> Self:
        """A posterior from a prior and a likelihood that gives one value a row.

        Parameters
        ----------
        log_prior, log_likelihood
            `log_prior(x)` gives one number, and `log_likelihood(x, rows)` one for each row.
        data
            An array, list, Series or DataFrame, or a dict or tuple of equally long arrays.
        start, names, bounds, grad, fit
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
            log_prior,
            log_likelihood,
            data,
            grad_log_prior,
            grad_log_likelihood,
            sample_prior,
            simulate,
        )
        gradient = grad or (model.grad if model.has_gradient else None)
        functions, space = Functions(model.log_density, gradient), space_of(start, names, bounds)
        return cls.from_parts(functions, space, start, data_model=model, fit=fit)

    @staticmethod
    def from_torch(fn: Callable[..., Any], start: PointLike, **options: Any) -> "Target":
        """A target from a PyTorch function of one 1-D tensor. Options are those of `Target`."""
        from mcmc_widgets.model.adapters.torch import from_torch

        return from_torch(fn, start, **options)

    @staticmethod
    def from_jax(fn: Callable[..., Any], start: PointLike, **options: Any) -> "Target":
        """A target from a JAX function of one 1-D array. Options are those of `Target`."""
        from mcmc_widgets.model.adapters.jax import from_jax

        return from_jax(fn, start, **options)

    @staticmethod
    def from_tensorflow(fn: Callable[..., Any], start: PointLike, **options: Any) -> "Target":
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
        self.counts.densities += self._weight
        try:
            value = self._log_density(point, *self._args)
        except OverflowError:
            return -INF
        except Exception as error:
            raise messages.raised(
                "log_density", self._log_density, error, self.describe(x)
            ) from error
        if isinstance(value, float):
            return float(value)
        return messages.as_log_density(value, lambda: self.describe(x))

    def _extreme(self, value: float, x: ArrayLike) -> float:
        if value == INF:
            raise TargetError(
                f"log_density is +inf at {self.describe(x)}: the density is infinite there. "
                "Start elsewhere, declare bounds that leave that point out, or check the sign."
            )
        if math.isnan(value):
            self.counts.nans += 1
            if "nans" not in self.counts.examples:
                self.counts.examples["nans"] = self.describe(x)
        return -INF

    def _guarded(self, role: str, function: Callable[..., Any], x: ArrayLike) -> Any:
        """Call a function that computes a gradient. An overflow gives False."""
        self.counts.gradients += self._weight
        try:
            return function(np.array(x, float, ndmin=1), *self._args)
        except OverflowError:
            return False
        except Exception as error:
            raise messages.raised(role, function, error, self.describe(x)) from error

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
            if value > self.counts.highest:
                self.counts.highest = value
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
        highest = max(self.counts.highest, self.probe(self.start))
        return value < highest - 20 - self.dim or bool(np.abs(x).max() > 1e100)
