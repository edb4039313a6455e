"""JAX functions as targets."""

import contextlib
import gc
import pickle
from collections.abc import Callable
from typing import Any, cast

import jax
import jax.numpy as jnp
from jax.experimental import checkify

from mcmc_widgets.base.arguments import as_args
from mcmc_widgets.base.arrays import Array, PointLike, Vector
from mcmc_widgets.model.adapters.compiled.autodiff import autodiff_model
from mcmc_widgets.model.adapters.compiled.library import (
    Evaluators,
    LibraryFunction,
    of_one_point,
    pickled,
    unpacked,
)
from mcmc_widgets.model.adapters.jax_precision import (
    UNTRACEABLE,
    ahead_of_time,
    eagerly,
    enable_x64,
    jaxprs_in,
    trace,
)
from mcmc_widgets.model.calling.functions import UserFunction
from mcmc_widgets.model.calling.guarded import GuardedModel

STATIC_INDICES = "jax_check_static_indices"


def from_jax(fn: UserFunction, start: PointLike, args: object = (), **options: Any) -> GuardedModel:
    """Make a model in float64, or in float32 if the function fails in float64."""
    fn = of_one_point(fn, options.pop("vectorized", None))
    precisions = [JaxFunction(fn, as_args(args), wide) for wide in (True, False)]
    return autodiff_model(precisions, start, **options)


class JaxFunction(LibraryFunction):
    """A JAX function of one array, which is float64 if `wide`."""

    compilers = ("jax.jit",)
    gradient_advice = "It cannot see through stop_gradient, and it takes a custom_jvp on trust."

    def __init__(self, fn: UserFunction, args: tuple[object, ...], wide: bool) -> None:
        self._fn, self._args, self._wide = fn, args, wide

    def __getstate__(self) -> bytes:
        return pickled(vars(self))

    def __setstate__(self, state: bytes) -> None:
        with enable_x64(True):  # Or a float64 array would arrive as float32.
            vars(self).update(pickle.loads(state))

    def eager(self) -> Evaluators:
        return unpacked(eagerly(self._value, self._wide), eagerly(self._packed, self._wide))

    def compiled(self, compiler: str, x: Vector) -> Evaluators | None:
        with contextlib.suppress(*UNTRACEABLE):
            value = ahead_of_time(self._value, x, self._wide)
            return unpacked(value, ahead_of_time(self._packed, x, self._wide))
        gc.collect()
        return None

    def mapped(self, points: Array) -> Callable[[Array], object] | None:
        with contextlib.suppress(*UNTRACEABLE):
            return ahead_of_time(jax.vmap(self._value), points, self._wide)
        gc.collect()
        return None

    def try_at(self, x: Vector) -> None:
        """Raise if the function fails at `x`, or uses an index out of range, which JAX clips."""
        try:
            complaint = ahead_of_time(self._index_errors, x, self._wide)(x)
        except UNTRACEABLE:
            pass
        else:
            if complaint is not None and (message := cast(checkify.Error, complaint).get()):
                raise IndexError(message.strip())
            return
        gc.collect()  # The error's frames held the data in our precision.
        self._try_eagerly_at(x)

    def _index_errors(self, x: jax.Array) -> object:
        traced = trace(self._value, x).jaxpr
        if any(_may_overrun(step) for each in jaxprs_in(traced) for step in each.jaxpr.eqns):
            return None
        return checkify.checkify(lambda x: self._value(x), checkify.index_checks)(x)[0]

    def _try_eagerly_at(self, x: Vector) -> None:
        before = jax.config.values.get(STATIC_INDICES)
        if before is None:  # Older releases have no such setting.
            return super().try_at(x)
        try:
            jax.config.update(STATIC_INDICES, True)
            return super().try_at(x)
        finally:
            jax.config.update(STATIC_INDICES, before)

    def _value(self, x: jax.Array) -> object:
        return self._fn(jnp.asarray(x), *self._args)

    def _packed(self, x: jax.Array) -> jax.Array:
        value, gradient = jax.value_and_grad(lambda x: jnp.reshape(self._value(x), ()))(x)
        return jnp.append(gradient, value)


def _may_overrun(equation: Any) -> bool:
    """Return whether the user has allowed an index out of range, as with `mode="clip"`."""
    mode, fill = equation.params.get("mode"), equation.params.get("fill_value")
    modes = jax.lax.GatherScatterMode
    # NaN is the default filling, and the one value that differs from itself.
    return mode is modes.CLIP or (mode is modes.FILL_OR_DROP and fill is not None and fill == fill)
