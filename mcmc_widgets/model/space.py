"""`Space`: what a target's parameters are called, and where they may lie."""

import itertools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, TypedDict, Unpack, cast

import numpy as np
from numpy.typing import ArrayLike

from mcmc_widgets.base.arguments import as_floats, as_vector, suggestion
from mcmc_widgets.base.arrays import Array, Flags, PointLike, Vector
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.base.formatting import describe
from mcmc_widgets.base.names import Variable, as_names, columns_named, element_names, labels_of
from mcmc_widgets.model.ranges import (
    LARGEST_INTEGER,
    Integers,
    Ordered,
    Periodic,
    limits_of,
    ordered_columns,
)
from mcmc_widgets.model.ranges import Bounds as Bounds

REACHED = 1e-6
"""The relative error that is allowed when a position is found for given values."""


class Lattice(NamedTuple):
    """Coordinates that are spins on a periodic grid, row by row: 0 for down and 1 for up."""

    shape: tuple[int, int]
    beta: float
    """The inverse temperature. The log-density is this times the sum of neighbours' products."""


class Constraints(TypedDict, total=False):
    """The keywords of `Target` that say where its parameters may lie."""

    bounds: Bounds | None
    integers: Integers | None
    periodic: Periodic | None
    ordered: Ordered | None


class Space:
    """The parameters of a target whose values are simply the coordinates of its positions.

    A *position* is what a density takes. *Values* are what the user sees as a draw.
    """

    def __init__(
        self,
        names: Sequence[str],
        bounds: Bounds | None = None,
        variables: Sequence[Variable] = (),
        *,
        integers: Integers | None = None,
        periodic: Periodic | None = None,
        ordered: Ordered | None = None,
        lattice: Lattice | None = None,
    ) -> None:
        self.default: Vector | None = None
        """A position that supplies what a dict leaves out, if a dict may do so."""
        self.variables = tuple(variables)
        """The arrays that `names` are the entries of, where their source has said."""
        self.names = list(names)
        """One for each value."""
        self.coordinate_names = self.names
        """One for each coordinate of a position."""
        self.dim = len(self.names)
        self.low, self.high, whole, circular = limits_of(self.names, bounds, integers, periodic)
        """What each coordinate lies strictly between: for an integer, its range widened by 1/2."""
        self.integers = whole
        """Which coordinates are integers."""
        self.periodic = circular
        """Which coordinates lie on a circle, so that `low` and `high` are the same point."""
        self.circles = {
            self.names[k]: (float(self.low[k]), float(self.high[k]))
            for k in np.flatnonzero(circular)
        }
        """The range of each value that lies on a circle, by name."""
        self.ordered = ordered_columns(ordered, self.names)
        """The groups of coordinates that increase."""
        self.transformed = np.zeros(self.dim, bool)
        """Which coordinates another library has already put on a log or logit scale."""
        self.has_integers = bool(whole.any())
        for k in (k for group in self.ordered for k in group if whole[k] or circular[k]):
            raise TargetError(
                f"ordered cannot take {self.names[k]}, which is an integer or periodic."
            )
        self.sampled_values = np.ones(self.dim, bool)
        """Which of `names` are free parameters. The others are functions of those."""
        self.lattice = lattice
        """How the coordinates form a grid, if they do."""

    @property
    def integer_values(self) -> Flags:
        """Which of `names` are integers."""
        whole = set(itertools.compress(self.coordinate_names, self.integers))
        return np.array([name in whole for name in self.names], bool)

    @property
    def ranges(self) -> Array:
        """`(dim, 2)`: an integer's first and last value, and any other coordinate's bounds."""
        return np.column_stack([self.low + self.integers / 2, self.high - self.integers / 2])

    def rounded(self, positions: Array) -> Array:
        """Round each integer coordinate to a whole number."""
        return np.where(self.integers, np.rint(positions), positions)

    def contains(self, positions: Array) -> Flags:
        """Return whether each position keeps to the bounds, the integers and the orders."""
        inside = (self.low < positions) & (positions < self.high)
        if self.has_integers:
            whole = (np.rint(positions) == positions) & (np.abs(positions) <= LARGEST_INTEGER)
            inside &= whole | ~self.integers
        for group in self.ordered:
            inside[..., group[1:]] &= np.diff(positions[..., group]) > 0
        return np.asarray(inside.all(axis=-1))

    def points_around(self, start: Vector, distances: Sequence[float]) -> Array:
        """Return a pair of opposite points at each distance, in units of `1 + |start|`.

        They are the same at every call. A coordinate that would break a constraint is not moved.
        """
        noise = np.random.default_rng(0).standard_normal((len(distances), 1, start.size))
        sizes = np.reshape(distances, (-1, 1, 1)) * (1 + np.abs(start)) + self.integers
        points = self.rounded((start + sizes * noise * [[1], [-1]]).reshape(-1, start.size))
        points = np.where((self.low < points) & (points < self.high), points, start)
        for group in self.ordered:
            disordered = (np.diff(points[:, group]) <= 0).any(axis=1)
            points[np.ix_(disordered, group)] = start[group]
        return points

    def wrapped(self, position: ArrayLike) -> ArrayLike:
        """Move each periodic coordinate by whole turns, to just inside its range."""
        if not self.periodic.any() or (x := np.array(position, float, ndmin=1)).size != self.dim:
            return position
        low, high = self.low[self.periodic], self.high[self.periodic]
        given, margin = x[self.periodic], 1e-9 * (high - low)
        turns = np.floor((given - low) / (high - low))
        x[self.periodic] = np.clip(given - turns * (high - low), low + margin, high - margin)
        return x

    def circular_means(self, values: Array) -> dict[int, float]:
        """Return the circular mean of each column of `values` that lies on a circle."""
        means = {}
        for name, (low, high) in self.circles.items():
            column, radians = self.names.index(name), 2 * math.pi / (high - low)
            angle = np.angle(np.exp(1j * radians * (values[..., column] - low)).sum())
            means[column] = low + float(angle % (2 * math.pi)) / radians
        return means

    def start_fault(self, position: Vector) -> str:
        """Say which constraint a start breaks. Return an empty string if it breaks none."""
        if self.contains(position):
            return ""
        if fault := self.integer_fault(position):
            return f"At the start, {fault}."
        names, opening = self.coordinate_names, f"The start, {self.describe(position)}, is"
        for k in np.flatnonzero(~((self.low < position) & (position < self.high))):
            return (
                f"{opening} outside the bounds: {names[k]} must lie strictly between "
                f"{self.low[k]:g} and {self.high[k]:g}."
            )
        pairs = (pair for group in self.ordered for pair in itertools.pairwise(group))
        i, j = next((i, j) for i, j in pairs if position[i] >= position[j])
        return f"{opening} not in order: {names[i]} must be less than {names[j]}."

    def integer_fault(self, position: Vector) -> str:
        """Describe the first integer that is fractional or out of range. Empty if there is none."""
        inside = (self.low < position) & (position < self.high) & (np.rint(position) == position)
        for axis in np.flatnonzero(self.integers & ~inside)[:1]:
            (first, last), name = self.ranges[axis], self.coordinate_names[axis]
            ends = f" from {first:.0f}" if first > -math.inf else ""
            ends += f" up to {last:.0f}" if last < math.inf else ""
            return f"{name} is {position[axis]:.15g}, but must be a whole number{ends}"
        return ""

    @property
    def value_bounds(self) -> Array:
        """`(name, 2)`: the bounds of each value, as far as they are known."""
        return np.column_stack([self.low, self.high])

    @property
    def aligned_dim(self) -> int:
        """The number of values that equal the coordinate with the same index: all, or none."""
        return self.dim

    def values(self, positions: Array) -> Array:
        """Return the values at one position, or at many."""
        return positions

    def positions(self, values: Array) -> Array:
        """Return the positions that have `values`. Values derived from others are ignored."""
        return values

    def log_jacobian(self, position: Vector) -> float:
        """Return the log Jacobian of the map to values, which the log-density includes."""
        return 0.0

    def position(self, point: PointLike) -> Vector:
        """Convert a point, as a user gives it, to a position."""
        if self.default is None or not _is_labelled(point, self.names):
            position = as_point(point, self.coordinate_names)
        else:
            position = self.moved(self.default, _entries(point, self.names))
        return np.asarray(self.wrapped(position))

    def moved(self, position: Vector, values: Mapping[str, float]) -> Vector:
        """Return `position`, changed so that it has these values."""
        moved = position.copy()
        moved[[self.names.index(name) for name in values]] = list(values.values())
        return moved

    def describe(self, position: ArrayLike) -> str:
        """Write a position with its names and values, for a message."""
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
        *,
        inverse: Callable[[Vector], Vector] | None = None,
        value_bounds: Array | None = None,
        derived: int = 0,
        **constraints: Unpack[Constraints],
    ) -> None:
        """Make the space. `inverse` ignores the last `derived` values, which follow the rest."""
        super().__init__(coordinate_names, variables=variables, **constraints)
        self.names, self._forward, self._log_jacobian = list(names), forward, log_jacobian
        self._inverse = inverse
        self.transformed = ~np.isin(self.coordinate_names, self.names)
        self.sampled_values = np.arange(len(self.names)) < len(self.names) - derived
        unbounded = np.tile([-math.inf, math.inf], (len(self.names), 1))
        self._value_bounds = unbounded if value_bounds is None else value_bounds.copy()
        # No transform touches an integer, so its value is its coordinate, in the same order.
        limits = np.column_stack([self.low, self.high])
        self._value_bounds[self.integer_values] = limits[self.integers]
        for name, ends in self.circles.items():
            self._value_bounds[self.names.index(name)] = ends

    @property
    def value_bounds(self) -> Array:
        return self._value_bounds

    @property
    def aligned_dim(self) -> int:
        return 0

    def values(self, positions: Array) -> Array:
        rows = [self._forward(position) for position in positions.reshape(-1, self.dim)]
        return np.reshape(rows, (*positions.shape[:-1], len(self.names)))

    def positions(self, values: Array) -> Array:
        if self._inverse is None:
            raise TargetError("This target cannot find the position that has given values.")
        rows = [self._inverse(row) for row in values.reshape(-1, len(self.names))]
        return np.reshape(rows, (*values.shape[:-1], self.dim))

    def log_jacobian(self, position: Vector) -> float:
        return float(self._log_jacobian(position))

    def position(self, point: PointLike) -> Vector:
        """Convert a point. A dict holds values, or all the coordinates. An array is a position."""
        coordinates = set(labels_of(point) or ()) == set(self.coordinate_names)
        if coordinates and not set(self.coordinate_names) <= set(self.names):
            return as_point(point, self.coordinate_names)
        return super().position(point)

    def moved(self, position: Vector, values: Mapping[str, float]) -> Vector:
        index = {name: column for column, name in enumerate(self.names)}
        columns, wanted = [index[name] for name in values], np.array(list(values.values()), float)
        for name, value, (low, high) in zip(
            values, wanted, self.value_bounds[columns], strict=True
        ):
            if not low < value < high and name not in self.circles:
                raise TargetError(
                    f"{name}={value:g} is outside the support: {name} must lie strictly between "
                    f"{low:g} and {high:g}."
                )
        everything = np.array(self.values(position))
        scale = np.abs(wanted) + np.abs(wanted - everything[columns])
        scale[scale == 0] = 1
        everything[columns] = wanted

        def miss(candidate: Vector) -> Vector:
            relative: Vector = (self.values(candidate)[columns] - wanted) / scale
            return relative

        with np.errstate(all="ignore"):
            moved = position if self._inverse is None else np.array(self._inverse(everything))
            if not np.isfinite(moved).all():
                moved = position
            # A derived value, or one share of a simplex, has no inverse of its own.
            if REACHED < np.abs(miss(moved)).max() < math.inf:
                from scipy.optimize import least_squares

                moved = least_squares(miss, moved, gtol=None, max_nfev=100).x
            if not np.abs(miss(moved)).max() <= REACHED:
                raise TargetError(f"The model has no point with {describe(list(values), wanted)}.")
        return moved


def as_point(start: PointLike, names: Sequence[str] | None = None) -> Vector:
    """Convert a start to a vector. Labels are matched to `names`, whatever their order."""
    if not _is_labelled(start, names):
        return as_vector("start", start)
    entries = _entries(start, names)
    if names is not None and set(entries) != set(names):
        raise TargetError(f"start has the labels {list(entries)}, but the names are {list(names)}.")
    return np.array([entries[name] for name in names or entries])


def _is_labelled(point: PointLike, names: Sequence[str] | None) -> bool:
    """Return whether `point` has labels. A Series with an unrelated index counts as an array."""
    labels = labels_of(point)
    if labels is None:
        return False
    return isinstance(point, Mapping) or any(
        columns_named(each, names or labels) for each in labels
    )


def _entries(point: PointLike, names: Sequence[str] | None) -> dict[str, float]:
    """Return the number for each entry of each array in a labelled point, by name."""
    entries: dict[str, float] = {}
    for label, value in cast(Mapping[str, ArrayLike], point).items():
        array = as_floats("start", value)
        if names is None:
            own = element_names(label, np.shape(value))
        elif not (own := [names[column] for column in columns_named(label, names)]):
            raise TargetError(
                f"start has the labels {labels_of(point)}, but {label!r} is not a parameter. "
                f"{suggestion(label, names)}"
            )
        if np.ndim(value) > 0 and array.size != len(own):
            raise TargetError(f"start has {array.size} values for {label}, which has {len(own)}.")
        entries.update(zip(own, np.resize(array, len(own)).tolist(), strict=True))
    return entries


def space_of(
    start: PointLike, names: Iterable[str] | None = None, **constraints: Unpack[Constraints]
) -> Space:
    """Make the space that `Target` is given. Without `names`, the labels of `start` serve."""
    if names is None and labels_of(start):
        names = _entries(start, None)
    return Space(as_names(names, as_point(start).size), **constraints)
