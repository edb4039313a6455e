"""PyMC models as targets."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
from pymc.pytensorf import compile as compile_graph
from pymc.pytensorf import join_nonshared_inputs

from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.base.names import element_names
from mcmc_widgets.model.adapters.autodiff import autodiff_target
from mcmc_widgets.model.space import Space, TransformedSpace
from mcmc_widgets.model.target import Target


def from_pymc(model: Any) -> Target:
    """Samplers move in PyMC's unconstrained coordinates; draws are reported on its own scale."""
    if not isinstance(model, pm.Model) or not model.free_RVs:
        raise TargetError(f"from_pymc takes a pm.Model with a free variable, not {model!r}.")
    discrete = [model.values_to_rvs[value].name for value in model.discrete_value_vars]
    if discrete:
        raise TargetError(
            f"Only continuous parameters can be sampled, and {', '.join(discrete)} is discrete. "
            "Sum it out of the model."
        )
    named = [*model.free_RVs, *model.deterministics]
    point = model.initial_point(random_seed=0)
    graphs = [model.logp(), model.logp(jacobian=False), *model.replace_rvs_by_values(named)]
    (log_density, bare, *values), flat = join_nonshared_inputs(point, graphs, model.value_vars)
    start = np.concatenate([np.ravel(point[value.name]) for value in model.value_vars])

    def compiled(outputs: Any) -> Any:
        function = compile_graph([flat], outputs, on_unused_input="ignore")
        function.trust_input = True
        return lambda x: function(np.asarray(x, flat.dtype))

    # PyMC's own rewrites stabilise the graph, as they do before its samplers differentiate it.
    stable = pm.pytensorf.rewrite_pregrad(log_density)
    fused = compiled([stable, pytensor.grad(stable, flat)])
    coordinates = [
        name
        for value in model.value_vars
        for name in element_names(value.name, point[value.name].shape)
    ]
    shapes = compiled([value.shape for value in values])(start)
    names = [
        name
        for variable, shape in zip(named, shapes, strict=True)
        for name in element_names(variable.name, tuple(shape))
    ]
    space = Space(names)
    if names != coordinates:
        report = compiled(pt.concatenate([value.ravel().astype("float64") for value in values]))
        space = TransformedSpace(coordinates, names, report, compiled(log_density - bare))
    return autodiff_target(compiled(log_density), fused, start, space=space)
