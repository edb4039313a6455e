"""NumPyro models as targets."""

import math
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias, cast

import jax
import jax.numpy as jnp
import numpy as np
from numpyro import handlers
from numpyro.distributions import biject_to, constraints
from numpyro.infer import init_to_feasible
from numpyro.infer.util import constrain_fn, log_density, potential_energy, unconstrain_fn

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.model.adapters.compiled.autodiff import autodiff_model
from mcmc_widgets.model.adapters.jax import JaxFunction, pickled
from mcmc_widgets.model.adapters.jax_precision import (
    UNTRACEABLE,
    ahead_of_time,
    eagerly,
    enable_x64,
)
from mcmc_widgets.model.adapters.variables import (
    first_regular,
    names_of,
    refuse_discrete,
    variable_of,
)
from mcmc_widgets.model.calling.functions import UserFunction
from mcmc_widgets.model.calling.guarded import GuardedModel
from mcmc_widgets.model.space import Space, TransformedSpace

Shapes: TypeAlias = dict[str, tuple[int, ...]]
Site: TypeAlias = dict[str, Any]


def from_numpyro(model: UserFunction, /, *args: object, **kwargs: object) -> GuardedModel:
    """Samplers move in NumPyro's unconstrained coordinates; draws are reported on its own scale.

    `args` and `kwargs` are the model's, as `MCMC.run` takes them.
    """
    if not callable(model):
        raise TargetError(f"from_numpyro takes a model function, not {model!r}.")
    with enable_x64(True):
        program = Program(model, args, kwargs)
    function = NumPyroFunction(program)
    origin = np.zeros(sum(math.prod(shape) for shape in program.coordinates.values()))
    try:
        evaluators = function.compiled("jax.jit", origin) or function.eager()
    except Exception:  # The target will say why, if it cannot run eagerly either.
        evaluators = function.eager()
    start = first_regular(evaluators.fused, origin)
    return autodiff_model([function], start, space=function.space(start))


class Program:
    """A model with its arguments, as JAX functions of flat arrays."""

    def __init__(
        self, model: UserFunction, args: tuple[object, ...], kwargs: Mapping[str, object]
    ) -> None:
        self._model, self._args, self._kwargs = model, args, dict(kwargs)
        try:
            sites = self._sites(init_to_feasible)
        except Exception as error:
            raise TargetError(f"The model raised {type(error).__name__}: {error}") from error
        free = {name: site for name, site in sites.items() if _is_free(site)}
        if not free:
            raise TargetError("from_numpyro takes a model with a sample site that is not observed.")
        refuse_discrete([name for name, site in free.items() if site["fn"].support.is_discrete])
        for name, site in sites.items():
            if site["type"] == "plate" and site["args"][1] not in (None, site["args"][0]):
                raise TargetError(
                    f"The plate {name} has a subsample_size, so the log-density is random. MCMC "
                    "needs all the data: leave it out."
                )
        derived = {name: site for name, site in sites.items() if site["type"] == "deterministic"}
        self.shapes: Shapes = {
            name: np.shape(site["value"]) for name, site in (free | derived).items()
        }
        """Of the values that are reported."""
        self.coordinates: Shapes = {
            name: tuple(biject_to(site["fn"].support).inverse_shape(self.shapes[name]))
            for name, site in free.items()
        }
        self.is_constrained = {
            name: _entrywise(site["fn"].support) is not constraints.real
            for name, site in free.items()
        }

    def log_density(self, x: jax.Array) -> jax.Array:
        return -potential_energy(*self._call(), _split(x, self.coordinates))

    def log_jacobian(self, x: jax.Array) -> jax.Array:
        values = constrain_fn(*self._call(), _split(x, self.coordinates))
        return self.log_density(x) - log_density(*self._call(), values)[0]

    def values(self, x: jax.Array) -> jax.Array:
        unconstrained = _split(x, self.coordinates)
        values = constrain_fn(*self._call(), unconstrained, return_deterministic=True)
        return _joined(values, self.shapes)

    def position(self, values: jax.Array) -> jax.Array:
        named = _split(values, self.shapes)
        free = {name: named[name] for name in self.coordinates}
        return _joined(unconstrain_fn(*self._call(), free), self.coordinates)

    def value_bounds(self, x: Vector) -> Array:
        """Those of the supports, unless they move with the other parameters."""
        here, there = (self._supports(point) for point in (x, x + np.linspace(0.5, 1, x.size)))
        return np.where(here == there, here, [-math.inf, math.inf])

    def _supports(self, x: Vector) -> Array:
        def constrained(site: Site) -> object:
            if site["name"] not in self.coordinates:
                return None
            return biject_to(site["fn"].support)(_split(x, self.coordinates)[site["name"]])

        sites, rows = self._sites(constrained), []
        for name, shape in self.shapes.items():
            support = _entrywise(sites[name]["fn"].support) if name in self.coordinates else None
            low, high = (0, 1) if support is constraints.simplex else (-math.inf, math.inf)
            ends = getattr(support, "lower_bound", low), getattr(support, "upper_bound", high)
            rows.append(np.column_stack([np.broadcast_to(end, shape).ravel() for end in ends]))
        return np.vstack(rows).astype(float)

    def _call(self) -> tuple[UserFunction, tuple[object, ...], dict[str, object]]:
        return handlers.seed(self._model, 0), self._args, self._kwargs

    def _sites(self, choose: UserFunction) -> dict[str, Site]:
        model = handlers.substitute(handlers.seed(self._model, 0), substitute_fn=choose)
        run = eagerly(lambda _: handlers.trace(model).get_trace(*self._args, **self._kwargs), True)
        return cast(dict[str, Site], run(np.empty(0)))


class NumPyroFunction(JaxFunction):
    """A program's log-density, and the map from positions to its values."""

    def __init__(self, program: Program) -> None:
        super().__init__(program.log_density, (), wide=True)
        self._program = program
        self._report: Callable[[Vector], object] | None = None

    def __getstate__(self) -> bytes:
        return pickled(vars(self) | {"_report": None})

    def begin_run(self, x: Vector) -> None:
        self._report = None  # A deterministic site may read data that the density does not.

    def space(self, start: Vector) -> Space:
        program = self._program
        variables = [variable_of(name, shape) for name, shape in program.shapes.items()]
        coordinates = names_of(
            variable_of(f"{name}_unconstrained" if program.is_constrained[name] else name, shape)
            for name, shape in program.coordinates.items()
        )
        names = names_of(variables)
        if names == coordinates:
            return Space(names, variables=variables, default=start)
        return TransformedSpace(
            coordinates,
            names,
            self._values,
            self._log_jacobian,
            variables,
            inverse=self._position,
            value_bounds=cast(Array, eagerly(program.value_bounds, True)(start)),
            default=start,
            derived=len(names_of(variables[len(program.coordinates) :])),
        )

    def _values(self, x: Vector) -> Vector:
        return self._reported(x)[:-1]

    def _log_jacobian(self, x: Vector) -> float:
        return float(self._reported(x)[-1])

    def _reported(self, x: Vector) -> Vector:
        if self._report is None:

            def report(x: jax.Array) -> jax.Array:
                return jnp.append(self._program.values(x), self._program.log_jacobian(x))

            try:
                self._report = ahead_of_time(report, x, wide=True)
            except UNTRACEABLE:
                self._report = eagerly(report, wide=True)
        return np.asarray(self._report(x))

    def _position(self, values: Vector) -> Vector:
        try:
            return np.asarray(eagerly(self._program.position, wide=True)(values))
        except ValueError:  # NumPyro's validation of a value outside its support.
            return np.array([math.nan])


def _is_free(site: Site) -> bool:
    return site["type"] == "sample" and not site["is_observed"]


def _entrywise(support: Any) -> object:
    """The constraint on each entry, or on each vector of a simplex."""
    while hasattr(support, "base_constraint"):
        support = support.base_constraint
    return support


def _split(flat: jax.Array, shapes: Shapes) -> dict[str, jax.Array]:
    ends = np.cumsum([math.prod(shape) for shape in shapes.values()])
    parts = zip(shapes.items(), jnp.split(flat, ends[:-1]), strict=True)
    return {name: part.reshape(shape) for (name, shape), part in parts}


def _joined(arrays: Mapping[str, jax.Array], shapes: Shapes) -> jax.Array:
    return jnp.concatenate([jnp.ravel(jnp.asarray(arrays[name], float)) for name in shapes])
