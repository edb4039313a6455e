"""Find columns whose sum varies far less than each does, such as an intercept and its dummies."""

from collections.abc import Iterator

import numpy as np

from mcmc_widgets.base.arrays import Array, Indices
from mcmc_widgets.diagnostics.geometry.causes import symmetries
from mcmc_widgets.diagnostics.geometry.sample import MIN_DRAWS, sample
from mcmc_widgets.trace.statistics.analysis import Analysis

TIGHT = 0.2
"""The largest ratio of the sum's standard deviation to the smallest of its terms' that counts."""
EXACT = 1e-5
"""A sum that varies by less than this ratio is constant, apart from 32-bit rounding."""
MAX_TERMS = 4
MAX_ENTRIES, MAX_COLUMNS = 30, 300
"""The most columns that are searched in one variable, and in the whole run."""


def known_sums(analysis: Analysis) -> Iterator[tuple[Indices, Indices]]:
    """Yield the terms of each such sum, with all the columns that could replace a term."""
    if analysis.of_moving.draws[..., 0].size < MIN_DRAWS:
        return
    rows, columns = sample(analysis), _candidates(analysis)
    if len(columns) < 2:
        return
    covariance, spreads, seen = np.cov(rows[columns]), rows.std(axis=1), set[int]()
    for first, column in enumerate(columns):
        terms = columns[[] if column in seen else _completed(covariance, first)]
        if len(terms) and seen.isdisjoint(terms.tolist()):
            # The variance of each column's difference from each term.
            own = spreads[terms] ** 2
            shared = rows @ (rows[terms].T - rows[terms].mean(axis=1)) / rows.shape[1]
            apart = spreads[:, None] ** 2 + own - 2 * shared
            members = np.flatnonzero((apart < (2 * TIGHT) ** 2 * own).any(axis=1))
            seen.update(members.tolist())
            yield np.sort(terms), members


def _candidates(analysis: Analysis) -> Indices:
    """List the columns to search, without simplexes and symmetric columns, whose sums are fixed."""
    rows = sample(analysis)
    symmetric = {column for each in symmetries(analysis) for column in each.columns}
    columns: list[int] = []
    for _, entries in sorted(analysis.variables, key=lambda each: each.columns.size):
        values = rows[entries.ravel()]
        if values.sum(axis=0).std() > EXACT * values.std(axis=1).max():
            columns += entries.ravel()[:MAX_ENTRIES].tolist()
    free = (c for c in columns if np.ptp(rows[c]) > 0 and c not in symmetric)
    return np.fromiter(free, np.intp)[:MAX_COLUMNS]


def _completed(covariance: Array, first: int) -> list[int]:
    """Add the term that most reduces the sum's variance, until that is small. If never, give []."""
    terms, own = [first], covariance.diagonal()
    variance = own[first]
    while len(terms) < MAX_TERMS:
        with_each = variance + own + 2 * covariance[terms].sum(axis=0)
        with_each[terms] = np.inf
        best = int(np.argmin(with_each))
        if not np.isfinite(variance := with_each[best]):
            break
        terms.append(best)
        if variance < TIGHT**2 * own[terms].min():
            return terms if variance > EXACT**2 * own[terms].min() else []
    return []
