"""TensorFlow functions, such as TensorFlow Probability's `joint_log_prob` closures, as targets."""

import math
from typing import Any

import numpy as np
import tensorflow as tf

from mcmc_widgets.base.arguments import as_args, signature
from mcmc_widgets.base.arrays import PointLike, Vector
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.model.adapters.compiled.autodiff import autodiff_model
from mcmc_widgets.model.adapters.compiled.library import (
    NOT_CONNECTED,
    Evaluators,
    LibraryFunction,
    of_one_point,
    unpacked,
)
from mcmc_widgets.model.calling.functions import UserFunction
from mcmc_widgets.model.calling.guarded import GuardedModel

CHECKS = {"Assert", "CheckNumerics", "CheckNumericsV2"}
"""The operations that XLA leaves out."""


def from_tensorflow(
    fn: UserFunction, start: PointLike, args: object = (), **options: Any
) -> GuardedModel:
    """Make a model in float64, or in float32 if the function's own tensors need that.

    `fn` takes one 1-D tensor or, as TensorFlow Probability has it, one scalar a parameter.
    """
    fn = of_one_point(fn, options.pop("vectorized", None))
    precisions = [TensorFlowFunction(fn, as_args(args), each) for each in ("float64", "float32")]
    return autodiff_model(precisions, start, **options)


class TensorFlowFunction(LibraryFunction):
    """A TensorFlow function of tensors of `dtype`."""

    compilers = ("XLA", "tf.function")
    gradient_advice = (
        "It cannot see through .numpy(), tf.stop_gradient or an assignment to a tf.Variable."
    )

    def __init__(self, fn: UserFunction, args: tuple[object, ...], dtype: str) -> None:
        self._fn, self._args, self._dtype = fn, args, dtype
        required = [
            parameter
            for parameter in signature(fn).parameters.values()
            if parameter.default is parameter.empty and parameter.kind <= parameter.VAR_POSITIONAL
        ]
        takes_any = any(parameter.kind == parameter.VAR_POSITIONAL for parameter in required)
        self._separate = takes_any or len(required) > 1 + len(args)

    def eager(self) -> Evaluators:
        return self._on_arrays(self._value, self._packed)

    def compiled(self, compiler: str, x: Vector) -> Evaluators | None:
        signature = [tf.TensorSpec([x.size], self._dtype)]
        # Each lambda is new, so TensorFlow has no trace of it with older data.
        value, packed = (
            tf.function(function, input_signature=signature, jit_compile=compiler == "XLA")
            for function in (lambda x: self._value(x), lambda x: self._packed(x))
        )
        if compiler == "XLA" and CHECKS & _operations(value):
            return None
        return self._on_arrays(value, packed)

    def _on_arrays(self, value: UserFunction, packed: UserFunction) -> Evaluators:
        def call(function: UserFunction, x: Vector) -> object:
            try:
                return function(tf.constant(x, self._dtype))
            except tf.errors.InvalidArgumentError as error:
                # A failed check is what the other libraries, and the kit, call a ValueError.
                raise ValueError(error.message).with_traceback(error.__traceback__) from error

        return unpacked(lambda x: call(value, x), lambda x: call(packed, x))

    def _value(self, x: tf.Tensor) -> object:
        if self._separate and x.shape[0] > 1:
            return self._fn(*tf.unstack(x), *self._args)
        return self._fn(x, *self._args)

    def _packed(self, x: tf.Tensor) -> tf.Tensor:
        with tf.GradientTape() as tape:
            tape.watch(x)
            result = tf.reshape(self._value(x), [1])
        gradient = tape.gradient(result, x)
        if gradient is None:
            if not tf.executing_eagerly() or np.asarray(result)[0] > -math.inf:
                raise TargetError(f"{NOT_CONNECTED} {self.gradient_advice}")
            gradient = tf.zeros_like(x)
        parts = tf.convert_to_tensor(gradient), result
        return tf.concat([tf.cast(part, tf.float64) for part in parts], axis=0)


def _operations(function: Any) -> set[str]:
    """Return the kinds of operation in a `tf.function`, including its branches and loops."""
    graph = function.get_concrete_function().graph.as_graph_def()
    inner = (node for each in graph.library.function for node in each.node_def)
    return {node.op for node in (*graph.node, *inner)}
