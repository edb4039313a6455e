"""PyTorch functions as targets."""

import math
import warnings
from collections.abc import Callable
from typing import Any, TypeVar

import torch
from numpy.typing import ArrayLike

from mcmc_widgets.base.arguments import as_args
from mcmc_widgets.base.arrays import Array, PointLike, Vector
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.model.adapters.compiled.autodiff import autodiff_model
from mcmc_widgets.model.adapters.compiled.library import (
    NOT_CONNECTED,
    Evaluators,
    LibraryFunction,
    of_one_point,
)
from mcmc_widgets.model.calling.functions import UserFunction
from mcmc_widgets.model.calling.guarded import GuardedModel

ResultT = TypeVar("ResultT")


def from_torch(
    fn: UserFunction, start: PointLike, args: object = (), **options: Any
) -> GuardedModel:
    """Make a model in float64, or in float32 if the function's own tensors need that."""
    start = start.detach().numpy() if isinstance(start, torch.Tensor) else start
    fn = of_one_point(fn, options.pop("vectorized", None))
    precisions = [TorchFunction(fn, as_args(args), each) for each in (torch.float64, torch.float32)]
    return autodiff_model(precisions, start, **options)


class TorchFunction(LibraryFunction):
    """A PyTorch function of one tensor of `dtype`."""

    compilers = ("tracing",)
    gradient_advice = (
        "It cannot see through .data, .detach(), .item(), .numpy() or torch.tensor(...), nor into "
        "an nn.Module whose weights are set by vector_to_parameters or load_state_dict: pass those "
        "through torch.func.functional_call."
    )

    def __init__(self, fn: UserFunction, args: tuple[object, ...], dtype: torch.dtype) -> None:
        self._fn, self._args, self._dtype = fn, args, dtype
        self._home_dtype: torch.dtype | None = None
        """The default dtype of the user's process. It is set only in a worker process."""

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_home_dtype": self._home_dtype or torch.get_default_dtype()}

    def eager(self) -> Evaluators:
        return self._on_arrays(self._value, self._both)

    def compiled(self, compiler: str, x: Vector) -> Evaluators | None:
        return self._as_at_home(self._traced)(x)

    def mapped(self, points: Array) -> Callable[[Array], object] | None:
        def values(rows: Array) -> object:
            # A warning says only that some operation is looped over.
            with torch.no_grad(), warnings.catch_warnings(action="ignore"):
                return torch.vmap(self._value)(self._tensor(rows)).numpy()

        return self._as_at_home(values)

    def _traced(self, x: Vector) -> Evaluators | None:
        """Trace the function. Return None if it branches on its values, which a trace ignores."""
        from torch.fx.experimental.proxy_tensor import make_fx

        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            value = torch.jit.trace(lambda x: self._value(x), self._tensor(x), check_trace=False)
            if any(each.category is torch.jit.TracerWarning for each in caught):
                return None
            # The backward pass is written out as plain operations, so that autograd need not run.
            # Fake tensors have no values, so this refuses torch.equal too, which gives no warning.
            flatten = make_fx(lambda x: self._both(x), None, "fake", _allow_non_fake_inputs=True)
            both = torch.jit.trace(flatten(self._tensor(x)), self._tensor(x), check_trace=False)
            for _ in range(
                3
            ):  # A trace is optimised after its first calls, which alters last bits.
                value(self._tensor(x))
                both(self._tensor(x))
        return self._on_arrays(value, both)

    def _on_arrays(self, on_tensor: UserFunction, both_on_tensor: UserFunction) -> Evaluators:
        def value(x: Vector) -> Any:
            result = on_tensor(self._tensor(x))
            if not isinstance(result, torch.Tensor):
                return result
            return result.item() if result.numel() == 1 else result.detach().numpy()

        def fused(x: Vector) -> tuple[float, ArrayLike | None]:
            result, gradient = both_on_tensor(self._tensor(x))
            if gradient is None and result.item() > -math.inf:
                raise TargetError(f"{NOT_CONNECTED} {self.gradient_advice}")
            return result.item(), None if gradient is None else gradient.numpy()

        return Evaluators(self._as_at_home(value), self._as_at_home(fused))

    def _as_at_home(self, function: Callable[[Vector], ResultT]) -> Callable[[Vector], ResultT]:
        if self._home_dtype is None:
            return function

        def call(x: Vector) -> ResultT:
            before = torch.get_default_dtype()
            try:
                torch.set_default_dtype(self._home_dtype)
                return function(x)
            finally:  # joblib uses this process again, for other work.
                torch.set_default_dtype(before)

        return call

    def _tensor(self, x: Vector) -> torch.Tensor:
        tensor = torch.from_numpy(x.copy())
        return tensor if self._dtype is torch.float64 else tensor.float()

    def _value(self, point: torch.Tensor) -> object:
        return self._fn(point, *self._args)

    def _both(self, point: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor | None]:
        with torch.enable_grad():
            leaf = point.detach().requires_grad_()
            # A clone, since a leaf may not be edited in place, and some functions do that.
            result = torch.as_tensor(self._value(leaf.clone()))
            if not result.requires_grad:
                return result, None
            return result.detach(), torch.autograd.grad(result, leaf, allow_unused=True)[0]
