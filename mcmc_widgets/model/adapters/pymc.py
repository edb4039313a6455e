"""PyMC models as targets."""

import copy
import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, TypeAlias, cast

import numpy as np
import pandas as pd
import pymc as pm
import pytensor
import pytensor.tensor as pt
from pymc.data import MinibatchOp
from pymc.pytensorf import compile as compile_graph
from pymc.pytensorf import join_nonshared_inputs, rewrite_pregrad
from pytensor.compile import SharedVariable
from pytensor.gradient import NullTypeGradError
from pytensor.graph import ancestors, clone_replace
from pytensor.tensor.random.type import RandomType

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.model.adapters.compiled.autodiff import autodiff_model
from mcmc_widgets.model.adapters.compiled.library import Evaluators, LibraryFunction
from mcmc_widgets.model.adapters.pymc_integers import integer_ranges
from mcmc_widgets.model.adapters.variables import (
    is_regular,
    jittered,
    names_of,
    variable_of,
)
from mcmc_widgets.model.calling.functions import Functions, outcome
from mcmc_widgets.model.calling.guarded import GuardedModel
from mcmc_widgets.model.ranges import Integers
from mcmc_widgets.model.space import Space, TransformedSpace

Graph: TypeAlias = Any
"""A PyTensor variable."""

MONOTONE = ("log", "log_exp_m1", "logodds", "interval")
"""The transforms that take each coordinate to one value, so that their limits are its bounds."""
FAR = 1e300
"""A coordinate at which such a transform has reached its limit."""
SELDOM = "FAST_COMPILE"
"""The mode for a graph that is run a few times, and so is not worth a C compiler."""


def from_pymc(model: Any) -> GuardedModel:
    """Samplers move in PyMC's unconstrained coordinates; draws are reported on its own scale."""
    if not isinstance(model, pm.Model) or not model.free_RVs:
        raise TargetError(f"from_pymc takes a pm.Model with a free variable, not {model!r}.")
    integers = integer_ranges(model)
    log_density = model.logp()
    graphs = ancestors([*model.basic_RVs, *model.potentials, *model.deterministics, log_density])
    if any(each.owner and isinstance(each.owner.op, MinibatchOp) for each in graphs):
        raise TargetError(
            "The model has a pm.Minibatch, so its log-density is random, and MCMC needs all the "
            "data. Observe them whole, or use Target.from_data with samplers.sgld."
        )
    flat = FlatModel(model, log_density)
    value = flat.compiled(flat.log_density)
    tries = jittered(flat.initial, flat.integers)
    starts = [x for x in tries if outcome(value, x) > -math.inf] or [flat.initial]
    function = None if flat.integers.all() else _with_gradient(flat, value)
    regular = [x for x in starts if function and is_regular(function.eager().fused, x)]
    # A NaN gradient at the initial point is an accident of symmetry. Elsewhere, chains meet it.
    if function is None or not regular or len(regular) < sum(x is not flat.initial for x in starts):
        return GuardedModel(Functions(value), _space(model, flat, starts[0], integers), starts[0])
    return autodiff_model([function], regular[0], space=_space(model, flat, regular[0], integers))


class FlatModel:
    """A model's graphs, with its data as they are now, as functions of one flat position."""

    def __init__(self, model: Any, log_density: Graph) -> None:
        self.named = [*model.free_RVs, *model.deterministics]
        self.point = model.initial_point(random_seed=0)
        parts = [self.point[each.name].ravel() for each in model.value_vars]
        self.initial = np.concatenate(parts, dtype=float)
        self.integers = np.concatenate([np.full(p.size, p.dtype.kind in "biu") for p in parts])
        graphs = [
            log_density,
            model.logp(jacobian=False),
            *model.replace_rvs_by_values(self.named),
        ]
        joined, self.input = join_nonshared_inputs(
            self.point, _frozen([_tensor(graph) for graph in graphs]), model.value_vars
        )
        self.log_density, self.without_jacobian, *self.values = joined

    def compiled(self, outputs: Graph, mode: str | None = None) -> Callable[[Vector], Any]:
        return _compiled(self.input, outputs, mode)


class CompiledOnUse:
    """A graph that most runs never call, and that would be a third of the wait for compiling."""

    def __init__(self, argument: Graph, output: Graph) -> None:
        self._argument, self._output = argument, output

    @cached_property
    def _function(self) -> Callable[[Vector], Any]:
        return _compiled(self._argument, self._output, None)

    def __call__(self, x: Vector) -> Any:
        return self._function(x)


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
    """None if an Op has no gradient, so that finite differences must serve."""
    # PyMC's own rewrites stabilise the graph, as they do before its samplers differentiate it.
    stable = rewrite_pregrad(flat.log_density)
    try:
        gradient = pytensor.grad(stable, flat.input)
    except (NotImplementedError, NullTypeGradError):
        return None
    return PyTensorFunction(value, flat.compiled([stable, gradient]))


def _space(model: Any, flat: FlatModel, start: Vector, integers: Integers) -> Space:
    coords = {dim: _labels(labels) for dim, labels in model.coords.items() if labels is not None}
    shapes = [
        tuple(each) for each in flat.compiled([each.shape for each in flat.values], SELDOM)(start)
    ]
    variables = [
        variable_of(each.name, shape, model.named_vars_to_dims.get(each.name, ()), coords)
        for each, shape in zip(flat.named, shapes, strict=True)
    ]
    own = {variable.name: variable for variable in variables}
    coordinates = names_of(
        own.get(each.name) or variable_of(each.name, flat.point[each.name].shape)
        for each in model.value_vars
    )
    names = names_of(variables)
    if names == coordinates:
        return Space(names, variables=variables, default=start, integers=integers)
    return TransformedSpace(
        coordinates,
        names,
        flat.compiled(_joined(flat.values)),
        CompiledOnUse(flat.input, flat.log_density - flat.without_jacobian),
        variables,
        inverse=_inverse(model, shapes),
        value_bounds=_value_bounds(model, flat, shapes),
        default=start,
        integers=integers,
        derived=len(names_of(variables[len(model.free_RVs) :])),
    )


def _labels(labels: Sequence[object]) -> list[object]:
    """As xarray holds them once PyMC has handed them to ArviZ. Tuples stay whole."""
    index = pd.Index(cast(Any, labels), tupleize_cols=False)
    return list(index.to_numpy() if index.dtype.kind in "mM" else index)


def _inverse(model: Any, shapes: Sequence[tuple[int, ...]]) -> Callable[[Vector], Vector]:
    """From all the values, of which the free variables' come first, to a position."""
    values, given, used = pt.dvector("values"), {}, 0
    for variable, shape in zip(model.free_RVs, shapes, strict=False):
        part = values[used : used + math.prod(shape)].reshape(shape).astype(variable.dtype)
        given[variable] = variable.type.filter_variable(part)
        used += math.prod(shape)
    coordinates = []
    for variable in (model.values_to_rvs[each] for each in model.value_vars):
        transform = model.rvs_to_transforms[variable]
        moved = transform.forward(variable, *variable.owner.inputs) if transform else variable
        coordinates.append(_tensor(moved))
    position = clone_replace(_joined(coordinates), given, rebuild_strict=False)
    return _compiled(values, _frozen([position])[0], SELDOM)


def _value_bounds(model: Any, flat: FlatModel, shapes: Sequence[tuple[int, ...]]) -> Array:
    """The limits of each transform, unless they move with another parameter."""
    bounds = [np.tile([-math.inf, math.inf], (math.prod(shape), 1)) for shape in shapes]
    for index, variable in enumerate(model.free_RVs):
        kind = getattr(model.rvs_to_transforms[variable], "name", None)
        if kind == "simplex":
            bounds[index][:] = 0, 1
        elif kind in MONOTONE:
            inputs = set(ancestors(model.replace_rvs_by_values([variable])))
            if len(inputs.intersection(model.value_vars)) == 1:
                limit = flat.compiled(flat.values[index].ravel(), SELDOM)
                with np.errstate(all="ignore"):
                    ends = np.sort(
                        [limit(np.full(flat.initial.size, end)) for end in (-FAR, FAR)], 0
                    )
                    bounds[index] = np.where(np.abs(ends.T) < FAR, ends.T, bounds[index])
    return np.vstack(bounds)


def _compiled(argument: Graph, outputs: Graph, mode: str | None) -> Callable[[Vector], Any]:
    function = compile_graph(
        [argument], outputs, on_unused_input="ignore", mode=mode, random_seed=0
    )
    function.trust_input = True
    function.vm.allow_gc = False  # To free its scratch arrays is a fifth of a small model's call.
    dtype = argument.dtype
    return lambda x: function(np.asarray(x, dtype))


def _frozen(graphs: list[Graph]) -> list[Graph]:
    """With a constant for all that `pm.set_data` could change."""
    constants = {
        each: each.type.make_constant(copy.deepcopy(each.get_value()))
        for each in ancestors(graphs)
        if isinstance(each, SharedVariable) and not isinstance(each.type, RandomType)
    }
    return list(clone_replace(graphs, constants, rebuild_strict=False))


def _tensor(graph: Graph) -> Graph:
    """Without the named axes that `pymc.dims` gives it."""
    return graph if isinstance(graph.type, pt.TensorType) else graph.values


def _joined(graphs: Sequence[Graph]) -> Graph:
    return pt.concatenate([graph.ravel().astype("float64") for graph in graphs])
