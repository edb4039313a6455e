"""PyTorch functions as targets."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch

from mcmc_widgets.model.adapters.autodiff import autodiff_target, first_that_works
from mcmc_widgets.model.arrays import Vector
from mcmc_widgets.model.errors import TargetError
from mcmc_widgets.model.target import Target


def from_torch(fn: Callable[..., Any], start: Any, **options: Any) -> Target:
    """In float64, or in float32 for a model whose own tensors will not mix with that."""
    dtypes = (torch.float64, torch.float32)
    return first_that_works([partial(_build, fn, dtype, start, options) for dtype in dtypes])


def _build(fn: Callable[..., Any], dtype: Any, start: Any, options: dict[str, Any]) -> Target:
    def value(x: Vector, *args: Any) -> Any:
        with torch.inference_mode(False), torch.no_grad():
            result = fn(torch.as_tensor(x, dtype=dtype), *args)
        return result.detach().numpy() if isinstance(result, torch.Tensor) else result

    def fused(x: Vector, *args: Any) -> tuple[float, Any]:
        point = torch.as_tensor(x, dtype=dtype).requires_grad_()
        with torch.enable_grad():
            result = fn(point, *args)
        if getattr(result, "requires_grad", False):
            return result.item(), torch.autograd.grad(result, point)[0].numpy()
        if float(result) > -torch.inf:
            raise TargetError(
                "The result is not connected to the parameters, so it has no gradient. Avoid "
                ".item(), .numpy() and torch.tensor(...) inside the function."
            )
        return float(result), None

    start = start.detach().numpy() if isinstance(start, torch.Tensor) else start
    return autodiff_target(value, fused, start, **options)
