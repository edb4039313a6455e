"""PyTorch functions as targets."""

import math
import warnings
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import torch

from mcmc_widgets.base.arguments import as_args
from mcmc_widgets.base.arrays import Vector
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.model.adapters.autodiff import autodiff_target, first_that_works
from mcmc_widgets.model.target import Target


def from_torch(fn: Callable[..., Any], start: Any, **options: Any) -> Target:
    """In float64, or in float32 for a model whose own tensors will not mix with that."""
    args = as_args(options.pop("args", ()))
    start = start.detach().numpy() if isinstance(start, torch.Tensor) else start

    def build(wide: bool) -> Target:
        model = Model(fn, args, wide)
        return autodiff_target(model.value, model.fused, start, **options)

    return first_that_works([partial(build, True), partial(build, False)])


class Model:
    """A PyTorch function of NumPy arrays. It is traced at the start, if that is safe."""

    def __init__(self, fn: Callable[..., Any], args: tuple[Any, ...], wide: bool) -> None:
        self._fn, self._args, self._wide = fn, args, wide
        self._start: Any = None

    def __getstate__(self) -> dict[str, Any]:
        # A trace cannot be pickled, so another process makes its own.
        return {key: value for key, value in vars(self).items() if not key.startswith("_traced")}

    def value(self, x: Vector) -> Any:
        if self._start is None:
            self._start = x.copy()  # A target's first call is at its start.
        result = _first(self._traced_value, self._value, self._tensor(x))
        if not isinstance(result, torch.Tensor):
            return result
        return result.item() if result.numel() == 1 else result.detach().numpy()

    def fused(self, x: Vector) -> tuple[float, Any]:
        result, gradient = _first(self._traced_both, self._both, self._tensor(x))
        if gradient is None and result.item() > -math.inf:
            raise TargetError(
                "The result is not connected to the parameters, so it has no gradient. Avoid "
                ".item(), .numpy() and torch.tensor(...) inside the function."
            )
        return result.item(), None if gradient is None else gradient.numpy()

    def _tensor(self, x: Vector) -> Any:
        return torch.from_numpy(x) if self._wide else torch.from_numpy(x).float()

    def _value(self, point: Any) -> Any:
        return self._fn(point, *self._args)

    def _both(self, point: Any) -> tuple[Any, Any]:
        with torch.enable_grad():
            leaf = point.detach().requires_grad_()
            # A clone, since a leaf may not be edited in place, and some functions do that.
            result = torch.as_tensor(self._value(leaf.clone()))
            if not result.requires_grad:
                return result, None
            return result.detach(), torch.autograd.grad(result, leaf, allow_unused=True)[0]

    @cached_property
    def _traced_value(self) -> Any:
        return _traced(lambda: lambda x: self._value(x), self._value, self._tensor(self._start))

    @cached_property
    def _traced_both(self) -> Any:
        """The backward pass written out as plain operations, so that autograd need not run."""

        def flatten() -> Any:
            from torch.fx.experimental.proxy_tensor import make_fx

            # Fake tensors have no values, so a graph that depends on values is refused.
            graph = make_fx(lambda x: self._both(x), None, "fake", _allow_non_fake_inputs=True)
            return graph(self._tensor(self._start))

        return self._traced_value and _traced(flatten, self._both, self._tensor(self._start))


def _traced(make: Callable[[], Any], eager: Callable[[Any], Any], point: Any) -> Any:
    """None for a function that looks at its values, since a trace would fix its branches."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            traced = torch.jit.trace(make(), point.clone(), check_trace=False)
            for _ in range(3):  # It is optimised after the first calls, which can alter last bits.
                traced(point.clone())
            # Some values, such as those of `x.data`, become constants with no warning.
            nearby = point + (point.abs() + 0.1) * torch.linspace(0.01, 0.02, len(point))
            close = 100 * torch.finfo(point.dtype).eps
            results = traced(nearby.clone()), eager(nearby.clone())
            torch.testing.assert_close(*results, rtol=close, atol=close)
        except Exception:
            return None
    return None if any(each.category is torch.jit.TracerWarning for each in caught) else traced


def _first(traced: Any, eager: Callable[[Any], Any], point: Any) -> Any:
    """Where the trace fails, the function itself gives the better traceback."""
    try:
        return eager(point) if traced is None else traced(point)
    except RuntimeError:
        if traced is None:
            raise
    return eager(point)
