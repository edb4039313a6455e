"""JAX functions as targets."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.experimental
import jax.numpy as jnp
import numpy as np

from mcmc_widgets.base.arguments import as_args
from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.model.adapters.autodiff import autodiff_target, first_that_works
from mcmc_widgets.model.target import Target

# Older releases of JAX keep it in `experimental`.
enable_x64 = (jax if hasattr(jax, "enable_x64") else jax.experimental).enable_x64


def from_jax(fn: Callable[..., Any], start: Any, **options: Any) -> Target:
    """Compiled and in float64, giving up each only for a model that cannot have it.

    A Python `if` on a parameter cannot be compiled, and a float32 loop carry cannot be widened.
    """
    ways = [(True, True), (True, False), (False, True)]
    return first_that_works([partial(_build, fn, *way, start, dict(options)) for way in ways])


def _build(
    fn: Callable[..., Any], compiled: bool, wide: bool, start: Any, options: dict[str, Any]
) -> Target:
    args = as_args(options.pop("args", ()))

    def value(x: Any) -> Any:
        return fn(jnp.asarray(x), *args)

    def packed(x: Any) -> Any:
        # One array back costs one transfer, where a pair would cost two.
        result, gradient = jax.value_and_grad(lambda point: jnp.reshape(value(point), ()))(x)
        return jnp.append(gradient, result)

    run_value, run_packed = (jax.jit(value), jax.jit(packed)) if compiled else (value, packed)

    def call(function: Callable[[Vector], Any], x: Vector) -> Any:
        # A context, so that the user's own precision setting is left as it was.
        with enable_x64(wide):
            result = function(x)
        return result if result is None else np.asarray(result)

    def fused(x: Vector) -> tuple[Any, Any]:
        result = call(run_packed, x)
        return result[-1], result[:-1]

    return autodiff_target(lambda x: call(run_value, x), fused, start, **options)
