"""TensorFlow functions, such as TensorFlow Probability's `joint_log_prob` closures, as targets."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import tensorflow as tf

from mcmc_widgets.base.arguments import as_args
from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.model.adapters.autodiff import autodiff_target, first_that_works
from mcmc_widgets.model.space import as_point
from mcmc_widgets.model.target import Target


def from_tensorflow(fn: Callable[..., Any], start: Any, **options: Any) -> Target:
    """Compiled and in float64, giving up each only for a model that cannot have it.

    `fn` takes one 1-D tensor or, as TensorFlow Probability has it, one scalar a parameter.
    """
    ways = [(way, dtype) for way in ("xla", "graph", "eager") for dtype in (tf.float64, tf.float32)]
    return first_that_works([partial(_build, fn, *way, start, dict(options)) for way in ways])


def _build(
    fn: Callable[..., Any], way: str, dtype: Any, start: Any, options: dict[str, Any]
) -> Target:
    args = as_args(options.pop("args", ()))
    dim = as_point(start).size
    required = [
        parameter
        for parameter in inspect.signature(fn).parameters.values()
        if parameter.default is parameter.empty and parameter.kind <= parameter.VAR_POSITIONAL
    ]
    takes_any = any(parameter.kind == parameter.VAR_POSITIONAL for parameter in required)
    separate = dim > 1 and (takes_any or len(required) == dim + len(args))

    def value(x: Any) -> Any:
        return fn(*tf.unstack(x), *args) if separate else fn(x, *args)

    def packed(x: Any) -> Any:
        with tf.GradientTape() as tape:
            tape.watch(x)
            result = tf.reshape(value(x), [1])
        gradient = tf.convert_to_tensor(tape.gradient(result, x))
        return tf.concat([gradient, tf.cast(result, dtype)], axis=0)

    def prepared(function: Callable[[Any], Any]) -> Callable[[Vector], Any]:
        if way != "eager":
            signature = [tf.TensorSpec([dim], dtype)]
            function = tf.function(function, input_signature=signature, jit_compile=way == "xla")
        return lambda x: np.asarray(function(tf.constant(x, dtype)))

    run_packed = prepared(packed)

    def fused(x: Vector) -> tuple[Any, Any]:
        result = run_packed(x)
        return result[-1], result[:-1]

    return autodiff_target(prepared(value), fused, start, **options)
