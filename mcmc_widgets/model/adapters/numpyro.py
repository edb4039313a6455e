"""NumPyro models as targets."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, TypeAlias, cast

import jax
import jax.numpy as jnp
import numpy as np
from numpyro import handlers
from numpyro.distributions import Distribution, biject_to, constraints
from numpyro.infer import init_to_feasible
from numpyro.infer.util import constrain_fn, log_density, potential_energy, unconstrain_fn
from numpyro.primitives import Messenger

from mcmc_widgets.base.arguments import signature, suggestion
from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.model.adapters.compiled.autodiff import autodiff_model
from mcmc_widgets.model.adapters.compiled.library import pickled
from mcmc_widgets.model.adapters.jax import JaxFunction
from mcmc_widgets.model.adapters.jax_precision import (
    UNTRACEABLE,
    ahead_of_time,
    eagerly,
    enable_x64,
)
from mcmc_widgets.model.adapters.variables import (
    is_regular,
    jittered,
    names_of,
    ordered_coordinates,
    variable_of,
    whole_variables,
)
from mcmc_widgets.model.calling.functions import UserFunction
from mcmc_widgets.model.calling.guarded import GuardedModel
from mcmc_widgets.model.ranges import Ordered, Periodic
from mcmc_widgets.model.space import Constraints, Space, TransformedSpace

Shapes: TypeAlias = dict[str, tuple[int, ...]]
Site: TypeAlias = dict[str, Any]

OPTIONS = ("periodic", "ordered", "fit", "coords", "dims")


def from_numpyro(model: UserFunction, /, *args: object, **kwargs: object) -> GuardedModel:
    """Make a model that moves in NumPyro's unconstrained coordinates, and reports its own scale.

    `args` and `kwargs` are the model's, as `MCMC.run` takes them, except for those of `OPTIONS`
    that the model does not name.
    """
    if not callable(model):
        raise TargetError(f"from_numpyro takes a model function, not {model!r}.")
    inner = model
    while isinstance(inner, Messenger):  # A handler hides the signature of the model in it.
        inner = inner.fn
    own = signature(inner).parameters
    options: dict[str, Any] = {k: kwargs.pop(k) for k in OPTIONS if k in kwargs and k not in own}
    with enable_x64(True):
        program = Program(model, args, kwargs, options.get("periodic"))
    function = NumPyroFunction(program)
    space = function.space(options.get("ordered"), options.get("dims") or {}, options.get("coords"))
    initial = cast(Vector, space.default)
    try:
        evaluators = function.compiled("jax.jit", initial) or function.eager()
    except Exception:  # The target will say why, if it cannot run eagerly either.
        evaluators = function.eager()
    regular = (x for x in jittered(initial, space) if is_regular(evaluators.fused, x))
    space.default = next(regular, initial)
    return autodiff_model([function], space.default, space=space, fit=options.get("fit"))


class Untransformed(Distribution):  # type: ignore[misc]
    """`base` with a support that NumPyro takes as real, so that it adds no transform."""

    support = constraints.real

    def __init__(self, base: Any) -> None:
        self._base = base
        super().__init__(base.batch_shape, base.event_shape)

    def log_prob(self, value: jax.Array) -> object:
        return self._base.log_prob(value)


class WithoutTransforms(Messenger):  # type: ignore[misc]
    """`model`, in which each of the sites `names` is its own coordinate."""

    def __init__(self, model: UserFunction, names: Collection[str]) -> None:
        self._names = names
        super().__init__(model)

    def process_message(self, site: Site) -> None:
        if site["type"] == "sample" and site["name"] in self._names:
            site["fn"] = Untransformed(site["fn"])


class Program:
    """A model with its arguments, as JAX functions of flat arrays."""

    def __init__(
        self,
        model: UserFunction,
        args: tuple[object, ...],
        kwargs: Mapping[str, object],
        periodic: Periodic | None,
    ) -> None:
        self._model, self._args, self._kwargs = model, args, dict(kwargs)
        try:
            sites = self._sites(init_to_feasible)
        except Exception as error:
            raise TargetError(f"The model raised {type(error).__name__}: {error}") from error
        free = {name: site for name, site in sites.items() if _is_free(site)}
        if not free:
            raise TargetError("from_numpyro takes a model with a sample site that is not observed.")
        if discrete := [name for name, site in free.items() if site["fn"].support.is_discrete]:
            raise TargetError(
                f"from_numpyro takes only continuous parameters, and {', '.join(discrete)} is "
                "discrete. Sum it out, or write the model in PyMC or as a function with integers=."
            )
        for name, site in sites.items():
            if site["type"] == "plate" and site["args"][1] not in (None, site["args"][0]):
                raise TargetError(
                    f"The plate {name} has a subsample_size, so the log-density is random. MCMC "
                    "needs all the data: leave it out."
                )
        derived = {name: site for name, site in sites.items() if site["type"] == "deterministic"}
        # CircularReparam samples `w_unwrapped` on the real line, and makes `w` deterministic.
        self.angles = [name for name in derived if f"{name}_unwrapped" in free]
        circular = [name for name, site in free.items() if _is_circular(site["fn"].support)]
        circular += [f"{name}_unwrapped" for name in self.angles]
        self.periodic: Periodic = dict.fromkeys(circular, (-math.pi, math.pi))
        self.periodic = {**self.periodic, **whole_variables(periodic, list(free))}
        self._model = WithoutTransforms(model, self.periodic) if self.periodic else model
        self.shapes: Shapes = {
            name: np.shape(site["value"]) for name, site in (free | derived).items()
        }
        """The shapes of the values that are reported."""
        self.coordinates: Shapes = {
            name: tuple(biject_to(site["fn"].support).inverse_shape(self.shapes[name]))
            for name, site in free.items()
        }
        self.is_constrained = {
            name: _entrywise(site["fn"].support) is not constraints.real
            and name not in self.periodic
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
        """Return the bounds of the supports, unless they move with the other parameters."""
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

    def space(
        self,
        ordered: Ordered | None,
        dims: Mapping[str, Sequence[str]],
        coords: Mapping[str, Sequence[object]] | None,
    ) -> Space:
        program = self._program
        for name in dims.keys() - program.shapes.keys():
            raise TargetError(f"dims has {name!r}, not a site. {suggestion(name, program.shapes)}")
        variables = [
            variable_of(name, shape, dims.get(name, ()), coords)
            for name, shape in program.shapes.items()
        ]
        coordinates = [
            variable_of(f"{name}_unconstrained", shape)
            if program.is_constrained[name]
            else variable
            for variable, (name, shape) in zip(variables, program.coordinates.items(), strict=False)
        ]
        names, own = names_of(variables), names_of(coordinates)
        ordered, start = ordered_coordinates(
            ordered, variables, coordinates, np.zeros(len(own)), self._values
        )
        limits: Constraints = {"periodic": program.periodic, "ordered": ordered}
        if names == own:
            space = Space(names, variables=variables, **limits)
        else:
            space = TransformedSpace(
                own,
                names,
                self._values,
                self._log_jacobian,
                variables,
                inverse=self._position,
                value_bounds=cast(Array, eagerly(program.value_bounds, True)(start)),
                derived=len(names_of(variables[len(coordinates) :])),
                **limits,
            )
        angles = names_of(each for each in variables if each.name in program.angles)
        space.circles |= dict.fromkeys(angles, (-math.pi, math.pi))
        space.default = space.position(start)
        return space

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


def _is_circular(support: Any) -> bool:
    return isinstance(_entrywise(support), type(constraints.circular))


def _entrywise(support: Any) -> object:
    """Return the constraint on each entry, or on each vector of a simplex."""
    while hasattr(support, "base_constraint"):
        support = support.base_constraint
    return support


def _split(flat: jax.Array, shapes: Shapes) -> dict[str, jax.Array]:
    ends = np.cumsum([math.prod(shape) for shape in shapes.values()])
    parts = zip(shapes.items(), jnp.split(flat, ends[:-1]), strict=True)
    return {name: part.reshape(shape) for (name, shape), part in parts}


def _joined(arrays: Mapping[str, jax.Array], shapes: Shapes) -> jax.Array:
    return jnp.concatenate([jnp.ravel(jnp.asarray(arrays[name], float)) for name in shapes])
