"""`Target`: a user's log-density, and the ways to make one."""

from collections.abc import Callable, Iterable
from typing import Self, TypedDict, Unpack

from numpy.random import Generator
from numpy.typing import ArrayLike

from mcmc_widgets.base.arguments import as_args
from mcmc_widgets.base.arrays import PointLike, Vector
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.model.calling.functions import Functions, UserFunction
from mcmc_widgets.model.calling.named import positional
from mcmc_widgets.model.calling.vectorized import BatchedDensity, vectorized_functions
from mcmc_widgets.model.data import DataModel
from mcmc_widgets.model.exact import Exact
from mcmc_widgets.model.fit import Fit
from mcmc_widgets.model.ranges import Bounds, Integers
from mcmc_widgets.model.space import Space, space_of


class TargetOptions(TypedDict, total=False):
    """The keywords of `Target` that an adapter takes too."""

    names: Iterable[str] | None
    bounds: Bounds | None
    args: object
    fit: Fit | None


class Target(BatchedDensity):
    """A log-density, known up to a constant, and a point at which to start.

    Calling it gives a float that is finite or `-inf`, so samplers never meet a bad value.

    Parameters
    ----------
    log_density
        `log_density(x, *args)` takes a 1-D float array and returns one number. If `start` is a
        dict of two or more keys, and they are all among its arguments, it is called by name.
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

    moves = ""
    """The name of the sampler that a built-in target gets when none is named."""
    usual_start: Vector | None = None
    """Where a built-in target starts when no start is given."""

    def __init__(
        self,
        log_density: UserFunction,
        start: PointLike,
        *,
        names: Iterable[str] | None = None,
        bounds: Bounds | None = None,
        integers: Integers | None = None,
        grad: UserFunction | None = None,
        args: object = (),
        fit: Fit | None = None,
        vectorized: bool = False,
    ) -> None:
        if not callable(log_density) or not (grad is None or callable(grad)):
            raise TargetError("log_density and grad must be functions: pass lp, not lp(x).")
        space, extras = space_of(start, names, bounds, integers), as_args(args)
        functions = Functions(
            positional(log_density, start, space, extras=len(extras), role="log_density"),
            positional(grad, start, space, extras=len(extras), role="grad"),
            args=extras,
        )
        if vectorized:
            functions = vectorized_functions(functions, space, space.position(start))
        self._assemble(functions, space, start, None, None, None, fit)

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
        moves: str = "",
    ) -> Self:
        """A target as an adapter or a built-in makes it.

        `solve` works out `exact`, when that is first wanted. `source` is the expression that
        builds the target, for Show code.
        """
        target = object.__new__(cls)
        target._assemble(functions, space, start, data_model, solve, source, fit)
        target.moves = moves
        target.usual_start = target.start if source else None
        return target

    @classmethod
    def from_data(
        cls,
        log_prior: UserFunction,
        log_likelihood: UserFunction,
        data: object,
        start: PointLike,
        *,
        names: Iterable[str] | None = None,
        bounds: Bounds | None = None,
        integers: Integers | None = None,
        grad: UserFunction | None = None,
        grad_log_prior: UserFunction | None = None,
        grad_log_likelihood: UserFunction | None = None,
        sample_prior: Callable[[Generator], ArrayLike] | None = None,
        simulate: UserFunction | None = None,
        fit: Fit | None = None,
    ) -> Self:
        """A posterior from a prior and a likelihood that gives one value a row.

        Parameters
        ----------
        log_prior, log_likelihood
            `log_prior(x)` gives one number, and `log_likelihood(x, rows)` one for each row.
            In place of `x`, any of these functions may take parameters by name, as for `Target`.
        data
            An array, list, Series or DataFrame, or a dict or tuple of equally long arrays.
        start, names, bounds, integers, grad, fit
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
        space = space_of(start, names, bounds, integers)
        model = DataModel(
            positional(log_prior, start, space, extras=0, role="log_prior"),
            positional(log_likelihood, start, space, extras=1, role="log_likelihood"),
            data,
            positional(grad_log_prior, start, space, extras=0, role="grad_log_prior"),
            positional(grad_log_likelihood, start, space, extras=1, role="grad_log_likelihood"),
            sample_prior,
            positional(simulate, start, space, extras=1, role="simulate"),
        )
        grad = positional(grad, start, space, extras=0, role="grad")
        functions = Functions(
            model.log_density, grad or (model.grad if model.has_gradient else None)
        )
        return cls.from_parts(functions, space, start, data_model=model, fit=fit)

    @staticmethod
    def from_torch(
        fn: UserFunction, start: PointLike, **options: Unpack[TargetOptions]
    ) -> "Target":
        """A target from a PyTorch function of one 1-D tensor. Options are those of `Target`."""
        from mcmc_widgets.model.adapters.torch import from_torch

        return from_torch(fn, start, **options)

    @staticmethod
    def from_jax(fn: UserFunction, start: PointLike, **options: Unpack[TargetOptions]) -> "Target":
        """A target from a JAX function of one 1-D array. Options are those of `Target`."""
        from mcmc_widgets.model.adapters.jax import from_jax

        return from_jax(fn, start, **options)

    @staticmethod
    def from_tensorflow(
        fn: UserFunction, start: PointLike, **options: Unpack[TargetOptions]
    ) -> "Target":
        """A target from a TensorFlow function, such as a `joint_log_prob` closure."""
        from mcmc_widgets.model.adapters.tensorflow import from_tensorflow

        return from_tensorflow(fn, start, **options)

    @staticmethod
    def from_numpyro(model: UserFunction, /, *args: object, **kwargs: object) -> "Target":
        """A target from a NumPyro model and its arguments, with its own names and scale."""
        from mcmc_widgets.model.adapters.numpyro import from_numpyro

        return from_numpyro(model, *args, **kwargs)

    @staticmethod
    def from_pymc(model: object) -> "Target":
        """A target from a PyMC model, with its own names and draws on the constrained scale."""
        from mcmc_widgets.model.adapters.pymc import from_pymc

        return from_pymc(model)

    def __repr__(self) -> str:
        return self.source or f"Target({', '.join(self.names)})"
