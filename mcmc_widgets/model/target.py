"""`Target`: a user's log-density, and the ways to make one."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import TypedDict, Unpack

from numpy.random import Generator
from numpy.typing import ArrayLike

from mcmc_widgets.base.arguments import as_args
from mcmc_widgets.base.arrays import PointLike, Vector
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.model.adapters.recognition import is_instance
from mcmc_widgets.model.calling.functions import Functions, UserFunction
from mcmc_widgets.model.calling.guarded import GuardedModel
from mcmc_widgets.model.calling.named import positional
from mcmc_widgets.model.calling.vectorized import OneRow, log_posteriors, vectorized_functions
from mcmc_widgets.model.data import DataModel
from mcmc_widgets.model.exact import Exact
from mcmc_widgets.model.fit import Fit
from mcmc_widgets.model.ranges import Bounds, Integers, Ordered, Periodic
from mcmc_widgets.model.space import Constraints, space_of


class TargetOptions(Constraints, total=False):
    """The keywords of `Target` that the adapters for functions take too."""

    names: Iterable[str] | None
    args: object
    fit: Fit | None
    vectorized: bool | None


class ProgramOptions(TypedDict, total=False):
    """The keywords of `Target` that suit a model that has its own names, bounds and data."""

    periodic: Periodic | None
    ordered: Ordered | None
    fit: Fit | None


class Target:
    """A log-density, known up to a constant, and a point at which to start.

    Calling it gives a float that is finite or `-inf`, so samplers never meet a bad value.

    Parameters
    ----------
    log_density
        `log_density(x, *args)` takes a 1-D float array and returns one number. It is called by
        name if `start` is a dict of two or more keys, or of one matrix, and the keys are all among
        its arguments. A function of one parameter that raises `TypeError` on an array gets a float.
    start
        A point inside the support. A dict or a Series also supplies the names, and
        `{"theta": np.zeros(8)}` gives `theta[0]` to `theta[7]`.
    names
        One for each parameter.
    bounds
        Maps a name to `(low, high)`, with None for an open end. The name `theta` covers
        `theta[0]`, `theta[1]`, ... The function is never called on or beyond a bound.
        A list has a pair for each parameter, as in SciPy.
    integers
        Likewise, for parameters that are whole numbers, with both ends included. A function
        that is called by name gets them as `int`.
    periodic
        Maps a name to `(low, high)`, for a parameter that lives on a circle, such as an angle.
        Draws lie in that range, and chains can cross from one end to the other.
    ordered
        A list, in which each item is a vector's name or a tuple of scalars' names. Their values
        increase: the density is `log_density`, restricted to that region.
    grad
        The gradient of `log_density`, called as that is, and flat. An integer's entry is
        ignored. Central differences by default.
    args
        Extra arguments for both functions, such as the data.
    fit
        The model drawn on its data: see `Fit`.
    vectorized
        Whether `log_density` takes `(n, dim)` and returns `(n,)`. Particles, ensembles, finite
        differences and the search then make one call for many points. `grad` may do likewise.

    Examples
    --------
    >>> target = Target(lambda x: 2 * np.log(x[0]) - x[0], 1, names="t", bounds={"t": (0, None)})
    >>> target([1.0]), target([-1.0]), target.grad([1.0]).round(3)
    (-1.0, -inf, array([1.]))
    >>> def log_density(k, rate):
    ...     return k * np.log(rate) - 2 * rate
    >>> target = Target(log_density, {"k": 2, "rate": 1}, integers={"k": (0, 3)})
    >>> target([3, 1]), target([2.5, 1]), target([4, 1])
    (-2.0, -inf, -inf)
    """

    def __init__(
        self,
        log_density: UserFunction,
        start: PointLike,
        *,
        names: Iterable[str] | None = None,
        bounds: Bounds | None = None,
        integers: Integers | None = None,
        periodic: Periodic | None = None,
        ordered: Ordered | None = None,
        grad: UserFunction | None = None,
        args: object = (),
        fit: Fit | None = None,
        vectorized: bool = False,
    ) -> None:
        if not callable(log_density) or not (grad is None or callable(grad)):
            raise TargetError("log_density and grad must be functions: pass lp, not lp(x).")
        extras = as_args(args)
        space = space_of(
            start, names, bounds=bounds, integers=integers, periodic=periodic, ordered=ordered
        )
        functions = Functions(
            positional(log_density, start, space, len(extras), "log_density", vectorized),
            positional(grad, start, space, len(extras), "grad", vectorized),
            args=extras,
        )
        if vectorized:
            functions = vectorized_functions(functions, space, space.position(start))
        self._model = GuardedModel(functions, space, start, fit=fit)

    def __call__(self, x: ArrayLike) -> float:
        """Return the log-density at `x`: a finite float, or `-inf`."""
        return self._model(self._model.space.wrapped(x))

    def grad(self, x: ArrayLike) -> Vector:
        """Return the gradient of the log-density at `x`. It is zero outside the support."""
        return self.value_and_grad(x)[1]

    def value_and_grad(self, x: ArrayLike) -> tuple[float, Vector]:
        """Return the log-density at `x`, and its gradient."""
        return self._model.value_and_grad(self._model.space.wrapped(x))

    def minibatch(self, size: int, rng: Generator) -> "Target":
        """Return an unbiased estimate of this target from `size` rows, drawn with replacement."""
        return as_public(self._model.minibatch(size, rng))

    @property
    def start(self) -> Vector:
        """The position at which chains begin."""
        return self._model.start

    @property
    def names(self) -> list[str]:
        """The name of each parameter."""
        return self._model.names

    @property
    def dim(self) -> int:
        """The number of values in a position."""
        return self._model.dim

    @property
    def exact(self) -> Exact | None:
        """The right answers for a built-in target, or None if they are unknown."""
        return self._model.exact

    @property
    def fit(self) -> Fit | None:
        """The curve and the data that were given as `fit=`, or None."""
        return self._model.fit

    @staticmethod
    def from_data(
        log_prior: UserFunction,
        log_likelihood: UserFunction,
        data: object,
        start: PointLike,
        *,
        names: Iterable[str] | None = None,
        bounds: Bounds | None = None,
        integers: Integers | None = None,
        periodic: Periodic | None = None,
        ordered: Ordered | None = None,
        grad: UserFunction | None = None,
        grad_log_prior: UserFunction | None = None,
        grad_log_likelihood: UserFunction | None = None,
        sample_prior: Callable[[Generator], ArrayLike] | None = None,
        simulate: UserFunction | None = None,
        fit: Fit | None = None,
        vectorized: bool = False,
    ) -> "Target":
        """Make a target from a prior, and a likelihood that gives one value for each row of data.

        Parameters
        ----------
        log_prior, log_likelihood
            `log_prior(x)` gives one number, and `log_likelihood(x, rows)` one for each row.
            In place of `x`, any of these functions may take parameters by name, as for `Target`.
        data
            An array, list, Series or DataFrame, or a dict or tuple of equally long arrays.
        start, names, bounds, integers, periodic, ordered, grad, fit
            As for `Target`. `grad(x)` is that of the whole log-posterior.
        grad_log_prior, grad_log_likelihood
            Gradients that also serve minibatches. The second takes `(x, rows)`, and gives the
            gradient summed over the rows, or one gradient a row.
        sample_prior, simulate
            For `samplers.rejection`: `sample_prior(rng)` gives a point, and `simulate(x, rng)` a
            whole data set.
        vectorized
            Whether `log_prior` and `log_likelihood` take `(n, dim)`, a point a row. They then
            return `(n,)` and `(n, rows)`. The other functions still take one point.

        Examples
        --------
        >>> target = Target.from_data(
        ...     lambda x: 0.0, lambda x, rows: -((rows - x[0]) ** 2) / 2, [1.0, 3.0], start=0
        ... )
        >>> target([2.0])
        -1.0
        """
        space = space_of(
            start, names, bounds=bounds, integers=integers, periodic=periodic, ordered=ordered
        )
        prior = positional(log_prior, start, space, 0, "log_prior", vectorized)
        likelihood = positional(log_likelihood, start, space, 1, "log_likelihood", vectorized)
        model = DataModel(
            OneRow(prior) if vectorized else prior,
            OneRow(likelihood) if vectorized else likelihood,
            data,
            positional(grad_log_prior, start, space, 0, "grad_log_prior"),
            positional(grad_log_likelihood, start, space, 1, "grad_log_likelihood"),
            sample_prior,
            positional(simulate, start, space, 1, "simulate"),
        )
        grad = positional(grad, start, space, 0, "grad")
        functions = Functions(
            model.log_density, grad or (model.grad if model.has_gradient else None)
        )
        if vectorized:
            posterior = Functions(partial(log_posteriors, prior, likelihood, model.rows))
            batch = vectorized_functions(posterior, space, space.position(start)).batch
            functions, model.log_priors = replace(functions, batch=batch), prior
        return as_public(GuardedModel(functions, space, start, data_model=model, fit=fit))

    @staticmethod
    def from_torch(
        fn: UserFunction, start: PointLike, **options: Unpack[TargetOptions]
    ) -> "Target":
        """Make a target from a PyTorch function of one 1-D tensor. Options are as for `Target`."""
        from mcmc_widgets.model.adapters.torch import from_torch

        return as_public(from_torch(fn, start, **options))

    @staticmethod
    def from_jax(fn: UserFunction, start: PointLike, **options: Unpack[TargetOptions]) -> "Target":
        """Make a target from a JAX function of one 1-D array. Options are as for `Target`."""
        from mcmc_widgets.model.adapters.jax import from_jax

        return as_public(from_jax(fn, start, **options))

    @staticmethod
    def from_tensorflow(
        fn: UserFunction, start: PointLike, **options: Unpack[TargetOptions]
    ) -> "Target":
        """Make a target from a TensorFlow function, such as a `joint_log_prob` closure."""
        from mcmc_widgets.model.adapters.tensorflow import from_tensorflow

        return as_public(from_tensorflow(fn, start, **options))

    @staticmethod
    def from_numpyro(model: UserFunction, /, *args: object, **kwargs: object) -> "Target":
        """Make a target from a NumPyro model and its arguments, with its own names and scale.

        It also takes `periodic`, `ordered` and `fit` as `Target` does, and `coords` and `dims` as
        ArviZ does. Any of these that the model itself has as an argument goes to the model.
        """
        from mcmc_widgets.model.adapters.numpyro import from_numpyro

        return as_public(from_numpyro(model, *args, **kwargs))

    @staticmethod
    def from_pymc(model: object, **options: Unpack[ProgramOptions]) -> "Target":
        """Make a target from a PyMC or Bambi model, with its own names and scale.

        It takes `periodic`, `ordered` and `fit` as `Target` does.
        """
        from mcmc_widgets.model.adapters.bambi import from_bambi
        from mcmc_widgets.model.adapters.pymc import from_pymc

        adapter = from_bambi if is_instance(model, "bambi", "Model") else from_pymc
        return as_public(adapter(model, **options))

    def __repr__(self) -> str:
        return repr(self._model)


def as_public(model: GuardedModel) -> Target:
    """Wrap `model` for a user."""
    target = object.__new__(Target)
    target._model = model
    return target


def model_of(target: Target) -> GuardedModel:
    """Return the model inside `target` itself. A run uses `as_model`, which makes a copy."""
    return target._model
