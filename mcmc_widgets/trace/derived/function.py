"""`DrawFunction`: the one way to apply a user's function to draws."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from mcmc_widgets.base.arrays import Array, Flags, Vector
from mcmc_widgets.base.by_name import NamedArguments
from mcmc_widgets.base.errors import TargetError


class DrawFunction:
    """A user's function that takes parameters by name, and gives a number or an array for a draw.

    It is called on one draw at a time. Whole arrays would be faster, but can give other results:
    `x - x.mean()` would mix the draws, and a sum of comparisons would become a logical or.
    `role` is what errors call the function. Without `shape`, the first result fixes the shape.
    """

    def __init__(
        self,
        function: Callable[..., ArrayLike],
        names: Sequence[str],
        *,
        role: str,
        integers: Flags | None = None,
        shape: tuple[int, ...] | None = None,
    ) -> None:
        self._function, self._role, self.shape = function, role, shape
        self._arguments = NamedArguments(function, names, role=role, integers=integers)

    def __call__(self, draws: Array, required: Flags | bool = True) -> Array:
        """Return a result for each row. An error at a row that is not `required` gives NaN."""
        results = []
        with np.errstate(all="ignore"):
            for draw, is_required in zip(draws, np.broadcast_to(required, len(draws)), strict=True):
                try:
                    results.append(self._at(draw))
                except TargetError:
                    if is_required:
                        raise
                    results.append(np.full(self.shape or (), np.nan))
        return np.reshape(results, (len(draws), *(self.shape or ())))

    def _at(self, draw: Vector) -> Array:
        try:
            returned = self._function(**self._arguments.of(draw))
            # A Python int may be too large for any of NumPy's integer types.
            result = np.array(float(returned) if isinstance(returned, int) else returned)
        except Exception as error:
            raise self._fault(f"raised {error!r}", draw) from error
        if result.dtype.kind not in "biuf" or not result.size:
            raise self._fault(f"must be real numbers, but is {returned!r}", draw)
        if self.shape is None:
            self.shape = result.shape
        if result.shape != self.shape and not (result.size == 1 and self.shape == ()):
            wanted = f"have the shape {self.shape}" if self.shape else "be one number"
            raise self._fault(f"must {wanted}, but has the shape {result.shape}", draw)
        return result.astype(float).reshape(self.shape)

    def _fault(self, fault: str, draw: Vector) -> TargetError:
        return TargetError(f"{self._role} {fault} at {self._arguments.describe(draw)}.")
