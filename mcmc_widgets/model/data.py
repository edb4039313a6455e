"""A posterior split into a prior and a likelihood over rows of data."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from mcmc_widgets.base.arguments import as_floats
from mcmc_widgets.base.arrays import Array, Vector
from mcmc_widgets.base.errors import TargetError
from mcmc_widgets.model.calling.messages import as_log_density

Rows: TypeAlias = Any
"""The user's data, which goes back to their functions as it came: an array, a tuple or dict of
columns, or any library's table."""


@dataclass(eq=False)
class DataModel:
    """The parts that were given to `Target.from_data`."""

    log_prior: Callable[[Vector], ArrayLike]
    log_likelihood: Callable[[Vector, Rows], ArrayLike]
    rows: Rows
    grad_log_prior: Callable[[Vector], ArrayLike] | None = None
    grad_log_likelihood: Callable[[Vector, Rows], ArrayLike] | None = None
    sample_prior: Callable[[Generator], ArrayLike] | None = None
    simulate: Callable[[Vector, Generator], Rows] | None = None
    log_priors: Callable[[Array], ArrayLike] | None = None
    """`log_prior` at each row of its argument, where a formula for that is known."""

    def __post_init__(self) -> None:
        self.has_gradient = self.grad_log_prior is not None
        if self.has_gradient != (self.grad_log_likelihood is not None):
            raise TargetError("Give both grad_log_prior and grad_log_likelihood, or neither.")
        self.rows, self.size = _as_rows(self.rows)

    def take(self, indices: NDArray[np.int64]) -> Rows:
        """Return the rows at `indices`, in the form in which the user gave the data."""
        if isinstance(self.rows, np.ndarray):
            return self.rows[indices]
        if isinstance(self.rows, dict):
            return {name: column[indices] for name, column in self.rows.items()}
        if isinstance(self.rows, tuple):
            return tuple(column[indices] for column in self.rows)
        return self.rows.iloc[indices]

    def log_density(self, x: Vector, rows: Rows = None, scale: float = 1.0) -> float:
        """Return the log-prior plus `scale` times the log-likelihood of `rows` (by default all)."""
        prior = self.log_prior(x.copy())
        if not isinstance(prior, float):
            prior = as_log_density(prior, lambda: "its log_prior")
        if prior == -math.inf:
            return -math.inf
        terms = np.asarray(self.log_likelihood(x, self.rows if rows is None else rows))
        count = round(self.size / scale)
        if terms.size != count or terms.dtype.kind not in "fiu":
            got = "None" if terms.dtype == object else f"shape {terms.shape}"
            raise TargetError(
                f"log_likelihood returned {got} for {count} rows. It must return one value a "
                "row, neither summed nor averaged: the target does the sum."
            )
        return prior + scale * float(np.add.reduce(terms, axis=None))

    def grad(self, x: Vector, rows: Rows = None, scale: float = 1.0) -> Vector:
        """Return the gradient of `log_density`."""
        assert self.grad_log_prior is not None
        assert self.grad_log_likelihood is not None
        terms = np.asarray(self.grad_log_likelihood(x.copy(), self.rows if rows is None else rows))
        if terms.size != x.size:
            terms = terms.reshape(round(self.size / scale), x.size).sum(axis=0)
        return np.asarray(self.grad_log_prior(x) + scale * terms.ravel())


def _as_rows(data: Rows) -> tuple[Rows, int]:
    """Return a private copy of the data, and the number of rows."""
    if hasattr(data, "columns") and len(data.columns) > 1:
        if data.empty or data.isna().any(axis=None):
            raise TargetError("data is empty or has NaN values. Drop or fill them.")
        return data.copy(), len(data)
    if isinstance(data, Mapping):
        columns = {name: _as_array(column) for name, column in data.items()}
        return columns, _common_length(list(columns.values()))
    if isinstance(data, tuple) and data and np.ndim(data[0]) > 0:
        arrays = tuple(_as_array(column) for column in data)
        return arrays, _common_length(list(arrays))
    array = _as_array(data)
    return array, len(array)


def _as_array(values: Rows) -> NDArray[Any]:
    floats = as_floats("data", values)
    original = np.array(values, ndmin=1)
    # Counts and labels stay whole numbers, so that they can still index.
    array = original if original.dtype.kind in "iub" else floats
    if hasattr(values, "columns") and len(values.columns) == 1:
        array = array[:, 0]
    array.flags.writeable = False
    return array


def _common_length(columns: list[NDArray[Any]]) -> int:
    lengths = {len(column) for column in columns}
    if len(lengths) != 1:
        raise TargetError(f"The columns of data must be equally long, not {sorted(lengths)}.")
    return lengths.pop()
