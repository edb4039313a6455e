"""A Markov chain on a few states, and what its transition matrix implies."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mcmc_widgets.base.arguments import as_count, suggestion
from mcmc_widgets.base.arrays import Array, Indices, Vector
from mcmc_widgets.model.space import Space

MAX_STATES = 200
"""The matrix is dense, and a picture raises it to a power at every frame."""
ROUNDING = 1e-6
"""The error allowed in a row's sum. Single precision passes, and three times 0.333 does not."""


class FiniteChain:
    """`matrix[i, j]` is the chance of a move from state `i` to state `j`."""

    def __init__(self, matrix: ArrayLike, states: Iterable[object] | None = None) -> None:
        entries, labels = _unlabelled(matrix)
        self.states = _state_names(states, labels, len(entries))
        if states is not None and sorted(self.states) == sorted(labels):
            order = [labels.index(name) for name in self.states]
            entries = entries[np.ix_(order, order)]
        _require_stochastic(entries, self.states)
        self.entries = entries
        """The entries as given. In `matrix`, each row is rescaled to sum to exactly 1."""
        self.matrix: Array = entries / entries.sum(axis=1, keepdims=True)
        totals = entries.cumsum(axis=1)
        self.ends: Array = totals / totals[:, -1:]
        """Each row's running total, which ends at exactly 1."""

    def row_of(self, state: object) -> int:
        """Return the row of the named state. A number that is no state's name is a row number."""
        names = [str(state)]
        if isinstance(state, Real) and float(state).is_integer():  # 1 and 1.0 are one label.
            names += [f"{float(state):.0f}", f"{float(state):.1f}"]
        for name in names:
            if name in self.states:
                return self.states.index(name)
        if isinstance(state, str):
            raise ValueError(f"start={state!r} is not a state. {suggestion(state, self.states)}")
        if (row := as_count("start", state, 0)) >= len(self.states):
            raise ValueError(
                f"start={row} is neither a state nor a row: rows are counted from 0 to "
                f"{len(self.states) - 1}."
            )
        return row

    def distribution(self, starts: Vector, steps: int) -> Vector:
        """Return the distribution after `steps` steps from the distribution `starts`."""
        masses = starts @ np.linalg.matrix_power(self.matrix, steps)
        return np.asarray(masses / masses.sum())

    def stationary(self, starts: Vector) -> Vector:
        """Return the long-run share of visits. `starts` matters if several classes are closed."""
        return np.asarray(starts @ self._long_run)

    @cached_property
    def closed_classes(self) -> list[Indices]:
        """The sets of states that all lead to each other, and to no other."""
        reaches = (self.matrix > 0) | np.eye(len(self.matrix), dtype=bool)
        for via in range(len(reaches)):  # Warshall's algorithm.
            reaches |= np.outer(reaches[:, via], reaches[via])
        recurrent = np.flatnonzero((reaches <= reaches.T).all(axis=1))
        return [np.flatnonzero(reaches[k]) for k in recurrent if reaches[k].argmax() == k]

    @cached_property
    def periods(self) -> list[int]:
        """The period of each closed class."""
        return [_period(self.matrix[np.ix_(own, own)]) for own in self.closed_classes]

    @cached_property
    def _long_run(self) -> Array:
        """The long-run distribution from each starting state, one a row."""
        shares, passing = np.zeros_like(self.matrix), np.ones(len(self.matrix), bool)
        for own in self.closed_classes:
            shares[np.ix_(own, own)], passing[own] = _balance(self.matrix[np.ix_(own, own)]), False
        # The chance of leaving is summed, since 1 minus that of staying could round to 0.
        moves = self.matrix - np.diag(self.matrix.diagonal())
        leaving = (np.diag(moves.sum(axis=1)) - moves)[np.ix_(passing, passing)]
        shares[passing] = np.linalg.solve(leaving, moves[passing] @ shares).clip(0)
        return shares


class StateSpace(Space):
    """One integer: the row number of a state of `chain`."""

    def __init__(self, chain: FiniteChain) -> None:
        super().__init__(["state"], integers={"state": (0, len(chain.states) - 1)})
        self.chain = chain

    def shares(self, values: Array) -> Vector:
        """Return the share of `values` that is at each state."""
        counts = np.bincount(values.astype(np.intp).ravel(), minlength=len(self.chain.states))
        return np.asarray(counts / max(values.size, 1))


def _period(matrix: Array) -> int:
    """Return an irreducible chain's period: the greatest common divisor of its cycle lengths."""
    moves, depths = matrix > 0, np.where(np.arange(len(matrix)) == 0, 0, -1)
    for depth in range(len(matrix)):  # A breadth-first search from state 0.
        depths[moves[depths == depth].any(axis=0) & (depths < 0)] = depth + 1
    tails, heads = np.nonzero(moves)
    return int(np.gcd.reduce(depths[tails] + 1 - depths[heads]))


def _balance(matrix: Array) -> Vector:
    """Return the stationary distribution of an irreducible chain (Grassmann et al. 1985).

    States are eliminated one by one. Nothing is subtracted, so tiny probabilities stay accurate.
    """
    folded, masses = matrix.copy(), np.ones(len(matrix))
    for last in range(len(matrix) - 1, 0, -1):
        folded[:last, last] /= folded[last, :last].sum()
        folded[:last, :last] += np.outer(folded[:last, last], folded[last, :last])
    for state in range(1, len(matrix)):
        masses[state] = masses[:state] @ folded[:state, state]
        masses[: state + 1] /= masses[: state + 1].sum()
    return masses


def _unlabelled(matrix: Any) -> tuple[Array, list[str]]:
    """Return the entries, and a DataFrame's labels. Columns are put in the order of the rows."""
    try:
        entries = np.array(matrix, dtype=float)
    except (TypeError, ValueError):
        raise ValueError("matrix must be rows of numbers, all of the same length.") from None
    if entries.ndim != 2 or entries.shape[0] != entries.shape[1] or not entries.size:
        raise ValueError(
            f"matrix must have a row and a column for each state, but its shape is {entries.shape}."
        )
    if len(entries) > MAX_STATES:
        raise ValueError(f"matrix has {len(entries):,} states, past the limit of {MAX_STATES}.")
    if not hasattr(matrix, "columns"):
        return entries, []
    numbers = [str(k) for k in range(len(entries))]
    rows, columns = (
        list(map(str, each)) for each in (getattr(matrix, "index", numbers), matrix.columns)
    )
    if sorted(rows) == sorted(columns):
        return entries[:, [columns.index(name) for name in rows]], rows
    if numbers not in (rows, columns):
        raise ValueError(f"The rows of matrix are {rows}, but its columns are {columns}.")
    return entries, columns if rows == numbers else rows


def _state_names(states: Iterable[object] | None, labels: list[str], size: int) -> list[str]:
    names = list(map(str, (labels or range(size)) if states is None else states))
    if len(names) != size:
        raise ValueError(f"states has {len(names)} names, but matrix has {size} rows.")
    for name, times in (Counter(names) | Counter(labels)).items():
        if times > 1:
            raise ValueError(f"The state {name!r} is named {times} times.")
    return names


def _require_stochastic(entries: Array, states: Sequence[str]) -> None:
    for row, column in np.argwhere(~(np.isfinite(entries) & (entries >= 0)))[:1]:
        raise ValueError(
            f"The chance of a move from {states[row]!r} to {states[column]!r} is "
            f"{entries[row, column]:g}, but must be from 0 to 1."
        )
    sums = entries.sum(axis=1)
    if (wrong := np.flatnonzero(np.abs(sums - 1) > ROUNDING)).size:
        faults = ", ".join(f"{states[row]!r} sums to {sums[row]:.8g}" for row in wrong[:4])
        faults += f", and {wrong.size - 4} more are wrong" if wrong.size > 4 else ""
        transposed = (np.abs(entries.sum(axis=0) - 1) <= ROUNDING).all()
        hint = " Its columns do sum to 1: pass its transpose." if transposed else ""
        raise ValueError(
            f"A row of matrix holds the chances of leaving one state, and must sum to 1, but "
            f"{faults}.{hint}"
        )
