"""Rank normalisation of many columns at once.

arviz-stats ranks one column at a time, which is most of what its ESS and R-hat cost. Given these
scores, its plain estimators return the very numbers that its rank-based ones do.
"""

from functools import lru_cache

import numpy as np

from mcmc_widgets.base.arrays import Array, Vector


def split(values: Array) -> Array:
    """`(column, chain, draw)` with each chain cut in two, less the middle draw of an odd length."""
    half = values.shape[2] // 2
    return np.concatenate([values[..., :half], values[..., -half:]], axis=1)


def folded(values: Array) -> Array:
    """The distance of each draw from its column's median. Columns are on the first axis."""
    ordered = np.sort(values.reshape(len(values), -1), axis=1)
    size = ordered.shape[1]
    median = (ordered[:, (size - 1) // 2] + ordered[:, size // 2]) / 2
    return np.asarray(np.abs(values.T - median).T)


def normal_scores(values: Array) -> Array:
    """Each draw as the Normal quantile of its rank in its column, which is the first axis.

    Equal draws share their mean rank. Vehtari et al. (2021), equation 14.
    """
    flat = np.ascontiguousarray(values).reshape(len(values), -1)
    size, scores = flat.shape[1], np.empty(flat.shape)
    table = _quantiles(size)
    for row, order, out in zip(flat, np.argsort(flat, axis=1), scores, strict=True):
        ordered = row[order]
        edges = np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1], [True]]))
        if len(edges) > size:
            out[order] = table[::2]
        else:
            out[order] = np.repeat(table[edges[:-1] + edges[1:] - 1], np.diff(edges))
    return scores.reshape(values.shape)


@lru_cache(maxsize=2)
def _quantiles(size: int) -> Vector:
    """For the ranks 1, 1.5, 2, ..., `size`."""
    from scipy.special import ndtri

    return np.asarray(ndtri((np.arange(2, 2 * size + 1) / 2 - 3 / 8) / (size + 1 / 4)))
