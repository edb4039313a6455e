"""PyMC models as targets."""

import copy
import math
import pickle
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from typing import Any, TypeAlias, cast

import numpy as np
import pandas as pd
import pymc as pm
import pytensor
import pytensor.tensor as pt
from pymc.data import MinibatchOp
from pymc.distributions.simulator import SimulatorRV
from pymc.model.transform.conditioning import remove_value_transforms
from pymc.pytensorf import compile as compile_graph
from pymc.pytensorf import join_nonshared_inputs, rewrite_pregrad
from pytensor.compile import SharedVariable
from pytensor.gradient import NullTypeGradError
from pytensor.graph import ancestors, clone_replace
from pytensor.tensor.random.type import RandomType

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.model.adapters.compiled.autodiff import autodiff_model
from mcmc_widgets.model.adapters.compiled.library import Evaluators, LibraryFunction, pickled
from mcmc_widgets.model.adapters.pymc_integers import integer_ranges
from mcmc_widgets.model.adapters.variables import (
    is_regular,
    jittered,
    names_of,
    ordered_coordinates,
    variable_of,
    whole_variables,
)
from mcmc_widgets.model.calling.functions import Functions, outcome
from mcmc_widgets.model.calling.guarded import GuardedModel
from mcmc_widgets.model.fit import Fit
from mcmc_widgets.model.ranges import Ordered, Periodic
from mcmc_widgets.model.space import Constraints, Space, TransformedSpace

Graph: TypeAlias = Any
"""A PyTensor variable."""

MONOTONE = ("log", "log_exp_m1", "logodds", "interval")
"""The transforms that take each coordinate to one value, so that their limits are its bounds."""
FAR = 1e300
"""A coordinate at which such a transform has reached its limit."""
SELDOM = "FAST_COMPILE"
"""The mode for a graph that is run a few times, and so is not worth a compiler."""
REPEATABLE = {"numba__fastmath": False}
"""Fast maths makes code from Numba's cache round differently from code that was just compiled.
One seed would then give other draws in a worker process, or the next day."""


Shifts: TypeAlias = Mapping[str, tuple[Sequence[str], Vector]]
"""The names and weights of the terms that are subtracted from a variable when it is reported."""


def from_pymc(
    model: Any,
    *,
    periodic: Periodic | None = None,
    ordered: Ordered | None = None,
    fit: Fit | None = None,
    shifts: Shifts | None = None,
    hidden: Collection[str] = (),
) -> GuardedModel:
    """Make a model that moves in PyMC's unconstrained coordinates, and reports its own scale.

    `hidden` names the deterministics to leave out of the draws.
    """
    if not isinstance(model, pm.Model) or not model.free_RVs:
        raise TargetError(f"from_pymc takes a pm.Model with a free variable, not {model!r}.")
    for each in model.basic_RVs:
        if isinstance(each.owner.op, SimulatorRV):
            raise TargetError(
                f"{each.name} is a pm.Simulator, so the log-density is random. Use pm.sample_smc, "
                "or Target.from_data with simulate= and samplers.rejection."
            )
    model, periodic = _without_periodic_transforms(model, periodic)
    log_density = model.logp()
    graphs = ancestors([*model.basic_RVs, *model.potentials, *model.deterministics, log_density])
    if any(each.owner and isinstance(each.owner.op, MinibatchOp) for each in graphs):
        raise TargetError(
            "The model has a pm.Minibatch, so its log-density is random, and MCMC needs all the "
            "data. Observe them whole, or use Target.from_data with samplers.sgld."
        )
    flat = FlatModel(model, log_density, shifts or {}, hidden)
    space, value = _space(model, flat, periodic, ordered), flat.compiled(flat.log_density)
    initial = cast(Vector, space.default)
    starts = [x for x in jittered(initial, space) if outcome(value, x) > -math.inf] or [initial]
    function = None if space.integers.all() else _with_gradient(flat, value)
    regular = [x for x in starts if function and is_regular(function.eager().fused, x)]
    # A NaN gradient at the initial point is an accident of symmetry. Elsewhere, chains meet it.
    if function is None or not regular or len(regular) < sum(x is not initial for x in starts):
        space.default = starts[0]
        return GuardedModel(Functions(value), space, space.default, fit=fit)
    space.default = regular[0]
    return autodiff_model([function], space.default, space=space, fit=fit)


def _without_periodic_transforms(model: Any, given: Periodic | None) -> tuple[Any, Periodic]:
    """Find the circular variables, and make every periodic variable its own coordinate."""
    periodic: Periodic = {
        each.name: (-math.pi, math.pi)
        for each in model.free_RVs
        if getattr(model.rvs_to_transforms[each], "name", None) == "circular"
    }
    names = [each.name for each in model.free_RVs]
    periodic = {**periodic, **whole_variables(given, names)}
    return remove_value_transforms(model, list(periodic)) if periodic else model, periodic


class FlatModel:
    """A model's graphs, with its data as they are now, as functions of one flat position."""

    def __init__(
        self, model: Any, log_density: Graph, shifts: Shifts, hidden: Collection[str]
    ) -> None:
        self.free, self.shifts = [model.values_to_rvs[each] for each in model.value_vars], shifts
        self.named = [*self.free, *(v for v in model.deterministics if v.name not in hidden)]
        self.point = model.initial_point(random_seed=0)
        parts = [self.point[each.name].ravel() for each in model.value_vars]
        self.initial = np.concatenate(parts, dtype=float)
        graphs = [
            log_density,
            model.logp(jacobian=False),
            *model.replace_rvs_by_values(self.named),
        ]
        joined, self.input = join_nonshared_inputs(
            self.point, _frozen([_tensor(graph) for graph in graphs]), model.value_vars
        )
        self.log_density, self.without_jacobian, *values = joined
        self.values = self.shifted(values, -1)

    def shifted(self, values: Sequence[Graph], sign: int) -> list[Graph]:
        """Add `sign` times its shift to each of `values`, which are in the order of `named`."""
        by_name = {each.name: value for each, value in zip(self.named, values, strict=False)}
        for name, (terms, weights) in self.shifts.items():
            own = by_name[name]
            rows = pt.concatenate([by_name[term].reshape((-1, own.size)) for term in terms])
            by_name[name] = own + sign * pt.dot(weights, rows).reshape(own.shape, ndim=own.ndim)
        return list(by_name.values())

    def compiled(self, outputs: Graph, mode: str | None = None) -> "CompiledGraph":
        return CompiledGraph(self.input, outputs, mode)


class CompiledGraph:
    """A graph as a function. It is compiled at its first call, since some are never called."""

    def __init__(self, argument: Graph, outputs: Graph, mode: str | None) -> None:
        self._argument, self._outputs, self._mode = argument, outputs, mode
        self._dtype = argument.dtype

    def __getstate__(self) -> bytes:
        return pickled(vars(self))

    def __setstate__(self, state: bytes) -> None:
        with pytensor.config.change_flags(**REPEATABLE):  # Loading compiles it again.
            vars(self).update(pickle.loads(state))

    @cached_property
    def _function(self) -> Any:
        with pytensor.config.change_flags(**REPEATABLE):
            function = compile_graph(
                [self._argument],
                self._outputs,
                on_unused_input="ignore",
                mode=self._mode,
                random_seed=0,
            )
        function.trust_input = True
        function.vm.allow_gc = False  # Freeing scratch arrays is a fifth of a small model's call.
        return function

    def __call__(self, x: Vector) -> Any:
        return self._function(np.asarray(x, self._dtype))


class PyTensorFunction(LibraryFunction):
    """A compiled graph. It has no eager form to differ from, and its data cannot change."""

    gradient_advice = "It takes the grad of a custom Op on trust, and cannot see through zero_grad."

    def __init__(self, value: Callable[[Vector], Any], fused: Callable[[Vector], Any]) -> None:
        self._value, self._fused = value, fused

    def eager(self) -> Evaluators:
        def fused(x: Vector) -> tuple[float, Vector]:
            value, gradient = self._fused(x)
            return float(value), gradient

        return Evaluators(lambda x: float(self._value(x)), fused)


def _with_gradient(flat: FlatModel, value: Callable[[Vector], Any]) -> PyTensorFunction | None:
    """Return the density with its gradient, or None if an Op has no gradient."""
    # PyMC's own rewrites stabilise the graph, as they do before its samplers differentiate it.
    stable = rewrite_pregrad(flat.log_density)
    try:
        gradient = pytensor.grad(stable, flat.input)
    except (NotImplementedError, NullTypeGradError):
        return None
    return PyTensorFunction(value, flat.compiled([stable, gradient]))


def _space(model: Any, flat: FlatModel, periodic: Periodic, ordered: Ordered | None) -> Space:
    coords = {dim: _labels(labels) for dim, labels in model.coords.items() if labels is not None}
    sizes = flat.compiled([each.shape for each in flat.values], SELDOM)(flat.initial)
    shapes = [tuple(each) for each in sizes]
    variables = [
        variable_of(each.name, shape, model.named_vars_to_dims.get(each.name, ()), coords)
        for each, shape in zip(flat.named, shapes, strict=True)
    ]
    coordinates = [
        variable._replace(name=value.name)
        if variable.shape == flat.point[value.name].shape
        else variable_of(value.name, flat.point[value.name].shape)
        for variable, value in zip(variables, model.value_vars, strict=False)
    ]
    forward = flat.compiled(_joined(flat.values))
    ordered, start = ordered_coordinates(ordered, variables, coordinates, flat.initial, forward)
    constraints: Constraints = {
        "integers": integer_ranges(model),
        "periodic": periodic,
        "ordered": ordered,
    }
    names = names_of(variables)
    if names == names_of(coordinates) and not flat.shifts:
        space = Space(names, variables=variables, **constraints)
    else:
        space = TransformedSpace(
            names_of(coordinates),
            names,
            forward,
            flat.compiled(flat.log_density - flat.without_jacobian),
            variables,
            inverse=_inverse(model, flat, shapes),
            value_bounds=_value_bounds(model, flat, shapes),
            derived=len(names_of(variables[len(flat.free) :])),
            **constraints,
        )
    space.default = space.position(start)
    return space


def _labels(labels: Sequence[object]) -> list[object]:
    """Convert labels to the types that they have in ArviZ. Tuples stay whole."""
    index = pd.Index(cast(Any, labels), tupleize_cols=False)
    return list(index.to_numpy() if index.dtype.kind in "mM" else index)


def _inverse(model: Any, flat: FlatModel, shapes: Sequence[tuple[int, ...]]) -> "CompiledGraph":
    """Return the map from all the values, with the free variables' first, to a position."""
    values, parts, used = pt.dvector("values"), [], 0
    for variable, shape in zip(flat.free, shapes, strict=False):
        parts.append(values[used : used + math.prod(shape)].reshape(shape).astype(variable.dtype))
        used += math.prod(shape)
    pairs = zip(flat.free, flat.shifted(parts, 1), strict=True)
    given = {variable: variable.type.filter_variable(part) for variable, part in pairs}
    coordinates = []
    for variable in flat.free:
        transform = model.rvs_to_transforms[variable]
        moved = transform.forward(variable, *variable.owner.inputs) if transform else variable
        coordinates.append(_tensor(moved))
    position = clone_replace(_joined(coordinates), given, rebuild_strict=False)
    return CompiledGraph(values, _frozen([position])[0], SELDOM)


def _value_bounds(model: Any, flat: FlatModel, shapes: Sequence[tuple[int, ...]]) -> Array:
    """Return the bounds that each transform implies, unless they depend on another parameter."""
    bounds = [np.tile([-math.inf, math.inf], (math.prod(shape), 1)) for shape in shapes]
    for index, variable in enumerate(flat.free):
        kind = getattr(model.rvs_to_transforms[variable], "name", None)
        if kind == "simplex":
            bounds[index][:] = 0, 1
        elif kind in MONOTONE and variable.name not in flat.shifts:
            inputs = set(ancestors(model.replace_rvs_by_values([variable])))
            if len(inputs.intersection(model.value_vars)) == 1:
                limit = flat.compiled(flat.values[index].ravel(), SELDOM)
                with np.errstate(all="ignore"):
                    ends = np.sort(
                        [limit(np.full(flat.initial.size, end)) for end in (-FAR, FAR)], 0
                    )
                    bounds[index] = np.where(np.abs(ends.T) < FAR, ends.T, bounds[index])
    return np.vstack(bounds)


def _frozen(graphs: list[Graph]) -> list[Graph]:
    """Replace all that `pm.set_data` could change by constants."""
    constants = {
        each: each.type.make_constant(copy.deepcopy(each.get_value()))
        for each in ancestors(graphs)
        if isinstance(each, SharedVariable) and not isinstance(each.type, RandomType)
    }
    return list(clone_replace(graphs, constants, rebuild_strict=False))


def _tensor(graph: Graph) -> Graph:
    """Remove the named axes that `pymc.dims` gives a graph."""
    return graph if isinstance(graph.type, pt.TensorType) else graph.values


def _joined(graphs: Sequence[Graph]) -> Graph:
    return pt.concatenate([graph.ravel().astype("float64") for graph in graphs])
