"""Bambi models as targets."""

from typing import Any

from mcmc_widgets.model.adapters.pymc import from_pymc
from mcmc_widgets.model.calling.guarded import GuardedModel


def from_bambi(model: Any, **options: Any) -> GuardedModel:
    """Sample the PyMC model behind a Bambi model, and report the draws as Bambi does.

    Bambi centres the predictors, so PyMC's intercept is the one at their means. The intercept that
    is reported is the one at zero. Values that have one entry for each observation are left out.
    """
    from bambi.utils import get_aliased_name  # type: ignore[import-not-found, unused-ignore]

    if not model.built:
        model.build()
    shifts = {}
    for built in model.backend.distributional_components.values():
        if (predictors := built.design_matrix_without_intercept) is not None:
            terms = [get_aliased_name(term) for term in built.component.common_terms.values()]
            shifts[get_aliased_name(built.component.intercept_term)] = terms, predictors.mean(0)
    inner = model.backend.model
    hidden = [name for name, dims in inner.named_vars_to_dims.items() if "__obs__" in dims]
    return from_pymc(inner, shifts=shifts, hidden=hidden, **options)
