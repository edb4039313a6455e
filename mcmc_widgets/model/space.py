"""`Space`: what a target's parameters are called, and where they may lie."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike

from mcmc_widgets.base.arguments import as_vector, suggestion
from mcmc_widgets.base.arrays import Array, PointLike, Vector
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.base.formatting import describe
from mcmc_widgets.base.names import Variable, as_names, columns_named, labels_of

Bounds: TypeAlias = Mapping[str, tuple[float | None, float | None]]


class Space:
    """The parameters of a target whose named values are the very coordinates of its positions.

    A *position* is what a density takes. *Values* are what the user sees as a draw.
    """

    def __init__(
        self, names: Sequence[str], bounds: Bounds | None = None, variables: Sequence[Variable] = ()
    ) -> None:
        self.variables = tuple(variables)
        """The arrays that `names` are the entries of, where their source has said."""
        self.names = list(names)
        """One for each value."""
        self.coordinate_names = self.names
        """One for each coordinate of a position."""
        self.dim = len(self.names)
        self.low, self.high = _as_limits(bounds, self.names)
        """The bounds of each coordinate, infinite where it is open."""

    @property
    def value_bounds(self) -> Array:
        """`(name, 2)`: the bounds of each value, as far as they are known."""
        return np.column_stack([self.low, self.high])

    @property
    def aligned_dim(self) -> int:
        """How many values are each the coordinate of the same number: all, or else none."""
        return self.dim

    def values(self, positions: Array) -> Array:
        """The values at one position, or at many."""
        return positions

    def log_jacobian(self, position: Vector) -> float:
        """The part of the log-density at `position` that the density of the values lacks."""
        return 0.0

    def position(self, point: PointLike) -> Vector:
        """The position that a user means by `point`."""
        return as_point(point, self.coordinate_names)

    def moved(self, position: Vector, values: Mapping[str, float]) -> Vector:
        """`position`, changed so as to have these values."""
        moved = position.copy()
        moved[[self.names.index(name) for name in values]] = list(values.values())
        return moved

    def describe(self, position: ArrayLike) -> str:
        """A position in words, for a message."""
        return describe(self.names, self.values(np.asarray(position, float).ravel()))


class TransformedSpace(Space):
    """Parameters whose values are a function of the position, such as a PyMC model's.

    A Dirichlet over three shares, for one, has two coordinates and three values.
    """

    def __init__(
        self,
        coordinate_names: Sequence[str],
        names: Sequence[str],
        forward: Callable[[Vector], Vector],
        log_jacobian: Callable[[Vector], float],
        variables: Sequence[Variable] = (),
    ) -> None:
        super().__init__(coordinate_names, variables=variables)
        self.names, self._forward, self._log_jacobian = list(names), forward, log_jacobian

    @property
    def value_bounds(self) -> Array:
        return np.tile([-math.inf, math.inf], (len(self.names), 1))

    @property
    def aligned_dim(self) -> int:
        return 0

    def values(self, positions: Array) -> Array:
        rows = [self._forward(position) for position in positions.reshape(-1, self.dim)]
        return np.reshape(rows, (*positions.shape[:-1], len(self.names)))

    def log_jacobian(self, position: Vector) -> float:
        return float(self._log_jacobian(position))

    def moved(self, position: Vector, values: Mapping[str, float]) -> Vector:
        raise ValueError("This model is sampled in other coordinates, so it cannot start here.")


def as_point(start: PointLike, names: Sequence[str] | None = None) -> Vector:
    """A start. One with labels is matched to `names` by label, whatever its order."""
    labels = labels_of(start)
    if labels is not None and (isinstance(start, Mapping) or set(labels) & set(names or labels)):
        if names is not None and set(labels) != set(names):
            raise TargetError(f"start has the labels {labels}, but the names are {list(names)}.")
        by_label = cast(Mapping[str, float], start)
        start = [by_label[name] for name in names or labels]
    return as_vector("start", start)


def _as_limits(bounds: Bounds | None, names: Sequence[str]) -> tuple[Vector, Vector]:
    """The lower and upper bound of every parameter, infinite where it is open."""
    low, high = np.full(len(names), -math.inf), np.full(len(names), math.inf)
    if bounds is not None and not isinstance(bounds, Mapping):
        raise TargetError(f"bounds must map a name to (low, high): {{{names[0]!r}: (0, None)}}.")
    for name, pair in (bounds or {}).items():
        columns = columns_named(name, names)
        if not columns:
            raise TargetError(f"bounds has {name!r}, not a parameter. {suggestion(name, names)}")
        try:
            lower, upper = pair
            low[columns] = -math.inf if lower is None else lower
            high[columns] = math.inf if upper is None else upper
        except (TypeError, ValueError):
            raise TargetError(f"bounds for {name!r} must be (low, high), not {pair!r}.") from None
        if not low[columns[0]] < high[columns[0]]:
            raise TargetError(f"bounds for {name!r} need low < high, but they are {pair!r}.")
    return low, high


def space_of(start: PointLike, names: Iterable[str] | None, bounds: Bounds | None) -> Space:
    """From the arguments of `Target`. Without `names`, the labels of `start` serve."""
    names = labels_of(start) if names is None else names
    return Space(as_names(names, as_point(start).size), bounds)
