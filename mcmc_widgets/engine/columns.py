"""Convert steps into the columns of a trace."""

import math
from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.model.maps.transforms import Coordinates
from mcmc_widgets.model.space import Space
from mcmc_widgets.samplers.protocol.population import Population
from mcmc_widgets.samplers.protocol.step import Step
from mcmc_widgets.trace.held import POPULATION, Held
from mcmc_widgets.trace.trace import Column, Columns

Row: TypeAlias = tuple[Step, ...]
"""One step of each of several chains that move together."""

FIELDS: dict[str, DTypeLike] = {
    "log_density": np.float64,
    "accept_prob": np.float32,
    "u": np.float32,
    "log_ratio": np.float32,
    "accepted": np.bool_,
    "divergent": np.bool_,
    "blocked": np.bool_,
    "exhausted": np.bool_,
}
"""The fields of `Step` that are one number each."""
MIN_COMPACT_DIM = 64
"""The fewest integer coordinates for which a widget's history is stored compactly."""
MAX_COMPACT_VALUE = 11
"""The largest integer whose square fits in a signed byte."""


def columns_of(
    rows: Sequence[Row], coordinates: Coordinates, space: Space, declared: Sequence[str]
) -> Columns:
    """Convert steps that are in `coordinates` into columns in the user's coordinates."""
    shape = (len(rows), len(rows[0]))
    steps = [step for row in rows for step in row]
    fields = dict(zip(Step._fields, zip(*steps, strict=True), strict=True))

    def numbers(values: Iterable[object], dtype: DTypeLike) -> Column:
        return np.fromiter(values, dtype, len(steps)).reshape(shape).T

    def points(values: Sequence[Vector]) -> Array:
        return np.concatenate(values).reshape(*shape, space.dim).swapaxes(0, 1)

    z, nowhere = points(fields["position"]), np.full(space.dim, np.nan)
    tried = points([nowhere if each is None else each for each in fields["proposal"]])
    columns = {name: numbers(fields[name], dtype) for name, dtype in FIELDS.items()}
    columns["log_density"] -= coordinates.log_jacobian(z)
    columns["position"], columns["proposal"] = coordinates.to_user(z), coordinates.to_user(tried)
    if not space.aligned_dim:
        columns["values"] = space.values(columns["position"])
    if POPULATION in declared:
        columns[POPULATION] = numbers((_held(step, coordinates) for step in steps), object)
    for name in (each for each in declared if each != POPULATION):
        noted = ((notes or {}).get(name, math.nan) for notes in fields["notes"])
        columns[name] = numbers(noted, np.float64)
    return columns


def _held(step: Step, coordinates: Coordinates) -> Held | None:
    population = step.population or Population(step.position[None])
    return None if step.ended else Held(population, coordinates)


def count_columns(cost: Array, nans: Array, errors: Array) -> Columns:
    """Return the columns that all the chains share: total evaluations, NaNs and errors."""
    most = np.iinfo(np.uint16).max
    return {
        "cost": cost[None],
        "nans": np.minimum(nans, most).astype(np.uint16)[None],
        "errors": np.minimum(errors, most).astype(np.uint16)[None],
    }


def start_columns(positions: Array, space: Space, declared: Sequence[str]) -> Columns:
    """Return row 0 of a trace whose chains start at `positions`."""
    row = tuple(Step(position, ended=True) for position in positions)
    columns = columns_of([row], Coordinates(), space, declared)
    return columns | count_columns(np.zeros((1, 2)), np.zeros(1), np.zeros(1))


def compacted(columns: Columns, space: Space) -> Columns:
    """Store many small integers, such as spins, as a byte each and without proposals."""
    small = space.integers.all() and np.abs(space.ranges).max() <= MAX_COMPACT_VALUE
    if not small or space.dim < MIN_COMPACT_DIM:
        return columns
    kept = {name: column for name, column in columns.items() if name != "proposal"}
    return kept | {"position": columns["position"].astype(np.int8)}
